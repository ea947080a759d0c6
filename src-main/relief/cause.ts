import { formatMinute } from '../system/time.ts'
import type { Relief, RolloverReason } from '../team/relief-types.ts'

const reasonWords: Record<RolloverReason, string> = {
  user_requested: 'the person wants it',
  host_context_budget: 'its context is nearly full',
  host_compaction: 'its context was compacted',
  context_quality: 'it is losing track',
  delegation: 'the work is delegated',
  manual_checkpoint: 'to mark where the work stands',
}

export const describeReset = ({ profileLabel, assumed }: { profileLabel: string; assumed: boolean }): string =>
  `The usage limit of ${profileLabel} ${assumed ? 'named no time, and may have' : 'has'} reset.`

/** Why the relief was requested, as sentences about the predecessor. */
export function describeCause({ cause, requestedBy, resetsAt, detail, reasons }: Relief): string {
  const named = reasons.filter((reason) => reason !== 'user_requested' || requestedBy !== 'person')
  const given = named.length > 0 ? ` (${named.map((reason) => reasonWords[reason]).join(', ')})` : ''
  const why = {
    asked: `${requestedBy === 'person' ? 'The person' : requestedBy} asked for it${given}.`,
    'usage-limit': `It reached a usage limit, which resets ${resetsAt ? `at ${formatMinute(resetsAt)}` : 'at an unknown time'}.`,
    allowance: 'Its allowance is nearly spent.',
    context: 'Its context is nearly full.',
    died: 'Its process died.',
    'copy-refused': 'The vendor refused the copy of the session. A new session with a packet avoids that.',
    cleared: 'Its terminal was cleared while it held claims.',
    arrival: `It arrived from ${requestedBy}.`,
    'hand-back': 'The person handed the work back.',
    taken: `The device "${requestedBy}" took it.`,
  }[cause]
  return detail ? `${why} ${detail}` : why
}

/** The same for the person, and without the time of a reset. */
export function plainCause(relief: Relief, profileLabel: string): string {
  const { cause, requestedBy, predecessor } = relief
  if (cause === 'usage-limit') return `${profileLabel} reached its usage limit.`
  if (cause === 'allowance') return `${profileLabel} has nearly used its allowance.`
  if (cause === 'hand-back') return 'You handed the work back.'
  if (cause !== 'asked') return describeCause(relief)
  if (requestedBy === 'person') return 'You asked to hand this over.'
  return describeCause({ ...relief, requestedBy: requestedBy === predecessor ? 'The agent' : requestedBy })
}
