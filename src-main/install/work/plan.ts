import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { hasWork, type Manifest, type TreeWork, type Work } from '../../checkpoints/manifest.ts'
import type { Snapshot } from '../../checkpoints/snapshot.ts'
import { createQuarantine, unpackCommits } from '../../checkpoints/work/commits.ts'
import type { ReceivedFile } from '../../checkpoints/work/received.ts'
import { siblingsOf } from '../../checkpoints/work/siblings.ts'
import { withScratch } from '../../chunks/chunks.ts'
import { Git } from '../../git/git.ts'
import { staysInside } from '../../git/paths.ts'
import { listBranches } from '../../git/refs.ts'
import { type GitStatus, isWorkingTree, readOperation, readStatus, readTree } from '../../git/status.ts'
import { statIn } from '../../git/tree.ts'
import type { CheckoutChange } from '../../journal/checkouts.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import { count } from '../../system/text.ts'
import { findCheckoutRoot, isCheckout, locateFolder } from '../../system/worktree.ts'
import type { Skip } from './goals.ts'
import { chooseBranch, planRefs } from './refs.ts'
import { planSteps, type WorkStep, type WorkSteps } from './steps.ts'
import type { Restoring, WorkTarget } from './target.ts'

/** How work goes into one folder. */
export interface WorkOptions {
  /** A reason to leave that folder alone and use a new worktree, as a clause. */
  isolate?: string
  restoring?: Restoring
  withSettings?: boolean
  /** The work was applied here before, so what has been changed or committed since stays. */
  onlyMissing?: boolean
  /** The files that arrived with this session earlier. Unchanged copies of them may be overwritten. */
  received?: ReceivedFile[]
}

/** Called for each folder that the work may go to. */
type OptionsFor = (cwd: string) => WorkOptions

/** What applying a checkpoint's uncommitted work would do. Plain JSON. */
export interface WorkPlan extends Required<Pick<CheckoutChange, 'branches' | 'stashes' | 'merging'>> {
  /** The session's folder afterwards: the requested one, or the same folder inside the new worktree. */
  cwd: string
  /** The top of the working tree that changes. */
  root: string
  /** Why nothing can be applied, and what to do about it. */
  blocked: string | null
  /** It is blocked for lack of a commit that a fetch may bring. */
  needsFetch: boolean
  /** Set where `root` is a new worktree of the checkout `of`. */
  worktree: { of: string; branch: string; was?: string; why: string } | null
  /** The commit that the checkout is on; null if there is none. */
  from: string | null
  /** The commit that it will be on. */
  to: string | null
  steps: WorkStep[]
  skipped: Skip[]
  /** How the checkout will differ from the checkpoint's beyond its files, in sentences. */
  notes: string[]
  /** The checkpoint is this machine's own. */
  restoring: boolean
  /** What the checkpoint itself left out. */
  omitted: Work['omitted']
  /** For the work that the session did in other working trees. */
  siblings: WorkPlan[]
}

export const changesCheckout = ({ steps, worktree, from, to, merging }: WorkPlan): boolean =>
  steps.length > 0 || worktree !== null || from !== to || merging.length > 0

export const changesTree = (plan: WorkPlan): boolean =>
  changesCheckout(plan) || plan.branches.length > 0 || plan.stashes.length > 0

export const treesOf = (plan: WorkPlan): WorkPlan[] => [plan, ...plan.siblings]
export const changesAnything = (plan: WorkPlan): boolean => !plan.blocked && treesOf(plan).some(changesTree)

const checkoutFor = (machine: Machine, work: TreeWork | null, cwd: string): Git =>
  new Git(machine, work?.git ? locateFolder(machine, cwd).worktree : realPath(cwd))

type Obstacle = Pick<WorkPlan, 'blocked' | 'needsFetch'>
type Sibling = NonNullable<Work['siblings']>[number]

/** Why the checkpoint's commits cannot be had in this folder, if they cannot. */
function findObstacleInTree(machine: Machine, work: TreeWork, cwd: string): Obstacle {
  const git = checkoutFor(machine, work, cwd)
  const because = (blocked: string | null, needsFetch = false) => ({ blocked, needsFetch })
  if (!existsSync(git.root)) return because(`${git.root} does not exist.${work.git ? ' Clone the project there.' : ''}`)
  if (!work.git) return because(null)
  if (!isWorkingTree(git)) {
    const remedy = work.git.bases.length > 0 ? 'Choose a clone of the project' : 'Run `git init` there'
    return because(work.git.head && `${git.root} is not a git repository. ${remedy}.`)
  }
  if (git.ask('--version') === undefined) return because('Git is not installed, or is not on the PATH.')
  if (git.ask('rev-parse', '--git-dir') === undefined) {
    return because(`Git cannot read the repository in ${git.root}. \`git status\` there says why.`)
  }
  const missing = work.git.bases.find((base) => !git.has(base))
  if (!missing) return because(null)
  return because(
    `It rests on commit ${missing.slice(0, 10)}, which ${git.root} lacks until \`git fetch\` brings it.`,
    true,
  )
}

/**
 * The folder of a repository that lay inside the session's. Undefined where the session's folder here is a checkout
 * itself, as when the sender kept worktrees below a bare clone.
 */
function innerFolder(machine: Machine, { inside }: Sibling, cwd: string): string | undefined {
  const folder = inside && join(realPath(cwd), inside)
  return folder && (isCheckout(machine, folder) || !isWorkingTree(new Git(machine, realPath(cwd)))) ? folder : undefined
}

export function findObstacle(machine: Machine, work: Work, cwd: string): Obstacle {
  const own = findObstacleInTree(machine, work, cwd)
  const others = (work.siblings ?? []).map((tree) =>
    findObstacleInTree(machine, tree, innerFolder(machine, tree, cwd) ?? cwd),
  )
  return [own, ...others].find(({ blocked }) => blocked) ?? own
}

/** Whether the checkpoint has any uncommitted file, or a commit that the folder is not yet on. */
export function lacksWork(machine: Machine, { work }: Manifest, cwd: string): boolean {
  if (!work || !hasWork(work)) return false
  const onlyCommits = work.changes.length === 0 && !work.siblings && !work.git?.branches && !work.git?.stashes
  return !onlyCommits || !checkoutFor(machine, work, cwd).isAncestor(`${work.git?.head}`, 'HEAD')
}

export async function fetchInto(machine: Machine, work: Work | null, cwd: string): Promise<void> {
  const folders = [work?.git && cwd, ...(work?.siblings ?? []).map((tree) => innerFolder(machine, tree, cwd) ?? cwd)]
  for (const folder of new Set(folders)) {
    if (folder) await new Git(machine, locateFolder(machine, folder).worktree).run(['fetch', '--all', '--quiet'])
  }
}

/** A checkout is on the right base at the checkpoint's commit, or behind it on the same branch. */
function checkBase(git: Git, { head, branch }: GitStatus, wanted: Work['git']): string | undefined {
  if (!head || !wanted?.head || head === wanted.head) return undefined
  if (branch !== wanted.branch)
    return `${git.root} is on ${branch ?? 'no branch'}, and the work is on ${wanted.branch ?? 'none'}`
  return git.isAncestor(head, wanted.head) ? undefined : `${git.root} has commits that the work does not rest on`
}

/** Beside the checkout. One that an earlier apply of this checkpoint made is used again. */
function findWorktreeFolder(root: string, { id }: Manifest): string {
  for (let n = 1; ; n++) {
    const folder = join(dirname(root), `${basename(root)}-${id.slice(0, 12)}${n > 1 ? `-${n}` : ''}`)
    if (!existsSync(folder) || findCheckoutRoot(folder) === findCheckoutRoot(root)) return folder
  }
}

async function planInWorktree(
  target: WorkTarget,
  plan: WorkPlan,
  why: string,
  optionsFor: OptionsFor,
): Promise<WorkPlan> {
  const { git, snapshot } = target
  const { id, work } = snapshot.manifest
  if (!plan.from) return { ...plan, blocked: `With no commit there can be no new worktree, and ${why}.` }
  const root = findWorktreeFolder(git.root, snapshot.manifest)
  const cwd = join(root, pathWithin(git.root, realPath(plan.cwd)) ?? '')
  if (existsSync(root)) {
    const again = await planTree(target.machine, snapshot, cwd, optionsFor)
    return {
      ...again,
      notes: [`It is in a worktree that was made for it before, ${root}, because ${why}.`, ...again.notes],
    }
  }
  const planned = await planSteps({ ...target, dirty: new Map(), index: new Map(), fresh: true })
  const { name, was } = chooseBranch(git, work?.git?.branch, plan.to ?? plan.from, `baton-${id}`)
  const worktree = { of: git.root, branch: name, was, why }
  return withSteps({ ...plan, cwd, root, worktree }, target.work, planned, work?.git?.branch ?? null, false)
}

/** A stopped merge is taken up again only with all of its files, since committing it would drop the others for good. */
function withSteps(
  plan: WorkPlan,
  work: Work,
  { steps, skipped }: WorkSteps,
  branch: string | null,
  inOperation: boolean,
): WorkPlan {
  const { operation } = work.git ?? {}
  const absent = new Set(skipped.map(({ path }) => path))
  const unmarked = new Set(steps.flatMap(({ path, stages }) => (stages ? [] : path)))
  const isWhole = !work.changes.some(
    ({ path, file, stages }) => absent.has(path) || file === 'omitted' || (stages && unmarked.has(path)),
  )
  const merging =
    operation?.name === 'merge' && !inOperation && isWhole ? [operation.commit, ...(operation.others ?? [])] : []
  return { ...plan, steps, skipped, merging, notes: notesOn(work, steps, branch, inOperation || merging.length > 0) }
}

function notesOn({ git, changes }: Work, steps: WorkStep[], branch: string | null, inOperation: boolean): string[] {
  const conflicted = new Set(changes.flatMap(({ path, stages }) => (stages ? path : [])))
  const unmarked = steps.flatMap(({ path, stages }) => (conflicted.has(path) && !stages ? path : []))
  return [
    git?.branch &&
      git.branch !== branch &&
      `The work was done on branch ${git.branch}, and this folder is on ${branch ?? 'no branch'}.`,
    git?.operation &&
      !inOperation &&
      `A ${git.operation.name} was in progress. Its files are kept, but git will not be in the middle of it here.`,
    unmarked.length > 0 && `These files were in conflict, which git here will not know: ${unmarked.join(', ')}.`,
  ].filter((note) => typeof note === 'string')
}

/** `apart` is a reason to use a new worktree whatever the folder holds. */
async function planTree(
  machine: Machine,
  snapshot: Snapshot,
  cwd: string,
  optionsFor: OptionsFor,
  apart?: string,
): Promise<WorkPlan> {
  const { restoring, withSettings, onlyMissing, received = [], ...options } = optionsFor(cwd)
  const isolate = apart ?? options.isolate
  const { work, id } = snapshot.manifest
  const repository = checkoutFor(machine, work, cwd)
  const { root } = repository
  const empty: WorkPlan = {
    ...{ cwd, root, blocked: null, needsFetch: false, worktree: null, from: null, to: null },
    ...{ branches: [], stashes: [], merging: [], steps: [], skipped: [], notes: [], siblings: [] },
    restoring: restoring !== undefined,
    // Nobody misses an ignored file that is here too.
    omitted: (work?.omitted ?? []).filter(
      ({ path, why }) => why !== 'ignored' || !staysInside(path) || !statIn(root, path),
    ),
  }
  if (!work || (!work.git && work.changes.length === 0 && !work.siblings)) return empty
  const obstacle = findObstacle(machine, work, cwd)
  if (obstacle.blocked) return { ...empty, ...obstacle }
  const inGit = work.git !== null && isWorkingTree(repository)
  const status = inGit
    ? await readStatus(repository)
    : { head: null, branch: null, dirty: new Map(), index: new Map(), ignored: [] }
  // With nothing uncommitted, a checkout that has moved on already holds all of the work.
  const contained = work.git?.head && status.head && repository.isAncestor(work.git.head, status.head)
  const ahead = contained && (work.changes.length === 0 || onlyMissing) && !restoring && status.head !== work.git?.head

  return withScratch(machine, async (scratch) => {
    const git = inGit ? createQuarantine(repository, scratch) : repository
    if (inGit) await unpackCommits(git, snapshot)
    const refs = inGit && planRefs(git, work, id)
    const plan = { ...empty, ...refs, from: status.head, to: ahead ? status.head : (work.git?.head ?? status.head) }
    const hint =
      work.changes.length > 0
        ? ` Restoring its checkpoint puts its uncommitted files into a new worktree. Run \`baton restore ${id}\` for that.`
        : ''
    if (ahead) return { ...plan, notes: [`${root} has all of its commits, and later ones.${hint}`] }
    const from = await readTree(git, plan.from)
    const to = plan.to === plan.from ? from : await readTree(git, plan.to)
    const { dirty, index } = status
    const target = {
      machine,
      git,
      snapshot,
      work,
      received,
      inGit,
      dirty,
      index,
      from,
      to,
      fresh: false,
      restoring,
      withSettings,
      onlyMissing,
    }
    const wrongBase = checkBase(git, status, work.git)
    if (wrongBase) return planInWorktree(target, plan, isolate ?? wrongBase, optionsFor)
    const planned = await planSteps(target)
    const { conflicts } = planned
    const operation = inGit ? readOperation(git) : undefined
    const { name, commit } = work.git?.operation ?? {}
    const resumes =
      operation !== undefined && operation.name === name && operation.commit === commit && plan.from === plan.to
    const inPlace = withSteps(plan, inGit ? work : { ...work, git: null }, planned, status.branch, resumes)
    const clash = `${root} has changes of its own in ${count(conflicts.length, 'file')} (${conflicts.slice(0, 3).join(', ')})`
    const busy = operation && !resumes ? `a ${operation.name} is in progress in ${root}` : isolate
    const why = conflicts.length > 0 ? (isolate ?? clash) : changesCheckout(inPlace) && busy
    if (why && !inGit) return { ...empty, blocked: `It would change files while ${why}.` }
    return why ? planInWorktree(target, plan, why, optionsFor) : inPlace
  })
}

/** The local worktree that corresponds to one in which the session worked: the same one, or one on the same branch. */
function findSibling(git: Git, { cwd, work }: Manifest, own: boolean): string | undefined {
  if (own && findCheckoutRoot(cwd) === findCheckoutRoot(git.root)) return cwd
  const folder = listBranches(git).find(({ name }) => name === work?.git?.branch)?.worktree
  return folder && existsSync(folder) ? folder : undefined
}

/** Changes nothing, in the folder or in its repository. */
export async function planWork(
  machine: Machine,
  snapshot: Snapshot,
  cwd: string,
  optionsFor: OptionsFor,
): Promise<WorkPlan> {
  const plan = await planTree(machine, snapshot, cwd, optionsFor)
  const git = checkoutFor(machine, snapshot.manifest.work, cwd)
  for (const [at, sibling] of (plan.blocked ? [] : siblingsOf(snapshot)).entries()) {
    const inner = innerFolder(machine, snapshot.manifest.work?.siblings?.[at] as Sibling, cwd)
    const found = inner ?? findSibling(git, sibling.manifest, plan.restoring)
    const folder = treesOf(plan).some((tree) => tree.root === found && (tree !== plan || snapshot.manifest.work?.git))
      ? undefined
      : found
    const apart = folder ? undefined : `the session did this part in another worktree, ${sibling.manifest.cwd}`
    const planned = await planTree(machine, sibling, folder ?? git.root, optionsFor, apart)
    if (planned.blocked) return { ...plan, blocked: planned.blocked, steps: [], worktree: null, siblings: [] }
    plan.siblings.push(planned)
  }
  return plan
}
