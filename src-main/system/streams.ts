import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { open } from 'node:fs/promises'
import { codeOf, Refusal } from './errors.ts'
import { collectGarbage } from './v8-flags.ts'

export type Bytes = Iterable<Uint8Array> | AsyncIterable<Uint8Array>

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
const collectYoungEveryBytes = 2 * 2 ** 20

/** Returns a function that passes bytes on, reporting all that have passed it and stopping when cancelled. */
export function meter(watch: Watch, label: string, total: number): (bytes: Bytes) => AsyncGenerator<Uint8Array> {
  let done = 0
  return async function* (bytes) {
    for await (const chunk of bytes) {
      stopIfCancelled(watch)
      if (total > largeBytes && done % collectEveryBytes < chunk.length) collectGarbage()
      // Spent buffers are cheap to free while they are young. Left to pile up, they set off full collections.
      else if (done > 0 && done % collectYoungEveryBytes < chunk.length) collectGarbage('minor')
      done += chunk.length
      watch.progress?.({ label, done: Math.min(done, total), total })
      yield chunk
    }
  }
}

export async function* readFile(file: string): AsyncGenerator<Buffer> {
  yield* createReadStream(file, { highWaterMark: 1 << 19 })
}

/** Writes a file that must not exist yet, and returns what went into it. */
export async function writeNew(file: string, bytes: Bytes, { durable = false, mode = 0o600 } = {}): Promise<Written> {
  await using handle = await open(file, 'wx', mode)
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

export async function hashOf(source: Bytes): Promise<string> {
  const hash = createHash('sha256')
  for await (const bytes of source) hash.update(bytes)
  return hash.digest('hex')
}

export async function* streamOf(bytes: Bytes): AsyncGenerator<Uint8Array> {
  yield* bytes
}

export const changedWhileRead = (file: string): Refusal =>
  new Refusal('file-changed', `${file} changed while it was read. Try again.`)

/** Exactly these bytes, or an error. */
export async function* readRange(file: string, start: number, end: number): AsyncGenerator<Buffer> {
  await using handle = await open(file).catch((error) => {
    throw codeOf(error) === 'ENOENT' ? changedWhileRead(file) : error
  })
  for (let position = start; position < end; ) {
    const buffer = Buffer.allocUnsafe(Math.min(1 << 19, end - position))
    const { bytesRead } = await handle.read(buffer, 0, buffer.length, position)
    if (bytesRead === 0) throw changedWhileRead(file)
    position += bytesRead
    yield buffer.subarray(0, bytesRead)
  }
}
