import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { constants, createZstdCompress, createZstdDecompress } from 'node:zlib'
import { extract, pack } from 'tar-stream'
import { codeOf, Refusal } from '../system/errors.ts'
import { largeBytes } from '../system/streams.ts'
import { checkOneFrame } from './frame.ts'
import { damaged, notACapsule } from './refusals.ts'

type Stream = AsyncIterable<Uint8Array>

/** A plain file in the archive. */
export interface ArchiveEntry {
  name: string
  size: number
  bytes: Stream | Iterable<Uint8Array>
}

const chunkSize = 1 << 20

/** The entries as tar, compressed with Zstandard. */
export function packArchive(entries: Iterable<ArchiveEntry>, totalBytes: number, mtime: Date): Stream {
  const tar = pack()
  const zstd = createZstdCompress({
    chunkSize,
    params: {
      [constants.ZSTD_c_compressionLevel]: 1,
      // Transcripts repeat whole files and prompts megabytes apart, so a long reach gains more than a higher level.
      [constants.ZSTD_c_enableLongDistanceMatching]: 1,
      [constants.ZSTD_c_windowLog]: totalBytes > largeBytes ? 24 : 26,
      [constants.ZSTD_c_checksumFlag]: 1,
    },
  })
  async function fill(): Promise<void> {
    for (const { name, size, bytes } of entries) {
      await pipeline(Readable.from(bytes, { highWaterMark: 1 }), tar.entry({ name, size, mode: 0o600, mtime }))
    }
    tar.finalize()
  }
  // Ignored here, because whoever reads the result gets the same error.
  pipeline(tar, zstd).catch(() => {})
  fill().catch((error) => zstd.destroy(error))
  return checkOneFrame(zstd)
}

/**
 * Hands each file to `take`, which must read it whole. Resolves only if the archive is whole too. `room` says how many
 * bytes it may unpack to, which `take` may learn on the way.
 */
export async function unpackArchive(
  compressed: Stream,
  take: (entry: ArchiveEntry) => Promise<void>,
  room: () => number,
): Promise<void> {
  const zstd = createZstdDecompress({ chunkSize })
  const tar = extract()
  let unpacked = 0
  let entries = 0
  /** The first real failure. Closing the streams raises further errors, which would hide it. */
  let failure: unknown
  function fail(error: unknown): never {
    if (error instanceof Refusal || (error instanceof Error && 'syscall' in error)) failure ??= error
    throw error
  }

  async function* input(): Stream {
    try {
      yield* checkOneFrame(compressed)
    } catch (error) {
      fail(error)
    }
  }

  async function* bounded(chunks: Stream): Stream {
    for await (const chunk of chunks) {
      unpacked += chunk.length
      if (unpacked > room()) fail(damaged('it unpacks to more than its manifest lists'))
      yield chunk
    }
  }

  async function takeEach(): Promise<void> {
    for await (const entry of tar) {
      const { name, size = 0, type } = entry.header
      entries++
      if (type === 'directory' && size === 0) entry.resume()
      else if (type === 'file') await take({ name, size, bytes: entry as Stream }).catch(fail)
      else fail(new Refusal('unsafe-capsule', `The capsule holds a link or device: ${name}.`))
    }
  }

  const results = await Promise.allSettled([
    pipeline(Readable.from(input(), { highWaterMark: 1 }), zstd, bounded, tar),
    takeEach().catch((error) => {
      zstd.destroy(error)
      throw error
    }),
  ])
  if (failure) throw failure
  const error = results.find((result) => result.status === 'rejected')?.reason
  if (error)
    throw entries === 0 && !codeOf(error)?.startsWith('ZSTD_') ? notACapsule() : damaged('it does not unpack', error)
}
