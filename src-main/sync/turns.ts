import type { Store } from '../store/store.ts'
import type { Take } from './format.ts'

/*
 * A session starts at turn 0, and each take begins the next turn. Whoever made the highest take holds the session.
 */

export interface KnownTake extends Take {
  state: 'won' | 'ours' | 'lost' | 'theirs'
  at: number
  sequence: number | null
  bytes: number | null
}

/** The takes of the session's highest turn: none if nobody took it, several after a double take. */
export function lastTakes(store: Store, session: string): KnownTake[] {
  return store.all<KnownTake>(
    `SELECT * FROM sync_takes
     WHERE session = @session AND turn = (SELECT max(turn) FROM sync_takes WHERE session = @session)`,
    { session },
  )
}

/** The take by which this machine last got the session. */
export function ownTake(store: Store, session: string): KnownTake | undefined {
  return store.get("SELECT * FROM sync_takes WHERE session = ? AND state = 'ours' ORDER BY turn DESC LIMIT 1", session)
}

/** The other devices that hold the session. */
export function holdersOf(store: Store, session: string): string[] {
  return lastTakes(store, session).flatMap(({ state, name }) => (state === 'theirs' || state === 'lost' ? name : []))
}

/** This machine's take, if it is the only one of the session's highest turn. */
export function heldHere(store: Store, session: string): KnownTake | undefined {
  const [take, other] = lastTakes(store, session)
  return !other && (take?.state === 'ours' || take?.state === 'won') ? take : undefined
}

/** Sessions that two devices took at once, until the person chooses. */
export function doubleTakes(store: Store): { session: string; takes: KnownTake[] }[] {
  return store
    .all<{ session: string }>(
      `SELECT session FROM sync_takes AS take WHERE state IN ('ours', 'theirs')
       GROUP BY session, turn
       HAVING count(*) > 1 AND turn = (SELECT max(turn) FROM sync_takes WHERE session = take.session)`,
    )
    .map(({ session }) => ({ session, takes: lastTakes(store, session).filter(isSettled) }))
}

export const isSettled = ({ state }: KnownTake): boolean => state === 'ours' || state === 'theirs'
