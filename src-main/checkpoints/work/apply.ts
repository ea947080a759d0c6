import { mkdirSync } from 'node:fs'
import { type Chunks, withChunks } from '../../chunks/chunks.ts'
import type { Store } from '../../store/store.ts'
import { Refusal } from '../../system/errors.ts'
import { realPath } from '../../system/files.ts'
import { Git } from '../../system/repository.ts'
import { hashOf } from '../../system/streams.ts'
import { rootOfCheckout } from '../../system/worktree.ts'
import { limits, type Mode, type Work } from '../manifest.ts'
import type { Snapshot } from '../snapshot.ts'
import { unpack } from './commits.ts'
import { changesAnything, type WorkPlan } from './plan.ts'
import { receivedWork, setReceivedWork } from './received.ts'
import { gitModes, splitEntry, treeOf } from './status.ts'
import type { Step } from './steps.ts'
import { fileIn, hashIn, removeIn, writeIn } from './tree.ts'
import { type Backup, fingerprintOf, headOf, saveUndo, setIndex, type UndoRecord, undoWork } from './undo.ts'

const isMode = (value: string | null): value is Mode => value !== null && value in gitModes
const writing = (steps: Step[]): Step[] => steps.filter(({ action }) => action !== 'stage')

async function backUp(chunks: Chunks, snapshot: Snapshot, plan: WorkPlan): Promise<Backup[]> {
  const backups: Backup[] = []
  for (const { path, file } of writing(plan.steps)) {
    const found = plan.worktree ? undefined : fileIn(plan.root, path)
    const before = found
      ? { mode: found.mode, permissions: found.permissions, chunks: await chunks.put(found.read()) }
      : null
    const after = isMode(file) ? await hashOf(snapshot.read(`work/${path}`)) : file === null ? null : undefined
    backups.push({ path, before, after })
  }
  return backups
}

/** Index entries for the paths that change, and those that the commit changes even where the file is left alone. */
async function indexFor(git: Git, snapshot: Snapshot, plan: WorkPlan): Promise<Map<string, string | undefined>> {
  const to = await treeOf(git, plan.to)
  const from = plan.from === plan.to ? to : await treeOf(git, plan.from)
  const skipped = plan.skipped.filter(({ path, why }) => why !== 'name' && from.get(path) !== to.get(path))
  const index = new Map(skipped.map(({ path }) => [path, to.get(path)]))
  for (const step of plan.steps) {
    const { path } = step
    if (isMode(step.index)) {
      const object = await git.run(['hash-object', '-w', '--no-filters', '--stdin'], snapshot.read(`staged/${path}`))
      index.set(path, `${gitModes[step.index]} ${object.trim()}`)
    } else index.set(path, step.index === 'removed' ? undefined : to.get(path))
  }
  return index
}

async function writeFiles(git: Git, snapshot: Snapshot, { root, cwd, steps }: WorkPlan): Promise<void> {
  const changing = writing(steps)
  for (const { path, file } of changing) if (file === null) removeIn(root, path, realPath(cwd))
  const committed = changing.flatMap(({ path, file }) => (file === 'commit' ? [path] : []))
  await git.feed(['checkout-index', '--force', '--index', '-z', '--stdin'], committed)
  for (const { path, file } of changing)
    if (isMode(file)) await writeIn(root, path, file, snapshot.read(`work/${path}`))
}

async function writeRepository(
  git: Git,
  snapshot: Snapshot,
  plan: WorkPlan,
  index: Map<string, string | undefined>,
): Promise<void> {
  const entries = [...index].flatMap(([path, info]) => (info ? [`${info}\t${path}`] : []))
  await setIndex(git, [...index.keys()], entries)
  await writeFiles(git, snapshot, plan)
  const asOnDisk = plan.steps.flatMap(({ path, index }) => (index === 'as-file' ? [path] : []))
  await git.feed(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], asOnDisk)
  if (plan.to && plan.to !== plan.from)
    await git.run(['update-ref', '-m', 'baton: apply a checkpoint', 'HEAD', plan.to, plan.from ?? ''])
  if (plan.worktree) await git.run(['update-ref', '--no-deref', `refs/heads/${plan.worktree.branch}`, 'HEAD', ''])
  if (plan.worktree) await git.run(['symbolic-ref', 'HEAD', `refs/heads/${plan.worktree.branch}`])
}

/** Remembers which files arrived, so that the machine that sent them knows its own copies when they come back. */
async function noteArrival(store: Store, snapshot: Snapshot, work: Work, plan: WorkPlan): Promise<void> {
  const skipped = new Set(plan.skipped.map(({ path }) => path))
  const files = new Map(work.supersedes.map((file) => [`${file.hash} ${file.path}`, file]))
  for (const { path, file } of work.changes) {
    const hash = isMode(file) ? await hashOf(snapshot.read(`work/${path}`)) : null
    if (file !== 'omitted') files.set(`${hash} ${path}`, { path, hash })
  }
  const arrived = [...files.values()].filter(({ path }) => !skipped.has(path))
  setReceivedWork(store, snapshot.manifest.session, arrived.slice(-limits.files))
}

async function carryOut(store: Store, chunks: Chunks, snapshot: Snapshot, plan: WorkPlan, id: string): Promise<void> {
  const { root, worktree, from, to } = plan
  const { session, work } = snapshot.manifest
  const repository = new Git(store.machine, worktree?.of ?? root)
  const git = new Git(store.machine, root)
  const inGit = Boolean(work?.git && rootOfCheckout(repository.root))
  if (inGit && headOf(repository) !== from) {
    throw new Refusal('tree-moved', `${repository.root} moved to another commit since the preview. Try again.`)
  }
  if (to) await unpack(repository, snapshot, to)
  const index = inGit ? await indexFor(repository, snapshot, plan) : new Map<string, undefined>()
  const entries = inGit && !worktree ? await git.entries(['ls-files', '--stage', '-z']) : []
  const record: UndoRecord = {
    ...{ root, cwd: plan.cwd, worktree, from, to },
    files: await backUp(chunks, snapshot, plan),
    index: { paths: [...index.keys()], entries: entries.filter((entry) => index.has(splitEntry(entry)[1])) },
    received: receivedWork(store, session),
  }
  saveUndo(store, id, session, record)
  if (worktree && from) await repository.run(['worktree', 'add', '--quiet', '--detach', root, from])
  await (inGit ? writeRepository(git, snapshot, plan, index) : writeFiles(git, snapshot, plan))
  mkdirSync(plan.cwd, { recursive: true })
  for (const file of record.files) if (file.after === undefined) file.after = await hashIn(root, file.path)
  saveUndo(store, id, session, { ...record, fingerprint: worktree ? await fingerprintOf(git) : undefined })
}

/**
 * Carries out a plan. What it overwrites is kept first, under `id`, which `undoWork` takes; if it fails half way, it
 * undoes itself.
 */
export async function applyWork(
  { store }: { store: Store },
  snapshot: Snapshot,
  plan: WorkPlan,
  id: string,
): Promise<void> {
  const { work } = snapshot.manifest
  if (!work || plan.blocked) return
  try {
    if (changesAnything(plan)) await withChunks(store.machine, (chunks) => carryOut(store, chunks, snapshot, plan, id))
  } catch (error) {
    // If this fails too, the record stays for a later undo, and the first cause is the one to tell.
    await undoWork({ store }, id).catch(() => {})
    throw error
  }
  if (!plan.restoring) await noteArrival(store, snapshot, work, plan)
}
