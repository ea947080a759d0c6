import { createHash } from 'node:crypto'
import { join } from 'node:path'
import type { IndexEntry } from '../../git/index-file.ts'
import { staysInside } from '../../git/paths.ts'
import { gitModes, inConflict } from '../../git/status.ts'
import { foldersAbove, listPathsBelow, obstacleAbove, readTreeFile, statIn } from '../../git/tree.ts'
import { stampFile } from '../../system/files.ts'
import { hashOf } from '../../system/streams.ts'
import { createBarredCheck } from './barred.ts'
import { isCarriedCopy, isHeldBack, mayReplace } from './copies.ts'
import { findGoals, isOwn, moves, readWork, type Skip } from './goals.ts'
import type { Goal, WorkTarget } from './target.ts'

export interface WorkStep extends Goal {
  /** `stage` changes only the index. */
  action: 'create' | 'replace' | 'delete' | 'stage'
  /** How the file and its index entry stood when this was planned. */
  found: { stamp: string; entry?: IndexEntry }
}

export interface WorkSteps {
  steps: WorkStep[]
  skipped: Skip[]
  /** Paths where the person has changes of their own that the steps would overwrite. */
  conflicts: string[]
}

async function fileMatches(target: WorkTarget, goal: Goal, seesModes: boolean): Promise<boolean> {
  const { git, snapshot, dirty, index, from, fresh } = target
  const { path, file } = goal
  if (file === 'omitted') return true
  if (file === 'commit') return !dirty.has(path) && !moves(target, path)
  if (fresh) return file === null && !from.has(path)
  const found = readTreeFile(git.root, path)
  if (!found || !file) return !found && !file
  const modeCounts =
    [found.mode, file].includes('link') || (git.machine.platform !== 'win32' && (seesModes || !index.has(path)))
  if (modeCounts && found.mode !== file) return false
  return (await hashOf(found.read())) === (await hashOf(readWork(snapshot, goal)))
}

async function indexMatches(target: WorkTarget, { path, file, index, flags = [], stages }: Goal): Promise<boolean> {
  const { index: found = 'head', object, mode } = target.dirty.get(path) ?? {}
  const entry = target.index.get(path)
  if (stages || inConflict(entry)) return `${stages}` === `${entry?.stages}`
  if (moves(target, path) || found !== index || `${flags}` !== `${entry?.flags ?? []}`) return false
  if (index === 'as-file') return mode === file
  if (!object || !(index in gitModes)) return true
  const size = target.snapshot.manifest.files.find((one) => one.path === `staged/${path}`)?.bytes
  const hash = createHash(object.length === 40 ? 'sha1' : 'sha256').update(`blob ${size}\0`)
  for await (const bytes of target.snapshot.read(`staged/${path}`)) hash.update(bytes)
  return hash.digest('hex') === object
}

async function stepTo(target: WorkTarget, goal: Goal, seesModes: boolean): Promise<WorkStep | undefined> {
  const { git, fresh, from, index } = target
  const { path, file } = goal
  const found = { stamp: fresh ? '' : stampFile(join(git.root, path)), entry: index.get(path) }
  if (await fileMatches(target, goal, seesModes)) {
    return (await indexMatches(target, goal)) ? undefined : { ...goal, found, action: 'stage' }
  }
  const exists = fresh ? from.has(path) : readTreeFile(git.root, path) !== undefined
  return { ...goal, found, action: file === null ? 'delete' : exists ? 'replace' : 'create' }
}

/** Whether the step would overwrite something that no commit holds. */
function overwrites({ git, dirty, from, fresh }: WorkTarget, { path, action, found }: WorkStep): boolean {
  if (fresh) return false
  const state = dirty.get(path)
  if (inConflict(found.entry) || (state && state.index in gitModes)) return true
  const uncommitted = state !== undefined || !from.has(path)
  return action !== 'stage' && uncommitted && (readTreeFile(git.root, path) !== undefined || state?.index === 'as-file')
}

function isInTheWay(
  { git: { root }, from, fresh }: WorkTarget,
  { path, action }: WorkStep,
  deleted: Set<string>,
): boolean {
  if (action === 'delete' || action === 'stage') return false
  if (fresh) {
    const stays = (other: string): boolean => from.has(other) && !deleted.has(other)
    return (
      foldersAbove(path).some(stays) ||
      (action === 'create' && from.keys().some((other) => other.startsWith(`${path}/`) && stays(other)))
    )
  }
  const above = obstacleAbove(root, path)
  if (above) return !deleted.has(above)
  const stats = statIn(root, path)
  if (stats?.isDirectory()) return listPathsBelow(root, path).some((below) => !deleted.has(below))
  return stats !== undefined && !readTreeFile(root, path)
}

/** Git would drop a staged file without a word where another needs its name for a folder. */
function displacedInIndex({ index, to, fresh }: WorkTarget, steps: WorkStep[], skipped: Skip[]): string[] {
  if (fresh || steps.length === 0) return []
  const paths = new Set(index.keys())
  const committed = skipped.flatMap(({ path, committed }): Goal[] =>
    committed ? [{ path, file: null, index: 'head' }] : [],
  )
  for (const { path, index: wanted, flags, stages } of [...steps, ...committed]) {
    const listed =
      stages || flags?.includes('intent-to-add') || (wanted === 'head' ? to.has(path) : wanted !== 'removed')
    if (listed) paths.add(path)
    else paths.delete(path)
  }
  return [...paths].filter((path) => foldersAbove(path).some((folder) => paths.has(folder)))
}

/**
 * Outside git there is no way to tell whether a differing file was edited here. So it stays, and the new one is written
 * beside it.
 */
async function planCopyBeside(target: WorkTarget, step: WorkStep): Promise<WorkStep | undefined> {
  const hash = await hashOf(readWork(target.snapshot, step))
  const path = step.path.replace(/(?<=[^/])(\.[^./]*)?$/, `-${hash.slice(0, 8)}$1`)
  if (statIn(target.git.root, path)) return undefined
  return { ...step, path, beside: step.path, action: 'create', found: { stamp: '' } }
}

/** The fewest steps that make the tree match the checkpoint, without the paths that must not be written. */
export async function planSteps(target: WorkTarget): Promise<WorkSteps> {
  const { git, restoring, inGit, fresh, dirty } = target
  const { goals, staying } = await findGoals(target)
  const whyBarred = await createBarredCheck(target)
  const seesModes = !inGit || git.seesModes()
  const [planned, skipped, conflicts]: [WorkStep[], Skip[], string[]] = [[], [], []]
  async function skip({ path, flags = [] }: Goal, why: Skip['why']): Promise<void> {
    const wasHeldBack = !fresh && (await isHeldBack(target, path))
    const committed = (moves(target, path) || wasHeldBack) && staysInside(path) && !path.includes('\ufffd')
    // Only the flags that the person set here stay. The sender's would hide the file's difference from the commit.
    const own = flags.filter((flag) => flag !== 'intent-to-add' && target.index.get(path)?.flags.includes(flag))
    skipped.push(committed ? { path, why, committed: own } : { path, why })
    // A file that is held back counts as nobody's work, which the person's own edit must not.
    if (committed && !fresh && !wasHeldBack && (dirty.has(path) || why === 'in-the-way')) conflicts.push(path)
  }
  for (const goal of goals) {
    const { path } = goal
    const step = staysInside(path) && (await stepTo(target, goal, seesModes))
    if (step === undefined) continue
    const why = await whyBarred(goal)
    if (why || !step) {
      await skip(goal, why ?? 'name')
      continue
    }
    const clashes = !isOwn(target, path) && overwrites(target, step)
    const foreign = restoring && !fresh && !isOwn(target, path) && (clashes || restoring.others.has(path))
    const isCopy = clashes && (await isCarriedCopy(target, path))
    if (foreign && !moves(target, path)) await skip(goal, 'not-its-own')
    else if (!clashes || (isCopy && (await mayReplace(target, goal)))) planned.push(step)
    else if (isCopy && step.file === null && !moves(target, path)) await skip(goal, 'not-removed')
    else if (target.onlyMissing && !moves(target, path)) await skip(goal, 'yours')
    else if (inGit) conflicts.push(path)
    else {
      await skip(goal, 'yours')
      const beside = step.file !== null && (await planCopyBeside(target, step))
      if (beside) planned.push(beside)
    }
  }
  const deleted = new Set(planned.flatMap(({ path, action }) => (action === 'delete' ? path : [])))
  const steps = planned.filter((step) => !isInTheWay(target, step, deleted))
  const going = new Set(steps)
  for (const step of planned) if (!going.has(step)) await skip(step, 'in-the-way')
  conflicts.push(...displacedInIndex(target, steps, skipped))
  return { steps, skipped: [...skipped, ...staying], conflicts }
}
