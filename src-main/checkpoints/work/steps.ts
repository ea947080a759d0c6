import { createHash } from 'node:crypto'
import { resolve } from 'node:path'
import { agents } from '../../agents/index.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import { dataFolder } from '../../system/machine.ts'
import type { Git } from '../../system/repository.ts'
import { hashOf } from '../../system/streams.ts'
import type { Change, Work } from '../manifest.ts'
import { holdsSettings, specialOnWindows, staysInside } from '../paths.ts'
import type { Snapshot } from '../snapshot.ts'
import { whyOmitted } from './capture.ts'
import { type Dirty, gitModes, modeOf, submoduleMode } from './status.ts'
import { fileIn, foldersAbove, hashIn, obstacleAbove, pathsBelow, statIn } from './tree.ts'

/** What one path is to become. `commit`: the file as the checkpoint's commit has it. */
export interface Step {
  path: string
  /** `stage` changes only the index. */
  action: 'create' | 'replace' | 'delete' | 'stage'
  file: Change['file'] | 'commit'
  index: Change['index']
}

export interface Skip {
  path: string
  why: 'settings' | 'link' | 'name' | 'in-the-way' | 'not-its-own'
}

/** For a checkpoint of this machine's, whose purpose is to overwrite what is there now. */
export interface Restoring {
  /** The paths to put back whatever they hold now. Any other goes back only where that loses nothing. */
  own: ReadonlySet<string> | 'all'
  /** Paths that other sessions changed, which stay as they are. */
  others: ReadonlySet<string>
}

/** A working tree as it is, and the commit that it is to be on. */
export interface Scene {
  git: Git
  snapshot: Snapshot
  work: Work
  inGit: boolean
  dirty: ReadonlyMap<string, Dirty>
  from: ReadonlyMap<string, string>
  to: ReadonlyMap<string, string>
  /** The worktree is yet to be made, so it will hold exactly `from`. */
  fresh: boolean
  restoring?: Restoring
}

export interface Steps {
  steps: Step[]
  skipped: Skip[]
  /** Paths where the person has changes of their own that the steps would overwrite. */
  conflicts: string[]
}

type Goal = Omit<Step, 'action'>

const isOwn = ({ restoring }: Scene, path: string): boolean =>
  restoring !== undefined && (restoring.own === 'all' || restoring.own.has(path))

const moves = ({ from, to }: Scene, path: string): boolean => from.get(path) !== to.get(path)

async function isSuperseded({ git, work }: Scene, path: string): Promise<boolean> {
  const earlier = work.supersedes.filter((file) => file.path === path)
  const hash = earlier.length > 0 ? await hashIn(git.root, path) : undefined
  return earlier.some((file) => file.hash === hash)
}

/** Whether a path that is changed here, but was not in the checkpoint, goes back to what the commit has. */
async function reverts(scene: Scene, path: string, { untracked, repository }: Dirty): Promise<boolean> {
  const { git, work, restoring } = scene
  const stats = statIn(git.root, path)
  const omitted = work.omitted.some((entry) => entry.path === path || path.startsWith(`${entry.path}/`))
  if (!work.git || repository || omitted || (stats && whyOmitted(git.root, path, stats, untracked))) return false
  return restoring ? isOwn(scene, path) : isSuperseded(scene, path)
}

async function goalsOf(scene: Scene): Promise<Goal[]> {
  const { work, from, to, dirty, inGit } = scene
  const asCommitted = (path: string): Goal => {
    const file = to.get(path)?.startsWith(submoduleMode) ? 'omitted' : 'commit'
    return { path, file: to.has(path) ? file : null, index: 'head' }
  }
  const goals = new Map<string, Goal>()
  for (const path of [...from.keys(), ...to.keys()]) if (moves(scene, path)) goals.set(path, asCommitted(path))
  for (const change of work.changes) goals.set(change.path, inGit ? change : { ...change, index: 'head' })
  for (const [path, state] of dirty) {
    if (!goals.has(path) && (await reverts(scene, path, state))) goals.set(path, asCommitted(path))
  }
  return [...goals.values()]
}

/** Folders inside the tree from which an agent, git or Baton takes what to run. */
function guardedFolders({ machine, root }: Git, hooksPath: string | undefined): string[] {
  const folders = [
    dataFolder(machine),
    ...Object.values(agents).map((agent) => agent.configFolder(machine)),
    hooksPath ?? root,
  ]
  return folders.flatMap((folder) => pathWithin(root, realPath(resolve(root, folder)))?.toLowerCase() || [])
}

function whyRefused(
  { git, to, restoring }: Scene,
  { path, file, index }: Goal,
  guarded: string[],
): Skip['why'] | undefined {
  if (!staysInside(path)) return 'name'
  if (specialOnWindows(path) && (!restoring || git.machine.platform === 'win32')) return 'name'
  const settings =
    (!restoring && holdsSettings(path)) || foldersAbove(path.toLowerCase()).some((folder) => guarded.includes(folder))
  if (settings) return 'settings'
  const link =
    file === 'link' || index === 'link' || (file === 'commit' && modeOf(to.get(path)?.slice(0, 6)) === 'link')
  return link && !restoring ? 'link' : undefined
}

async function fileMatches(scene: Scene, { path, file }: Goal): Promise<boolean> {
  const { git, snapshot, dirty, from, fresh } = scene
  if (file === 'omitted') return true
  if (file === 'commit') return !dirty.has(path) && !moves(scene, path)
  if (fresh) return file === null && !from.has(path)
  const found = fileIn(git.root, path)
  if (!found || !file) return !found && !file
  const sameMode = found.mode === file || git.machine.platform === 'win32'
  return sameMode && (await hashOf(found.read())) === (await hashOf(snapshot.read(`work/${path}`)))
}

async function indexMatches(scene: Scene, { path, index }: Goal): Promise<boolean> {
  const { index: found = 'head', object } = scene.dirty.get(path) ?? {}
  if (moves(scene, path) || found !== index) return false
  if (!object || !(index in gitModes)) return true
  const size = scene.snapshot.manifest.files.find((file) => file.path === `staged/${path}`)?.bytes
  const hash = createHash(object.length === 40 ? 'sha1' : 'sha256').update(`blob ${size}\0`)
  for await (const bytes of scene.snapshot.read(`staged/${path}`)) hash.update(bytes)
  return hash.digest('hex') === object
}

/** Whether the step would overwrite something that no commit holds. */
function overwrites({ git, dirty, from, fresh }: Scene, { path, action }: Step): boolean {
  if (fresh) return false
  const state = dirty.get(path)
  if (state && state.index in gitModes) return true
  const uncommitted = state !== undefined || !from.has(path)
  return action !== 'stage' && uncommitted && (fileIn(git.root, path) !== undefined || state?.index === 'as-file')
}

function isInTheWay({ git: { root }, from, fresh }: Scene, { path, action }: Step, deleted: Set<string>): boolean {
  if (action === 'delete' || action === 'stage') return false
  if (fresh) return foldersAbove(path).some((folder) => from.has(folder) && !deleted.has(folder))
  const above = obstacleAbove(root, path)
  if (above) return !deleted.has(above)
  const stats = statIn(root, path)
  if (stats?.isDirectory()) return pathsBelow(root, path).some((below) => !deleted.has(below))
  return stats !== undefined && !fileIn(root, path)
}

async function stepTo(scene: Scene, goal: Goal): Promise<Step | undefined> {
  if (await fileMatches(scene, goal))
    return (await indexMatches(scene, goal)) ? undefined : { ...goal, action: 'stage' }
  const exists = scene.fresh ? scene.from.has(goal.path) : fileIn(scene.git.root, goal.path) !== undefined
  return { ...goal, action: goal.file === null ? 'delete' : exists ? 'replace' : 'create' }
}

/** The least that makes the tree what the checkpoint holds, less whatever must not be written. */
export async function stepsFor(scene: Scene): Promise<Steps> {
  const { git, restoring, inGit, work } = scene
  const guarded = guardedFolders(git, git.ask('config', '--type=path', 'core.hooksPath'))
  const result: Steps = { steps: [], skipped: [], conflicts: [] }
  for (const goal of await goalsOf(scene)) {
    const { path } = goal
    const step = staysInside(path) ? await stepTo(scene, goal) : { ...goal, action: 'stage' as const }
    if (!step) continue
    const why = whyRefused(scene, goal, guarded)
    const clashes = !why && !isOwn(scene, path) && overwrites(scene, step)
    const foreign = restoring && !scene.fresh && !isOwn(scene, path) && (clashes || restoring.others.has(path))
    if (why) result.skipped.push({ path, why })
    else if (foreign && !moves(scene, path)) result.skipped.push({ path, why: 'not-its-own' })
    else {
      // Outside git, only a copy that this session once carried shows what the file held before.
      const hasBase = inGit || work.supersedes.some((file) => file.path === path)
      if (clashes && hasBase && !(await isSuperseded(scene, path))) result.conflicts.push(path)
      result.steps.push(step)
    }
  }
  const deleted = new Set(result.steps.flatMap(({ path, action }) => (action === 'delete' ? [path] : [])))
  const { true: blocked = [], false: steps = [] } = Object.groupBy(
    result.steps,
    (step) => `${isInTheWay(scene, step, deleted)}`,
  )
  return {
    ...result,
    steps,
    skipped: [...result.skipped, ...blocked.map(({ path }) => ({ path, why: 'in-the-way' as const }))],
  }
}
