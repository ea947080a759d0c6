import type { Store } from '../../store/store.ts'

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
