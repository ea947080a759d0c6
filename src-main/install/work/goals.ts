import type { Snapshot } from '../../checkpoints/snapshot.ts'
import { findOmissionReason, privateFolders } from '../../checkpoints/work/changes.ts'
import { convertsLineEnds, withLf } from '../../checkpoints/work/line-ends.ts'
import { dropBulk } from '../../checkpoints/work/untracked.ts'
import type { IndexFlag } from '../../git/index-file.ts'
import { type Dirty, submoduleMode } from '../../git/status.ts'
import { statIn } from '../../git/tree.ts'
import { pathWithin } from '../../system/files.ts'
import type { Bytes } from '../../system/streams.ts'
import { isCarriedCopy, isHeldBack, wasRemoved } from './copies.ts'
import type { Goal, WorkTarget } from './target.ts'

export interface Skip {
  path: string
  why: 'settings' | 'link' | 'name' | 'in-the-way' | 'not-its-own' | 'yours' | 'no-copy' | 'not-removed' | 'locked'
  /** An arriving commit changes it. The index follows the commit, with these flags, and the file does not. */
  committed?: IndexFlag[]
}

export const isOwn = ({ restoring }: WorkTarget, path: string): boolean =>
  restoring !== undefined && (restoring.own === 'all' || restoring.own.has(path))

export const moves = ({ from, to }: WorkTarget, path: string): boolean => from.get(path) !== to.get(path)

export function readWork(snapshot: Snapshot, { path, beside, crlf }: Goal): Bytes {
  const bytes = snapshot.read(`work/${beside ?? path}`)
  return crlf ? withLf(bytes) : bytes
}

/** Keeps the index flags that the person set on a path, except one that would hide its being added or deleted. */
function flagsFor({ git, index }: WorkTarget, { path, file, flags = [], stages }: Goal, sparse: boolean): IndexFlag[] {
  const stays = (flag: IndexFlag): boolean =>
    flag === 'assume-unchanged' ||
    (flag === 'skip-worktree' && (file === 'omitted' || (file !== null && statIn(git.root, path) !== undefined)))
  const all = new Set([...flags, ...(index.get(path)?.flags.filter(stays) ?? [])])
  // In a sparse checkout, git takes this flag off any file that is on disk.
  if (sparse && file !== 'omitted') all.delete('skip-worktree')
  return stages ? [] : [...all].sort()
}

/** Why a path that is changed here, but was not in the checkpoint, does not go back to what the commit has. */
async function findSkipReason(
  target: WorkTarget,
  path: string,
  { untracked, repository }: Dirty,
): Promise<Skip['why'] | undefined> {
  const { git, index, restoring } = target
  if (!restoring) {
    if (await isHeldBack(target, path)) return undefined
    if (repository || !(await isCarriedCopy(target, path))) return 'yours'
    // The sender may have ignored or stashed the file, or been on another branch, so its absence proves nothing.
    return (await wasRemoved(target, path)) ? undefined : 'not-removed'
  }
  if (!isOwn(target, path)) return 'not-its-own'
  const stats = statIn(git.root, path)
  // A checkpoint of release 0.1.0 does not hold the edits that a flag hides from git.
  const hidden = restoring.own === 'all' && index.get(path)?.flags.some((flag) => flag !== 'intent-to-add')
  return repository || hidden || (stats && findOmissionReason(git.root, path, stats, untracked)) ? 'no-copy' : undefined
}

/** The paths that differ from the checkpoint: what each is to become, or why it stays. */
export async function findGoals(target: WorkTarget): Promise<{ goals: Goal[]; staying: Skip[] }> {
  const { git, work, from, to, index, inGit, restoring } = target
  const sparse = inGit && git.isSet('core.sparseCheckout')
  function asCommitted(path: string): Goal {
    const absent = sparse && index.get(path)?.flags.includes('skip-worktree') && !statIn(git.root, path)
    const file = absent || to.get(path)?.startsWith(submoduleMode) ? 'omitted' : 'commit'
    return { path, file: to.has(path) ? file : null, index: 'head' }
  }
  const goals = new Map<string, Goal>()
  for (const path of [...from.keys(), ...to.keys()]) if (moves(target, path)) goals.set(path, asCommitted(path))
  const toLf = !restoring && work.changes.some(({ crlf }) => crlf) && !convertsLineEnds(git)
  for (const change of work.changes) {
    const { path, file, crlf, stages, permissions } = change
    const known = stages?.every((stage) => git.ask('cat-file', '-e', `${stage.split(' ')[1]}`) !== undefined)
    const inIndex = { ...change, crlf: toLf && crlf, stages: known ? stages : undefined }
    goals.set(path, inGit ? inIndex : { path, file, index: 'head', permissions })
  }

  const others = new Map([...target.dirty].filter(([path]) => !goals.has(path)))
  const own =
    restoring?.own instanceof Set
      ? restoring.own
      : new Set([...work.supersedes, ...target.received].map(({ path }) => path))
  const bulk = dropBulk(git, others, own).map(({ path }): Skip => ({ path, why: restoring ? 'no-copy' : 'yours' }))
  const named = [
    ...work.omitted.flatMap(({ path, why }) => (why === 'ignored' && !restoring ? [] : path)),
    ...privateFolders(git.machine).flatMap((folder) => pathWithin(git.root, folder) || []),
  ]
  const isNamed = (path: string): boolean => named.some((other) => path === other || path.startsWith(`${other}/`))
  const staying = bulk.filter(({ path }) => !isNamed(path))
  for (const [path, dirty] of others) {
    if (isNamed(path)) continue
    const why = await findSkipReason(target, path, dirty)
    if (why) staying.push({ path, why })
    else goals.set(path, asCommitted(path))
  }
  return { goals: [...goals.values()].map((goal) => ({ ...goal, flags: flagsFor(target, goal, sparse) })), staying }
}
