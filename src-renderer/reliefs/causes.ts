import {
  ArrowRightLeft,
  Eraser,
  Gauge,
  Hourglass,
  Laptop,
  type LucideIcon,
  PackageOpen,
  Undo2,
  Unplug,
} from 'lucide-react'
import type { Cause } from '../../src-main/relief/reliefs.ts'
import type { ReliefSummary } from '../../src-main/relief/summary.ts'
import { agentName, ago, clock } from '../kit/index.ts'

/** In the order that the inbox lists them. */
export const causes: Record<Cause, { label: string; icon: LucideIcon }> = {
  asked: { label: 'Requested', icon: ArrowRightLeft },
  'usage-limit': { label: 'Usage limit', icon: Hourglass },
  died: { label: 'Process died', icon: Unplug },
  cleared: { label: 'Terminal cleared', icon: Eraser },
  context: { label: 'Context nearly full', icon: Gauge },
  arrival: { label: 'Arrived', icon: PackageOpen },
  'hand-back': { label: 'Handed back', icon: Undo2 },
  taken: { label: 'Taken by another device', icon: Laptop },
}

export const isSnoozed = ({ snoozedUntil }: ReliefSummary): boolean => (snoozedUntil ?? 0) > Date.now()
export const waits = (relief: ReliefSummary): boolean => relief.state === 'requested' && !isSnoozed(relief)

export const resetText = (at: number): string =>
  `It ${at > Date.now() ? 'resets' : 'was reset'} ${ago(at)} (${clock(at)}).`

/** The core words it for the successor, and in UTC. */
export function whyOf({ cause, requestedBy, agent, resetsAt, why }: ReliefSummary): string {
  if (cause === 'asked' && requestedBy === 'person') return 'You asked for it.'
  if (cause !== 'usage-limit' || !resetsAt) return why
  return `${agentName(agent)} reached a usage limit. ${resetText(resetsAt)}`
}

export function groupOf(relief: ReliefSummary): string {
  const { state, cause, agent, resetsAt } = relief
  if (state !== 'requested') return 'Earlier'
  if (isSnoozed(relief)) return 'Snoozed'
  if (cause !== 'usage-limit') return causes[cause].label
  return `${agentName(agent)} usage limit${resetsAt ? `, resets ${ago(resetsAt)}` : ''}`
}

/** What waits first, by cause; then what is snoozed; then what was decided, latest first. */
export function inboxOrder(reliefs: ReliefSummary[]): ReliefSummary[] {
  const order = Object.keys(causes)
  const rank = (relief: ReliefSummary): number =>
    waits(relief) ? order.indexOf(relief.cause) : order.length + Number(relief.state !== 'requested')
  const timeOf = ({ decidedAt, requestedAt }: ReliefSummary): number => decidedAt ?? requestedAt
  return reliefs.toSorted(
    (a, b) => rank(a) - rank(b) || (waits(a) && (a.group ?? '').localeCompare(b.group ?? '')) || timeOf(b) - timeOf(a),
  )
}
