import {
  ArrowRightLeft,
  BatteryLow,
  Eraser,
  Gauge,
  Hourglass,
  Laptop,
  type LucideIcon,
  PackageOpen,
  Undo2,
  Unplug,
} from 'lucide-react'
import type { ReliefSummary } from '../../src-main/relief/review-summary.ts'
import type { Cause } from '../../src-main/team/relief-types.ts'
import { ago, clock } from '../kit/index.ts'

/** In the order that the inbox lists them. */
export const causes: Record<Cause, { label: string; icon: LucideIcon }> = {
  asked: { label: 'Requested', icon: ArrowRightLeft },
  'usage-limit': { label: 'Usage limit', icon: Hourglass },
  allowance: { label: 'Allowance nearly spent', icon: BatteryLow },
  died: { label: 'Process died', icon: Unplug },
  'copy-refused': { label: 'Copy refused', icon: Unplug },
  cleared: { label: 'Terminal cleared', icon: Eraser },
  context: { label: 'Context nearly full', icon: Gauge },
  arrival: { label: 'Arrived', icon: PackageOpen },
  'hand-back': { label: 'Handed back', icon: Undo2 },
  taken: { label: 'Taken by another device', icon: Laptop },
}

export const isSnoozed = ({ snoozedUntil }: ReliefSummary): boolean => (snoozedUntil ?? 0) > Date.now()
const waits = (relief: ReliefSummary): boolean => relief.state === 'requested' && !isSnoozed(relief)

export const resetText = (at: number): string =>
  `It ${at > Date.now() ? 'resets' : 'was reset'} ${ago(at)} (${clock(at)}).`

/** The cause in words for the person, with local times. The core's own sentence is for the successor, and uses UTC. */
export function causeSentence({ cause, requestedBy, profileLabel, resetsAt, why, refusal }: ReliefSummary): string {
  if (cause === 'asked' && requestedBy === 'person') return 'You asked for it.'
  if (cause !== 'usage-limit' || !resetsAt) return why.replace(refusal ?? '', '')
  return `${profileLabel} reached a usage limit. ${resetText(resetsAt)}`
}

export function groupOf(relief: ReliefSummary): string {
  const { state, cause, profileLabel, resetsAt } = relief
  if (relief.reset) return 'Limit reset'
  if (state !== 'requested') return 'Earlier'
  if (isSnoozed(relief)) return 'Snoozed'
  if (cause !== 'usage-limit') return causes[cause].label
  return `${profileLabel} usage limit${resetsAt ? `, resets ${ago(resetsAt)}` : ''}`
}

/** Resets first; then what waits, by cause; then what is snoozed; then what was decided, latest first. */
export function inboxOrder(reliefs: ReliefSummary[]): ReliefSummary[] {
  const order = Object.keys(causes)
  const rank = (relief: ReliefSummary): number =>
    relief.reset
      ? -1
      : waits(relief)
        ? order.indexOf(relief.cause)
        : order.length + Number(relief.state !== 'requested')
  const timeOf = ({ decidedAt, requestedAt }: ReliefSummary): number => decidedAt ?? requestedAt
  return reliefs.toSorted(
    (a, b) => rank(a) - rank(b) || (waits(a) && (a.group ?? '').localeCompare(b.group ?? '')) || timeOf(b) - timeOf(a),
  )
}

/** Requests that can be reviewed and approved together. */
export interface Group {
  id: string
  heading: string
  members: ReliefSummary[]
}

/** One that arrived or proposes its own successor needs a look of its own. */
const groupIdOf = (relief: ReliefSummary): string | undefined =>
  waits(relief) && !relief.whenIdle && !relief.successor && relief.cause !== 'arrival'
    ? `group:${relief.group ?? relief.cause}`
    : undefined

/** The inbox's rows: each group of two or more stands before its first member. */
export function withGroups(ordered: ReliefSummary[]): (ReliefSummary | Group)[] {
  const groups = Map.groupBy(ordered, groupIdOf)
  return ordered.flatMap((relief) => {
    const id = groupIdOf(relief)
    const members = groups.get(id) ?? []
    return id && members.length > 1 && members[0] === relief
      ? [{ id, heading: groupOf(relief), members }, relief]
      : [relief]
  })
}
