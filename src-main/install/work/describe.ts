import { join } from 'node:path'
import { describeLeftOut, type LeftOut, omittedFrom } from '../../checkpoints/work/omitted.ts'
import { count, listUnder } from '../../system/text.ts'
import type { Skip } from './goals.ts'
import { changesAnything, changesTree, treesOf, type WorkPlan } from './plan.ts'
import type { WorkStep } from './steps.ts'

export const notItsOwn = "not among this session's paths"

const skips: Record<Skip['why'], string> = {
  settings: 'settings or hooks',
  link: 'a link that cannot be made safely here',
  name: 'a name that is not safe',
  'in-the-way': 'a link, file or folder is in its way',
  'not-its-own': notItsOwn,
  yours: 'your own change, which stays',
  'not-removed': 'gone from the arriving work, but the session did not remove it, so it stays',
  locked: 'git encrypts it, and this clone is locked. Unlock it, then apply the work again',
  'no-copy': 'not in the checkpoint, and not safe to remove',
}

/** Paths in the session's own tree are given from its top, and those in other worktrees in full. */
const inEachTree = <T extends { path: string }>(plan: WorkPlan, of: (tree: WorkPlan) => T[]): T[] =>
  treesOf(plan).flatMap((tree) =>
    of(tree).map((one) => (tree === plan ? one : { ...one, path: join(tree.root, one.path) })),
  )

/** `stamp` differs once the file has been edited. */
export const plannedSteps = (plan: WorkPlan): (Pick<WorkStep, 'action' | 'path'> & { stamp: string })[] =>
  inEachTree(plan, ({ steps }) => steps.map(({ action, path, found }) => ({ action, path, stamp: found.stamp })))

const skippedBy = (plan: WorkPlan): LeftOut[] =>
  inEachTree(plan, ({ skipped }) =>
    skipped.map(({ path, why, committed }) => ({
      path,
      why: skips[why] + (committed ? '; in the commit, but not checked out, so git shows it as changed' : ''),
    })),
  )

const omittedBy = (plan: WorkPlan): LeftOut[] => inEachTree(plan, ({ omitted }) => omittedFrom({ omitted }))

export const leftOutOf = (plan: WorkPlan): LeftOut[] => [...skippedBy(plan), ...omittedBy(plan)]

/** What does not go where the person asked: into a new worktree, onto a new branch, or beside a file of theirs. */
export const putElsewhereBy = (plan: WorkPlan): LeftOut[] =>
  treesOf(plan).flatMap(({ root, worktree, branches, stashes, steps }) => [
    ...(worktree ? [{ path: root, why: `a new worktree on branch ${worktree.branch}, because ${worktree.why}` }] : []),
    ...branches.map(({ name }) => ({ path: `branch ${name}`, why: 'commits that are not on the branch of the work' })),
    ...stashes.map(({ message }) => ({ path: "git's stash", why: message })),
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
      const { worktree, root, from, to, branches, stashes, merging } = tree
      const work = tree === plan ? 'The work' : 'Work from another working tree'
      return [
        worktree
          ? `${work} goes into a new worktree, ${root}, on branch ${worktree.branch}, because ${worktree.why}.`
          : `${work} goes into ${root}.`,
        ...(worktree || from === to ? [] : [`Its branch moves forward to commit ${to?.slice(0, 10)}.`]),
        ...branches.map(({ name, was }) => (was ? `Branch ${name} moves forward.` : `Branch ${name} is added.`)),
        ...(stashes.length > 0 ? [`Git's stash gains ${count(stashes.length, 'set')} of changes.`] : []),
        ...(merging.length > 0 ? ['Git will be in the middle of its merge again.'] : []),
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
