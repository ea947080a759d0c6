import { rmSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import type { Baton } from '../catalog/baton.ts'
import { type Chunks, withChunks } from '../chunks/chunks.ts'
import type { Chunk } from '../chunks/cut.ts'
import { listHeldHashes } from '../chunks/holds.ts'
import { codeOf, messageOf, Refusal } from '../system/errors.ts'
import { listCheckpoints, readManifest, readManifestChunks } from './records.ts'

function findFault(chunks: Chunks, chunk: Chunk): string | undefined {
  try {
    chunks.readPacked(chunk)
    return undefined
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    if (codeOf(error) === 'missing-chunk') return 'missing'
    // Delete the damaged chunk, or later checkpoints of the same bytes would reuse it. The next one then writes it
    // again.
    rmSync(chunks.fileOf(chunk), { force: true })
    return 'damaged'
  }
}

/** Reads every chunk of every checkpoint, once, against its hash. Returns the faults as sentences. */
export function verifyCheckpoints({ machine, store }: Baton, signal?: AbortSignal): Promise<string[]> {
  return withChunks(machine, async (chunks) => {
    const known = new Map<string, string | undefined>()
    async function faultIn(list: Chunk[]): Promise<string | undefined> {
      for (const chunk of list) {
        if (known.has(chunk.hash)) continue
        known.set(chunk.hash, findFault(chunks, chunk))
        await setImmediate(undefined, { signal })
      }
      return list.map(({ hash }) => known.get(hash)).find(Boolean)
    }
    async function* faultsOf(id: string): AsyncGenerator<string> {
      const own = await faultIn(readManifestChunks(store, id))
      if (own) return yield `its manifest is ${own}`
      for (const file of readManifest(store, id).files) {
        const fault = await faultIn(file.chunks)
        if (fault) yield `part of ${file.path} is ${fault}`
      }
    }
    const faults: string[] = []
    for (const { id, nativeId } of listCheckpoints(store)) {
      const found = await Array.fromAsync(faultsOf(id)).catch((error) => {
        if (error instanceof Refusal) return [messageOf(error)]
        throw error
      })
      if (found.length > 0)
        faults.push(`Checkpoint ${id} of session ${nativeId} cannot be restored: ${found.slice(0, 3).join('; ')}.`)
    }
    if (listHeldHashes(store).some((hash) => !chunks.has({ hash })))
      faults.push('A copy that an undo or sync needs is missing from the chunk store.')
    return faults
  })
}
