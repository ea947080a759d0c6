import { oneLine } from '../system/text.ts'
import { formatMinute } from '../system/time.ts'
import type { CheckedStatement } from './check/evidence.ts'
import type { HandoffDocument, NextAction } from './document.ts'
import type { Handoff } from './handoff.ts'
import { type Constraint, type Inheritance, type Objective, sameWords } from './inheritance.ts'

/** A line's own wording, and between it the texts that stand in the document. */
type Wording = (string | { written: string })[]

/** One line of a rendered handoff. When space is short, lines with a higher `rank` are cut first. */
export interface HandoffLine {
  rank: number
  heading?: string
  wording: Wording
}

const textOf = ({ wording }: HandoffLine): string =>
  oneLine(wording.map((part) => (typeof part === 'string' ? part : part.written)).join(''))

export const formatDay = (time: number): string => new Date(time).toISOString().slice(0, 10)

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

function statementWording({ text, guess, verdict, reason, evidence, status }: CheckedStatement): Wording {
  const cited = evidence.map(({ citation }) => citation.replace(/^file:/, '')).join(', ')
  const why = verdict === 'stale' || verdict === 'contradicted' ? `: ${reason}` : ''
  // Only a statement that something is done needs evidence. Open work that cites nothing gets no verdict.
  if (!guess && !cited && !why && status && status !== 'done') return [{ written: text }]
  return [{ written: text }, ` [${guess ? 'a guess, ' : ''}${verdict}${why}${cited && `; ${cited}`}]`]
}

function actionLines(rank: number, heading: string, action: NextAction | null): HandoffLine[] {
  if (!action) return []
  return [
    {
      rank,
      heading,
      wording: [{ written: action.text }, ...(action.evidence.length > 0 ? [` [${action.evidence.join(', ')}]`] : [])],
    },
    ...(action.approach
      ? [{ rank: rank + 1, heading, wording: ['Safe approach: ', { written: action.approach }] }]
      : []),
    ...(action.check ? [{ rank: rank + 1, heading, wording: ['Proof of success: ', { written: action.check }] }] : []),
  ]
}

function stateLines({ statements }: Handoff): HandoffLine[] {
  const under = (heading: string, rank: number, belongs: (statement: CheckedStatement) => boolean): HandoffLine[] =>
    statements.filter(belongs).map((statement) => ({
      rank: statement.verdict === 'contradicted' ? 2 : rank,
      heading,
      wording: statementWording(statement),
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

const rejectionsOf = ({ rejected }: HandoffDocument): Wording[] =>
  rejected.map(({ text, why }) => [{ written: text }, ...(why ? [' Why: ', { written: why }] : [])])

/** The lines of an earlier handoff that no transcript shows. They would be lost if one successor wrote no handoff. */
export function earlierLines({ earlier }: Handoff): HandoffLine[] {
  if (!earlier) return []
  const { from, document } = earlier
  const heading = `From the last written handoff, by ${from}, not checked again`
  const line = (rank: number, label: string) => (wording: Wording) => ({
    rank,
    heading,
    wording: [`${label}: `, ...wording],
  })
  return [
    line(3, 'Its next action')([document.next ? { written: document.next.text } : 'none']),
    ...rejectionsOf(document).map(line(6, 'Rejected or put off')),
    ...document.facts
      .map(({ text, evidence }) => [{ written: text }, ...evidence.map((one) => ` ${one}`)])
      .map(line(7, 'Key fact')),
  ]
}

export function constraintLines({ constraints }: Handoff): HandoffLine[] {
  const heading = "Constraints from handoffs (not the person's words)"
  return constraints.flatMap(({ pinned, text }) => (pinned ? [] : { rank: 2, heading, wording: [text] }))
}

/** What the document says, but for its objective and constraints. */
export function documentLines(handoff: Handoff): HandoffLine[] {
  const { document } = handoff
  const { next, disposition } = document
  const list = (rank: number, heading: string, texts: string[]): HandoffLine[] =>
    texts.map((written) => ({ rank, heading, wording: [{ written }] }))
  const line = (rank: number, label: string, ...texts: string[]): HandoffLine[] =>
    texts.some(Boolean)
      ? [{ rank, wording: texts.flatMap((written, index) => [index > 0 ? ', ' : `${label}: `, { written }]) }]
      : []
  return [
    ...line(4, "This session's goal", document.goal),
    { rank: 1, wording: [`Disposition: ${disposition}`] },
    ...stateLines(handoff),
    ...actionLines(1, 'Next action', next),
    ...(!next && disposition !== 'complete'
      ? [{ rank: 1, wording: ['Next action: unknown. The record does not say.'] }]
      : []),
    ...actionLines(5, 'Second candidate', document.alternative),
    ...rejectionsOf(document).map((wording) => ({ rank: 5, heading: 'Rejected or put off', wording })),
    ...list(6, 'How to verify', document.verify),
    ...line(7, "Dirty paths that are this session's", ...document.ownPaths),
    ...line(3, 'Dirty paths not to stage', ...document.doNotStage),
    ...line(5, 'Unsent drafts', ...document.drafts),
    ...list(7, 'Known omissions', document.omissions),
    ...line(3, 'Stop when', document.stopWhen),
  ]
}

/** Whose handoff it is, of when, and what has moved since. */
export function headSentences(handoff: Handoff): string[] {
  const { date, branch, head, warnings } = handoff
  return [
    `This is ${provenanceOf(handoff)}.`,
    `Date: ${date === null ? 'unknown' : formatMinute(date)}. Branch: ${branch ?? 'none'}. HEAD: ${head?.slice(0, 10) ?? 'none'}.`,
    ...warnings,
  ].map(oneLine)
}

/** Every text is put on one line, so that none can pose as a heading or as the person's. */
function join(lines: HandoffLine[]): string {
  return lines
    .map((line, index) => {
      if (!line.heading) return `\n${textOf(line)}`
      return `${line.heading === lines[index - 1]?.heading ? '' : `\n${line.heading}:\n`}- ${textOf(line)}`
    })
    .join('\n')
    .trim()
}

export const quoted = (text: string): string => text.replace(/^/gm, '> ')

function worded(label: string, { text, ownWords }: Objective | Constraint): string {
  return ownWords
    ? `${label}, in the person's words:\n${quoted(text)}`
    : `${label}, in an agent's words that the person accepted: ${oneLine(text)}`
}

export function inheritanceBlocks({ original, current, proposed, constraints }: Inheritance): string[] {
  const dated = (label: string, verb: string, objective: Objective): string =>
    worded(
      objective.decidedAt === null
        ? `${label} (the first request)`
        : `${label} (${verb} ${formatDay(objective.decidedAt)})`,
      objective,
    )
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
  return [
    headSentences(handoff).join('\n\n'),
    `Lineage: ${handoff.lineage}`,
    `Suggested name: ${handoff.suggestedName}. Suggested model: ${handoff.suggestedModel}.`,
    ...inheritanceBlocks(handoff),
    ...more,
    join([...constraintLines(handoff), ...documentLines(handoff), ...earlierLines(handoff)]),
  ].join('\n\n')
}
