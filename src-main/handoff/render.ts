import { clip, count, oneLine } from '../system/text.ts'
import type { Action, HandoffDocument } from './document.ts'
import type { CheckedStatement } from './evidence.ts'
import type { Handoff } from './handoff.ts'
import { type Constraint, type Inheritance, type Objective, sameWords } from './inheritance.ts'

/** One line of a rendering. When space runs out, the highest `rank` goes first. */
interface Line {
  rank: number
  heading?: string
  text: string
}

export const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10)

const statusHeadings = {
  done: 'Done',
  in_progress: 'In progress',
  not_started: 'Not started',
  blocked: 'Blocked',
  unknown: 'Unknown',
}

export function provenanceOf({ author, revision }: Handoff): string {
  if (author === 'record') return 'a handoff drafted by Baton from the record; nobody wrote it'
  return `revision ${revision} of the handoff, ${author === 'agent' ? 'written by the agent' : "committed by the person (its words may be the agent's)"}`
}

function statementText({ text, guess, verdict, reason, evidence, status }: CheckedStatement): string {
  const cited = evidence.map(({ citation }) => citation.replace(/^file:/, '')).join(', ')
  const why = verdict === 'stale' || verdict === 'contradicted' ? `: ${reason}` : ''
  // Only a report can be doubted: open work that cites nothing needs no verdict.
  if (!guess && !cited && !why && status && status !== 'done') return text
  return `${text} [${guess ? 'a guess, ' : ''}${verdict}${why}${cited && `; ${cited}`}]`
}

function actionLines(rank: number, heading: string, action: Action | null): Line[] {
  if (!action) return []
  return [
    { rank, heading, text: action.text },
    ...(action.approach ? [{ rank: rank + 1, heading, text: `Safe approach: ${action.approach}` }] : []),
    ...(action.check ? [{ rank: rank + 1, heading, text: `Proof of success: ${action.check}` }] : []),
  ]
}

function stateLines({ statements }: Handoff): Line[] {
  const under = (heading: string, rank: number, belongs: (statement: CheckedStatement) => boolean): Line[] =>
    statements.filter(belongs).map((statement) => ({
      rank: statement.verdict === 'contradicted' ? 2 : rank,
      heading,
      text: statementText(statement),
    }))
  const inState = (status?: string) => (one: CheckedStatement) => one.at.startsWith('state') && one.status === status
  return [
    ...under('State', 4, inState(undefined)),
    ...Object.entries(statusHeadings).flatMap(([status, heading]) =>
      under(heading, status === 'blocked' ? 2 : status === 'done' ? 5 : 4, inState(status)),
    ),
    ...under('Key facts', 6, ({ at }) => at.startsWith('facts')),
  ]
}

const rejectionsOf = ({ rejected }: HandoffDocument): string[] =>
  rejected.map(({ text, why }) => (why ? `${text} Why: ${why}` : text))

/** What no record shows, and would be lost with one successor that writes nothing. */
function earlierLines({ earlier }: Handoff): Line[] {
  if (!earlier) return []
  const { from, document } = earlier
  const heading = `From the last written handoff, not checked again (baton handoff show --as '${from}')`
  const line = (rank: number, label: string) => (text: string) => ({ rank, heading, text: `${label}: ${text}` })
  return [
    line(3, 'Its next action')(document.next?.text ?? 'none'),
    ...rejectionsOf(document).map(line(6, 'Rejected or put off')),
    ...document.facts.map(({ text, evidence }) => [text, ...evidence].join(' ')).map(line(7, 'Key fact')),
  ]
}

/** All but the person's words. Every text is put on one line, so that none can pose as a heading or as theirs. */
function bodyLines(handoff: Handoff): Line[] {
  const { document, date, branch, head } = handoff
  const { next, disposition } = document
  const list = (rank: number, heading: string, texts: string[]): Line[] =>
    texts.map((text) => ({ rank, heading, text }))
  const line = (rank: number, label: string, text: string): Line[] =>
    text ? [{ rank, text: `${label}: ${text}` }] : []
  const when = date === null ? 'unknown' : `${new Date(date).toISOString().slice(0, 16).replace('T', ' ')} UTC`
  const written = handoff.constraints.filter(({ pinned }) => !pinned)
  return [
    { rank: 0, text: `This is ${provenanceOf(handoff)}.` },
    { rank: 0, text: `Date: ${when}. Branch: ${branch ?? 'none'}. HEAD: ${head?.slice(0, 10) ?? 'none'}.` },
    ...handoff.warnings.map((text) => ({ rank: 0, text })),
    ...line(4, "This session's goal", document.goal),
    ...line(1, 'Disposition', disposition),
    ...list(
      2,
      "Constraints from handoffs (not the person's words)",
      written.map(({ text }) => text),
    ),
    ...stateLines(handoff),
    ...actionLines(1, 'Next action', next),
    ...line(1, 'Next action', !next && disposition !== 'complete' ? 'unknown. The record does not say.' : ''),
    ...actionLines(5, 'Second candidate', document.alternative),
    ...list(5, 'Rejected or put off', rejectionsOf(document)),
    ...list(6, 'How to verify', document.verify),
    ...line(7, "Dirty paths that are this session's", document.ownPaths.join(', ')),
    ...line(3, 'Dirty paths not to stage', document.doNotStage.join(', ')),
    ...line(5, 'Unsent drafts', document.drafts.join(', ')),
    ...list(7, 'Known omissions', document.omissions),
    ...line(3, 'Stop when', document.stopWhen),
    ...earlierLines(handoff),
  ].map((one) => ({ ...one, text: oneLine(one.text) }))
}

function join(lines: Line[], gap: string): string {
  return lines
    .map(({ heading, text }, index) => {
      if (!heading) return `${gap}${text}`
      return `${heading === lines[index - 1]?.heading ? '' : `${gap}${heading}:\n`}- ${text}`
    })
    .join('\n')
    .trim()
}

/**
 * At most `budget` characters, without the objectives, pinned constraints and lineage, which a packet places itself.
 * What does not fit is counted, with the command that shows it.
 */
export function renderForPacket(handoff: Handoff, budget = Number.POSITIVE_INFINITY): string {
  // A draft's goal is the session's first request, which a packet holds among the person's instructions.
  const goal = handoff.author === 'record' ? '' : handoff.document.goal
  const whole = bodyLines({ ...handoff, document: { ...handoff.document, goal } })
  if (join(whole, '').length <= budget) return join(whole, '')
  const isNext = ({ rank, heading }: Line): boolean => rank === 1 && heading === 'Next action'
  const length = Math.max(160, Math.floor(budget / 6))
  const lines = whole.map((line) => ({ ...line, text: clip(line.text, isNext(line) ? length + 80 : length) }))
  const whose = handoff.instance ? `--as '${handoff.instance}'` : handoff.session
  const withNotice = (kept: Set<Line>): string => {
    const left = lines.length - kept.size
    const cut = left > 0 ? `${count(left, 'line')} of the handoff left out` : 'Long lines cut'
    const shown = lines.filter((line) => kept.has(line))
    return `${join(shown, '')}\n(${cut}. All of it: baton handoff show ${whose})`.trim()
  }
  const kept = new Set<Line>()
  for (const line of new Set([...lines.filter(isNext), ...lines.toSorted((a, b) => a.rank - b.rank)])) {
    if (withNotice(kept.add(line)).length > budget) kept.delete(line)
  }
  return clip(withNotice(kept), budget)
}

export const quoted = (text: string): string => text.replace(/^/gm, '> ')

function worded(label: string, { text, ownWords }: Objective | Constraint): string {
  return ownWords
    ? `${label}, in the person's words:\n${quoted(text)}`
    : `${label}, in an agent's words that the person accepted: ${oneLine(text)}`
}

export function inheritanceBlocks({ original, current, proposed, constraints }: Inheritance): string[] {
  const dated = (label: string, verb: string, objective: Objective): string =>
    worded(objective.decidedAt === null ? label : `${label} (${verb} ${dayOf(objective.decidedAt)})`, objective)
  const changed = current && !(original && sameWords(current.text, original.text))
  return [
    original
      ? dated(changed ? 'Original objective' : 'Objective', 'corrected', original)
      : 'Original objective: unknown.',
    ...(changed ? [dated('Current objective', 'changed', current)] : []),
    ...(proposed ? [`Proposed by ${proposed.from}, not confirmed by the person: ${oneLine(proposed.text)}`] : []),
    ...constraints.filter(({ pinned }) => pinned).map((constraint) => worded('Pinned constraint', constraint)),
  ]
}

/** The whole handoff, as Markdown that also reads as plain text. `more` follows the constraints. */
export function renderHandoff(handoff: Handoff, more: string[] = []): string {
  const lines = bodyLines(handoff)
  return [
    join(
      lines.filter(({ rank }) => rank === 0),
      '\n',
    ),
    `Lineage: ${handoff.lineage}`,
    `Suggested name: ${handoff.suggestedName}. Suggested model: ${handoff.suggestedModel}.`,
    ...inheritanceBlocks(handoff),
    ...more,
    join(
      lines.filter(({ rank }) => rank > 0),
      '\n',
    ),
  ].join('\n\n')
}
