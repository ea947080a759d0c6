import { createReadStream } from 'node:fs'
import type { ZstdDecompress } from 'node:zlib'

export type Chunks = Iterable<Buffer> | AsyncIterable<Buffer>

function utf16Of(head: Buffer): string | undefined {
  const [first, second] = head
  if ((first === 0xff && second === 0xfe) || (first === 0x7b && second === 0 && head[2])) return 'utf-16le'
  if ((first === 0xfe && second === 0xff) || (first === 0 && second === 0x7b && head[3])) return 'utf-16be'
  return undefined
}

const isCompressed = (head: Buffer): boolean => head.toString('hex', 0, 4) === '28b52ffd'
const isIndented = (start: string): boolean => /^\s*\{\r?\n\s+"/.test(start)

/** Whether a file that starts like this can be read as it lies, and so from the middle. */
export function isPlain(head: Buffer): boolean {
  return !isCompressed(head) && !utf16Of(head) && !isIndented(head.toString('utf8', 0, 64))
}

async function* fromUtf16(chunks: Chunks, encoding: string): AsyncIterable<Buffer> {
  const decoder = new TextDecoder(encoding)
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }))
}

/** Puts each record that a formatter spread over lines back on one. Only a record's own brace starts a line. */
async function* unindent(chunks: Chunks): AsyncIterable<Buffer> {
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

/** Writes one chunk, and gives its output as it comes, since a small chunk can unpack to gigabytes. */
async function* outputOf(stream: ZstdDecompress, chunk: Uint8Array): AsyncIterable<Buffer> {
  let isWritten = false
  let wake = (): void => {}
  const onChange = (): void => wake()
  stream.on('readable', onChange).on('error', onChange)
  stream.write(chunk, () => {
    isWritten = true
    wake()
  })
  for (let output = stream.read(); output || !isWritten || stream.errored; output = stream.read()) {
    if (output) yield output
    else if (stream.errored) throw stream.errored
    else await new Promise<void>((resolve) => (wake = resolve))
  }
  stream.off('readable', onChange).off('error', onChange)
}

/** Unpacks every frame of Zstandard data. Node's stream stops after the first, and drops the rest in silence. */
export async function* decompressZstd(chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>): AsyncIterable<Buffer> {
  const { createZstdDecompress } = await import('node:zlib')
  let stream = createZstdDecompress({ chunkSize: 1 << 18 })
  try {
    for await (let chunk of chunks) {
      while (chunk.length > 0) {
        const before = stream.bytesWritten
        yield* outputOf(stream, chunk)
        chunk = chunk.subarray(stream.bytesWritten - before)
        if (chunk.length === 0) break
        stream.destroy()
        stream = createZstdDecompress({ chunkSize: 1 << 18 })
      }
    }
  } finally {
    stream.destroy()
  }
}

/** A compressed, UTF-16 or indented file as plain JSON lines. */
export function plainChunks(file: string, head: Buffer): Chunks {
  const bytes = createReadStream(file, { highWaterMark: 1 << 20 })
  if (isCompressed(head)) return decompressZstd(bytes)
  const encoding = utf16Of(head)
  return unindent(encoding ? fromUtf16(bytes, encoding) : bytes)
}
