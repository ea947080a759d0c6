import {
  ArrowRightLeft,
  BatteryLow,
  Eraser,
  Gauge,
  Hourglass,
  Laptop,
  type LucideIcon,
  MessagesSquare,
  PackageOpen,
  Undo2,
  Unplug,
  Users,
} from 'lucide-react'
import type { ReliefSummary } from '../../src-main/relief/review-summary.ts'
import type { Cause } from '../../src-main/team/relief-types.ts'
import { type Action, ago, clock, navigate, openSession } from '../kit/index.ts'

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

const waits = ({ state, snoozedUntil }: ReliefSummary): boolean => state === 'requested' && !snoozedUntil

export const titleOf = ({ title, predecessor }: ReliefSummary): string => title ?? predecessor

/** How a relief's sheet begins. */
export function headOf(relief: ReliefSummary): { place: string; title: string; icon: LucideIcon } {
  return {
    place: `${relief.project} · ${relief.profileLabel}`,
    title: titleOf(relief),
    icon: causes[relief.cause].icon,
  }
}

/** Where else the window shows the predecessor. */
export const placesOf = ({ session, predecessor }: ReliefSummary): Action[] => [
  ...(session
    ? [{ label: 'Open the session', icon: MessagesSquare, shortcut: 'O', run: () => openSession(session) }]
    : []),
  { label: 'Show in Team', icon: Users, run: () => navigate({ screen: 'team', id: predecessor }) },
]

export const resetText = (at: number): string =>
  `It ${at > Date.now() ? 'resets' : 'was reset'} ${ago(at)} (${clock(at)}).`

export const causeSentence = ({ plainWhy, resetsAt }: ReliefSummary): string =>
  resetsAt ? `${plainWhy} ${resetText(resetsAt)}` : plainWhy

export function groupOf(relief: ReliefSummary): string {
  const { state, cause, profileLabel, resetsAt } = relief
  if (relief.reset) return 'Limit reset'
  if (state !== 'requested') return 'Earlier'
  if (relief.snoozedUntil) return 'Snoozed'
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

/** The same for requests that can be approved together. One that arrived or proposes its successor needs its own look. */
export const groupIdOf = (relief: ReliefSummary): string | undefined =>
  waits(relief) && !relief.whenIdle && !relief.successor && relief.cause !== 'arrival'
    ? `group:${relief.group ?? relief.cause}`
    : undefined
