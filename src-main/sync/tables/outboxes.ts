import { createHmac } from 'node:crypto'
import type { Store } from '../../store/store.ts'
import type { Unread } from '../format.ts'
import { headsFolder } from '../format.ts'
import { markDue, requireSyncState } from './state.ts'

/** Another device's outbox, as its last head described it. The row stays for good, so that no old head can be replayed. */
interface KnownOutbox {
  outbox: string
  device: string
  name: string
  serial: number
  key: string
  seenAt: number
  /** How far its clock is ahead of the store's, and how late its head came. */
  skew: number
  lag: number
  expiresAt: number | null
}

export const getOutbox = (store: Store, outbox: string): Pick<KnownOutbox, 'device' | 'serial'> | undefined =>
  store.get('SELECT device, serial FROM sync_outboxes WHERE outbox = ?', outbox)

export function saveOutbox(store: Store, outbox: KnownOutbox): void {
  store.insert('sync_outboxes', { ...outbox }, 'REPLACE')
}

export function markCleared(store: Store, outbox: string): void {
  store.update('sync_outboxes', { expiresAt: null }, { outbox })
}

/** The paired devices whose clock was off by more than this in their latest head. */
export function listSkewed(store: Store, tolerated: number): { from: string; skew: number; seenAt: number }[] {
  const sql = `SELECT coalesce(label, box.name) AS "from", skew, max(box.seen_at) AS seenAt
    FROM sync_outboxes AS box JOIN sync_devices ON code = device GROUP BY device HAVING abs(skew) > ?`
  return store.all(sql, tolerated)
}

/** Those that have been silent, with nothing on offer, since `before`. `version` is that of their head. */
export function listSilent(
  store: Store,
  before: number,
): (Pick<KnownOutbox, 'outbox' | 'seenAt' | 'expiresAt'> & { version: string })[] {
  const sql = `SELECT outbox, seen_at AS seenAt, expires_at AS expiresAt, version
    FROM sync_outboxes JOIN sync_heads ON sync_heads.name = @folder || '/' || outbox
    WHERE verdict = 'read' AND seen_at < @before AND coalesce(expires_at, 0) < @before`
  return store.all(sql, { before, folder: headsFolder })
}

/*
 * This machine has one outbox for all the person's own devices, and one for each device that it addresses. Each has a key
 * of its own, which is given only to its readers.
 */
export interface OwnOutbox {
  /** A device's code. Null for the main outbox. */
  addressee: string | null
  outbox: string
  /** Null until the next round makes one. */
  key: string | null
}

export function listOwnOutboxes(store: Store): OwnOutbox[] {
  const { secret, outbox } = requireSyncState(store)
  // Derived from the main id, so that a copied data folder changes them all at once.
  const idFor = (code: string): string =>
    createHmac('sha256', secret).update(`${outbox}/${code}`).digest('hex').slice(0, 32)
  return store
    .all<Omit<OwnOutbox, 'outbox'>>("SELECT nullif(addressee, '') AS addressee, key FROM sync_keys ORDER BY addressee")
    .map((row) => ({ ...row, outbox: row.addressee ? idFor(row.addressee) : outbox }))
}

export function saveKey(store: Store, addressee: string | null, key: string): void {
  store.insert('sync_keys', { addressee: addressee ?? '', key }, 'REPLACE')
}

/** Drops an outbox's key, or all. The next round makes a new one, and sends what is still alive again under it. */
export function rotateKey(store: Store, of: Pick<OwnOutbox, 'addressee'> | 'all'): void {
  store.update('sync_keys', { key: null }, of === 'all' ? {} : { addressee: of.addressee ?? '' })
  markDue(store, 'head', 'sweep')
}

export function removeOwnOutbox(store: Store, { addressee }: OwnOutbox): void {
  store.run('DELETE FROM sync_keys WHERE addressee = ?', addressee)
}

/** `stranger`: signed by a device that is not paired here. `old`: a later head of that outbox has been read. */
export type HeadVerdict = Unread | 'stranger' | 'old' | 'arriving' | 'read'

/** What came of reading one file among the store's heads. */
export interface SeenHead {
  name: string
  version: string
  verdict: HeadVerdict
  device: string | null
}

export const listHeads = (store: Store): SeenHead[] =>
  store.all('SELECT name, version, verdict, device FROM sync_heads')

export function saveHead(store: Store, { name, version, verdict, device }: SeenHead): void {
  store.insert('sync_heads', { name, version, verdict, device }, 'REPLACE')
}

export function removeHead(store: Store, name: string): void {
  store.run('DELETE FROM sync_heads WHERE name = ?', name)
}

/** The next round then reads every head again. */
export function clearHeads(store: Store): void {
  store.run('DELETE FROM sync_heads')
}

/** Each head's verdict and its device's name. A sync tool's conflict copies, whose names are longer, are left out. */
export const listVerdicts = (store: Store): { verdict: HeadVerdict; from: string | null }[] =>
  store.all(`SELECT verdict, coalesce(label, sync_devices.name) AS "from"
    FROM sync_heads LEFT JOIN sync_devices ON code = device WHERE length(sync_heads.name) = length('heads/') + 32`)
