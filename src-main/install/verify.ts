import type { Baton } from '../catalog/baton.ts'
import { withChunks } from '../chunks/chunks.ts'
import { messageOf } from '../system/errors.ts'
import { hashOf } from '../system/streams.ts'
import { chunkOwner, journalOf, listImports } from './imports.ts'

/** Checks that each import that stands could be undone. One that was cut short is no fault: the next completes it. */
export function verifyImports({ machine, store }: Baton): Promise<string[]> {
  return withChunks(machine, async (chunks) => {
    const faults: string[] = []
    for (const { id, state } of listImports(store)) {
      // Forgetting a session lets go of what its imports replaced.
      if (state === 'undone' || !store.get('SELECT 1 FROM kept_chunks WHERE owner = ?', chunkOwner(id))) continue
      try {
        for (const { file, before } of journalOf(store, id).edits) {
          if (before && (await hashOf(chunks.read(before.chunks))) !== before.sha256) {
            faults.push(`Import ${id} cannot be undone: its copy of ${file} is not the one that it replaced.`)
          }
        }
      } catch (error) {
        faults.push(`Import ${id} cannot be undone: ${messageOf(error)}`)
      }
    }
    return faults
  })
}
