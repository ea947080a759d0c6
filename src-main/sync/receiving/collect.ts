import { zstdDecompressSync } from 'node:zlib'
import type { Store } from '../../store/store.ts'
import { codeOf, Refusal } from '../../system/errors.ts'
import { sha256 } from '../../system/hash.ts'
import { day, hour } from '../../system/time.ts'
import { learnContainers } from '../containers.ts'
import { ensureOwnCode, listDevices, listPairedCodes, newOutbox, noteDeviceSeen } from '../devices.ts'
import { type Head, headName, headsFolder, type Offer, openSigned, pageSchema } from '../format.ts'
import { getObject } from '../objects.ts'
import { noteSentProjects } from '../projects.ts'
import { listOpenOutboxes } from '../sending/send.ts'
import { sendAgain } from '../sending/sweep.ts'
import { listOfferPages, removeOfferPage, removeOffersIn, saveOffer } from '../tables/offers.ts'
import type { HeadVerdict } from '../tables/outboxes.ts'
import {
  getOutbox,
  listHeads,
  listOwnOutboxes,
  removeHead,
  rotateKey,
  saveHead,
  saveOutbox,
} from '../tables/outboxes.ts'
import { markAcknowledged } from '../tables/sent.ts'
import { markDue, requireSyncState, type SyncState, toleratedSkew, updateState } from '../tables/state.ts'
import type { Connection } from '../transport/link.ts'
import { largestObject, type StoredObject } from '../transport/transport.ts'
import { learnTakes } from './takes.ts'

/** The most delay that is attributed to a sender's clock. Allowing more would let an old head be replayed as new. */
const largestLag = day + hour

/** Reads the heads that changed. When none did, it costs one listing, whatever they offer. */
export async function collect(link: Connection): Promise<void> {
  const { store, transport } = link
  const entries = (await transport.list(headsFolder)).filter(({ name }) => !name.includes('/.'))
  const seen = new Map(listHeads(store).map((row) => [row.name, row]))
  const paired = listPairedCodes(store).join()
  const withdrawn = (name: string): void => removeOffersIn(store, name.slice(headName('').length))
  for (const entry of entries) {
    const before = seen.get(entry.name)
    seen.delete(entry.name)
    if (before?.version === entry.version && before.verdict !== 'arriving') continue
    const { verdict, device = null } = await readHead(link, entry)
    if (before?.version === entry.version && verdict === before.verdict) continue
    if (verdict === 'not-ours') withdrawn(entry.name)
    saveHead(store, { ...entry, verdict, device })
  }
  for (const name of seen.keys()) {
    if (!entries.some((copy) => copy.name.startsWith(name))) withdrawn(name)
    removeHead(store, name)
  }
  // A head named a new container, whose own head may have been passed over as a stranger's.
  if (listPairedCodes(store).join() !== paired) return collect(link)
  const state = requireSyncState(store)
  if (state.headDue > 0) return
  const isMissing = ({ outbox }: { outbox: string }): boolean => !entries.some(({ name }) => name === headName(outbox))
  if (listOpenOutboxes(store).some(isMissing)) markDue(store, 'head', 'sweep')
  else if (clockMayBeSet(state, link.machine.now())) markDue(store, 'head')
}

/** Only a new head shows that a wrong clock has been put right. */
function clockMayBeSet({ sentAt, skew }: SyncState, now: number): boolean {
  const age = now - (sentAt ?? now)
  return age < -toleratedSkew || (Math.abs(skew) > toleratedSkew && age > toleratedSkew)
}

/** A head is known by what it holds, so a conflict copy counts like any other file. */
async function readHead(link: Connection, entry: StoredObject): Promise<{ verdict: HeadVerdict; device?: string }> {
  const { store, transport } = link
  const sealed = await transport.get(entry.name)
  const { secret, headSecret } = requireSyncState(store)
  const isOwnName = listOwnOutboxes(store).some(({ outbox }) => entry.name === headName(outbox))
  const letter = sealed ? await openSigned((isOwnName && headSecret) || secret, 'head', sealed) : 'damaged'
  if (isOwnName) {
    const isOwn = typeof letter !== 'string' && letter.from === ensureOwnCode(store)
    checkOwnHead(store, entry, isOwn ? letter.content : undefined)
    return { verdict: 'read' }
  }
  if (typeof letter === 'string') return { verdict: letter }
  const { from: device, content: head } = letter
  if ((head.main ?? head.outbox) === requireSyncState(store).outbox) return { verdict: 'read' }
  if (device !== ensureOwnCode(store) && !listDevices(store).some(({ code }) => code === device)) {
    return { verdict: 'stranger', device }
  }
  if (!store.write(() => acceptHead(store, entry, device, head))) return { verdict: 'old', device }
  return { verdict: (await readPages(link, head)) ? 'read' : 'arriving', device }
}

function checkOwnHead(store: Store, { name, storedAt }: StoredObject, head: Head | undefined): void {
  const { serial, sentAt } = requireSyncState(store)
  if (!head || headName(head.outbox) !== name || head.serial < serial) markDue(store, 'head', 'sweep')
  else if (head.sentAt === sentAt) updateState(store, { skew: storedAt ? head.sentAt - storedAt : 0 })
  else {
    // This data folder was copied or restored. Two writers of one outbox would sweep each other's objects away.
    store.write(() => {
      updateState(store, { outbox: newOutbox() })
      rotateKey(store, 'all')
    })
  }
}

function acceptHead(store: Store, { storedAt }: StoredObject, device: string, head: Head): boolean {
  const { outbox, name, serial, key, sentAt, expiresAt } = head
  const known = getOutbox(store, outbox)
  if (known && (known.device !== device || serial < known.serial)) return false
  const now = store.machine.now()
  noteDeviceSeen(store, device, name, known?.serial !== serial)
  if (known?.serial === serial) return true
  // A folder has no clock of its own. So a head from the future shows a wrong clock, but a late one may only be slow.
  const skew = storedAt ? sentAt - storedAt : Math.max(0, sentAt - now)
  const lag = Math.min(now - sentAt, largestLag)
  saveOutbox(store, { outbox, device, name, serial, key, seenAt: now, skew, lag, expiresAt })
  if (head.sends) noteSentProjects(store, device, head.sends)
  if (head.containers) learnContainers(store, device, head.containers)
  learnTakes(store, head.takes, { outbox: head.main ?? outbox, device })
  for (const id of head.acknowledged) markAcknowledged(store, id, device)
  sendAgain(store, head.wants)
  return true
}

function parsePage(hash: string, packed: Uint8Array): Offer[] {
  try {
    const bytes = zstdDecompressSync(packed, { maxOutputLength: largestObject })
    if (sha256(bytes) === hash) return pageSchema.parse(JSON.parse(bytes.toString('utf8')))
  } catch {
    // Reported below, like a wrong hash.
  }
  throw new Refusal('damaged-chunk', 'A page of offers is damaged.')
}

/** Returns false, and leaves the earlier offers standing, while a page has not arrived. */
async function readPages(link: Connection, head: Head): Promise<boolean> {
  const { store } = link
  const had = new Set(listOfferPages(store, head.outbox))
  const fresh = new Map<string, Offer[]>()
  try {
    for (const page of new Set(head.pages).difference(had)) {
      fresh.set(page, await getObject(link, head, page, (packed) => parsePage(page, packed)))
    }
  } catch (error) {
    if (codeOf(error) === 'arriving') return false
    throw error
  }
  const own = ensureOwnCode(store)
  store.write(() => {
    for (const page of had.difference(new Set(head.pages))) removeOfferPage(store, head.outbox, page)
    for (const [page, offers] of fresh) {
      // Earlier releases put what they addressed to others into the same outbox.
      for (const offer of offers) if ((offer.to ?? own) === own) saveOffer(store, head.outbox, page, offer)
    }
    if ([...fresh.values()].flat().some(({ to }) => to === own)) markDue(store, 'head')
    if (fresh.size > 0) markDue(store, 'install')
  })
  return true
}
