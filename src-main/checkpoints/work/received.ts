import type { Store } from '../../store/store.ts'
import { listAncestors } from '../../team/ancestors.ts'
import { findInstance, findSessionInstance } from '../../team/instances.ts'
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

/** With what arrived for its predecessors in the same worktree, since a successor builds on their files. */
export function readInheritedWork(store: Store, session: string): ReceivedFile[] {
  const own = findSessionInstance(store, session)
  const earlier = (own ? listAncestors(store, own.id) : []).flatMap(({ instance, session }) =>
    findInstance(store, instance)?.worktree === own?.worktree ? session : [],
  )
  const files = [...earlier, session].flatMap((one) => readReceivedWork(store, one))
  return earlier.length > 0 ? [...new Map(files.map((file) => [`${file.hash} ${file.path}`, file])).values()] : files
}

export function setReceivedWork(store: Store, session: string, files: ReceivedFile[]): void {
  store.insert('received_work', { session, files: JSON.stringify(files) }, 'REPLACE')
}
