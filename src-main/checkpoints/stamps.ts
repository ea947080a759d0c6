import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib'
import { checkpointsFolder } from '../chunks/chunks.ts'
import { writeFileAtomic } from '../system/files.ts'
import type { Machine } from '../system/machine.ts'

/** How one file looked when it was last stored. */
export interface Stamp {
  stamp?: string
  inode?: number
}

export const stampsFile = (machine: Machine, session: string): string =>
  join(checkpointsFolder(machine), 'stamps', session)

/** The stamps by manifest path. They are only a cache, so missing ones, or those of another checkpoint, are ignored. */
export function readStamps(machine: Machine, session: string, checkpoint: string | undefined): Map<string, Stamp> {
  try {
    const saved = JSON.parse(zstdDecompressSync(readFileSync(stampsFile(machine, session))).toString('utf8'))
    return new Map(saved.checkpoint === checkpoint ? saved.stamps : [])
  } catch {
    return new Map()
  }
}

export function writeStamps(machine: Machine, session: string, checkpoint: string, stamps: Map<string, Stamp>): void {
  writeFileAtomic(stampsFile(machine, session), zstdCompressSync(JSON.stringify({ checkpoint, stamps: [...stamps] })))
}
