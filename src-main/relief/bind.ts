import type { Baton } from '../catalog/baton.ts'
import { isRunning, LivenessCheck } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import type { Store } from '../store/store.ts'
import { instanceOfSession, noteSignOfLife } from '../team/instances.ts'
import { enrol, type KnownSession, knownSession } from '../team/sessions.ts'
import {
  isWrittenBeforehand,
  type Relief,
  reliefsWhere,
  reliefThatBrought,
  updateRelief,
  writtenTime,
} from './reliefs.ts'

/** After this long, a `/clear` in the predecessor's terminal is only a `/clear` again. */
export const clearWindowMs = 30 * 60_000

/** Approved reliefs whose successor has not been seen yet. */
export function awaitingSuccessor(store: Store): (Relief & { successor: string })[] {
  const condition = "state = 'approved' AND successor IN (SELECT id FROM instances WHERE state = 'starting')"
  return reliefsWhere(store, condition) as (Relief & { successor: string })[]
}

/** Makes the session that successor, once. A session that is another instance already stays that one. */
export function bind(store: Store, successor: string, session: KnownSession): void {
  store.write(() => {
    if ((instanceOfSession(store, session.id)?.id ?? successor) !== successor) return
    const bound = store.run(
      "UPDATE instances SET session = ?, agent = ?, state = 'awake' WHERE id = ? AND state = 'starting'",
      session.id,
      session.agent,
      successor,
    )
    if (bound) noteSignOfLife(store, successor)
  })
}

/** The same for a successor whose relief was undone before it was seen, so that it meets its fence. */
export function bindByToken(store: Store, token: string, session: KnownSession): void {
  const [relief] = reliefsWhere(store, "token = ? AND state IN ('approved', 'undone')", token)
  if (!relief?.successor) return
  bind(store, relief.successor, session)
  if (instanceOfSession(store, session.id)) return
  store.run(
    "UPDATE instances SET session = ? WHERE id = ? AND state = 'replaced' AND session IS NULL",
    session.id,
    relief.successor,
  )
}

const anyStarting = "SELECT 1 FROM instances WHERE state = 'starting'"
const awaitedByToken = `SELECT instances.id FROM reliefs JOIN instances ON instances.id = reliefs.successor
  WHERE token = ? AND reliefs.state = 'approved' AND instances.state = 'starting'`

function isOnlyWritten(store: Store, { id, lastSignAt }: Session): boolean {
  const instance = instanceOfSession(store, id)
  const relief = instance?.state === 'starting' ? reliefThatBrought(store, instance.id) : undefined
  return relief !== undefined && isWrittenBeforehand(relief) && lastSignAt <= writtenTime(relief)
}

/** Binds the successors among these sessions, and those that run and have no transcript yet. */
export function bindSeenSuccessors(store: Store, sessions: Session[]): void {
  if (!store.get(anyStarting)) return
  const bindExpected = (session: KnownSession | undefined): void => {
    const instance = session && instanceOfSession(store, session.id)
    if (session && instance?.state === 'starting') bind(store, instance.id, session)
  }
  // Oldest first: a later session that holds the same packet is a copy.
  for (const session of sessions.filter(({ consulted }) => !consulted).reverse()) {
    if (session.packetTokens.length > 0 && isOnlyWritten(store, session)) continue
    if (instanceOfSession(store, session.id)?.state === 'starting') bindExpected(enrol(store, session))
    for (const token of session.packetTokens) {
      const awaited = store.get<{ id: string }>(awaitedByToken, token)
      if (awaited) bind(store, awaited.id, enrol(store, session))
    }
  }
  const check = new LivenessCheck(store.machine)
  for (const id of check.candidates().ids) {
    const session = knownSession(store, id)
    if (session && isRunning(check.of({ agent: session.agent, id, lastRecordAt: 0 }))) bindExpected(session)
  }
}

/** Finds the successors that started where no hook could report it. A watcher does so as sessions change. */
export async function bindStartedSuccessors({ store, catalog }: Baton): Promise<void> {
  if (catalog.isWatched || !store.get(anyStarting)) return
  await catalog.refresh()
  bindSeenSuccessors(store, catalog.list())
}

/** False if the instance was given no packet. One that is still on its way counts only if it was `named`. */
export function acknowledgePacket(store: Store, instance: string, named: boolean): boolean {
  const relief = reliefThatBrought(store, instance)
  if (!relief || (relief.packetDue && !named)) return false
  updateRelief(store, relief.id, { acknowledgedAt: relief.acknowledgedAt ?? store.machine.now(), packetDue: 0 })
  store.run(
    "UPDATE instances SET state = 'awake' WHERE id = ? AND state = 'starting' AND session IS NOT NULL",
    instance,
  )
  return true
}
