import { chunksOf, parseStoredManifest, type StoredManifest } from '../../checkpoints/manifest.ts'
import { addCheckpoint, getCheckpoint, readManifest } from '../../checkpoints/records.ts'
import { type Snapshot, snapshotOf } from '../../checkpoints/snapshot.ts'
import { type Chunks, withChunks } from '../../chunks/chunks.ts'
import type { Chunk } from '../../chunks/cut.ts'
import { eachAtOnce } from '../../system/at-once.ts'
import { Refusal } from '../../system/errors.ts'
import { getObject } from '../objects.ts'
import type { Incoming } from '../tables/offers.ts'
import { getOffer } from '../tables/offers.ts'
import type { Connection } from '../transport/link.ts'

/** Fetches only the chunks that are not here yet. */
async function download(
  link: Connection,
  chunks: Chunks,
  { id, session, outbox, from }: Incoming,
): Promise<StoredManifest> {
  const { store } = link
  const known = getCheckpoint(store, id)
  if (known?.session === session) return readManifest(store, id)
  if (known) throw new Refusal('checkpoint-clash', `Another session already has a checkpoint with the id ${id}.`)
  const row = getOffer(store, outbox, id)
  if (!row) throw new Refusal('nothing-waiting', `${from} no longer offers checkpoint ${id}.`)
  const fetchMissing = (wanted: Chunk[]): Promise<void> => {
    const missing = wanted.filter((chunk) => !chunks.has(chunk))
    let done = 0
    return eachAtOnce(missing, async (chunk) => {
      await getObject(link, { outbox, key: row.key, name: from }, chunk.hash, (packed) =>
        chunks.putPacked(chunk, packed),
      )
      link.progress?.({ label: 'Receiving', done: ++done, total: missing.length })
    })
  }
  const { offer } = row
  await fetchMissing(offer.manifest)
  const manifest = parseStoredManifest(JSON.parse(chunks.readAll(offer.manifest).toString('utf8')))
  if (manifest.id !== id || manifest.session !== session) {
    throw new Refusal('bad-manifest', `What ${from} sent as checkpoint ${id} is another checkpoint.`)
  }
  await fetchMissing(chunksOf(manifest))
  return manifest
}

/**
 * Gives `work` what is offered. It becomes a checkpoint here only by `keep` or an install, since `restore` installs any
 * checkpoint without taking its session.
 */
export function withDownload<T>(
  link: Connection,
  offer: Incoming,
  work: (snapshot: Snapshot, keep: () => Promise<unknown>) => Promise<T>,
): Promise<T> {
  return withChunks(link.machine, async (chunks) => {
    const manifest = await download(link, chunks, offer)
    return work(snapshotOf(chunks, manifest), () => addCheckpoint(link.store, chunks, manifest, { origin: offer.from }))
  })
}
