import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { askGit } from '../system/git.ts'
import type { Machine } from '../system/machine.ts'
import { type Change, type Manifest, siblingPrefix, type TreeWork } from './manifest.ts'
import { type Loss, listUncompared, readManifest, recordLoss } from './records.ts'

/** One working tree as a checkpoint holds it. `sizeOf` gives the size of a changed file. */
interface Tree extends TreeWork {
  cwd: string
  sizeOf(path: string): number
}

/** The session's own tree has the empty key, and any other its root. */
function listTrees({ cwd, work, files, version }: Manifest): Map<string, Tree> {
  const sizes = new Map(files.map(({ path, bytes }) => [path, bytes]))
  const treeOf = (tree: TreeWork, folder: string, prefix: string): Tree => ({
    ...tree,
    cwd: folder,
    sizeOf: (path) => sizes.get(`${prefix}work/${path}`) ?? 0,
  })
  const trees = new Map(
    work?.siblings?.map((one) => [one.root, treeOf(one, one.root, siblingPrefix(one.root, version))]),
  )
  return work ? trees.set('', treeOf(work, cwd, '')) : trees
}

const holdsContent = ({ file, index }: Change): boolean =>
  (file !== null && file !== 'omitted') || !['head', 'removed', 'as-file'].includes(index)

/** The paths of the commits that were made in a working tree between two checkpoints. Pulled commits do not count. */
function listCommittedPaths(machine: Machine, cwd: string, before: Manifest, after: Manifest): Set<string> {
  // A checkpoint's time is noted before its files are read.
  const span = [`--since=@${Math.floor(before.takenAt / 1000)}`, `--until=@${Math.ceil(after.takenAt / 1000) + 60}`]
  const names = ['--name-only', '--no-renames', '--no-relative', '--format=', '-z']
  return new Set(askGit(machine, cwd, 'log', '--walk-reflogs', '--grep-reflog=^commit', ...span, ...names)?.split('\0'))
}

/** In doubt it says yes, which only costs disk space. */
function losesWork(machine: Machine, before: Manifest, after: Manifest): boolean {
  const later = listTrees(after)
  return [...listTrees(before)].some(([key, tree]) => {
    const next = later.get(key)
    const held = new Set(next?.changes.filter(holdsContent).map(({ path }) => path))
    // A file that lost half its size was more likely emptied or overwritten than edited.
    const goesOn = (path: string): boolean => held.has(path) && 2 * (next?.sizeOf(path) ?? 0) >= tree.sizeOf(path)
    const gone = tree.changes.filter((change) => holdsContent(change) && !goesOn(change.path))
    const hasMoved = tree.git !== null && tree.git.head !== next?.git?.head
    const committed = gone.length > 0 && hasMoved ? listCommittedPaths(machine, tree.cwd, before, after) : undefined
    if (gone.some(({ path }) => !committed?.has(path))) return true
    const stashes = next?.git?.stashes?.map(({ commit }) => commit)
    if (tree.git?.stashes?.some(({ commit }) => !stashes?.includes(commit))) return true
    const isOnRef = (commit: string): boolean =>
      Boolean(askGit(machine, tree.cwd, 'for-each-ref', '--count=1', `--contains=${commit}`))
    const branches = next?.git?.branches?.map(({ commit }) => commit)
    if (tree.git?.branches?.some(({ commit }) => !branches?.includes(commit) && !isOnRef(commit))) return true
    const hasFewerCommits = (next?.git?.unpushed ?? 0) < (tree.git?.unpushed ?? 0)
    if (!hasMoved || !hasFewerCommits) return false
    return !isOnRef(`${tree.git?.head}`)
  })
}

const conversationBytes = ({ files }: Manifest): number =>
  files.reduce((sum, { role, bytes }) => sum + (role === 'transcript' || role === 'base' ? bytes : 0), 0)

function findLoss(store: Store, id: string, next: string): Loss | undefined {
  try {
    const [before, after] = [readManifest(store, id), readManifest(store, next)]
    if (losesWork(store.machine, before, after)) return 'work'
    return conversationBytes(after) < conversationBytes(before) ? 'conversation' : undefined
  } catch (error) {
    // A next checkpoint that cannot be read holds nothing of this one.
    if (error instanceof Refusal) return 'conversation'
    throw error
  }
}

/**
 * Marks each checkpoint, of one session or of all, that is the last before uncommitted work vanished or the transcript
 * shrank. Such a checkpoint may be the only copy, so retention spares it.
 */
export function markLosses(store: Store, session?: string): void {
  for (const { id, next } of listUncompared(store, session)) recordLoss(store, id, findLoss(store, id, next))
}
