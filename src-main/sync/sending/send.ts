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
import { listOwnContainers } from '../containers.ts'
import { ensureOwnCode, listDevices, listOwnCodes, listPairedCodes, ownName } from '../devices.ts'
import { type Head, headName, sealSigned } from '../format.ts'
import { finishBatch, type Outbox, type Piece, putObjects } from '../objects.ts'
import { listSyncedProjects } from '../projects.ts'
import { listAddressedBy, listWants } from '../tables/offers.ts'
import { listOwnOutboxes, type OwnOutbox, saveKey } from '../tables/outboxes.ts'
import type { Sent } from '../tables/sent.ts'
import {
  isShared,
  listAddressees,
  listOffered,
  listQueued,
  listSent,
  listThinned,
  markPublished,
  markUnsendable,
  markUploaded,
  requeue,
} from '../tables/sent.ts'
import { markChoreDone, markDue, requireSyncState, updateState } from '../tables/state.ts'
import { listTakesToAnnounce } from '../tables/turns.ts'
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

export type OpenOutbox = OwnOutbox & Outbox

/** Its device was removed, so the sweep clears it. */
export const isClosed = (store: Store, { addressee }: OwnOutbox): boolean =>
  addressee !== null && !listPairedCodes(store).includes(addressee)

export const listOpenOutboxes = (store: Store): OpenOutbox[] =>
  listOwnOutboxes(store).filter((one): one is OpenOutbox => one.key !== null && !isClosed(store, one))

export const offersIn = ({ addressee }: OwnOutbox, offers: Sent[]): Sent[] =>
  offers.filter(({ offer }) => offer.to === addressee)

/** Under a new key every object has a new name, so whatever is still alive in that outbox joins the queue again. */
async function ensureKeys(store: Store): Promise<void> {
  const devices = listDevices(store)
  const addressees = listAddressees(store)
  const removed = addressees.filter((addressee) => !devices.some(({ code }) => code === addressee))
  if (removed.length > 0)
    withdraw(
      store,
      listSent(store).filter(({ offer }) => offer.to && removed.includes(offer.to)),
    )
  const known = listOwnOutboxes(store)
  // A teammate always has one, since it cannot read the main head to learn of takes.
  const addressed = devices.filter(({ code, teammate }) => teammate || addressees.includes(code))
  for (const addressee of [null, ...addressed.map(({ code }) => code)]) {
    if (known.some((one) => one.addressee === addressee && one.key)) continue
    const key = await generateX25519Identity()
    store.write(() => {
      withdraw(store, listThinned(store))
      saveKey(store, addressee, key)
      requeue(store, addressee)
      markDue(store, 'head')
    })
  }
}

async function uploadQueued(link: Connection): Promise<void> {
  const { store, machine } = link
  const uploaded: Sent[] = []
  try {
    for (const outbox of listOpenOutboxes(store)) {
      for (const sent of offersIn(outbox, listQueued(store))) if (await upload(link, outbox, sent)) uploaded.push(sent)
    }
  } finally {
    // After a failure too, so that the next round goes on from there.
    await finishBatch(link)
  }
  if (uploaded.length === 0) return
  const expiresAt = machine.now() + Math.round(readSettings(store).syncExpiryDays * day)
  store.write(() => {
    for (const sent of uploaded) markUploaded(store, sent, sent.expiresAt ?? expiresAt)
    markDue(store, 'head')
  })
}

/** Empties the queue, and writes the heads if anything that they say has changed. */
export async function sendQueued(link: Connection): Promise<void> {
  const { store, machine } = link
  await ensureKeys(store)
  await uploadQueued(link)
  const { headDue, serial } = requireSyncState(store)
  if (headDue === 0) return
  const stamp = { serial: serial + 1, sentAt: machine.now() }
  updateState(store, stamp)
  const published: Sent[] = []
  for (const outbox of listOpenOutboxes(store)) published.push(...(await publish(link, outbox, stamp)))
  await finishBatch(link)
  markPublished(store, published)
  markChoreDone(store, 'head', headDue)
}

/** Puts the head after whatever it names, and gives its offers. It tells its readers only what concerns them. */
async function publish(link: Connection, own: OpenOutbox, stamp: Pick<Head, 'serial' | 'sentAt'>): Promise<Sent[]> {
  const { store, transport } = link
  const { addressee, outbox, key } = own
  const { secret, headSecret, outbox: main } = requireSyncState(store)
  const offers = offersIn(own, listOffered(store))
  const pages = pagesOf(offers)
  await putObjects(link, own, pages)
  const readers = addressee ? [addressee] : listOwnCodes(store)
  // A device was removed meanwhile, and the next round makes a new key.
  if (!listOpenOutboxes(store).some((one) => one.key === key)) return []
  const head: Head = {
    ...{ ...stamp, outbox, key, name: ownName() },
    main: addressee ? main : undefined,
    expiresAt: offers.reduce((last, { expiresAt }) => Math.max(last, expiresAt ?? 0), 0),
    pages: pages.map(({ hash }) => hash),
    takes: listTakesToAnnounce(store).filter(({ session }) => !addressee || isShared(store, session, addressee)),
    containers: addressee ? undefined : listOwnContainers(store),
    acknowledged: listAddressedBy(store, readers),
    sends: addressee
      ? undefined
      : listSyncedProjects(store).map(({ name, remote, rootCommit }) => ({ name, remote, rootCommit })),
    wants: listWants(store, addressee ? readers : [...readers, ensureOwnCode(store)]),
  }
  const sealed = await sealSigned(secret, readers, 'head', head, headSecret ?? secret)
  await transport.put(headName(outbox), sealed)
  link.bytesSent += sealed.length
  return offers
}
