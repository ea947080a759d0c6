import { join } from 'node:path'
import { describeLeftOut, type LeftOut, omittedFrom } from '../../checkpoints/work/omitted.ts'
import { count, listUnder } from '../../system/text.ts'
import type { Skip } from './goals.ts'
import { changesAnything, changesTree, treesOf, type WorkPlan } from './plan.ts'
import type { WorkStep } from './steps.ts'

const skips: Record<Skip['why'], string> = {
  settings: 'settings or hooks',
  link: 'a link that cannot be made safely here',
  name: 'a name that is not safe',
  'in-the-way': 'a link, file or folder is in its way',
  'not-its-own': "not among this session's paths",
  yours: 'your own change, which stays',
  'no-copy': 'not in the checkpoint, and not safe to remove',
}

/** Paths in the session's own tree are given from its top, and those in other worktrees in full. */
const inEachTree = <T extends { path: string }>(plan: WorkPlan, of: (tree: WorkPlan) => T[]): T[] =>
  treesOf(plan).flatMap((tree) =>
    of(tree).map((one) => (tree === plan ? one : { ...one, path: join(tree.root, one.path) })),
  )

export const plannedSteps = (plan: WorkPlan): Pick<WorkStep, 'action' | 'path'>[] =>
  inEachTree(plan, ({ steps }) => steps.map(({ action, path }) => ({ action, path })))

const skippedBy = (plan: WorkPlan): LeftOut[] =>
  inEachTree(plan, ({ skipped }) =>
    skipped.map(({ path, why, committed }) => ({
      path,
      why: skips[why] + (committed ? '; in the commit, but not checked out' : ''),
    })),
  )

const omittedBy = (plan: WorkPlan): LeftOut[] => inEachTree(plan, ({ omitted }) => omittedFrom({ omitted }))

export const leftOutOf = (plan: WorkPlan): LeftOut[] => [...skippedBy(plan), ...omittedBy(plan)]

/** What does not go where the person asked: into a new worktree, onto a new branch, or beside a file of theirs. */
export const putElsewhereBy = (plan: WorkPlan): LeftOut[] =>
  treesOf(plan).flatMap(({ root, worktree, branches, steps }) => [
    ...(worktree ? [{ path: root, why: `a new worktree on branch ${worktree.branch}, because ${worktree.why}` }] : []),
    ...branches.map(({ name }) => ({ path: `branch ${name}`, why: 'the commits of a rebase that had stopped' })),
    ...steps.flatMap(({ path, beside }) => (beside ? { path, why: `beside your own ${beside}` } : [])),
  ])

export const planNotes = (plan: WorkPlan): string[] => treesOf(plan).flatMap(({ notes }) => notes)

/** Where the work goes, in a few sentences. */
export function summaryOf(plan: WorkPlan): string {
  if (plan.blocked) return `The uncommitted work cannot be applied yet. ${plan.blocked}`
  if (!changesAnything(plan)) return `No file changes in ${plan.root}.`
  const sentences = treesOf(plan)
    .filter(changesTree)
    .flatMap((tree) => {
      const { worktree, root, from, to, branches } = tree
      const work = tree === plan ? 'The work' : 'Work from another worktree'
      return [
        worktree
          ? `${work} goes into a new worktree, ${root}, on branch ${worktree.branch}, because ${worktree.why}.`
          : `${work} goes into ${root}.`,
        ...(worktree || from === to ? [] : [`Its branch moves forward to commit ${to?.slice(0, 10)}.`]),
        ...branches.map(({ name }) => `The commits of a rebase that had stopped go onto a new branch, ${name}.`),
      ]
    })
  return sentences.join(' ')
}

export function describePlan(plan: WorkPlan): string {
  const steps = plannedSteps(plan).map(({ action, path }) => `${action.padEnd(7)} ${path}`)
  return [
    summaryOf(plan),
    ...listUnder(`${count(steps.length, 'file')}:`, steps),
    ...describeLeftOut('Left as they are:', skippedBy(plan)),
    ...describeLeftOut('Not in the checkpoint:', omittedBy(plan)),
    ...planNotes(plan),
  ].join('\n')
}
