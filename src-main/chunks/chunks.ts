import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { zstdCompress, zstdDecompressSync } from 'node:zlib'
import { withLock } from '../store/lock.ts'
import { Refusal } from '../system/errors.ts'
import { makePrivateFolder, unlessMissing, writeStreamAtomic } from '../system/files.ts'
import { sha256 } from '../system/hash.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import type { Bytes } from '../system/streams.ts'
import { type Chunk, chunkBytes, cut, cutJson } from './cut.ts'

const compress = promisify(zstdCompress)
const writesAtOnce = 4

export const checkpointsFolder = (machine: Machine): string => join(dataFolder(machine), 'checkpoints')
export const chunksFolder = (machine: Machine): string => join(checkpointsFolder(machine), 'chunks')
export const chunksLock = (machine: Machine): string => join(checkpointsFolder(machine), 'chunks.lock')

/**
 * Opens the chunk store. No process deletes a chunk while `work` runs, so a chunk is safe if a checkpoint or
 * `holdChunks` refers to it before `work` ends. Calls may nest.
 */
export function withChunks<T>(machine: Machine, work: (chunks: Chunks) => Promise<T>): Promise<T> {
  return withLock(chunksLock(machine), 'shared', () => work(new Chunks(machine)))
}

export const scratchFolder = (machine: Machine): string => join(checkpointsFolder(machine), 'scratch')

/** With a private folder for the time of `work`. One that a killed process leaves goes at the next sweep. */
export function withScratch<T>(machine: Machine, work: (scratch: string, chunks: Chunks) => Promise<T>): Promise<T> {
  return withChunks(machine, async (chunks) => {
    makePrivateFolder(scratchFolder(machine))
    const scratch = mkdtempSync(join(scratchFolder(machine), 'work-'))
    try {
      return await work(scratch, chunks)
    } finally {
      rmSync(scratch, { recursive: true, force: true })
    }
  })
}

/** Each chunk is one file, named by its hash and holding one zstd frame. */
export class Chunks {
  /** What this object has added to the disk. */
  bytesWritten = 0
  readonly #folder: string

  constructor(machine: Machine) {
    this.#folder = chunksFolder(machine)
  }

  fileOf({ hash }: Pick<Chunk, 'hash'>): string {
    return join(this.#folder, hash.slice(0, 2), hash)
  }

  has(chunk: Pick<Chunk, 'hash'>): boolean {
    return Boolean(statSync(this.fileOf(chunk), { throwIfNoEntry: false })?.size)
  }

  /** Stores a stream in bounded memory. The source must not reuse a buffer that it has given. */
  put(source: Bytes): Promise<Chunk[]> {
    return this.#putPieces(cut(source))
  }

  /** Stores a JSON text, cut between the items of its lists so that a new item leaves most chunks as they were. */
  putJson(text: string): Promise<Chunk[]> {
    return this.#putPieces(cutJson(text))
  }

  /** Stores a chunk that arrives compressed, after checking that it is the one that it claims to be. */
  async putPacked(chunk: Chunk, packed: Uint8Array): Promise<void> {
    if (!this.#holds(chunk, unpack(chunk, packed))) await this.#write(chunk, packed)
  }

  /** A chunk as it is stored, compressed, and checked. */
  readPacked(chunk: Chunk): Buffer {
    const packed = this.#load(chunk)
    unpack(chunk, packed)
    return packed
  }

  /** The bytes, a chunk at a time, each checked against its hash. */
  *read(chunks: Chunk[]): Generator<Buffer> {
    for (const chunk of chunks) yield unpack(chunk, this.#load(chunk))
  }

  readAll(chunks: Chunk[]): Buffer {
    return Buffer.concat([...this.read(chunks)])
  }

  async #putPieces(pieces: AsyncIterable<Buffer>): Promise<Chunk[]> {
    const chunks: Chunk[] = []
    const writes = new Map<string, Promise<void>>()
    try {
      for await (const piece of pieces) {
        const chunk = { hash: sha256(piece), size: piece.length }
        chunks.push(chunk)
        if (writes.has(chunk.hash) || this.#holds(chunk, piece)) continue
        const write = compress(piece).then((packed) => this.#write(chunk, packed))
        writes.set(chunk.hash, write)
        // One that fails stays in the map, to be thrown by the next wait.
        write.then(() => writes.delete(chunk.hash)).catch(() => {})
        if (writes.size >= writesAtOnce) await Promise.race(writes.values())
      }
      await Promise.all(writes.values())
      return chunks
    } finally {
      await Promise.allSettled(writes.values())
    }
  }

  /**
   * Whether a chunk is stored and intact. A damaged one counts as missing, so that it is written again while its bytes
   * are at hand.
   */
  #holds(chunk: Chunk, bytes: Buffer): boolean {
    try {
      return this.has(chunk) && inflate(chunk, this.#load(chunk)).equals(bytes)
    } catch {
      return false
    }
  }

  async #write(chunk: Chunk, packed: Uint8Array): Promise<void> {
    const file = this.fileOf(chunk)
    makePrivateFolder(dirname(file))
    await writeStreamAtomic(file, packed)
    this.bytesWritten += packed.length
  }

  #load(chunk: Chunk): Buffer {
    const packed = unlessMissing(() => readFileSync(this.fileOf(chunk)))
    if (!packed) throw new Refusal('missing-chunk', `Chunk ${chunk.hash.slice(0, 12)} of a checkpoint is missing.`)
    return packed
  }
}

const inflate = ({ size }: Chunk, packed: Uint8Array): Buffer =>
  zstdDecompressSync(packed, { maxOutputLength: chunkBytes, chunkSize: size + 64 })

function unpack(chunk: Chunk, packed: Uint8Array): Buffer {
  let cause: unknown
  try {
    const bytes = inflate(chunk, packed)
    if (bytes.length === chunk.size && sha256(bytes) === chunk.hash) return bytes
  } catch (error) {
    cause = error
  }
  throw new Refusal('damaged-chunk', `Chunk ${chunk.hash.slice(0, 12)} of a checkpoint is damaged.`, { cause })
}
