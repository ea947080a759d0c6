import { findLatestCheckpoint } from '../../checkpoints/records.ts'
import { listPendingWork } from '../../checkpoints/work/pending.ts'
import type { Store } from '../../store/store.ts'
import { Refusal } from '../../system/errors.ts'
import { hour } from '../../system/time.ts'
import type { ProjectIdentity } from '../../team/projects.ts'
import type { Offer } from '../format.ts'
import { isSameProject } from '../projects.ts'
import { readState } from './state.ts'
import { findHeldHere, isSettled, listHolders, listLastTakes } from './turns.ts'

/**
 * - `waiting`: the newest of its session, and nobody has taken it.
 * - `work-waiting`: installed here, all but its uncommitted work.
 * - `older`: a later checkpoint of its session is offered, or was made here.
 * - `replaced`: its work has gone on in another session.
 * - `here`, `taken`: this machine, or another, has taken the session since.
 * - `double-take`: two devices took the session at once.
 */
type OfferState = 'waiting' | 'work-waiting' | 'older' | 'replaced' | 'here' | 'taken' | 'double-take'

/** Another device's checkpoint, with its times by this machine's clock as far as that is known. */
export interface Incoming extends Omit<Offer, 'manifest' | 'to' | 'replaced'> {
  outbox: string
  /** The sender's name and code. */
  from: string
  device: string
  teammate: boolean
  container: boolean
  /** Addressed to this device. */
  forUs: boolean
  standing: OfferState
  /** Who holds the session, where another device took it. */
  takenBy: string[]
  /** Why it was not installed automatically. */
  stalled: string | null
  /** The person took it out of the inbox. */
  dismissed: boolean
}

interface Row {
  offer: string
  outbox: string
  from: string
  device: string
  teammate: number
  maker: string | null
  skew: number
  lag: number
  rank: number
  dismissedUpTo: number | null
  stalled: string | null
}

/**
 * The offers that have not expired. They are ordered by turn and then by sequence, which follow ancestry and not
 * clocks.
 */
const alive = `
  SELECT offer, outbox, coalesce(label, box.name) AS "from", device, coalesce(teammate, 0) AS teammate, maker, skew, lag,
    offers.id, offers.session, turn, sequence, stalls.reason AS stalled,
    (SELECT up_to FROM sync_dismissed WHERE session = offers.session) AS dismissedUpTo,
    row_number() OVER (PARTITION BY offers.session, coalesce(teammate, 0) ORDER BY turn DESC, sequence DESC) AS rank,
    row_number() OVER (PARTITION BY offers.session, outbox ORDER BY turn DESC, sequence DESC) AS rankInOutbox
  FROM sync_offers AS offers JOIN sync_outboxes AS box USING (outbox)
    LEFT JOIN sync_devices ON code = device LEFT JOIN sync_stalls AS stalls ON stalls.id = offers.id
  WHERE offers.expires_at + lag > @now AND (code IS NOT NULL OR device = (SELECT code FROM sync_state))`

function readOfferState(store: Store, offer: Offer, rank: number): OfferState {
  const { id, session, turn, sequence } = offer
  const takes = listLastTakes(store, session)
  const held = findHeldHere(store, session)
  if (takes.filter(isSettled).length > 1) return 'double-take'
  if (held && listPendingWork(store).some(({ checkpoint }) => checkpoint === id)) return 'work-waiting'
  if (takes.some((take) => take.turn > turn) && held?.state !== 'won') return held ? 'here' : 'taken'
  if (rank > 1 || (takes.length === 0 && (findLatestCheckpoint(store, session)?.sequence ?? -1) >= sequence))
    return 'older'
  return offer.replaced ? 'replaced' : 'waiting'
}

/** By the sender's clock. Another push brings a dismissed session back, and so does a later turn of one never pushed. */
const stampOf = ({ pushedAt, takenAt }: Offer): number => pushedAt ?? takenAt

function select(store: Store, where: string, values: object = {}): Incoming[] {
  const { code: own, skew = 0 } = readState(store) ?? {}
  const sql = `SELECT * FROM (${alive}) WHERE ${where} ORDER BY turn DESC, sequence DESC`
  return store.all<Row>(sql, { now: store.machine.now(), ...values }).map((row) => {
    const offer: Offer = JSON.parse(row.offer)
    const { manifest: _, replaced: __, to, ...shown } = offer
    const { outbox, from, device, stalled } = row
    return {
      ...{ ...shown, outbox, from, device, stalled },
      takenAt: offer.takenAt - row.skew + skew,
      pushedAt: offer.pushedAt && offer.pushedAt - row.skew + skew,
      expiresAt: offer.expiresAt + row.lag,
      teammate: Boolean(row.teammate) && !row.maker,
      container: Boolean(row.maker),
      forUs: to === own,
      dismissed: stampOf(offer) <= (row.dismissedUpTo ?? -1),
      standing: readOfferState(store, offer, row.rank),
      takenBy: listHolders(store, offer.session),
    }
  })
}

/**
 * Pushed sessions first, then the newest, and each one's checkpoints by ancestry. Without `all`, only each device's last
 * of a session.
 */
export function listIncoming(store: Store, all = false): Incoming[] {
  return [...Map.groupBy(select(store, all ? 'true' : 'rankInOutbox = 1'), ({ session }) => session).values()]
    .sort(([a], [b]) => (b?.pushedAt ?? 0) - (a?.pushedAt ?? 0) || (b?.takenAt ?? 0) - (a?.takenAt ?? 0))
    .flat()
}

export const isWaiting = ({ standing }: Incoming): boolean => standing === 'waiting' || standing === 'work-waiting'

/** The addressing rule: what may be taken without an id, best first. */
export function listWaiting(store: Store, project: ProjectIdentity): Incoming[] {
  return listIncoming(store).filter(
    (offer) => isWaiting(offer) && !offer.teammate && isSameProject(offer.project, project),
  )
}

/**
 * Offers that a device handed over after this machine had already taken the session. They hold its later work there.
 */
export function listSentLate(store: Store, project: ProjectIdentity): Incoming[] {
  return listIncoming(store)
    .filter((offer) => offer.standing === 'here' && offer.handedOver && !offer.teammate)
    .filter((offer) => isSameProject(offer.project, project))
    .filter(({ session, sequence }) => sequence > (findHeldHere(store, session)?.sequence || Infinity))
}

/** By a checkpoint's id or the start of one, or else the newest of the session with that id. */
export function findIncoming(store: Store, name: string, device?: string): Incoming | undefined {
  const where = `(@device IS NULL OR device = @device)
    AND (instr(id, @name) = 1 OR session = @name OR instr(offer ->> 'nativeId', @name) = 1)`
  const matches = select(store, where, { name, device: device ?? null })
  const checkpoints = matches.filter(({ id }) => id.startsWith(name))
  const meant = new Set(
    checkpoints.length > 0 ? checkpoints.map(({ id }) => id) : matches.map(({ session }) => session),
  )
  if (meant.size > 1) throw new Refusal('ambiguous', `Several ids start with "${name}". Give more of it.`)
  return checkpoints[0] ?? matches[0]
}

export const hasOffers = (store: Store): boolean => store.get('SELECT 1 FROM sync_offers') !== undefined

/** An offer as it was sent, with the key that opens its outbox's objects. */
export function getOffer(store: Store, outbox: string, id: string): { offer: Offer; key: string } | undefined {
  const sql = 'SELECT offer, key FROM sync_offers JOIN sync_outboxes USING (outbox) WHERE outbox = ? AND id = ?'
  const row = store.get<{ offer: string; key: string }>(sql, outbox, id)
  return row && { key: row.key, offer: JSON.parse(row.offer) }
}

export function setDismissed(store: Store, { outbox, id, session }: Incoming, dismissed: boolean): void {
  const found = getOffer(store, outbox, id)
  if (found && dismissed) store.insert('sync_dismissed', { session, upTo: stampOf(found.offer) }, 'REPLACE')
  else store.run('DELETE FROM sync_dismissed WHERE session = ?', session)
}

/** The offers that these devices have addressed to this one. */
export function listAddressedBy(store: Store, devices: string[]): string[] {
  const sql = `SELECT id FROM sync_offers JOIN sync_outboxes USING (outbox)
    WHERE addressee IS NOT NULL AND device IN (SELECT value FROM json_each(?))`
  return store.all<{ id: string }>(sql, JSON.stringify(devices)).map(({ id }) => id)
}

export const listOfferPages = (store: Store, outbox: string): string[] =>
  store.all<{ page: string }>('SELECT DISTINCT page FROM sync_offers WHERE outbox = ?', outbox).map(({ page }) => page)

export function saveOffer(store: Store, outbox: string, page: string, offer: Offer): void {
  const { id, session, turn, sequence, to: addressee, expiresAt } = offer
  const row = { outbox, page, id, session, turn, sequence, addressee, expiresAt, offer: JSON.stringify(offer) }
  store.insert('sync_offers', row, 'REPLACE')
}

export function removeOfferPage(store: Store, outbox: string, page: string): void {
  store.run('DELETE FROM sync_offers WHERE outbox = ? AND page = ?', outbox, page)
}

export function removeOffersIn(store: Store, outbox: string): void {
  store.run('DELETE FROM sync_offers WHERE outbox = ?', outbox)
}

/** Those of one device, or all. */
export function clearOffers(store: Store, device: string | null = null): void {
  const sql = `DELETE FROM sync_offers
    WHERE @device IS NULL OR outbox IN (SELECT outbox FROM sync_outboxes WHERE device = @device)`
  store.run(sql, { device })
}

// Objects that were found damaged. For an hour, this machine's head asks their sender to write them again.

/** Those that these devices sent. */
export function listWants(store: Store, devices: string[]): string[] {
  const sql = `SELECT sync_wants.name FROM sync_wants JOIN sync_outboxes ON instr(sync_wants.name, outbox)
    WHERE at >= ? AND device IN (SELECT value FROM json_each(?))`
  return store.all<{ name: string }>(sql, store.machine.now() - hour, JSON.stringify(devices)).map(({ name }) => name)
}

/** False if it is wanted already. */
export function addWant(store: Store, name: string): boolean {
  const at = store.machine.now()
  store.run('DELETE FROM sync_wants WHERE at < ?', at - hour)
  return store.insert('sync_wants', { name, at }, 'IGNORE')
}

/** False if it was not wanted. */
export const removeWant = (store: Store, name: string): boolean =>
  store.run('DELETE FROM sync_wants WHERE name = ?', name) > 0

export function clearWants(store: Store): void {
  store.run('DELETE FROM sync_wants')
}
