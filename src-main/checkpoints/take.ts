import { join } from 'node:path'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import { type Chunks, checkpointsFolder, withScratch } from '../chunks/chunks.ts'
import type { Chunk } from '../chunks/cut.ts'
import { withLock } from '../store/lock.ts'
import type { Store } from '../store/store.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import { sha256 } from '../system/hash.ts'
import type { Bytes } from '../system/streams.ts'
import { findSessionInstance } from '../team/instances.ts'
import { ensureSession } from '../team/sessions.ts'
import { gather } from './gather.ts'
import { markLosses } from './losses.ts'
import { isDeliberate, isPack, type Reason, type StoredFile, type StoredManifest, totalBytes } from './manifest.ts'
import {
  addCheckpoint,
  assignCheckpoints,
  type Checkpoint,
  findCheckpoint,
  findLatestCheckpoint,
  readManifest,
} from './records.ts'
import { snapshotOf } from './snapshot.ts'
import { readStamps, type Stamp, writeStamps } from './stamps.ts'
import { storeSource } from './store-source.ts'

export interface TakeOptions {
  reason: Reason
  /** Leaves out the uncommitted work in its folder. */
  withoutWork?: boolean
  signal?: AbortSignal
  progress?(progress: { label: string; done: number; total: number }): void
}

export interface Taken extends Checkpoint {
  /** Nothing had changed, so this is the checkpoint before. */
  unchanged: boolean
  /** How much of the session's files had to be read. */
  bytesRead: number
}

const attempts = 3

const isEnding = (reason: Reason): boolean => reason === 'end' || reason === 'killed'

/** Undefined if there is none, or none to build on: then everything is read again. */
function previousOf(store: Store, chunks: Chunks, session: string, thorough: boolean): StoredManifest | undefined {
  const latest = findLatestCheckpoint(store, session)
  try {
    const manifest = latest && readManifest(store, latest.id)
    const packs = manifest?.files.filter(isPack) ?? []
    const isSound = (chunk: Chunk): boolean => (thorough ? Boolean(chunks.readPacked(chunk)) : chunks.has(chunk))
    return packs.every((pack) => pack.chunks.every(isSound)) ? manifest : undefined
  } catch (error) {
    if (error instanceof Refusal) return undefined
    throw error
  }
}

const essenceOf = ({ cwd, nativeId, work, files }: StoredManifest): string =>
  JSON.stringify([cwd, nativeId, work, files])

/**
 * Whether it adds nothing to the previous checkpoint. The same content still counts if it marks an ending, which sync
 * waits for, or must be kept longer.
 */
function repeats(manifest: StoredManifest, previous: StoredManifest): boolean {
  const isNews = [isEnding, isDeliberate].some((is) => is(manifest.reason) && !is(previous.reason))
  return !isNews && essenceOf(manifest) === essenceOf(previous)
}

function takeOnce(baton: Baton, session: Session, id: string, options: TakeOptions): Promise<Taken> {
  const { reason } = options
  const { machine, store } = baton
  return withScratch(machine, async (scratch, chunks) => {
    const thorough = isEnding(reason) || isDeliberate(reason)
    const previous = previousOf(store, chunks, id, thorough)
    const gathered = await gather(baton, session, {
      reason,
      scratch,
      withoutWork: options.withoutWork,
      previous: previous && snapshotOf(chunks, previous),
    })
    const earlier = new Map(previous?.files.map((file) => [file.path, file.chunks]))
    const earlierStamps = readStamps(machine, id, previous?.id)
    const total = totalBytes(gathered.manifest)
    let bytesRead = 0
    async function* meter(source: Bytes): AsyncGenerator<Uint8Array> {
      for await (const bytes of source) {
        options.signal?.throwIfAborted()
        bytesRead += bytes.length
        options.progress?.({ label: 'Taking a checkpoint', done: Math.min(bytesRead, total), total })
        yield bytes
      }
    }
    const storing = { chunks, meter, thorough }
    const stamps = new Map<string, Stamp>()
    const files: StoredFile[] = []
    for (const source of gathered.sources) {
      const { role, path, bytes } = source
      const had = earlier.get(path)
      const { chunks: list, ...stamp } = await storeSource(
        source,
        had && { ...earlierStamps.get(path), chunks: had },
        storing,
      )
      files.push({ role, path, bytes, chunks: list })
      stamps.set(path, stamp)
    }
    const manifest = { ...gathered.manifest, files }
    const unchanged = previous !== undefined && repeats(manifest, previous)
    const instance = findSessionInstance(store, id)?.id
    const checkpoint = unchanged
      ? findCheckpoint(store, previous.id)
      : await addCheckpoint(store, chunks, manifest, { origin: null, instance })
    markLosses(store, id)
    if (instance) assignCheckpoints(store, id, instance)
    writeStamps(machine, id, checkpoint.id, stamps)
    return { ...checkpoint, bytesWritten: chunks.bytesWritten, unchanged, bytesRead }
  })
}

/** One process at a time takes a session's checkpoint. Sessions share these locks, to keep their number small. */
const lockOf = ({ machine }: Baton, session: string): string =>
  join(checkpointsFolder(machine), 'locks', sha256(session).slice(0, 2))

export function takeCheckpoint(baton: Baton, session: Session, options: TakeOptions): Promise<Taken> {
  const { id } = ensureSession(baton.store, session)
  const take = async (): Promise<Taken> => {
    for (let attempt = 1; ; attempt++) {
      try {
        return await takeOnce(baton, session, id, options)
      } catch (error) {
        if (codeOf(error) !== 'file-changed' || attempt === attempts) throw error
      }
    }
  }
  return withLock(lockOf(baton, id), 'exclusive', take, options.signal)
}
