import { count } from '../../system/text.ts'
import type { Work } from '../manifest.ts'
import { changesAnything, type WorkPlan } from './plan.ts'
import type { Skip } from './steps.ts'
import type { Undone } from './undo.ts'

const shown = 40

const omissions: Record<Work['omitted'][number]['why'], string> = {
  secret: 'looks like a secret',
  large: 'too large',
  'too-many': 'too many files',
  repository: 'a repository of its own',
  ignored: 'ignored by git',
  unreadable: 'could not be read',
}

const skips: Record<Skip['why'], string> = {
  settings: 'settings or hooks',
  link: 'a link',
  name: 'a name that is not safe',
  'in-the-way': 'a link, file or folder is in its way',
  'not-its-own': "not among this session's paths",
}

export interface LeftOut {
  path: string
  why: string
}

export const omittedFrom = (work: Pick<Work, 'omitted'> | null): LeftOut[] =>
  (work?.omitted ?? []).map(({ path, why }) => ({ path, why: omissions[why] }))

export const skippedBy = ({ skipped }: WorkPlan): LeftOut[] =>
  skipped.map(({ path, why }) => ({ path, why: skips[why] }))

function listed(heading: string, lines: string[]): string[] {
  const more = lines.length > shown ? [`and ${lines.length - shown} more`] : []
  return lines.length === 0 ? [] : [heading, ...[...lines.slice(0, shown), ...more].map((line) => `  ${line}`)]
}

export const describeLeftOut = (heading: string, paths: LeftOut[]): string[] =>
  listed(
    heading,
    paths.map(({ path, why }) => `${path} (${why})`),
  )

/** Where the work goes, in a sentence or two. */
export function summaryOf(plan: WorkPlan): string {
  const { blocked, worktree, root, from, to } = plan
  if (blocked) return `The uncommitted work cannot be applied. ${blocked}`
  if (worktree)
    return `The work goes into a new worktree, ${root}, on branch ${worktree.branch}, because ${worktree.why}.`
  if (!changesAnything(plan)) return `No file changes in ${root}.`
  const forward = from === to ? '' : ` Its branch moves forward to commit ${to?.slice(0, 10)}.`
  return `The work goes into ${root}.${forward}`
}

export function describePlan(plan: WorkPlan): string {
  const steps = plan.steps.map(({ action, path }) => `${action.padEnd(7)} ${path}`)
  return [
    summaryOf(plan),
    ...listed(`${count(steps.length, 'file')}:`, steps),
    ...describeLeftOut('Left as they are:', skippedBy(plan)),
    ...describeLeftOut('Not in the checkpoint:', omittedFrom(plan)),
  ].join('\n')
}

/** Empty where everything went back. */
export function describeUndone({ kept, earlierCopies }: Undone): string {
  const copies = earlierCopies ? [`What those files held before is in ${earlierCopies}.`] : []
  return [...listed('Changed since, so left as they are:', kept), ...copies].join('\n')
}
