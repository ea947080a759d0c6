import { zstdCompressSync } from 'node:zlib'
import { generateX25519Identity } from 'age-encryption'
import { chunksOf, type StoredManifest } from '../../checkpoints/manifest.ts'
import { type Chunks, withChunks } from '../../chunks/chunks.ts'
import type { Chunk } from '../../chunks/cut.ts'
import { readSettings } from '../../store/settings.ts'
import type { Store } from '../../store/store.ts'
import { messageOf } from '../../system/errors.ts'
import { sha256 } from '../../system/hash.ts'
import { day } from '../../system/time.ts'
import { ensureOwnCode, listPairedCodes, ownName } from '../devices.ts'
import { type Head, headName, sealSigned } from '../format.ts'
import { type Outbox, type Piece, putObjects } from '../objects.ts'
import { listAddressedTo } from '../tables/offers.ts'
import type { Sent } from '../tables/sent.ts'
import { listOffered, listQueued, listThinned, markUnsendable, markUploaded, requeueAll } from '../tables/sent.ts'
import { markChoreDone, markDue, requireSyncState, updateState } from '../tables/state.ts'
import { listTakesToAnnounce } from '../tables/turns.ts'
import { listUploads, removeUploads } from '../tables/uploads.ts'
import { listWants } from '../tables/wants.ts'
import type { Connection } from '../transport/link.ts'
import { isLocalDamage, withdraw } from './queue.ts'

/** A new offer rewrites one page, however many there are. */
const offersInPage = 64

export function chunksOfOffer(chunks: Chunks, { offer }: Sent): Chunk[] {
  const manifest: StoredManifest = JSON.parse(chunks.readAll(offer.manifest).toString('utf8'))
  return [...offer.manifest, ...chunksOf(manifest)]
}

/** Returns false if this machine's own copy is damaged, which must not hold up the other offers. */
async function upload(link: Connection, outbox: Outbox, sent: Sent): Promise<boolean> {
  try {
    await withChunks(link.machine, (chunks) => {
      const pieces = chunksOfOffer(chunks, sent).map((chunk) => ({ ...chunk, packed: () => chunks.readPacked(chunk) }))
      return putObjects(link, outbox, pieces)
    })
    return true
  } catch (error) {
    if (!isLocalDamage(error)) throw error
    markUnsendable(link.store, sent, messageOf(error))
    return false
  }
}

export function pagesOf(offers: Sent[]): Piece[] {
  return [...Map.groupBy(offers, ({ position }) => Math.floor(position / offersInPage)).values()].map((page) => {
    const text = JSON.stringify(page.map(({ offer, expiresAt }) => ({ ...offer, expiresAt })))
    return { hash: sha256(text), packed: () => zstdCompressSync(text) }
  })
}

/** Under a new key every object has a new name, so whatever is still alive joins the queue again. */
async function ensureKey(store: Store): Promise<void> {
  if (requireSyncState(store).key) return
  const key = await generateX25519Identity()
  store.write(() => {
    withdraw(store, listThinned(store))
    updateState(store, { key })
    requeueAll(store)
    removeUploads(store, listUploads(store))
  })
}

/** Empties the queue, and writes the head if anything that it says has changed. */
export async function sendQueued(link: Connection): Promise<void> {
  const { store, machine } = link
  await ensureKey(store)
  const outbox = requireSyncState(store)
  for (const sent of listQueued(store)) {
    if (!(await upload(link, outbox, sent))) continue
    const expiresAt = sent.expiresAt ?? machine.now() + Math.round(readSettings(store).syncExpiryDays * day)
    store.write(() => {
      markUploaded(store, sent, expiresAt)
      markDue(store, 'head')
    })
  }
  if (requireSyncState(store).headDue > 0) await publish(link)
}

/** The head goes last: whatever it names is in the store before it. */
async function publish(link: Connection): Promise<void> {
  const { store, machine, transport } = link
  const state = requireSyncState(store)
  // A device was removed meanwhile, and the next round makes a new key.
  if (!state.key) return
  const offers = listOffered(store)
  const pages = pagesOf(offers)
  await putObjects(link, state, pages)
  const head: Head = {
    outbox: state.outbox,
    name: ownName(),
    serial: state.serial + 1,
    sentAt: machine.now(),
    expiresAt: offers.reduce((last, { expiresAt }) => Math.max(last, expiresAt ?? 0), 0),
    key: state.key,
    pages: pages.map(({ hash }) => hash),
    takes: listTakesToAnnounce(store),
    acknowledged: listAddressedTo(store, ensureOwnCode(store)),
    wants: listWants(store),
  }
  const sealed = await sealSigned(state.secret, listPairedCodes(store), 'head', head)
  updateState(store, { serial: head.serial, sentAt: head.sentAt })
  await transport.put(headName(state.outbox), sealed)
  link.bytesSent += sealed.length
  markChoreDone(store, 'head', state.headDue)
}
