import { crc32 } from 'node:zlib'
import { z } from 'zod'
import type { Bytes } from '../system/streams.ts'

/**
 * Files are cut at fixed offsets, so that every machine cuts the same bytes alike and an append changes only the last
 * chunk. At this size, even a last chunk that does not compress costs about half a megabyte.
 */
export const chunkBytes = 512 * 1024

export const hashSchema = z.string().regex(/^[0-9a-f]{64}$/)

/** `hash` is the SHA-256 of the `size` bytes before compression. */
export const chunkSchema = z.object({ hash: hashSchema, size: z.int().min(1).max(chunkBytes) })
export type Chunk = z.infer<typeof chunkSchema>

export const sizeOf = (chunks: Chunk[]): number => chunks.reduce((sum, { size }) => sum + size, 0)

/** The same bytes in pieces of `chunkBytes`, the last one shorter. */
export async function* cut(source: Bytes): AsyncGenerator<Buffer> {
  let parts: Uint8Array[] = []
  let room = chunkBytes
  for await (let rest of source) {
    while (rest.length >= room) {
      yield parts.length > 0
        ? Buffer.concat([...parts, rest.subarray(0, room)])
        : Buffer.from(rest.buffer, rest.byteOffset, room)
      rest = rest.subarray(room)
      parts = []
      room = chunkBytes
    }
    if (rest.length > 0) parts.push(rest)
    room -= rest.length
  }
  if (parts.length > 0) yield Buffer.concat(parts)
}

/** Cuts after about one list item in 256, chosen by its own text, so the cuts stay put when others are inserted. */
export async function* cutJson(text: string): AsyncGenerator<Buffer> {
  let start = 0
  for (let item = 0, end = text.indexOf('},{'); end >= 0; item = end, end = text.indexOf('},{', end + 1)) {
    if (end - start < 4096 || crc32(text.slice(item, end)) % 256 !== 0) continue
    yield* cut([Buffer.from(text.slice(start, end))])
    start = end
  }
  yield* cut([Buffer.from(text.slice(start))])
}
