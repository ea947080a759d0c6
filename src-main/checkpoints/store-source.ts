import { randomInt } from 'node:crypto'
import type { Chunks } from '../chunks/chunks.ts'
import { type Chunk, chunkBytes, sizeOf } from '../chunks/cut.ts'
import { type Bytes, hashOf, readRange } from '../system/streams.ts'
import type { Source } from './sources.ts'
import type { Stamp } from './stamps.ts'

/** A shorter log is read whole every time, which takes a few milliseconds. */
const sampledFromBytes = 16 * 2 ** 20
const randomSamples = 3

export interface Stored extends Stamp {
  chunks: Chunk[]
}

export interface Storing {
  chunks: Chunks
  /** Read every byte, and trust no stamp or sample. */
  thorough: boolean
  /** Wraps whatever is read, to count it or stop it. */
  meter(bytes: Bytes): Bytes
}

/**
 * Checks a sample of chunks, including the last. An edit that changes the length is always found. One that does not may
 * need a thorough read.
 */
async function stillStartsWith(file: string, chunks: Chunk[], { meter }: Storing): Promise<boolean> {
  const random = Array.from({ length: randomSamples }, () => randomInt(chunks.length))
  for (const index of new Set([chunks.length - 1, 0, ...random])) {
    const { hash, size } = chunks[index] as Chunk
    if ((await hashOf(meter(readRange(file, index * chunkBytes, index * chunkBytes + size)))) !== hash) return false
  }
  return true
}

async function storeAppended({ log, bytes }: Source, before: Stored, storing: Storing): Promise<Chunk[] | undefined> {
  const had = sizeOf(before.chunks)
  const grew = log && log.inode === before.inode && had >= sampledFromBytes && bytes > had
  if (!grew || !(await stillStartsWith(log.file, before.chunks, storing))) return undefined
  const whole = before.chunks.filter(({ size }) => size === chunkBytes)
  return [...whole, ...(await storing.chunks.put(storing.meter(readRange(log.file, sizeOf(whole), bytes))))]
}

/** Stores one file, reading no more of it than it takes to know what changed since `earlier`. */
export async function storeSource(source: Source, earlier: Stored | undefined, storing: Storing): Promise<Stored> {
  const { chunks, thorough, meter } = storing
  const { stamp, json, log } = source
  if (json !== undefined) return { chunks: await chunks.putJson(json) }
  const before = !thorough && earlier?.chunks.every((chunk) => chunks.has(chunk)) ? earlier : undefined
  if (before && (source.carriedOver || (stamp && stamp === before.stamp))) return before
  const appended = before && (await storeAppended(source, before, storing))
  if (appended) return { chunks: appended, stamp, inode: log?.inode }
  return { chunks: await chunks.put(meter(source.read())), stamp, inode: log?.inode }
}
