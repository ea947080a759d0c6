import { randomUUID } from 'node:crypto'
import { constants, copyFileSync, createWriteStream, type Stats, statSync } from 'node:fs'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { type Bytes, changedWhileRead, readRange } from '../system/streams.ts'
import type { ManifestFile } from './manifest.ts'

/** Where the bytes of one file of a new checkpoint come from. */
export interface Body {
  bytes: number
  read(): Bytes
  /** Equal stamps mean equal bytes. Absent where that cannot be told without reading. */
  stamp?: string
  /** Set for a file that normally only grows. */
  log?: { file: string; inode: number }
  /** It is the file of the same path in the checkpoint before. */
  carriedOver?: boolean
  json?: string
}

export type Source = ManifestFile & Body

export const sourceOf = (role: Source['role'], name: string, body: Body): Source => ({
  role,
  path: `${role}/${name}`,
  ...body,
})

/** A file that changed this recently may change again within one tick of its clock, or while it is read. */
const settleMs = 5000

const stampOf = ({ ino, size, mtimeMs, ctimeMs }: Stats): string => `${ino}:${size}:${mtimeMs}:${ctimeMs}`

export const bufferBody = (bytes: Buffer): Body => ({ bytes: bytes.length, read: () => [bytes] })

export function jsonBody(value: unknown): Body {
  const json = JSON.stringify(value)
  return { bytes: Buffer.byteLength(json), read: () => [Buffer.from(json)], json }
}

function openPrivateBody(file: string): Body {
  const { size } = statSync(file)
  return { bytes: size, read: () => readRange(file, 0, size) }
}

/**
 * Opens the files of a new checkpoint. Each file's size is fixed when it is opened, although the agent may go on
 * writing.
 */
export class Bodies {
  readonly #scratch: string
  readonly #now: number

  constructor(scratch: string, now: number) {
    this.#scratch = scratch
    this.#now = now
  }

  /** A file that is appended to: what it holds now, whatever is added later. */
  log(file: string): Body {
    const stats = statSync(file)
    return {
      bytes: stats.size,
      read: () => readRange(file, 0, stats.size),
      stamp: this.#settled(stats) ? stampOf(stats) : undefined,
      log: { file, inode: stats.ino },
    }
  }

  file(file: string): Body {
    const stats = statSync(file)
    if (!this.#settled(stats)) {
      const copy = join(this.#scratch, randomUUID())
      copyFileSync(file, copy, constants.COPYFILE_FICLONE)
      return openPrivateBody(copy)
    }
    const stamp = stampOf(stats)
    async function* read(): AsyncGenerator<Buffer> {
      yield* readRange(file, 0, stats.size)
      const after = statSync(file, { throwIfNoEntry: false })
      if (!after || stampOf(after) !== stamp) throw changedWhileRead(file)
    }
    return { bytes: stats.size, read, stamp }
  }

  /** Bytes whose number is known only at their end. */
  async stream(source: Bytes): Promise<Body> {
    const copy = join(this.#scratch, randomUUID())
    await pipeline(source, createWriteStream(copy, { mode: 0o600 }))
    return openPrivateBody(copy)
  }

  #settled({ ctimeMs }: Stats): boolean {
    return this.#now - ctimeMs > settleMs
  }
}
