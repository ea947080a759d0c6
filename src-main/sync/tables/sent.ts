import type { Store } from '../../store/store.ts'
import type { Offer } from '../format.ts'

/** An offer of this machine's. It has no expiry until it has been sent. */
export interface Sent {
  position: number
  offer: Omit<Offer, 'expiresAt'>
  expiresAt: number | null
  /** A head in the store has named it. Until then it is in the queue. */
  published: boolean
  acknowledged: boolean
  failure: string | null
}

function sentWhere(store: Store, rest: string, ...values: unknown[]): Sent[] {
  return store
    .all<Omit<Sent, 'offer'> & { offer: string }>(
      `SELECT position, offer, expires_at AS expiresAt, published, acknowledged, failure FROM sync_sent WHERE ${rest}`,
      ...values,
    )
    .map((row) => ({
      ...row,
      offer: JSON.parse(row.offer),
      published: Boolean(row.published),
      acknowledged: Boolean(row.acknowledged),
    }))
}

export const findLastSent = (store: Store, session: string): Sent | undefined =>
  sentWhere(store, 'session = ? ORDER BY position DESC LIMIT 1', session)[0]

const isNewestOfSession = 'position IN (SELECT max(position) FROM sync_sent GROUP BY session, addressee)'

export const listQueued = (store: Store): Sent[] =>
  sentWhere(store, 'uploaded = 0 AND failure IS NULL ORDER BY position')

export const listOffered = (store: Store): Sent[] => sentWhere(store, 'uploaded = 1 ORDER BY position')

/** The newest of each session in each outbox, the latest first. */
export const listNewestSent = (store: Store): Sent[] => sentWhere(store, `${isNewestOfSession} ORDER BY position DESC`)

export const listSent = (store: Store, session?: string): Sent[] =>
  session === undefined ? sentWhere(store, 'true') : sentWhere(store, 'session = ? ORDER BY position', session)

export const listExpired = (store: Store): Sent[] => sentWhere(store, 'expires_at <= ?', store.machine.now())

/** Those whose checkpoint has been thinned out, unless it is the newest of its session. */
export const listThinned = (store: Store): Sent[] =>
  sentWhere(store, `id NOT IN (SELECT id FROM checkpoints) AND NOT ${isNewestOfSession}`)

export const listFailed = (store: Store): Sent[] => sentWhere(store, 'uploaded = 0 AND failure IS NOT NULL')

export const listUnpublished = (store: Store): Sent[] => sentWhere(store, 'NOT published')

export const listAddressees = (store: Store): string[] =>
  store
    .all<{ addressee: string }>('SELECT DISTINCT addressee FROM sync_sent WHERE addressee IS NOT NULL')
    .map(({ addressee }) => addressee)

export const hasSentAny = (store: Store, addressee: string | null): boolean =>
  store.get('SELECT 1 FROM sync_sent WHERE expires_at IS NOT NULL AND addressee IS ?', addressee) !== undefined

/** In its outbox, it takes the place of any offer of its session that has not left yet. */
export function addSent(store: Store, offer: Sent['offer']): void {
  const { id, session, to } = offer
  store.run(
    'DELETE FROM sync_sent WHERE session = ? AND addressee IS ? AND (id = ? OR expires_at IS NULL)',
    session,
    to,
    id,
  )
  store.insert('sync_sent', { id, session, offer: JSON.stringify(offer) })
}

export function markPublished(store: Store, offers: Sent[]): void {
  store.write(() => {
    for (const { position, published } of offers)
      if (!published) store.update('sync_sent', { published: 1 }, { position })
  })
}

export function markUploaded(store: Store, { position }: Sent, expiresAt: number): void {
  store.update('sync_sent', { uploaded: 1, expiresAt }, { position })
}

/** The offers whose mark is out of date, because their session has been replaced here or has its work back. */
export function listMismarked(store: Store): Sent[] {
  const state = '(SELECT state FROM instances WHERE session = sync_sent.session ORDER BY rowid DESC LIMIT 1)'
  return sentWhere(store, `(offer ->> 'replaced' IS NULL) = (${state} IS 'replaced')`)
}

export function updateOffer(store: Store, { position }: Sent, offer: Sent['offer']): void {
  store.update('sync_sent', { offer: JSON.stringify(offer) }, { position })
}

export function markUnsendable(store: Store, { position }: Sent, failure: string): void {
  store.update('sync_sent', { failure }, { position })
}

/** Only the device that an offer is addressed to can acknowledge it. */
export function markAcknowledged(store: Store, id: string, device: string): void {
  store.run('UPDATE sync_sent SET acknowledged = 1 WHERE id = ? AND addressee = ?', id, device)
}

export function requeue(store: Store, addressee: string | null): void {
  store.run('UPDATE sync_sent SET uploaded = 0 WHERE addressee IS ?', addressee)
}

export function removeSent(store: Store, { position }: Sent): void {
  store.run('DELETE FROM sync_sent WHERE position = ?', position)
}

// Sessions with a checkpoint that sync has not looked at. A trigger adds them, so that a poll need not list checkpoints.

export const listChanged = (store: Store): string[] =>
  store.all<{ session: string }>('SELECT session FROM sync_changed').map(({ session }) => session)

export function markChangedSince(store: Store, time: number): void {
  const sql = `INSERT OR IGNORE INTO sync_changed (session)
    SELECT session FROM checkpoints WHERE origin IS NULL AND taken_at > ?`
  store.run(sql, time)
}

/** Of one session, or of all. */
export function clearChanged(store: Store, session: string | null = null): void {
  store.run('DELETE FROM sync_changed WHERE @session IS NULL OR session = @session', { session })
}

// The sessions that went to or came from a device by name. A teammate hears of no others, and has a say in no others.

export function markShared(store: Store, session: string, device: string): void {
  store.insert('sync_shared', { session, device }, 'IGNORE')
}

export const isShared = (store: Store, session: string, device: string): boolean =>
  store.get('SELECT 1 FROM sync_shared WHERE session = ? AND device = ?', session, device) !== undefined

// The objects of this machine's outboxes that are known to be in the store.

export const listUploads = (store: Store): string[] =>
  store.all<{ name: string }>('SELECT name FROM sync_objects').map(({ name }) => name)

export const isUploaded = (store: Store, name: string): boolean =>
  store.get('SELECT 1 FROM sync_objects WHERE name = ?', name) !== undefined

export function addUploads(store: Store, names: string[]): void {
  store.write(() => {
    for (const name of names) store.insert('sync_objects', { name }, 'IGNORE')
  })
}

/** Returns how many of them were known. */
export const removeUploads = (store: Store, names: string[]): number =>
  store.run('DELETE FROM sync_objects WHERE name IN (SELECT value FROM json_each(?))', JSON.stringify(names))
