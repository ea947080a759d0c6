import { chunksOf, parseStoredManifest } from '../../checkpoints/manifest.ts'
import { getCheckpoint, keepManifest } from '../../checkpoints/records.ts'
import { type Chunks, withChunks } from '../../chunks/chunks.ts'
import type { Chunk } from '../../chunks/cut.ts'
import { Refusal } from '../../system/errors.ts'
import { getObject } from '../objects.ts'
import type { Incoming } from '../tables/offers.ts'
import { getOffer } from '../tables/offers.ts'
import { type Connection, eachAtOnce } from '../transport/link.ts'

/** Makes an offer a checkpoint of this machine's, fetching only the chunks that are not here yet. */
export async function download(link: Connection, { id, session, outbox, from }: Incoming): Promise<void> {
  const { store, machine } = link
  if (getCheckpoint(store, id)?.session === session) return
  const row = getOffer(store, outbox, id)
  if (!row) throw new Refusal('nothing-waiting', `${from} no longer offers checkpoint ${id}.`)
  const fetchMissing = (chunks: Chunks, wanted: Chunk[]): Promise<void> => {
    const missing = wanted.filter((chunk) => !chunks.has(chunk))
    let done = 0
    return eachAtOnce(missing, async (chunk) => {
      await getObject(link, { outbox, key: row.key, name: from }, chunk.hash, (packed) =>
        chunks.putPacked(chunk, packed),
      )
      link.progress?.({ label: 'Receiving', done: ++done, total: missing.length })
    })
  }
  await withChunks(machine, async (chunks) => {
    const { offer } = row
    await fetchMissing(chunks, offer.manifest)
    const manifest = parseStoredManifest(JSON.parse(chunks.readAll(offer.manifest).toString('utf8')))
    if (manifest.id !== id || manifest.session !== session) {
      throw new Refusal('bad-manifest', `What ${from} sent as checkpoint ${id} is another checkpoint.`)
    }
    await fetchMissing(chunks, chunksOf(manifest))
    await keepManifest(store, chunks, manifest, { origin: from })
  })
}
