import { readdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Store } from '../store/store.ts'
import { codeOf } from '../system/errors.ts'
import { unlessMissing } from '../system/files.ts'
import type { Machine } from '../system/machine.ts'
import { chunksFolder, scratchFolder } from './chunks.ts'
import { chunksOf } from './manifest.ts'
import { manifestChunks, readManifest } from './records.ts'

export interface ChunkFile {
  file: string
  bytes: number
}

/** Every file in the chunk store, by name. A name that is no hash belongs to a write that never finished. */
export function chunkFiles(machine: Machine): Map<string, ChunkFile> {
  const root = chunksFolder(machine)
  const entries = unlessMissing(() => readdirSync(root, { recursive: true, withFileTypes: true })) ?? []
  return new Map(
    entries
      .filter((entry) => entry.isFile())
      .map(({ name, parentPath }) => {
        const file = join(parentPath, name)
        return [name, { file, bytes: statSync(file, { throwIfNoEntry: false })?.size ?? 0 }]
      }),
  )
}

/** The chunks that a checkpoint needs. One whose manifest is lost can never be read again, and needs none of its files. */
export function hashesNeededBy(store: Store, id: string): string[] {
  const own = manifestChunks(store, id)
  try {
    return [...own, ...chunksOf(readManifest(store, id))].map(({ hash }) => hash)
  } catch (error) {
    if (codeOf(error) === 'missing-chunk' || codeOf(error) === 'damaged-chunk') return own.map(({ hash }) => hash)
    throw error
  }
}

export function keptHashes(store: Store): string[] {
  return store.all<{ hashes: string }>('SELECT hashes FROM kept_chunks').flatMap(({ hashes }) => JSON.parse(hashes))
}

/** Deletes every file that is not needed, and gives the bytes freed. Only under the exclusive lock on the chunks. */
export function sweep(machine: Machine, files: Map<string, ChunkFile>, needed: { has(hash: string): boolean }): number {
  rmSync(scratchFolder(machine), { recursive: true, force: true })
  let freed = 0
  for (const [name, { file, bytes }] of files) {
    if (needed.has(name)) continue
    rmSync(file, { force: true })
    freed += bytes
  }
  return freed
}
