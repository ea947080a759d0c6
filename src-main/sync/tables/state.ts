import { join } from 'node:path'
import type { Store } from '../../store/store.ts'
import { Refusal } from '../../system/errors.ts'
import { dataFolder, type Machine } from '../../system/machine.ts'
import { minute } from '../../system/time.ts'
import type { SyncTarget } from '../transport/transport.ts'

/** Clocks that differ by less are taken to agree. */
export const toleratedSkew = 15 * minute

export interface SyncState {
  secret: string
  code: string
  fromVariable: number
  /** In a container, its heads are sealed to this and not to `secret`, which anyone may read in the variable. */
  headSecret: string | null
  /** The id of the main outbox, which only this data folder writes. Containers that share a key each have their own. */
  outbox: string
  target: SyncTarget | null
  oneWinner: number
  serial: number
  sentAt: number | null
  skew: number
  headDue: number
  sweepDue: number
  installDue: number
  sweptAt: number
  failure: string | null
}

export type ActiveState = SyncState & { target: SyncTarget }

export function readState(store: Store): SyncState | undefined {
  const row = store.get<Omit<SyncState, 'target'> & { target: string | null }>(
    `SELECT secret, code, from_variable AS fromVariable, head_secret AS headSecret, outbox,
       target, one_winner AS oneWinner, serial,
       sent_at AS sentAt, skew, head_due AS headDue, sweep_due AS sweepDue, install_due AS installDue,
       swept_at AS sweptAt, failure
     FROM sync_state`,
  )
  return row && { ...row, target: row.target === null ? null : JSON.parse(row.target) }
}

export function createState(store: Store, state: Pick<SyncState, 'secret' | 'code' | 'fromVariable' | 'outbox'>): void {
  store.insert('sync_state', state)
}

export function updateState(store: Store, { target, ...changes }: Partial<SyncState>): void {
  store.update('sync_state', target === undefined ? changes : { ...changes, target: target && JSON.stringify(target) })
}

export const isOn = (store: Store): boolean => Boolean(readState(store)?.target)

export function requireSyncState(store: Store): ActiveState {
  const state = readState(store)
  if (state?.target) return state as ActiveState
  throw new Refusal(
    'sync-off',
    'Sync has no store yet. Choose a git remote, a folder or a bucket. `baton sync use` takes any of them.',
  )
}

type Chore = 'head' | 'sweep' | 'install'

export function markDue(store: Store, ...chores: Chore[]): void {
  store.run(`UPDATE sync_state SET ${chores.map((chore) => `${chore}_due = ${chore}_due + 1`).join(', ')}`)
}

/** `reasons` is the count from when the work began, so that a reason which arose meanwhile stays due. */
export function markChoreDone(store: Store, chore: Chore, reasons: number): void {
  store.run(`UPDATE sync_state SET ${chore}_due = max(0, ${chore}_due - ?)`, reasons)
}

export const syncFile = (machine: Machine, name: 'lock' | 'polled'): string => join(dataFolder(machine), 'sync', name)

/** Why an offer could not be installed automatically. With no `retryAt`, only the person can install it. */
interface Stall {
  session: string
  id: string
  reason: string
  retryAt: number | null
}

export const listStalls = (store: Store): Stall[] =>
  store.all('SELECT session, id, reason, retry_at AS retryAt FROM sync_stalls')

export function saveStall(store: Store, stall: Stall): void {
  store.insert('sync_stalls', { ...stall }, 'REPLACE')
}

export function removeStall(store: Store, session: string): void {
  store.run('DELETE FROM sync_stalls WHERE session = ?', session)
}

/** Removes all but those of these offers. */
export function clearStalls(store: Store, kept: string[] = []): void {
  store.run('DELETE FROM sync_stalls WHERE id NOT IN (SELECT value FROM json_each(?))', JSON.stringify(kept))
}
