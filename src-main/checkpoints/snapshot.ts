import { buffer } from 'node:stream/consumers'
import type { Chunks } from '../chunks/chunks.ts'
import { Refusal } from '../system/errors.ts'
import type { Bytes } from '../system/streams.ts'
import { streamOf } from '../system/streams.ts'
import type { Manifest, StoredManifest } from './manifest.ts'

/** A checkpoint that can be read, wherever its bytes are: the agent's own files, the chunk store or a capsule. */
export interface Snapshot<M extends Manifest = Manifest> {
  manifest: M
  /** Exactly the bytes of one of the manifest's files, as often as asked. */
  read(path: string): Bytes
  /** For a file that its agent may write to unnoticed by `read`: differs after any write. */
  stampOf?(path: string): string | undefined
}

export function snapshotOf(chunks: Chunks, manifest: StoredManifest): Snapshot<StoredManifest> {
  const files = new Map(manifest.files.map((file) => [file.path, file.chunks]))
  return {
    manifest,
    read(path) {
      const list = files.get(path)
      if (!list) throw new Error(`Checkpoint ${manifest.id} has no file ${path}.`)
      return chunks.read(list)
    },
  }
}

/** `seat` is the stored name of an instance's holdings: its claims, notes, messages and ancestors. */
export type DocumentName = 'brief' | 'seat' | 'handoff'
export const documentPath = (name: DocumentName): string => `document/${name}.json`

export const readWhole = (snapshot: Snapshot, path: string): Promise<Buffer> => buffer(streamOf(snapshot.read(path)))

/** Undefined where the checkpoint has none. It may come from outside: check it against its own schema. */
export async function readDocument(snapshot: Snapshot, name: DocumentName): Promise<unknown> {
  if (!snapshot.manifest.files.some(({ path }) => path === documentPath(name))) return undefined
  const text = (await readWhole(snapshot, documentPath(name))).toString('utf8')
  try {
    return JSON.parse(text)
  } catch (cause) {
    throw new Refusal('damaged-checkpoint', `The ${name} in this checkpoint is not JSON.`, { cause })
  }
}
