import type { Store } from '../store/store.ts'
import { matching } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import type { Ancestor } from '../views/ancestor.ts'
import type { Relief } from './relief-types.ts'

const jsonFields = ['reasons', 'arrival', 'shown', 'whenIdle', 'moved', 'launch', 'settings']

const select = `SELECT id, predecessor, successor, state, cause, occasion, detail, reasons, requested_by AS requestedBy,
  requested_at AS requestedAt, resets_at AS resetsAt, snoozed_until AS snoozedUntil, arrival, shown,
  when_idle AS whenIdle, decided_at AS decidedAt, sequence, route, moved, token, packet, short_packet AS shortPacket, packet_due AS packetDue, launch,
  launched_at AS launchedAt, acknowledged_at AS acknowledgedAt, profile, settings, model, carry, refusal,
  reset_answered AS resetAnswered FROM reliefs`

/** Newest first. */
function reliefsWhere(store: Store, condition: string, ...values: unknown[]): Relief[] {
  return store
    .all<Record<string, unknown>>(`${select} WHERE ${condition} ORDER BY rowid DESC`, ...values)
    .map((row) => {
      for (const field of jsonFields) row[field] &&= JSON.parse(row[field] as string)
      return row as unknown as Relief
    })
}

/** Newest first. */
export const findReliefs = (
  store: Store,
  where: Partial<Pick<Relief, 'id' | 'predecessor' | 'successor' | 'state' | 'cause' | 'occasion' | 'token'>> = {},
): Relief[] => reliefsWhere(store, matching(where), ...Object.values(where))

/** Newest first. */
export const listOpenRequests = (store: Store): Relief[] => reliefsWhere(store, "state = 'requested'")

/** Newest first: the open requests, the `limit` newest, those with these `ids`, and those of these predecessors. */
export function listRecentReliefs(store: Store, limit: number, ids: string[], predecessors: string[]): Relief[] {
  const condition = `rowid IN (SELECT rowid FROM reliefs WHERE state = 'requested'
    UNION SELECT rowid FROM (SELECT rowid FROM reliefs ORDER BY rowid DESC LIMIT @limit)
    UNION SELECT rowid FROM reliefs WHERE id IN (SELECT value FROM json_each(@ids))
    UNION SELECT rowid FROM reliefs WHERE predecessor IN (SELECT value FROM json_each(@predecessors)))`
  return reliefsWhere(store, condition, { limit, ids: JSON.stringify(ids), predecessors: JSON.stringify(predecessors) })
}

/** Newest first: those whose usage limit resets from this time on, or was met since then and named no reset. */
export const listLimitedSince = (store: Store, from: number): Relief[] =>
  reliefsWhere(store, "resets_at >= @from OR resets_at IS NULL AND cause = 'usage-limit' AND requested_at >= @from", {
    from,
  })

/** Whether the person has yet to decide on a request, and has not put that off. */
export const awaitsDecision = ({ state, whenIdle, snoozedUntil }: Relief, now: number): boolean =>
  state === 'requested' && !whenIdle && (snoozedUntil ?? 0) <= now

/** Approved reliefs whose successor has not been seen yet. */
export function listAwaitingSuccessor(store: Store): (Relief & { successor: string })[] {
  const condition = "state = 'approved' AND successor IN (SELECT id FROM instances WHERE state = 'starting')"
  return reliefsWhere(store, condition) as (Relief & { successor: string })[]
}

export function getRelief(store: Store, id: string): Relief {
  const [relief] = reliefsWhere(store, 'id = ?', id)
  if (!relief) throw new Refusal('no-relief', `There is no relief "${id}". \`baton relief list\` shows them.`)
  return relief
}

/** Read afresh, so call it inside the transaction that relies on it. */
export function requireRelief(store: Store, id: string, state: 'requested' | 'approved'): Relief {
  const relief = getRelief(store, id)
  if (relief.state === state) return relief
  const successor = relief.state === 'approved' && relief.successor ? `, with ${relief.successor} as successor` : ''
  const now = relief.state === 'requested' ? 'has not been approved' : `was already ${relief.state}${successor}`
  throw new Refusal('decided', `Relief ${id} ${now}.`)
}

export function findOpenRequest(store: Store, instance: string): Relief | undefined {
  return reliefsWhere(store, "predecessor = ? AND state = 'requested'", instance)[0]
}

export const findOpenRequestId = (store: Store, instance: string): string | null =>
  store.get<{ id: string }>("SELECT id FROM reliefs WHERE predecessor = ? AND state = 'requested'", instance)?.id ??
  null

/** The approved relief that came after this one in its chain, and so must be undone first. */
export function findNewerRelief(store: Store, { predecessor, successor, sequence }: Relief): Relief | undefined {
  return reliefsWhere(
    store,
    `state = 'approved' AND sequence > @sequence
     AND (predecessor IN (@predecessor, @successor) OR successor IN (@predecessor, @successor))`,
    { predecessor, successor, sequence },
  )[0]
}

/** The newest approved relief that gave this instance a packet. */
export function findReliefInto(store: Store, instance: string): Relief | undefined {
  return reliefsWhere(store, "successor = ? AND state = 'approved' AND packet IS NOT NULL", instance).sort(
    (a, b) => (b.sequence ?? 0) - (a.sequence ?? 0),
  )[0]
}

export function insertRequest(
  store: Store,
  fields: Pick<Relief, 'id' | 'predecessor' | 'cause' | 'requestedBy' | 'token'>,
): void {
  store.insert('reliefs', { ...fields, state: 'requested', reasons: '[]', requestedAt: store.machine.now() })
}

export function updateRelief(store: Store, id: string, changes: Partial<Omit<Relief, 'id'>>): void {
  const columns = Object.entries(changes).map(([field, value]) => [
    field,
    value && jsonFields.includes(field) ? JSON.stringify(value) : value,
  ])
  store.update('reliefs', Object.fromEntries(columns), { id })
}

export function markApproved(
  store: Store,
  id: string,
  ancestors: Ancestor[],
  fields: Pick<Relief, 'successor' | 'route' | 'moved'> & Partial<Relief>,
): void {
  updateRelief(store, id, {
    ...fields,
    state: 'approved',
    decidedAt: store.machine.now(),
    whenIdle: null,
    refusal: null,
  })
  store.run(
    'UPDATE reliefs SET ancestors = ?, sequence = (SELECT coalesce(max(sequence), 0) + 1 FROM reliefs) WHERE id = ?',
    JSON.stringify(ancestors),
    id,
  )
}

/** Takes out of a relief all that it holds of one session's conversation. What moved stays, so it can still be undone. */
export function eraseFromRelief(store: Store, { id, predecessor, state, arrival }: Relief, session: string): void {
  const others = (ancestors: Ancestor[]): Ancestor[] => ancestors.filter((ancestor) => ancestor.session !== session)
  const row = store.get<{ ancestors: string | null; own: number }>(
    'SELECT ancestors, session IS ? AS own FROM reliefs JOIN instances ON instances.id = ? WHERE reliefs.id = ?',
    ...[session, predecessor, id],
  )
  const holdings = arrival?.holdings && { ...arrival.holdings, ancestors: others(arrival.holdings.ancestors) }
  updateRelief(store, id, {
    ...{ packet: null, shortPacket: null, packetDue: 0, launch: null, detail: null },
    arrival: row?.own || !arrival ? null : { ...arrival, holdings: holdings ?? null },
    // An arrival's request has nothing left to approve.
    ...(row?.own && arrival && state === 'requested' && { state: 'withdrawn', decidedAt: store.machine.now() }),
  })
  if (row?.ancestors) store.update('reliefs', { ancestors: JSON.stringify(others(JSON.parse(row.ancestors))) }, { id })
}

/** Open requests that proposed this instance as their successor must choose again. */
export function clearProposedSuccessor(store: Store, instance: string): void {
  store.update('reliefs', { successor: null }, { state: 'requested', successor: instance })
}

/** For a request that Baton filed for an approval which was then refused. */
export function removeRequest(store: Store, id: string): void {
  store.run("DELETE FROM reliefs WHERE id = ? AND state = 'requested'", id)
}

/** The instances that handed their work to this one, the latest first. */
export function listPredecessors(store: Store, id: string): string[] {
  const sql = `SELECT predecessor AS id FROM reliefs
    WHERE successor = @id AND state = 'approved' AND predecessor != @id ORDER BY sequence DESC`
  return store.all<{ id: string }>(sql, { id }).map((row) => row.id)
}

/** An instance and all that held its work before or after it. One whose relief was undone counts: it may have edited. */
export function listChain(store: Store, id: string): string[] {
  const sql = `WITH RECURSIVE chain (id) AS (VALUES (?)
      UNION SELECT successor FROM reliefs JOIN chain ON predecessor = chain.id WHERE state IN ('approved', 'undone')
      UNION SELECT predecessor FROM reliefs JOIN chain ON successor = chain.id WHERE state IN ('approved', 'undone'))
    SELECT id FROM chain WHERE id IS NOT NULL ORDER BY id`
  return store.all<{ id: string }>(sql, id).map((row) => row.id)
}

/** Who held an instance's work on other machines, as its arrivals told. */
export function readArrivedAncestors(store: Store, instance: string): Ancestor[] {
  const sql = `SELECT arrival ->> '$.holdings.ancestors' AS ancestors FROM reliefs
    WHERE predecessor = ? AND arrival IS NOT NULL AND state != 'withdrawn' ORDER BY rowid`
  return store
    .all<{ ancestors: string | null }>(sql, instance)
    .flatMap(({ ancestors }) => JSON.parse(ancestors ?? '[]'))
}

type Handover = Pick<Relief, 'predecessor' | 'state'> & { sequence: number; ancestors: Ancestor[] }

/** The reliefs before `sequence` that gave work to this instance, or whose undo gave it back. Oldest first. */
export function readEarlierHandovers(store: Store, instance: string, sequence: number): Handover[] {
  const sql = `SELECT predecessor, state, sequence, ancestors FROM reliefs
    WHERE sequence < @sequence AND (successor = @instance AND state = 'approved'
      OR predecessor = @instance AND state = 'undone' AND json_array_length(ancestors) > 1) ORDER BY sequence`
  return store
    .all<Omit<Handover, 'ancestors'> & { ancestors: string | null }>(sql, { instance, sequence })
    .map((row) => ({ ...row, ancestors: JSON.parse(row.ancestors ?? '[]') }))
}

/** Keeps what the person said to a successor whose relief was undone, for the packets that follow. */
export function rememberUndoneSuccessor(store: Store, relief: string, successor: Ancestor): void {
  store.run(
    "UPDATE reliefs SET ancestors = json_insert(ancestors, '$[#]', json(?)) WHERE id = ?",
    JSON.stringify(successor),
    relief,
  )
}
