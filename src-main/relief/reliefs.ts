import type { AgentId, Launch } from '../agents/agent.ts'
import type { LaunchSettings } from '../agents/launch-settings.ts'
import type { Brief } from '../brief/brief.ts'
import type { RolloverReason } from '../handoff/reasons.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { relativesOf } from '../team/current.ts'
import type { InstanceSnapshot } from '../team/instance-snapshot.ts'
import { findInstance, type Instance } from '../team/instances.ts'
import type { Target } from '../team/targets.ts'
import type { OptionalPart } from './packet/parts.ts'

/** `asked` by a person or an agent; `taken` by another device; a `hand-back` by a person. The rest raise themselves. */
export type Cause = 'asked' | 'usage-limit' | 'context' | 'died' | 'cleared' | 'arrival' | 'taken' | 'hand-back'

/** A `new` session, the same terminal after `/clear`, a `running` instance, or an arrived session that is to `resume`. */
export type Route = 'new' | 'clear' | 'running' | 'resume'

/** What the approver says of the successor. Whatever is left out has a default. */
export interface Choice {
  agent?: AgentId
  /** A profile's name, which says the agent too. */
  profile?: string
  to?: string
  sameTerminal?: boolean
  cwd?: string
  /** Empty for the agent's own default. */
  model?: string
  /** Launch settings in place of the inherited ones. */
  preset?: string
  /** Changes to the launch settings, each as `key=value`. */
  set?: string[]
  continue?: boolean
  leaveOut?: OptionalPart[]
}

/** What an approval covers. */
export interface Shown {
  claims: string[]
  handoff: string
  instructions: string
  successor: string
}

/** What came from another machine. Nobody holds its claims here until the relief is approved. */
export interface Arrival {
  from: string
  seat: InstanceSnapshot | null
  brief: Brief
  installed: boolean
}

/** What an approval changed, which is what its undo needs. */
export interface Moved {
  claims: Target[]
  leads: string[]
  notes: string[]
  messages: string[]
  checkpoints: string[]
  /** Notes that the relief itself made from files. */
  captured: string[]
  predecessorWas: Instance['state']
  /** Set for a successor that was there before the relief. `instructions` counts those that it had been given. */
  successorHad?: { state: Instance['state']; claims: Target[]; instructions?: number }
}

export interface Relief {
  id: string
  predecessor: string
  /** While it is only requested: the instance that the request proposes. */
  successor: string | null
  state: 'requested' | 'approved' | 'rejected' | 'withdrawn' | 'undone'
  cause: Cause
  /** Tells one occurrence of a cause from the next, so that a rejected request is not raised again. */
  occasion: string | null
  detail: string | null
  reasons: RolloverReason[]
  requestedBy: string
  requestedAt: number
  resetsAt: number | null
  snoozedUntil: number | null
  arrival: Arrival | null
  shown: Shown | null
  whenIdle: { choice: Choice; shown: Shown; launch: boolean } | null
  decidedAt: number | null
  /** The order of approvals, whatever the clock said. */
  sequence: number | null
  route: Route | null
  moved: Moved | null
  token: string
  packet: string | null
  /** The form that a hook can deliver, where `packet` is too long for that. */
  shortPacket: string | null
  /** Whether the successor's next turn must be given the packet. */
  packetDue: 0 | 1
  launch: Launch | null
  launchedAt: number | null
  acknowledgedAt: number | null
  /** The config folder and the settings that a new successor was started with. */
  profile: string | null
  settings: LaunchSettings | null
  /** Why an approval that waited for the end of a turn was not carried out. */
  refusal: string | null
  /** Whether the person has answered the offer that follows its limit's reset. */
  resetAnswered: 0 | 1
}

const jsonFields = ['reasons', 'arrival', 'shown', 'whenIdle', 'moved', 'launch', 'settings']
const columnOf = (field: string): string => field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)

const select = `SELECT id, predecessor, successor, state, cause, occasion, detail, reasons, requested_by AS requestedBy,
  requested_at AS requestedAt, resets_at AS resetsAt, snoozed_until AS snoozedUntil, arrival, shown,
  when_idle AS whenIdle, decided_at AS decidedAt, sequence, route, moved, token, packet, short_packet AS shortPacket, packet_due AS packetDue, launch,
  launched_at AS launchedAt, acknowledged_at AS acknowledgedAt, profile, settings, refusal,
  reset_answered AS resetAnswered FROM reliefs`

/** Newest first. `condition` is SQL written in Baton's source; anything else goes in `values`. */
export function reliefsWhere(store: Store, condition: string, ...values: unknown[]): Relief[] {
  return store
    .all<Record<string, unknown>>(`${select} WHERE ${condition} ORDER BY rowid DESC`, ...values)
    .map((row) => {
      for (const field of jsonFields) row[field] &&= JSON.parse(row[field] as string)
      return row as unknown as Relief
    })
}

/** Newest first: all of them, or the newest few with those that wait and those that `around` names. */
export function listReliefs(store: Store, limit?: number, around = ''): Relief[] {
  if (limit === undefined) return reliefsWhere(store, 'true')
  const instance = findInstance(store, around)
  const condition = `rowid IN (SELECT rowid FROM reliefs WHERE state = 'requested'
    UNION SELECT rowid FROM (SELECT rowid FROM reliefs ORDER BY rowid DESC LIMIT @limit)
    UNION SELECT rowid FROM reliefs WHERE id = @around
    UNION SELECT rowid FROM reliefs WHERE predecessor IN (SELECT value FROM json_each(@chain)))`
  const chain = JSON.stringify(instance ? relativesOf(store, instance) : [])
  return reliefsWhere(store, condition, { limit, around, chain })
}

/** Whether its new session was written with the packet in it, since the command line could not hold that. */
export const isWrittenBeforehand = ({ route, packet, launch }: Relief): boolean =>
  route === 'new' && packet !== null && launch !== null && launch.argv.at(-1) !== packet

/** The time on the record of a packet that was written beforehand. A session with no later record has not started. */
export const writtenTime = ({ decidedAt }: Relief): number => (decidedAt ?? 0) - 1000

export function getRelief(store: Store, id: string): Relief {
  const [relief] = reliefsWhere(store, 'id = ?', id)
  if (!relief) throw new Refusal('no-relief', `There is no relief "${id}". \`baton relief list\` shows them.`)
  return relief
}

/** Read afresh, so call it inside the transaction that relies on it. */
export function reliefIn(store: Store, id: string, state: 'requested' | 'approved'): Relief {
  const relief = getRelief(store, id)
  if (relief.state === state) return relief
  const successor = relief.state === 'approved' && relief.successor ? `, with ${relief.successor} as successor` : ''
  const now = relief.state === 'requested' ? 'has not been approved' : `was already ${relief.state}${successor}`
  throw new Refusal('decided', `Relief ${id} ${now}.`)
}

export function openRequestOf(store: Store, instance: string): Relief | undefined {
  return reliefsWhere(store, "predecessor = ? AND state = 'requested'", instance)[0]
}

/** The newest approved relief that gave this instance a packet. */
export function reliefThatBrought(store: Store, instance: string): Relief | undefined {
  return reliefsWhere(store, "successor = ? AND state = 'approved' AND packet IS NOT NULL", instance).sort(
    (a, b) => (b.sequence ?? 0) - (a.sequence ?? 0),
  )[0]
}

export function updateRelief(store: Store, id: string, changes: Partial<Omit<Relief, 'id'>>): void {
  const entries = Object.entries(changes)
  const values = entries.map(([field, value]) => (value && jsonFields.includes(field) ? JSON.stringify(value) : value))
  store.run(`UPDATE reliefs SET ${entries.map(([field]) => `${columnOf(field)} = ?`)} WHERE id = ?`, ...values, id)
}

/** For a request that Baton filed for an approval which was then refused. */
export function removeRequest(store: Store, id: string): void {
  store.run("DELETE FROM reliefs WHERE id = ? AND state = 'requested'", id)
}
