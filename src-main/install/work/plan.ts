import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { hasWork, type Manifest, type Work } from '../../checkpoints/manifest.ts'
import type { Snapshot } from '../../checkpoints/snapshot.ts'
import { createQuarantine, unpackCommits } from '../../checkpoints/work/commits.ts'
import { siblingsOf } from '../../checkpoints/work/siblings.ts'
import { withScratch } from '../../chunks/chunks.ts'
import { Git } from '../../git/git.ts'
import { type GitStatus, readOperation, readStatus, readTree } from '../../git/status.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import { count } from '../../system/text.ts'
import { findCheckoutRoot, isCheckout, locateFolder } from '../../system/worktree.ts'
import type { Restoring, Skip, WorkTarget } from './goals.ts'
import { planSteps, type WorkStep } from './steps.ts'

/** How work goes into one folder. */
export interface WorkOptions {
  /** A reason to leave that folder alone and use a new worktree, as a clause. */
  isolate?: string
  restoring?: Restoring
  withSettings?: boolean
  /** The files that arrived with this session earlier. Unchanged copies of them may be overwritten. */
  received?: Work['supersedes']
}

/** Called for each folder that the work may go to. */
type OptionsFor = (cwd: string) => WorkOptions

/** What applying a checkpoint's uncommitted work would do. Plain JSON. */
export interface WorkPlan {
  /** The session's folder afterwards: the requested one, or the same folder inside the new worktree. */
  cwd: string
  /** The top of the working tree that changes. */
  root: string
  /** Why nothing can be applied, and what to do about it. */
  blocked: string | null
  /** It is blocked for lack of a commit that a fetch may bring. */
  needsFetch: boolean
  /** Set where `root` is a new worktree of the checkout `of`. */
  worktree: { of: string; branch: string; why: string } | null
  /** The commit that the checkout is on; null if there is none. */
  from: string | null
  /** The commit that it will be on. */
  to: string | null
  /** Branches to make for commits that `to` does not hold. */
  branches: { name: string; commit: string }[]
  steps: WorkStep[]
  skipped: Skip[]
  /** How the checkout will differ from the checkpoint's beyond its files, in sentences. */
  notes: string[]
  /** The checkpoint is this machine's own. */
  restoring: boolean
  /** What the checkpoint itself left out. */
  omitted: Work['omitted']
  /** For the work that the session did in the project's other worktrees. */
  siblings: WorkPlan[]
}

export const changesTree = ({ steps, worktree, from, to, branches }: WorkPlan): boolean =>
  steps.length > 0 || worktree !== null || from !== to || branches.length > 0

export const treesOf = (plan: WorkPlan): WorkPlan[] => [plan, ...plan.siblings]
export const changesAnything = (plan: WorkPlan): boolean => !plan.blocked && treesOf(plan).some(changesTree)

const checkoutFor = (machine: Machine, work: Work | null, cwd: string): Git =>
  new Git(machine, work?.git ? locateFolder(machine, cwd).worktree : realPath(cwd))

/** Why the checkpoint's commits cannot be had in this folder, if they cannot. */
export function findObstacle(machine: Machine, work: Work, cwd: string): Pick<WorkPlan, 'blocked' | 'needsFetch'> {
  const git = checkoutFor(machine, work, cwd)
  const because = (blocked: string | null, needsFetch = false) => ({ blocked, needsFetch })
  if (!existsSync(git.root)) return because(`${git.root} does not exist.`)
  if (!work.git) return because(null)
  if (!isCheckout(machine, git.root)) {
    const remedy = work.git.bases.length > 0 ? 'Choose a clone of the project' : 'Run `git init` there'
    return because(work.git.head && `${git.root} is not a git repository. ${remedy}.`)
  }
  if (git.ask('--version') === undefined) return because('Git is not installed, or is not on the PATH.')
  if (git.ask('rev-parse', '--git-dir') === undefined) {
    return because(`Git cannot read the repository in ${git.root}. \`git status\` there says why.`)
  }
  const missing = [work, ...(work.siblings ?? [])]
    .flatMap((tree) => tree.git?.bases ?? [])
    .find((base) => !git.has(base))
  if (!missing) return because(null)
  return because(
    `It rests on commit ${missing.slice(0, 10)}, which ${git.root} lacks until \`git fetch\` brings it.`,
    true,
  )
}

/** Whether the checkpoint has any uncommitted file, or a commit that the folder is not yet on. */
export function lacksWork(machine: Machine, { work }: Manifest, cwd: string): boolean {
  if (!work || !hasWork(work)) return false
  const onlyCommits = work.changes.length === 0 && !work.siblings && !work.git?.branches
  return !onlyCommits || !checkoutFor(machine, work, cwd).isAncestor(`${work.git?.head}`, 'HEAD')
}

export async function fetchInto(machine: Machine, cwd: string): Promise<void> {
  await new Git(machine, locateFolder(machine, cwd).worktree).run(['fetch', '--all', '--quiet'])
}

/** A checkout is on the right base at the checkpoint's commit, or behind it on the same branch. */
function checkBase(git: Git, { head, branch }: GitStatus, wanted: Work['git']): string | undefined {
  if (!head || !wanted?.head || head === wanted.head) return undefined
  if (branch !== wanted.branch)
    return `${git.root} is on ${branch ?? 'no branch'}, and the work is on ${wanted.branch ?? 'none'}`
  return git.isAncestor(head, wanted.head) ? undefined : `${git.root} has commits that the work does not rest on`
}

function findFreeBranch(git: Git, wanted: string | null | undefined, stem: string): string {
  const taken = git.ask('for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads')?.split('\n') ?? []
  const usable = (name: string): boolean =>
    !name.startsWith('-') &&
    !taken.some((other) => `${other}/`.startsWith(`${name}/`) || name.startsWith(`${other}/`)) &&
    git.ask('check-ref-format', '--branch', name) === name
  const names = [wanted, ...Array.from({ length: 100 }, (_, n) => `${stem}${n ? `-${n + 1}` : ''}`)]
  return names.find((name) => name && usable(name)) ?? stem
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
  const { steps, skipped } = await planSteps({ ...target, dirty: new Map(), index: new Map(), fresh: true })
  const worktree = { of: git.root, branch: findFreeBranch(git, work?.git?.branch, `baton-${id}`), why }
  return {
    ...plan,
    cwd,
    root,
    steps,
    skipped,
    worktree,
    notes: notesOn(target.work, steps, work?.git?.branch ?? null, false),
  }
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
  const { restoring, withSettings, received = [], ...options } = optionsFor(cwd)
  const isolate = apart ?? options.isolate
  const { work, id } = snapshot.manifest
  const repository = checkoutFor(machine, work, cwd)
  const { root } = repository
  const empty: WorkPlan = {
    ...{ cwd, root, blocked: null, needsFetch: false, worktree: null, from: null, to: null },
    ...{ branches: [], steps: [], skipped: [], notes: [], siblings: [] },
    restoring: restoring !== undefined,
    omitted: work?.omitted ?? [],
  }
  if (!work || (!work.git && work.changes.length === 0)) return empty
  const obstacle = findObstacle(machine, work, cwd)
  if (obstacle.blocked) return { ...empty, ...obstacle }
  const inGit = work.git !== null && isCheckout(machine, root)
  const status = inGit ? await readStatus(repository) : { head: null, branch: null, dirty: new Map(), index: new Map() }
  const branches = (work.git?.branches ?? [])
    .filter(({ commit }) => !repository.ask('for-each-ref', '--count=1', '--contains', commit))
    .map(({ name, commit }) => ({ name: findFreeBranch(repository, name, `baton-${id}-rebased`), commit }))
  // With nothing uncommitted, a checkout that has moved on already holds all of the work.
  const contained = work.git?.head && status.head && repository.isAncestor(work.git.head, status.head)
  const ahead = contained && work.changes.length === 0 && !restoring && status.head !== work.git?.head
  const plan = { ...empty, branches, from: status.head, to: ahead ? status.head : (work.git?.head ?? status.head) }
  if (ahead) return { ...plan, notes: [`${root} has all of its commits, and later ones.`] }

  return withScratch(machine, async (scratch) => {
    const git = inGit ? createQuarantine(repository, scratch) : repository
    if (inGit) await unpackCommits(git, snapshot)
    const from = await readTree(git, plan.from)
    const to = plan.to === plan.from ? from : await readTree(git, plan.to)
    const supersedes = [...work.supersedes, ...received]
    const { dirty, index } = status
    const target = {
      machine,
      git,
      snapshot,
      work: { ...work, supersedes },
      inGit,
      dirty,
      index,
      from,
      to,
      fresh: false,
      restoring,
      withSettings,
    }
    const wrongBase = checkBase(git, status, work.git)
    if (wrongBase) return planInWorktree(target, plan, isolate ?? wrongBase, optionsFor)
    const { steps, skipped, conflicts } = await planSteps(target)
    const operation = inGit ? readOperation(git) : undefined
    const { name, commit } = work.git?.operation ?? {}
    const resumes =
      operation !== undefined && operation.name === name && operation.commit === commit && plan.from === plan.to
    const inPlace = { ...plan, steps, skipped, notes: inGit ? notesOn(work, steps, status.branch, resumes) : [] }
    const clash = `${root} has changes of its own in ${count(conflicts.length, 'file')} (${conflicts.slice(0, 3).join(', ')})`
    const busy = operation && !resumes ? `a ${operation.name} is in progress in ${root}` : isolate
    const why = conflicts.length > 0 ? (isolate ?? clash) : changesTree({ ...inPlace, branches: [] }) && busy
    if (why && !inGit) return { ...empty, blocked: `It would change files while ${why}.` }
    return why ? planInWorktree(target, plan, why, optionsFor) : inPlace
  })
}

/** The local worktree that corresponds to one in which the session worked: the same one, or one on the same branch. */
function findSibling(git: Git, { cwd, work }: Manifest, own: boolean): string | undefined {
  if (own && findCheckoutRoot(cwd) === findCheckoutRoot(git.root)) return cwd
  const branch = `refs/heads/${work?.git?.branch}`
  const worktrees = git.ask('for-each-ref', '--format=%(refname) %(worktreepath)', 'refs/heads')?.split('\n') ?? []
  const folder = worktrees.find((line) => line.startsWith(`${branch} `))?.slice(branch.length + 1)
  return folder && existsSync(folder) ? realPath(folder) : undefined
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
  for (const sibling of plan.blocked ? [] : siblingsOf(snapshot)) {
    const found = findSibling(git, sibling.manifest, plan.restoring)
    const folder = treesOf(plan).some(({ root }) => root === found) ? undefined : found
    const apart = folder ? undefined : `the session did this part in another worktree, ${sibling.manifest.cwd}`
    const planned = await planTree(machine, sibling, folder ?? git.root, optionsFor, apart)
    if (planned.blocked) return { ...plan, blocked: planned.blocked, steps: [], worktree: null, siblings: [] }
    plan.siblings.push(planned)
  }
  return plan
}
