import type { Store } from '../store/store.ts'
import type { Chunk } from './cut.ts'

/** Holds chunks that no checkpoint needs, until `releaseChunks` or until the session is forgotten. */
export function holdChunks(store: Store, owner: string, session: string, chunks: Chunk[]): void {
  const hashes = JSON.stringify(chunks.map(({ hash }) => hash))
  store.run('INSERT OR REPLACE INTO held_chunks (owner, session, hashes) VALUES (?, ?, ?)', owner, session, hashes)
}

export function releaseChunks(store: Store, owner: string): void {
  store.run('DELETE FROM held_chunks WHERE owner = ?', owner)
}

export function releaseSessionChunks(store: Store, session: string): void {
  store.run('DELETE FROM held_chunks WHERE session = ?', session)
}

export function listHeldHashes(store: Store, exceptOf: string | null = null): string[] {
  const rows = store.all<{ hashes: string }>('SELECT hashes FROM held_chunks WHERE session IS NOT ?', exceptOf)
  return rows.flatMap(({ hashes }) => JSON.parse(hashes))
}
