import type { Baton } from '../catalog/baton.ts'
import { isRunning, LivenessCheck } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import type { Store } from '../store/store.ts'
import { findSessionInstance, getInstance, listStarting, updateInstance } from '../team/instances.ts'
import { findReliefInto, findReliefs, updateRelief } from '../team/reliefs.ts'
import { ensureSession, findKnownSession, type KnownSession } from '../team/sessions.ts'

/** How long after an approval a `/clear` in the predecessor's terminal still starts the successor. */
export const clearWindowMs = 30 * 60_000

/** Binds a session to a successor that is starting. A session that is already another instance is left alone. */
export function bind(store: Store, successor: string, session: KnownSession): void {
  store.write(() => {
    if ((findSessionInstance(store, session.id)?.id ?? successor) !== successor) return
    const changes = { session: session.id, agent: session.agent, state: 'awake', seenAt: store.machine.now() } as const
    updateInstance(store, successor, changes, { state: 'starting' })
  })
}

/**
 * Binds by a packet's token. If the relief was undone before the successor started, it is still bound, so that its
 * fence applies.
 */
export function bindByToken(store: Store, token: string, session: KnownSession): void {
  const [relief] = findReliefs(store, { token }).filter(({ state }) => state === 'approved' || state === 'undone')
  if (!relief?.successor) return
  bind(store, relief.successor, session)
  if (findSessionInstance(store, session.id)) return
  updateInstance(store, relief.successor, { session: session.id }, { state: 'replaced', session: null })
}

/** A session that Baton wrote has not started until it has a record from after its launch. */
function isOnlyWritten(store: Store, { id, lastSignAt }: Session): boolean {
  const instance = findSessionInstance(store, id)
  const relief = instance?.state === 'starting' ? findReliefInto(store, instance.id) : undefined
  return relief?.route === 'new' && lastSignAt <= (relief.launchedAt ?? 0)
}

/** Binds the successors among these sessions, and those that run and have no transcript yet. */
export function bindSeenSuccessors(store: Store, sessions: Session[]): void {
  if (listStarting(store).length === 0) return
  const bindExpected = (session: KnownSession | undefined): void => {
    const instance = session && findSessionInstance(store, session.id)
    if (session && instance?.state === 'starting') bind(store, instance.id, session)
  }
  // Oldest first: a later session that holds the same packet is a copy.
  for (const session of sessions.filter(({ consulted }) => !consulted).reverse()) {
    if (isOnlyWritten(store, session)) continue
    if (findSessionInstance(store, session.id)?.state === 'starting') bindExpected(ensureSession(store, session))
    for (const token of session.packetTokens) {
      const successor = findReliefs(store, { token, state: 'approved' })[0]?.successor
      if (successor && getInstance(store, successor).state === 'starting')
        bind(store, successor, ensureSession(store, session))
    }
  }
  const check = new LivenessCheck(store.machine)
  for (const id of check.candidates().ids) {
    const session = findKnownSession(store, id)
    if (session && isRunning(check.of({ agent: session.agent, id, lastRecordAt: 0 }))) bindExpected(session)
  }
}

/** Finds the successors that started where no hook could report it. A watcher does so as sessions change. */
export async function bindStartedSuccessors({ store, catalog }: Baton): Promise<void> {
  if (catalog.isWatched || listStarting(store).length === 0) return
  await catalog.refresh()
  bindSeenSuccessors(store, catalog.list())
}

/**
 * Returns false if the instance was given no packet. An undelivered packet is acknowledged only if the caller `named`
 * it.
 */
export function acknowledgePacket(store: Store, instance: string, named: boolean): boolean {
  const relief = findReliefInto(store, instance)
  if (!relief || (relief.packetDue && !named)) return false
  updateRelief(store, relief.id, { acknowledgedAt: relief.acknowledgedAt ?? store.machine.now(), packetDue: 0 })
  if (getInstance(store, instance).session) updateInstance(store, instance, { state: 'awake' }, { state: 'starting' })
  return true
}
