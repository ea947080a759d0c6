import type { Store } from '../../store/store.ts'
import type { Work } from '../manifest.ts'

export function readReceivedWork(store: Store, session: string): Work['supersedes'] {
  const row = store.get<{ files: string }>('SELECT files FROM received_work WHERE session = ?', session)
  return row ? JSON.parse(row.files) : []
}

export function setReceivedWork(store: Store, session: string, files: Work['supersedes']): void {
  store.insert('received_work', { session, files: JSON.stringify(files) }, 'REPLACE')
}
