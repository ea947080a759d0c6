import { zstdCompressSync } from 'node:zlib'
import { generateX25519Identity } from 'age-encryption'
import { chunksOf, type StoredManifest } from '../checkpoints/manifest.ts'
import { type Chunks, withChunks } from '../chunks/chunks.ts'
import { type Chunk, sha256 } from '../chunks/cut.ts'
import { readSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { messageOf } from '../system/errors.ts'
import { ownCode, ownName, pairedCodes } from './devices.ts'
import { type Head, headName, type Take, writeLetter } from './format.ts'
import type { Link } from './link.ts'
import { type Outbox, type Piece, putObjects } from './objects.ts'
import { isLocalDamage, queued, type Sent, sentWhere, withdrawThinned } from './queue.ts'
import { activeState, day, hour, markDone, markDue } from './state.ts'

/** A new offer rewrites one page, however many there are. */
const offersInPage = 64
const takesAreToldFor = 90 * day

export function chunksOfOffer(chunks: Chunks, { offer }: Sent): Chunk[] {
  const manifest: StoredManifest = JSON.parse(chunks.readAll(offer.manifest).toString('utf8'))
  return [...offer.manifest, ...chunksOf(manifest)]
}

/** Gives false if this machine's own copy is damaged, which must not hold up the other offers. */
export async function upload(link: Link, outbox: Outbox, sent: Sent): Promise<boolean> {
  try {
    await withChunks(link.machine, (chunks) => {
      const pieces = chunksOfOffer(chunks, sent).map((chunk) => ({ ...chunk, packed: () => chunks.readPacked(chunk) }))
      return putObjects(link, outbox, pieces)
    })
    return true
  } catch (error) {
    if (!isLocalDamage(error)) throw error
    link.store.run('UPDATE sync_sent SET failure = ? WHERE position = ?', messageOf(error), sent.position)
    return false
  }
}

export const offered = (store: Store): Sent[] => sentWhere(store, 'uploaded = 1 ORDER BY position')

export function pagesOf(offers: Sent[]): Piece[] {
  return [...Map.groupBy(offers, ({ position }) => Math.floor(position / offersInPage)).values()].map((page) => {
    const text = JSON.stringify(page.map(({ offer, expiresAt }) => ({ ...offer, expiresAt })))
    return { hash: sha256(text), packed: () => zstdCompressSync(text) }
  })
}

/** Under a new key every object has a new name, so whatever is still alive joins the queue again. */
async function ensureKey(store: Store): Promise<void> {
  if (activeState(store).key) return
  const key = await generateX25519Identity()
  store.write(() => {
    withdrawThinned(store)
    store.run('UPDATE sync_state SET key = ?', key)
    store.run('UPDATE sync_sent SET uploaded = 0')
    store.run('DELETE FROM sync_objects')
  })
}

/** Empties the queue, and writes the head if anything that it says has changed. */
export async function send(link: Link): Promise<void> {
  const { store, machine } = link
  await ensureKey(store)
  const outbox = activeState(store)
  for (const sent of queued(store)) {
    if (!(await upload(link, outbox, sent))) continue
    const expiresAt = sent.expiresAt ?? machine.now() + Math.round(readSettings(store).syncExpiryDays * day)
    store.write(() => {
      store.run('UPDATE sync_sent SET uploaded = 1, expires_at = ? WHERE position = ?', expiresAt, sent.position)
      markDue(store, 'head')
    })
  }
  if (activeState(store).headDue > 0) await publish(link)
}

/** Its own takes, and those of the sessions that it offers: two takers need not be paired with each other. */
function takesToTell(store: Store): Take[] {
  return store.all<Take>(
    `SELECT session, turn, outbox, name FROM sync_takes AS take
     WHERE at > ? AND turn = (SELECT max(turn) FROM sync_takes WHERE session = take.session AND state IN ('ours', 'theirs'))
       AND state IN ('ours', 'theirs')
       AND (session IN (SELECT session FROM sync_takes WHERE state = 'ours') OR session IN (SELECT session FROM sync_sent))`,
    store.machine.now() - takesAreToldFor,
  )
}

/** The head goes last: whatever it names is in the store before it. */
async function publish(link: Link): Promise<void> {
  const { store, machine, transport } = link
  const column = (sql: string, ...values: unknown[]): string[] =>
    store.all<{ value: string }>(sql, ...values).map(({ value }) => value)
  const state = activeState(store)
  // A device was removed meanwhile, and the next round makes a new key.
  if (!state.key) return
  const offers = offered(store)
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
    takes: takesToTell(store),
    acknowledged: column('SELECT id AS value FROM sync_offers WHERE addressee = ?', ownCode(store)),
    wants: column('SELECT name AS value FROM sync_wants WHERE at >= ?', machine.now() - hour),
  }
  const sealed = await writeLetter(state.secret, pairedCodes(store), 'head', head)
  store.run('UPDATE sync_state SET serial = ?, sent_at = ?', head.serial, head.sentAt)
  await transport.put(headName(state.outbox), sealed)
  link.bytesSent += sealed.length
  markDone(store, 'head', state.headDue)
}
