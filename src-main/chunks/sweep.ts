import { readdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { unlessMissing } from '../system/files.ts'
import type { Machine } from '../system/machine.ts'
import { chunksFolder, scratchFolder } from './chunks.ts'

export interface ChunkFile {
  file: string
  bytes: number
}

/** Every file in the chunk store, by name. A name that is no hash belongs to a write that never finished. */
export function listChunkFiles(machine: Machine): Map<string, ChunkFile> {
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

/** Deletes every file that is not needed, and returns the bytes freed. Only under the exclusive lock on the chunks. */
export function sweepChunks(
  machine: Machine,
  files: Map<string, ChunkFile>,
  needed: { has(hash: string): boolean },
): number {
  rmSync(scratchFolder(machine), { recursive: true, force: true })
  let freed = 0
  for (const [name, { file, bytes }] of files) {
    if (needed.has(name)) continue
    rmSync(file, { force: true })
    freed += bytes
  }
  return freed
}
