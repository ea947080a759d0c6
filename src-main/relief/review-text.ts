import { clip, count, listCounts, oneLine } from '../system/text.ts'
import type { Approved } from './approve.ts'
import { describeReset } from './cause.ts'
import type { Launched } from './launch.ts'
import type { Reset } from './resets.ts'
import type { Moves } from './review.ts'
import type { ReliefSummary } from './review-summary.ts'
import type { ReliefView, Stop } from './review-view.ts'

function progressOf({ state, whenIdle, snoozedUntil, stalled, successorState }: ReliefSummary): string {
  if (state === 'requested') return whenIdle ? 'approved when idle' : snoozedUntil ? 'requested, snoozed' : state
  if (state !== 'approved') return state
  if (stalled) return 'approved, but the successor never started'
  return successorState === 'starting' ? 'approved, successor starting' : state
}

export function summaryLine(relief: ReliefSummary): string {
  const { id, predecessor, successor, project, why, warning, reset } = relief
  const to = successor && successor !== predecessor ? ` → ${successor}` : ''
  return `${id}  ${predecessor}${to} in ${project}: ${progressOf(relief)}. ${why}${reset ? `\n  ${resetAdvice(reset)}` : ''}${warning ? `\n  Warning: ${warning}` : ''}`
}

const stopLines = ({ sentence, request }: Stop): string[] => [
  sentence,
  ...(request ? [`  Latest request: ${clip(oneLine(request), 200)}`] : []),
]

function movesLine({ claims, notes, messages, checkpoints }: Moves): string[] {
  const held = listCounts({
    claim: claims.length,
    note: notes.length,
    message: messages.length,
    checkpoint: checkpoints,
  })
  return held ? [`Moves ${held}.`] : []
}

export function viewText(view: ReliefView): string {
  const { moves, review, line, packet } = view
  const size = [count(packet?.length ?? 0, 'character'), ...(review?.cuts ?? [])].join('; ')
  const list = (label: string, items: string[]): string[] =>
    items.length > 0 ? [`  ${label}:`, ...items.map((item) => `    ${clip(oneLine(item), 200)}`)] : []
  return [
    summaryLine(view),
    ...(review ? [`Successor: ${review.shown.successor}`, ...stopLines(review.stop)] : []),
    ...(moves
      ? [
          ...movesLine(moves),
          ...list('Claims', moves.claims),
          ...list('Lead of', moves.leads),
          ...list(
            'Notes',
            moves.notes.map(({ file, text }) => file ?? text),
          ),
          ...list(
            'Messages',
            moves.messages.map(({ from, text }) => `${from}: ${text}`),
          ),
        ]
      : []),
    ...(review?.warnings ?? []).map(({ message }) => `Warning: ${message}`),
    ...(line ? [`To start it: ${line}`] : []),
    ...(packet ? ['', `The packet, as the successor reads it (${size}):`, packet] : []),
  ].join('\n')
}

export function launchText({ line, opened, reason, paste, warning, runsHere }: Launched): string {
  if (runsHere) return [warning && `Warning: ${warning}`, paste].filter(Boolean).join('\n')
  if (!line) return paste ?? ''
  const lead = opened
    ? 'A terminal was opened. If it did not start, run:'
    : `${reason ? `${reason} ` : ''}To start it, run:`
  return [warning && `Warning: ${warning}`, lead, line, paste].filter(Boolean).join('\n')
}

export function approvedText(result: Approved): string {
  const { id, predecessor, successor, route, claims, warnings } = result
  const moved = route === 'resume' ? `${successor} goes on here` : `${successor} replaces ${predecessor}`
  const next =
    (route === 'clear' && "Type /clear in the predecessor's terminal within 30 minutes.") ||
    launchText(result) ||
    (route === 'running' && 'It gets the packet at its next turn.')
  return [
    `${moved}${claims.length > 0 ? `, with ${count(claims.length, 'claim')}` : ''}. To undo: baton relief undo ${id}`,
    // The launch's own text says what to type.
    ...warnings
      .filter(({ code }) => code !== 'keypress' && (route !== 'running' || code !== 'unreachable'))
      .map(({ message }) => `Warning: ${message}`),
    next,
  ]
    .filter(Boolean)
    .join('\n')
}

function resetAdvice(reset: Reset): string {
  const { id, instance, holder } = reset
  const next = holder
    ? `${holder} has the work of ${instance}: baton relief hand-back ${id}`
    : `${instance} waited: baton relief continue ${id}`
  return `${describeReset(reset)} ${next}`
}

export const resetLine = (reset: Reset): string => `${reset.id}  ${resetAdvice(reset)}`

/** The review of `baton pass`, in about ten lines. */
export function passReviewText(view: ReliefView): string {
  const { title, predecessor, profileLabel, cause, why, review, moves, packet } = view
  if (!review || !moves) return summaryLine(view)
  const { successor, options, settingsText, stop, warnings } = review
  const label = options.profiles.find(({ profile }) => profile === successor.profile.name)?.label ?? successor.id
  const held = listCounts({ claim: moves.claims.length, note: moves.notes.length, message: moves.messages.length })
  const state =
    packet && review.carry !== 'whole' ? `, and the state of the work (${count(packet.length, 'character')})` : ''
  return [
    clip(oneLine(title ?? predecessor), 100),
    `  From     ${profileLabel}. ${cause === 'asked' ? stop.plain : why}`,
    `  To       ${successor.route === 'new' ? `${label}${successor.model ? `, ${successor.model}` : ''}, in ${successor.cwd}` : review.shown.successor}`,
    ...(successor.route === 'new' ? [`  Access   ${settingsText || 'as its own settings say'}`] : []),
    `  Carries  ${review.conversation}${state}${held && `, ${held}`}`,
    ...warnings.map(({ message }) => `  Warning  ${message}`),
  ].join('\n')
}
