import { zstdDecompressSync } from 'node:zlib'
import { sha256 } from '../chunks/cut.ts'
import type { Store } from '../store/store.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import { listDevices, newOutbox, ownCode, startAfresh } from './devices.ts'
import { type Head, headName, headsFolder, type Offer, pageSchema, readLetter, type Unread } from './format.ts'
import type { Link } from './link.ts'
import { getObject } from './objects.ts'
import { activeState, day, hour, markDue, type State, toleratedSkew } from './state.ts'
import { sendAgain } from './sweep.ts'
import { learnTakes } from './takes.ts'
import { type Entry, largestObject } from './transport.ts'

/** `stranger`: signed by a device that is not paired here. `old`: a later head of that outbox has been read. */
export type Verdict = Unread | 'stranger' | 'old' | 'arriving' | 'read'

/** How much of a head's lateness is put down to its sender's clock. More would let an old head be replayed as new. */
const largestLag = day + hour

/** Reads the heads that changed. When none did, it costs one listing, whatever they offer. */
export async function collect(link: Link): Promise<void> {
  const { store, transport } = link
  const entries = (await transport.list(headsFolder)).filter(({ name }) => !name.includes('/.'))
  const rows = store.all<{ name: string; version: string; verdict: Verdict }>('SELECT * FROM sync_heads')
  const seen = new Map(rows.map((row) => [row.name, row]))
  for (const entry of entries) {
    const before = seen.get(entry.name)
    seen.delete(entry.name)
    if (before?.version === entry.version && before.verdict !== 'arriving') continue
    const { verdict, device = null } = await readHead(link, entry)
    if (before?.version === entry.version && verdict === before.verdict) continue
    store.run('INSERT OR REPLACE INTO sync_heads VALUES (?, ?, ?, ?)', entry.name, entry.version, verdict, device)
  }
  for (const name of seen.keys()) store.run('DELETE FROM sync_heads WHERE name = ?', name)
  const state = activeState(store)
  if (state.headDue > 0) return
  if (!entries.some(({ name }) => name === headName(state.outbox))) markDue(store, 'head', 'sweep')
  else if (clockMayBeSet(state, link.machine.now())) markDue(store, 'head')
}

/** Only a new head shows that a wrong clock has been put right. */
function clockMayBeSet({ sentAt, skew }: State, now: number): boolean {
  const age = now - (sentAt ?? now)
  return age < -toleratedSkew || (Math.abs(skew) > toleratedSkew && age > toleratedSkew)
}

/** A head is known by what it holds, so a conflict copy counts like any other file. */
async function readHead(link: Link, entry: Entry): Promise<{ verdict: Verdict; device?: string }> {
  const { store, transport } = link
  const { secret, outbox } = activeState(store)
  const sealed = await transport.get(entry.name)
  const letter = sealed ? await readLetter(secret, 'head', sealed) : 'damaged'
  if (entry.name === headName(outbox)) {
    const isOwn = typeof letter !== 'string' && letter.from === ownCode(store)
    checkOwnHead(store, entry, isOwn ? letter.content : undefined)
    return { verdict: 'read' }
  }
  if (typeof letter === 'string') return { verdict: letter }
  const { from: device, content: head } = letter
  if (head.outbox === outbox) return { verdict: 'read' }
  if (device !== ownCode(store) && !listDevices(store).some(({ code }) => code === device)) {
    return { verdict: 'stranger', device }
  }
  if (!store.write(() => acceptHead(store, entry, device, head))) return { verdict: 'old', device }
  return { verdict: (await readPages(link, head)) ? 'read' : 'arriving', device }
}

function checkOwnHead(store: Store, { storedAt }: Entry, head: Head | undefined): void {
  const { outbox, serial, sentAt } = activeState(store)
  if (head?.outbox !== outbox || head.serial < serial) markDue(store, 'head', 'sweep')
  else if (head.sentAt === sentAt) store.run('UPDATE sync_state SET skew = ?', storedAt ? head.sentAt - storedAt : 0)
  else {
    // This data folder was copied or restored. Two writers of one outbox would sweep each other's objects away.
    store.write(() => {
      store.run('UPDATE sync_state SET outbox = ?', newOutbox())
      startAfresh(store)
    })
  }
}

function acceptHead(store: Store, { storedAt }: Entry, device: string, head: Head): boolean {
  const { outbox, serial, key, sentAt } = head
  const known = store.get<{ device: string; serial: number }>('SELECT * FROM sync_outboxes WHERE outbox = ?', outbox)
  if (known && (known.device !== device || serial < known.serial)) return false
  const now = store.machine.now()
  store.run('UPDATE sync_devices SET name = ?, seen_at = coalesce(seen_at, ?) WHERE code = ?', head.name, now, device)
  if (known?.serial === serial) return true
  store.run('UPDATE sync_devices SET seen_at = ? WHERE code = ?', now, device)
  // A folder has no clock, so there a late head cannot be told from a slow one. An early head can.
  const skew = storedAt ? sentAt - storedAt : Math.max(0, sentAt - now)
  const lag = Math.min(now - sentAt, largestLag)
  store.run(
    'INSERT OR REPLACE INTO sync_outboxes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)',
    ...[outbox, device, head.name, serial, key, now, skew, lag, head.expiresAt],
  )
  learnTakes(store, head.takes, { outbox, device })
  for (const id of head.acknowledged) {
    store.run("UPDATE sync_sent SET acknowledged = 1 WHERE id = ? AND offer ->> 'to' = ?", id, device)
  }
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

/** Gives false, and leaves the earlier offers standing, while a page has not arrived. */
async function readPages(link: Link, head: Head): Promise<boolean> {
  const { store } = link
  const rows = store.all<{ page: string }>('SELECT DISTINCT page FROM sync_offers WHERE outbox = ?', head.outbox)
  const had = new Set(rows.map(({ page }) => page))
  const fresh = new Map<string, Offer[]>()
  try {
    for (const page of new Set(head.pages).difference(had)) {
      fresh.set(page, await getObject(link, head, page, (packed) => parsePage(page, packed)))
    }
  } catch (error) {
    if (codeOf(error) === 'arriving') return false
    throw error
  }
  const own = ownCode(store)
  store.write(() => {
    for (const page of had.difference(new Set(head.pages))) {
      store.run('DELETE FROM sync_offers WHERE outbox = ? AND page = ?', head.outbox, page)
    }
    for (const [page, offers] of fresh) for (const offer of offers) keepOffer(store, head.outbox, page, offer)
    if ([...fresh.values()].flat().some(({ to }) => to === own)) markDue(store, 'head')
    if (fresh.size > 0) markDue(store, 'install')
  })
  return true
}

function keepOffer(store: Store, outbox: string, page: string, offer: Offer): void {
  const { id, session, turn, sequence, to, expiresAt } = offer
  store.run(
    'INSERT OR REPLACE INTO sync_offers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)',
    ...[outbox, page, id, session, turn, sequence, to, expiresAt, JSON.stringify(offer)],
  )
}
