import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { Store } from '../store/store.ts'
import { getInstance, instanceOfSession, noteSignOfLife } from '../team/instances.ts'
import { enrol, type KnownSession, knownSession } from '../team/sessions.ts'
import { standings } from '../team/standing.ts'
import { type Relief, reliefsWhere, reliefThatBrought, updateRelief } from './reliefs.ts'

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

/** Finds the successors that started where no hook could report it. */
export async function settle({ store, catalog }: Baton): Promise<void> {
  const waiting = awaitingSuccessor(store)
  if (waiting.length === 0) return
  await catalog.refresh()
  const sessions = catalog.list().filter(({ consulted }) => !consulted)
  const standingOf = standings(store)
  for (const { successor, token } of waiting) {
    const instance = getInstance(store, successor)
    const expected = instance.session ? knownSession(store, instance.session) : undefined
    const started =
      sessions.find(({ id }) => id === expected?.nativeId) ??
      sessions.findLast(({ packetTokens }) => packetTokens.includes(token))
    if (started) bind(store, successor, enrol(store, started))
    else if (expected && isRunning(standingOf(instance))) bind(store, successor, expected)
  }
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
