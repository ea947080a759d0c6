import type { Store } from '../../store/store.ts'
import type { Work } from '../manifest.ts'

/** A file as it lay here once a session's work had arrived. */
export type ReceivedFile = Work['supersedes'][number] & {
  arrivedAt?: number
  /** An arriving commit changed the file, but Baton did not write it. Git shows that as a change, which is nobody's work. */
  heldBack?: boolean
  /** The worktree that the file went into, where the session did not follow it there. */
  apartIn?: string
}

export function readReceivedWork(store: Store, session: string): ReceivedFile[] {
  const row = store.get<{ files: string }>('SELECT files FROM received_work WHERE session = ?', session)
  return row ? JSON.parse(row.files) : []
}

export function setReceivedWork(store: Store, session: string, files: ReceivedFile[]): void {
  store.insert('received_work', { session, files: JSON.stringify(files) }, 'REPLACE')
}
