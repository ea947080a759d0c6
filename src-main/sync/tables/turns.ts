import type { Store } from '../../store/store.ts'
import { day } from '../../system/time.ts'
import type { Take } from '../format.ts'

/*
 * A session starts at turn 0, and each take begins the next turn. Whoever made the highest take holds the session.
 */

export interface KnownTake extends Take {
  state: 'won' | 'ours' | 'lost' | 'theirs'
  at: number
  sequence: number | null
  bytes: number | null
}

const select = 'SELECT session, turn, outbox, name, state, at, sequence, bytes FROM sync_takes'

/** The takes of the session's highest turn: none if nobody took it, several after a double take. */
export function listLastTakes(store: Store, session: string): KnownTake[] {
  return store.all<KnownTake>(
    `${select} WHERE session = @session AND turn = (SELECT max(turn) FROM sync_takes WHERE session = @session)`,
    { session },
  )
}

/** The take by which this machine last got the session. */
export function findOwnTake(store: Store, session: string): KnownTake | undefined {
  return store.get(`${select} WHERE session = ? AND state = 'ours' ORDER BY turn DESC LIMIT 1`, session)
}

/** The other devices that hold the session. */
export function listHolders(store: Store, session: string): string[] {
  return listLastTakes(store, session).flatMap(({ state, name }) =>
    state === 'theirs' || state === 'lost' ? name : [],
  )
}

/** This machine's take, if it is the only one of the session's highest turn. */
export function findHeldHere(store: Store, session: string): KnownTake | undefined {
  const [take, other] = listLastTakes(store, session)
  return !other && (take?.state === 'ours' || take?.state === 'won') ? take : undefined
}

/** Sessions that two devices took at once, until the person chooses. */
export function listDoubleTakes(store: Store): { session: string; takes: KnownTake[] }[] {
  return store
    .all<{ session: string }>(
      `SELECT session FROM sync_takes AS take WHERE state IN ('ours', 'theirs')
       GROUP BY session, turn
       HAVING count(*) > 1 AND turn = (SELECT max(turn) FROM sync_takes WHERE session = take.session)`,
    )
    .map(({ session }) => ({ session, takes: listLastTakes(store, session).filter(isSettled) }))
}

export const isSettled = ({ state }: KnownTake): boolean => state === 'ours' || state === 'theirs'

const takesAreToldFor = 90 * day

/**
 * The takes to put in the head: this machine's, and those of sessions that it offers, since two takers may not be
 * paired with each other.
 */
export function listTakesToAnnounce(store: Store): Take[] {
  return store.all<Take>(
    `SELECT session, turn, outbox, name FROM sync_takes AS take
     WHERE at > ? AND turn = (SELECT max(turn) FROM sync_takes WHERE session = take.session AND state IN ('ours', 'theirs'))
       AND state IN ('ours', 'theirs')
       AND (session IN (SELECT session FROM sync_takes WHERE state = 'ours') OR session IN (SELECT session FROM sync_sent))`,
    store.machine.now() - takesAreToldFor,
  )
}

/** The sessions of this machine that some device has taken. */
export const listTakenSessions = (store: Store): string[] =>
  store
    .all<{ session: string }>('SELECT DISTINCT session FROM sync_takes JOIN sessions ON id = session')
    .map(({ session }) => session)

export const isKnownTake = (store: Store, { session, turn, outbox }: Take): boolean =>
  store.get('SELECT 1 FROM sync_takes WHERE session = ? AND turn = ? AND outbox = ?', session, turn, outbox) !==
  undefined

export function saveTake(store: Store, { session, turn, outbox, name }: Take, state: KnownTake['state']): void {
  store.insert('sync_takes', { session, turn, outbox, name, state, at: store.machine.now() }, 'REPLACE')
}

export function markOurs(
  store: Store,
  { session, turn, outbox }: Take,
  got: Pick<KnownTake, 'sequence' | 'bytes'>,
): void {
  store.update('sync_takes', { state: 'ours', ...got }, { session, turn, outbox })
}

export function removeLostTake(store: Store, session: string, turn: number): void {
  store.run("DELETE FROM sync_takes WHERE session = ? AND turn = ? AND state = 'lost'", session, turn)
}
