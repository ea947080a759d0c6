import type { Store } from '../../store/store.ts'
import { headsFolder } from '../format.ts'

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
