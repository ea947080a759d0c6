import type { Store } from '../../store/store.ts'

// Sessions with a checkpoint that sync has not looked at. A trigger adds them, so that a poll need not list checkpoints.

export const listChanged = (store: Store): string[] =>
  store.all<{ session: string }>('SELECT session FROM sync_changed').map(({ session }) => session)

export function markChangedSince(store: Store, time: number): void {
  const sql = `INSERT OR IGNORE INTO sync_changed (session)
    SELECT session FROM checkpoints WHERE origin IS NULL AND taken_at > ?`
  store.run(sql, time)
}

/** Of one session, or of all. */
export function clearChanged(store: Store, session: string | null = null): void {
  store.run('DELETE FROM sync_changed WHERE @session IS NULL OR session = @session', { session })
}
