import { createHmac } from 'node:crypto'
import type { Store } from '../../store/store.ts'
import { markDue, requireSyncState } from './state.ts'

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
