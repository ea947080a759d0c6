import type { ZstdDecompress } from 'node:zlib'

/** Writes one chunk, and returns its output as it comes, since a small chunk can unpack to gigabytes. */
async function* readOutput(stream: ZstdDecompress, chunk: Uint8Array): AsyncIterable<Buffer> {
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
        yield* readOutput(stream, chunk)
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
