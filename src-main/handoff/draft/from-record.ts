import { changesNothing, checksIn } from '../../record/checks.ts'
import type { Check, Ending, GitState } from '../../record/record.ts'
import { quote } from '../../system/shell.ts'
import { clip, count, oneLine } from '../../system/text.ts'
import type { Brief } from '../../views/brief.ts'
import { checkName, latestRequest, nextAction } from '../../views/next-action.ts'
import { documentSchema, type HandoffDocument, type Statement } from '../document.ts'

const maxPaths = 64

const short = (text: string, length = 200): string => clip(oneLine(text), length)

/** A long objective is cut here, since the successor inherits the whole one separately. */
export const draftObjective = (text: string): string => clip(text.trim(), 2000)

function say(status: Statement['status'], text: string, ...evidence: string[]): Statement {
  return { text, status, guess: false, evidence }
}

function checkStatement(check: Check): Statement {
  const { outcome, ref } = check
  if (outcome === 'passed') return say('done', `Ran ${checkName(check)}, with no failure.`, `transcript:${ref}`)
  if (outcome === 'failed')
    return say('in_progress', `${checkName(check)} failed at its last run.`, `transcript:${ref}`)
  return say('unknown', `${checkName(check)} gave no result.`, `transcript:${ref}`)
}

function endingStatements({ kind, message }: Ending): Statement[] {
  const cause = message ? `: ${short(message)}` : '.'
  if (kind === 'answered') return []
  if (kind === 'usage-limit') return [say('unknown', `A usage limit cut its last turn short${cause}`)]
  if (kind === 'interrupted') return [say('unknown', 'The person interrupted its last turn.')]
  if (kind === 'mid-turn') return [say('unknown', 'The record stops mid-turn, so its last step may be half done.')]
  return [say('unknown', `An error cut its last turn short${cause}`)]
}

function stateOf(brief: Brief, changed: string[]): Statement[] {
  const todos = (status: string) => brief.todos.filter((todo) => todo.status === status)
  const files = `${changed
    .slice(0, 6)
    .map((path) => short(path))
    .join(', ')}${changed.length > 6 ? ', …' : ''}`
  const state = [
    ...brief.commits.slice(-5).map(({ sha }) => say('done', `Committed ${sha.slice(0, 10)}.`, `commit:${sha}`)),
    ...todos('completed')
      .slice(-8)
      .map(({ text }) => say('done', `Ticked off: ${short(text)}`)),
    ...brief.checks
      .filter(({ superseded }) => !superseded)
      .slice(-6)
      .map(checkStatement),
    ...(changed.length > 0 ? [say('in_progress', `Edited ${count(changed.length, 'file')}: ${files}`)] : []),
    ...todos('in_progress')
      .slice(0, 8)
      .map(({ text }) => say('in_progress', `Working on: ${short(text)}`)),
    ...todos('pending')
      .slice(0, 12)
      .map(({ text }) => say('not_started', `To do: ${short(text)}`)),
    ...(changed.length > 0 && brief.checks.length === 0 ? [say('unknown', 'No check was run on the edits.')] : []),
    ...endingStatements(brief.ending),
  ]
  return state.length > 0 ? state : [say('unknown', 'The record shows no edit, check or commit.')]
}

/** The checks that are worth running again, each by itself: the rest of its command may have changed things. */
function verifyingCommands({ checks }: Brief): string[] {
  const harmless = checks.filter(
    ({ step, folder, superseded }) =>
      !superseded && !/[$`]|\[redacted]/.test(step + folder) && checksIn(step).some(changesNothing),
  )
  const telling = harmless.filter(
    ({ kind, partial, outcome }) =>
      !partial || outcome === 'failed' || !harmless.some((other) => other.kind === kind && !other.partial),
  )
  return telling
    .slice(-4)
    .flatMap(({ step, folder }) => (step.length > 500 ? [] : folder ? `cd ${quote('linux', folder)} && ${step}` : step))
}

function omissionsOf(brief: Brief, dirty: GitState['dirty']): string[] {
  const paths = [dirty.own.length, dirty.others.length + dirty.unknown.length]
  return [
    'Reasons and rejected approaches are not read off a record.',
    ...(dirty.unknown.length > 0
      ? ['Some paths listed as not to stage have no known author; its shell may have changed them.']
      : []),
    ...(brief.skippedLines > 0 ? [`${count(brief.skippedLines, 'line')} of the transcript could not be read.`] : []),
    ...(Math.max(...paths) > maxPaths ? ['Not every dirty path is listed: see `git status`.'] : []),
  ]
}

/** A handoff that says what the record shows and no more. It never calls the work complete. */
export function draftFromRecord(brief: Brief, { dirty }: GitState, objective: string): HandoffDocument {
  const changed = [
    ...new Set([
      ...brief.filesChanged,
      ...brief.filesChangedByShell,
      ...brief.subagents.flatMap((work) => work.filesChanged),
    ]),
  ]
  const goal = latestRequest(brief)?.text ?? ''
  return documentSchema.parse({
    objective: draftObjective(objective),
    goal: goal === objective ? '' : clip(goal, 2000),
    state: stateOf(brief, changed),
    next: nextAction(brief),
    verify: verifyingCommands(brief),
    ownPaths: dirty.own.slice(0, maxPaths),
    doNotStage: [...dirty.others.map(({ path }) => path), ...dirty.unknown].slice(0, maxPaths),
    omissions: omissionsOf(brief, dirty),
  })
}
