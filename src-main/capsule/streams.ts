import { createHash } from 'node:crypto'
import { createReadStream, renameSync, rmSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { dirname } from 'node:path'
import type { Bytes } from '../checkpoints/content.ts'
import { collectGarbage } from '../system/engine.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import { clearTemporaries, temporaryName } from '../system/files.ts'

/** How long work is watched and stopped. An operation's `call` is one. */
export interface Watch {
  signal?: AbortSignal
  progress?(progress: { label: string; done: number; total?: number }): void
}

export function stopIfCancelled({ signal }: Watch): void {
  if (signal?.aborted) throw new Refusal('cancelled', 'Cancelled. Nothing was changed.')
}

/** Past this, a session is handled so as to save memory, at some cost in time and size. */
export const largeBytes = 256 * 2 ** 20
const collectEveryBytes = 16 * 2 ** 20

/** Gives a function that passes bytes on, reporting all that have passed it and stopping when cancelled. */
export function meter(watch: Watch, label: string, total: number): (bytes: Bytes) => AsyncGenerator<Uint8Array> {
  let done = 0
  return async function* (bytes) {
    for await (const chunk of bytes) {
      stopIfCancelled(watch)
      if (total > largeBytes && done % collectEveryBytes < chunk.length) collectGarbage()
      done += chunk.length
      watch.progress?.({ label, done: Math.min(done, total), total })
      yield chunk
    }
  }
}

export async function* readFile(file: string): AsyncGenerator<Buffer> {
  yield* createReadStream(file, { highWaterMark: 1 << 19 })
}

/** Writes a file that must not exist yet, and gives what went into it. */
export async function writeNew(file: string, bytes: Bytes, { durable = false } = {}): Promise<Written> {
  await using handle = await open(file, 'wx', 0o600)
  const hash = createHash('sha256')
  let size = 0
  for await (const chunk of bytes) {
    const writing = handle.writeFile(chunk)
    hash.update(chunk)
    size += chunk.length
    await writing
  }
  if (durable) await handle.sync()
  return { size, sha256: hash.digest('hex') }
}

export interface Written {
  size: number
  sha256: string
}

/** `file` appears whole or not at all. Gives its size. */
export async function writeWhole(file: string, bytes: Bytes): Promise<number> {
  const temporary = temporaryName(file)
  clearTemporaries(dirname(file))
  try {
    const { size } = await writeNew(temporary, bytes, { durable: true })
    renameSync(temporary, file)
    return size
  } finally {
    rmSync(temporary, { force: true })
  }
}

/** Runs work that leaves nothing behind when it fails, and puts a failure of the disk into words. */
export async function namingDiskFaults<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work()
  } catch (cause) {
    const code = codeOf(cause) ?? ''
    if (['ENOSPC', 'EDQUOT', 'SQLITE_FULL'].includes(code)) {
      throw new Refusal('disk-full', 'The disk is full. Nothing was changed. Make room and try again.', { cause })
    }
    if (code === 'EFBIG')
      throw new Refusal('disk-full', 'A file is too large for this disk. Nothing was changed.', { cause })
    if (code === 'ABORT_ERR') throw new Refusal('cancelled', 'Cancelled. Nothing was changed.', { cause })
    throw cause
  }
}
