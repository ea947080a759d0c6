import type { Store } from '../../store/store.ts'

/** Uncommitted work that arrived with a session and has not been applied. A session has at most one. */
export interface PendingWork {
  checkpoint: string
  /** The folder that it is meant for. */
  cwd: string
}

export const listPendingWork = (store: Store): (PendingWork & { session: string })[] =>
  store.all('SELECT session, checkpoint, cwd FROM pending_work ORDER BY rowid DESC')

export const findPendingWork = (store: Store, session: string): PendingWork | null =>
  store.get('SELECT checkpoint, cwd FROM pending_work WHERE session = ?', session) ?? null

export function setPendingWork(store: Store, session: string, pending: PendingWork | null): void {
  store.run('DELETE FROM pending_work WHERE session = ?', session)
  const sql = 'INSERT INTO pending_work (session, checkpoint, cwd) VALUES (@session, @checkpoint, @cwd)'
  if (pending) store.run(sql, { ...pending, session })
}
