import { readNextSequence } from '../../checkpoints/records.ts'
import { retireForDevice } from '../../relief/arrival.ts'
import { undo } from '../../relief/undo.ts'
import type { Store } from '../../store/store.ts'
import { Refusal } from '../../system/errors.ts'
import { findSessionInstance } from '../../team/instances.ts'
import { findReliefs } from '../../team/reliefs.ts'
import { findKnownSession } from '../../team/sessions.ts'
import { ensureOwnCode, listDevices, ownName } from '../devices.ts'
import { openSigned, sealSigned, type Take, takeName } from '../format.ts'
import { isShared } from '../tables/sent.ts'
import { markDue, removeStall, requireSyncState } from '../tables/state.ts'
import {
  findHeldHere,
  findOwnTake,
  isKnownTake,
  listLastTakes,
  markOurs,
  removeLostTake,
  saveTake,
} from '../tables/turns.ts'
import type { Connection } from '../transport/link.ts'

const occasionOf = ({ session, turn }: Pick<Take, 'session' | 'turn'>): string => `${session}/${turn}`

/** Records the takes that a head tells of, and fences this machine's copy of each session that has moved on. */
export function learnTakes(store: Store, takes: Take[], teller: { outbox: string; device: string }): void {
  const { name: tellerName, teammate } = listDevices(store).find(({ code }) => code === teller.device) ?? {}
  for (const told of takes) {
    const { session, turn, outbox } = told
    if (isKnownTake(store, told) || (teammate && !isShared(store, session, teller.device))) continue
    const take = { ...told, name: (outbox === teller.outbox && tellerName) || told.name }
    removeLostTake(store, session, turn)
    saveTake(store, take, 'theirs')
    const copy = findKnownSession(store, session)
    if (!copy) continue
    markDue(store, 'head')
    if (turn > (findOwnTake(store, session)?.turn ?? 0)) retireForDevice(store, copy, take.name, occasionOf(take))
  }
}

/** Begins a turn, or throws `taken`. Where the store can settle a race, only one device gets each turn. */
async function claimTurn({ store, transport }: Connection, session: string, turn: number): Promise<Take> {
  const { secret, outbox } = requireSyncState(store)
  const take: Take = { session, turn, outbox, name: ownName() }
  const name = takeName(take)
  const readers = listDevices(store).flatMap(({ code, teammate }) =>
    !teammate || isShared(store, session, code) ? code : [],
  )
  if (!(await transport.create(name, await sealSigned(secret, readers, 'take', take)))) {
    const sealed = await transport.get(name)
    const letter = sealed && (await openSigned(secret, 'take', sealed))
    const winner = typeof letter === 'object' ? letter : undefined
    // A repeated request, or a second try after a kill, finds its own take.
    if (winner?.content.outbox !== outbox || winner.from !== ensureOwnCode(store)) {
      const by = listDevices(store).find(({ code }) => code === winner?.from)?.name ?? 'another device'
      saveTake(store, { ...take, outbox: '', name: by }, 'lost')
      throw takenBy([by])
    }
  }
  saveTake(store, take, 'won')
  return take
}

export function takenBy(names: string[]): Refusal {
  const plain = `This session was taken by ${names.join(' and ')}. Nothing was changed.`
  return new Refusal('taken', `${plain} To take it from there, give its id and --force.`, { plain })
}

/** Begins the turn after every one that is known, unless this machine has already begun it. */
export async function takeNextTurn(link: Connection, session: string, after = 0): Promise<Take> {
  const held = findHeldHere(link.store, session)
  if (held && held.turn > after) return held
  return claimTurn(link, session, Math.max(after, listLastTakes(link.store, session)[0]?.turn ?? 0) + 1)
}

/** The session is here now: the other devices are to be told. */
export function hold(store: Store, take: Take, installed?: { bytes: number | null }): void {
  store.write(() => {
    const sequence = installed ? readNextSequence(store, take.session) - 1 : 0
    markOurs(store, take, { sequence, bytes: installed?.bytes ?? null })
    removeStall(store, take.session)
    markDue(store, 'head')
  })
}

/** Undoes the relief by which the session left this machine, if that still stands. */
export function liftFence(store: Store, session: string): boolean {
  const instance = findSessionInstance(store, session)
  if (!instance?.elsewhere) return false
  const fences = findReliefs(store, { cause: 'taken', state: 'approved', predecessor: instance.id })
  const [newest] = fences.toSorted((a, b) => (b.sequence ?? 0) - (a.sequence ?? 0))
  if (newest) undo(store, newest.id)
  return Boolean(newest)
}

/** Makes this machine's copy the one that goes on. Returns false if it already was. */
export async function takeBack(link: Connection, session: string): Promise<boolean> {
  const { store } = link
  const isAway = listLastTakes(store, session).length > 0 && findHeldHere(store, session)?.state !== 'ours'
  if (isAway) hold(store, await takeNextTurn(link, session))
  return liftFence(store, session) || isAway
}

/** Sessions whose taking the person undid here, which the other devices must now be told. */
export function listTakenBack(store: Store): string[] {
  return findReliefs(store, { cause: 'taken', state: 'undone' }).flatMap(({ occasion }) => {
    const [, session = '', turn] = /^taken:(.+)\/(\d+)$/.exec(occasion ?? '') ?? []
    return listLastTakes(store, session)[0]?.turn === Number(turn) ? session : []
  })
}
