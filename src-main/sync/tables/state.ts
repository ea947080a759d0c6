import { join } from 'node:path'
import type { Store } from '../../store/store.ts'
import { Refusal } from '../../system/errors.ts'
import { dataFolder, type Machine } from '../../system/machine.ts'
import type { Target } from '../transport/transport.ts'

export const minute = 60_000
export const hour = 60 * minute
export const day = 24 * hour

/** Clocks that differ by less are taken to agree. */
export const toleratedSkew = 15 * minute

export interface State {
  secret: string
  code: string
  fromVariable: number
  /** The part of the store that only this data folder writes. Containers that share a key each have their own. */
  outbox: string
  target: Target | null
  oneWinner: number
  key: string | null
  serial: number
  sentAt: number | null
  skew: number
  headDue: number
  sweepDue: number
  installDue: number
  sweptAt: number
  failure: string | null
}

export type ActiveState = State & { target: Target; key: string }

export function readState(store: Store): State | undefined {
  const row = store.get<Omit<State, 'target'> & { target: string | null }>(
    `SELECT secret, code, from_variable AS fromVariable, outbox, target, one_winner AS oneWinner, key, serial,
       sent_at AS sentAt, skew, head_due AS headDue, sweep_due AS sweepDue, install_due AS installDue,
       swept_at AS sweptAt, failure
     FROM sync_state`,
  )
  return row && { ...row, target: row.target === null ? null : JSON.parse(row.target) }
}

export function createState(store: Store, state: Pick<State, 'secret' | 'code' | 'fromVariable' | 'outbox'>): void {
  store.insert('sync_state', state)
}

export function updateState(store: Store, { target, ...changes }: Partial<State>): void {
  store.update('sync_state', target === undefined ? changes : { ...changes, target: target && JSON.stringify(target) })
}

export const isOn = (store: Store): boolean => Boolean(readState(store)?.target)

export function activeState(store: Store): ActiveState {
  const state = readState(store)
  if (state?.target) return state as ActiveState
  throw new Refusal('sync-off', 'Sync has no store yet. Choose a folder or a bucket with `baton sync use`.')
}

type Chore = 'head' | 'sweep' | 'install'

export function markDue(store: Store, ...chores: Chore[]): void {
  store.run(`UPDATE sync_state SET ${chores.map((chore) => `${chore}_due = ${chore}_due + 1`).join(', ')}`)
}

/** `reasons` is the count that stood when the work began. */
export function markDone(store: Store, chore: Chore, reasons: number): void {
  store.run(`UPDATE sync_state SET ${chore}_due = max(0, ${chore}_due - ?)`, reasons)
}

export const syncFile = (machine: Machine, name: 'lock' | 'polled'): string => join(dataFolder(machine), 'sync', name)
