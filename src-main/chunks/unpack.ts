import { writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { makePrivateFolder } from '../system/files.ts'
import type { Machine } from '../system/machine.ts'
import { withScratch } from './chunks.ts'
import type { Chunk } from './cut.ts'

export interface PackedFile {
  /** Relative to the folder that it is unpacked into. */
  path: string
  chunks: Chunk[]
}

/** The files lie in a private folder for the time of `work`. */
export function withUnpacked<T>(
  machine: Machine,
  files: PackedFile[],
  work: (folder: string) => Promise<T>,
): Promise<T> {
  return withScratch(machine, async (folder, store) => {
    for (const { path, chunks } of files) {
      makePrivateFolder(dirname(join(folder, path)))
      await writeFile(join(folder, path), store.read(chunks), { mode: 0o600 })
    }
    return work(folder)
  })
}
