import { createReadStream } from 'node:fs'
import { Readable } from 'node:stream'
import { ReadableStream, TextDecoderStream } from 'node:stream/web'
import { encodingOf } from '../system/encoding.ts'
import { decompressZstd } from '../system/zstd.ts'

export type Buffers = Iterable<Buffer> | AsyncIterable<Buffer>

const isCompressed = (head: Buffer): boolean => head.toString('hex', 0, 4) === '28b52ffd'
const isIndented = (start: string): boolean => /^\s*\{\r?\n\s+"/.test(start)

/** Whether a file with this start is plain UTF-8 JSON lines, which can be read from any offset. */
export function isPlain(head: Buffer): boolean {
  return !isCompressed(head) && encodingOf(head) === 'utf-8' && !isIndented(head.toString('utf8', 0, 64))
}

/**
 * Joins each pretty-printed record back onto one line. Only a record's opening brace is found at the start of a line.
 */
async function* unindent(chunks: Buffers): AsyncIterable<Buffer> {
  let indented: boolean | undefined
  let held = ''
  for await (const chunk of chunks) {
    indented ??= isIndented(chunk.toString('utf8', 0, 64))
    if (!indented) {
      yield chunk
      continue
    }
    const text = held + chunk.toString('latin1')
    held = text.endsWith('\n') ? '\n' : ''
    yield Buffer.from(text.replace(/\n(?!\{)/g, ''), 'latin1')
  }
  yield Buffer.from(held)
}

/** A compressed, UTF-16 or indented file as plain JSON lines. */
export function plainChunks(file: string, head: Buffer): Buffers {
  const bytes = createReadStream(file, { highWaterMark: 1 << 20 })
  if (isCompressed(head)) return decompressZstd(bytes)
  const encoding = encodingOf(head)
  if (encoding === 'utf-8') return unindent(bytes)
  const text = Readable.from(ReadableStream.from(bytes).pipeThrough(new TextDecoderStream(encoding)))
  return unindent(text.map((part: string) => Buffer.from(part)))
}
