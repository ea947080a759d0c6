import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { withScratch } from '../../chunks/chunks.ts'
import type { Store } from '../../store/store.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import { Git } from '../../system/repository.ts'
import { count } from '../../system/text.ts'
import { isCheckout, placeOf, rootOfCheckout } from '../../system/worktree.ts'
import type { Manifest, Work } from '../manifest.ts'
import type { Snapshot } from '../snapshot.ts'
import { quarantined, unpack } from './commits.ts'
import { receivedWork } from './received.ts'
import { type Status, statusOf, treeOf } from './status.ts'
import { type Restoring, type Scene, type Skip, type Step, stepsFor } from './steps.ts'

export interface WorkOptions {
  /** The folder in which the session is to go on. */
  cwd: string
  /** A reason to leave that folder alone and use a new worktree, as a clause. */
  isolate?: string
  restoring?: Restoring
}

/** What applying a checkpoint's uncommitted work would do. Plain JSON. */
export interface WorkPlan {
  /** Where the session goes on: the folder that was asked for, or its like in the new worktree. */
  cwd: string
  /** The top of the working tree that changes. */
  root: string
  /** Why nothing can be applied, and what to do about it. */
  blocked: string | null
  /** Set where `root` is a new worktree of the checkout `of`. */
  worktree: { of: string; branch: string; why: string } | null
  /** The commit that the checkout is on; null if there is none. */
  from: string | null
  /** The commit that it will be on. */
  to: string | null
  steps: Step[]
  skipped: Skip[]
  /** The checkpoint is this machine's own. */
  restoring: boolean
  /** What the checkpoint itself left out. */
  omitted: Work['omitted']
}

export const changesAnything = (plan: WorkPlan): boolean =>
  !plan.blocked && (plan.steps.length > 0 || plan.worktree !== null || plan.from !== plan.to)

/** Why the checkpoint's commits cannot be had in this folder, if they cannot. */
function whyBlocked(git: Git, inGit: boolean, work: Work): string | undefined {
  if (!existsSync(git.root)) return `${git.root} does not exist.`
  if (!work.git?.head) return undefined
  if (!inGit) {
    const remedy = work.git.bases.length > 0 ? 'Choose a clone of the project' : 'Run `git init` there and try again'
    return `${git.root} is not a git repository. ${remedy}.`
  }
  const missing = work.git.bases.find((base) => !git.has(base))
  return (
    missing &&
    `The work rests on commit ${missing.slice(0, 10)}, which ${git.root} lacks. Run \`git fetch\` there and try again.`
  )
}

/** A checkout is on the right base at the checkpoint's commit, or behind it on the same branch. */
function whyWrongBase(git: Git, { head, branch }: Status, wanted: Work['git']): string | undefined {
  if (!head || !wanted?.head || head === wanted.head) return undefined
  if (branch !== wanted.branch)
    return `${git.root} is on ${branch ?? 'no branch'}, and the work is on ${wanted.branch ?? 'none'}`
  return git.isAncestor(head, wanted.head) ? undefined : `${git.root} has commits that the work does not rest on`
}

function freeBranch(git: Git, { id, work }: Manifest): string {
  const usable = (name: string): boolean =>
    !name.startsWith('-') &&
    git.ask('check-ref-format', '--branch', name) === name &&
    git.ask('rev-parse', '--verify', '--quiet', name) === undefined
  const names = [work?.git?.branch, ...Array.from({ length: 100 }, (_, n) => `baton-${id}${n ? `-${n + 1}` : ''}`)]
  return names.find((name) => name && usable(name)) ?? `baton-${id}`
}

/** Beside the checkout. One that an earlier apply of this checkpoint made is used again. */
function worktreeFolder(root: string, { id }: Manifest): string {
  for (let n = 1; ; n++) {
    const folder = join(dirname(root), `${basename(root)}-${id.slice(0, 12)}${n > 1 ? `-${n}` : ''}`)
    if (!existsSync(folder) || rootOfCheckout(folder) === rootOfCheckout(root)) return folder
  }
}

async function planInWorktree(store: Store, scene: Scene, plan: WorkPlan, why: string): Promise<WorkPlan> {
  const { git, snapshot, restoring } = scene
  if (!plan.from)
    return { ...plan, blocked: `With no commit there can be no new worktree, and ${why}. Choose another folder.` }
  const root = worktreeFolder(git.root, snapshot.manifest)
  const cwd = join(root, pathWithin(git.root, realPath(plan.cwd)) ?? '')
  if (existsSync(root)) return { ...(await planWork({ store }, snapshot, { cwd, restoring })), cwd }
  const { steps, skipped } = await stepsFor({ ...scene, dirty: new Map(), fresh: true })
  return {
    ...plan,
    cwd,
    root,
    steps,
    skipped,
    worktree: { of: git.root, branch: freeBranch(git, snapshot.manifest), why },
  }
}

/** Changes nothing, in the folder or in its repository. */
export async function planWork(
  { store }: { store: Store },
  snapshot: Snapshot,
  options: WorkOptions,
): Promise<WorkPlan> {
  const { cwd, isolate, restoring } = options
  const { machine } = store
  const { work, session } = snapshot.manifest
  const root = work?.git ? placeOf(machine, cwd).worktree : realPath(cwd)
  const nothing = { blocked: null, worktree: null, from: null, to: null, steps: [], skipped: [] }
  const empty: WorkPlan = { cwd, root, ...nothing, restoring: restoring !== undefined, omitted: work?.omitted ?? [] }
  if (!work) return empty
  const inGit = work.git !== null && isCheckout(machine, root)
  const repository = new Git(machine, root)
  const blocked = whyBlocked(repository, inGit, work)
  if (blocked) return { ...empty, blocked }
  const status = inGit ? await statusOf(repository) : { head: null, branch: null, dirty: new Map() }
  // With nothing uncommitted or unpushed, a checkout that has moved on already holds all of the work.
  const contained = work.git?.head && status.head && repository.isAncestor(work.git.head, status.head)
  if (contained && work.changes.length === 0 && !restoring && status.head !== work.git?.head) return empty
  const plan = { ...empty, from: status.head, to: work.git?.head ?? status.head }

  return withScratch(machine, async (scratch) => {
    const git = inGit ? quarantined(repository, scratch) : repository
    if (plan.to) await unpack(git, snapshot, plan.to)
    const from = await treeOf(git, plan.from)
    const to = plan.to === plan.from ? from : await treeOf(git, plan.to)
    const scene: Scene = {
      git: repository,
      snapshot,
      // What arrived with this session before is no work of this machine's either.
      work: { ...work, supersedes: [...work.supersedes, ...receivedWork(store, session)] },
      inGit,
      dirty: status.dirty,
      from,
      to,
      fresh: false,
      restoring,
    }
    const wrongBase = whyWrongBase(git, status, work.git)
    if (wrongBase) return planInWorktree(store, scene, plan, wrongBase)
    const { steps, skipped, conflicts } = await stepsFor(scene)
    const clash =
      conflicts.length > 0 &&
      `${root} has changes of its own in ${count(conflicts.length, 'file')} (${conflicts.slice(0, 3).join(', ')})`
    const inPlace = { ...plan, steps, skipped }
    const why = clash || (changesAnything(inPlace) && isolate)
    return why ? planInWorktree(store, scene, plan, why) : inPlace
  })
}
