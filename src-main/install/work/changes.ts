import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { limits } from '../../checkpoints/manifest.ts'
import type { Snapshot } from '../../checkpoints/snapshot.ts'
import { unpackCommits } from '../../checkpoints/work/commits.ts'
import type { LeftOut } from '../../checkpoints/work/omitted.ts'
import type { ReceivedFile } from '../../checkpoints/work/received.ts'
import { siblingsOf } from '../../checkpoints/work/siblings.ts'
import { Git } from '../../git/git.ts'
import { type IndexEntry, readIndex, withIndexFile } from '../../git/index-file.ts'
import { gitModes, modeOf, readTree } from '../../git/status.ts'
import { hashIn, type Mode, readTreeFile, writeIn } from '../../git/tree.ts'
import type { CheckoutChange } from '../../journal/checkouts.ts'
import type { FileChange } from '../../journal/files.ts'
import { codeOf } from '../../system/errors.ts'
import type { Machine } from '../../system/machine.ts'
import { hashOf } from '../../system/streams.ts'
import { isCheckout } from '../../system/worktree.ts'
import { readWork } from './goals.ts'
import { changesTree, treesOf, type WorkPlan } from './plan.ts'
import type { WorkStep } from './steps.ts'

/** A plan of work as the journal takes it. */
export interface WorkChanges {
  files: FileChange[]
  checkouts: CheckoutChange[]
  /** Files that one of git's filters could not produce, which only trying shows. Applying may add to them. */
  unfiltered: LeftOut[]
}

const isMode = (value: string | null): value is Mode => value !== null && value in gitModes

/**
 * Writes a commit's files into `folder` as a checkout would. Returns those that a filter, such as Git LFS, failed on.
 */
async function checkOut(git: Git, paths: string[], folder: string, tree: Map<string, string>): Promise<string[]> {
  const attempt = (some: string[]): Promise<boolean> =>
    git.feed(['checkout-index', '--force', `--prefix=${folder}/`, '-z', '--stdin'], some).then(
      () => true,
      (error) => (codeOf(error) === 'git-failed' && /filter/.test(error.message) ? false : Promise.reject(error)),
    )
  if (await attempt(paths)) return []
  const failed: string[] = []
  for (const path of paths) {
    if (readTreeFile(folder, path) || (await attempt([path]))) continue
    const [mode, object = ''] = tree.get(path)?.split(' ') ?? []
    await writeIn(folder, path, modeOf(mode) ?? 'file', git.stream(['cat-file', 'blob', object]))
    failed.push(path)
  }
  return failed
}

/** The objects that `git add` would make of these files, through this machine's filters and line-end rules. */
async function addObjects(
  git: Git,
  snapshot: Snapshot,
  steps: WorkStep[],
  folder: string,
): Promise<Map<string, string>> {
  if (steps.length === 0) return new Map()
  // Rules that are not committed yet decide too, such as one that encrypts a new file.
  const rules = (snapshot.manifest.work?.changes ?? []).filter(
    ({ path, file }) => /(^|\/)\.gitattributes$/.test(path) && file === 'file',
  )
  for (const step of [...rules, ...steps]) await writeIn(folder, step.path, step.file as Mode, readWork(snapshot, step))
  const inFolder = new Git(git.machine, folder).withEnv({ GIT_DIR: git.pathOf('.'), GIT_WORK_TREE: folder })
  const copy = withIndexFile(inFolder, `${folder}.index`)
  await copy.feed(
    ['update-index', '--add', '--replace', '-z', '--stdin'],
    steps.map(({ path }) => path),
  )
  return new Map([...(await readIndex(copy))].map(([path, { stages }]) => [path, `${stages[0]?.split(' ')[1]}`]))
}

async function prepareTree(
  machine: Machine,
  snapshot: Snapshot,
  plan: WorkPlan,
  scratch: string,
  unfiltered: LeftOut[],
): Promise<Omit<WorkChanges, 'unfiltered'>> {
  const { root, worktree, from, to, branches, stashes, merging, steps } = plan
  const git = new Git(machine, worktree?.of ?? root)
  const inGit = Boolean(snapshot.manifest.work?.git) && isCheckout(machine, git.root)
  const [committed, added] = [mkdtempSync(join(scratch, 'commit-')), mkdtempSync(join(scratch, 'add-'))]
  const seesModes = !inGit || git.seesModes()
  function fileChange(step: WorkStep): FileChange {
    const { path, file, found } = step
    if (file === null) return { root, path, stamp: found.stamp }
    const { mode, read } = isMode(file)
      ? { mode: file, read: () => readWork(snapshot, step) }
      : (readTreeFile(committed, path) ?? {})
    // If git ignores the executable bit here, keep the one that is on disk.
    const there = !seesModes && found.entry && mode !== 'link' ? readTreeFile(root, path) : undefined
    return {
      root,
      path,
      stamp: found.stamp,
      mode,
      content: read,
      permissions: step.permissions ?? (there?.mode === 'link' ? undefined : there?.permissions),
    }
  }
  // Deletions first, since a file may take the place of a folder.
  const writing = steps
    .filter(({ action }) => action !== 'stage')
    .sort((a, b) => Number(b.file === null) - Number(a.file === null))
  if (!inGit) return { files: writing.map(fileChange), checkouts: [] }

  await unpackCommits(git, snapshot)
  const tree = await readTree(git, to)
  const atCommit = withIndexFile(git, `${added}.index`)
  if (to) await atCommit.run(['read-tree', to])
  const fromCommit = writing.flatMap(({ path, file }) => (file === 'commit' ? path : []))
  const failed = await checkOut(atCommit, fromCommit, committed, tree)
  const objects = await addObjects(
    git,
    snapshot,
    steps.filter(({ file, index }) => index === 'as-file' && isMode(file)),
    added,
  )
  const store = async (bytes: Parameters<Git['run']>[1]): Promise<string> =>
    (await git.run(['hash-object', '-w', '--no-filters', '--stdin'], bytes)).trim()
  async function stagedOf({ path, file, index, flags }: WorkStep): Promise<string | undefined> {
    if (flags?.includes('intent-to-add')) return `${gitModes.file} ${await store('')}`
    if (isMode(index)) return `${gitModes[index]} ${await store(snapshot.read(`staged/${path}`))}`
    if (index === 'as-file') return isMode(file) ? `${gitModes[file]} ${objects.get(path)}` : undefined
    return index === 'head' ? tree.get(path) : undefined
  }
  const index = new Map<string, IndexEntry | null>()
  for (const { path, committed: flags } of plan.skipped) {
    if (flags) index.set(path, tree.has(path) ? { stages: [`${tree.get(path)} 0`], flags } : null)
  }
  for (const step of steps) {
    const staged = await stagedOf(step)
    const stages = step.stages ?? (staged && [`${staged} 0`])
    index.set(step.path, stages ? { stages, flags: step.flags ?? [] } : null)
  }
  const note = (path: string, what: string): number =>
    unfiltered.push({ path, why: `git's filter failed, so ${what} what the commit holds, such as an LFS pointer` })
  for (const path of failed) note(path, 'it holds')
  const onFilterFailure = () => note(root, 'some files in it hold')
  return {
    files: writing.map(fileChange),
    checkouts: [{ root, worktree, from, to, branches, stashes, merging, index, onFilterFailure }],
  }
}

/** Adds objects to the repository, and changes nothing else outside `scratch`, which must outlive the result. */
export async function prepareWork(
  machine: Machine,
  snapshot: Snapshot,
  plan: WorkPlan | null,
  scratch: string,
): Promise<WorkChanges> {
  const snapshots = [snapshot, ...siblingsOf(snapshot)]
  const all: Omit<WorkChanges, 'unfiltered'>[] = []
  const unfiltered: LeftOut[] = []
  for (const [at, tree] of (plan && !plan.blocked ? treesOf(plan) : []).entries()) {
    if (changesTree(tree)) all.push(await prepareTree(machine, snapshots[at] as Snapshot, tree, scratch, unfiltered))
  }
  return {
    files: all.flatMap(({ files }) => files),
    checkouts: all.flatMap(({ checkouts }) => checkouts),
    unfiltered,
  }
}

/**
 * Hashes the arriving files, so that when later work arrives, unchanged copies are not mistaken for the person's edits.
 */
export async function hashArrivals(snapshot: Snapshot, plan: WorkPlan, arrivedAt: number): Promise<ReceivedFile[]> {
  const files: ReceivedFile[] = [...(snapshot.manifest.work?.supersedes ?? [])]
  for (const [at, tree] of [snapshot, ...siblingsOf(snapshot)].entries()) {
    const planned = treesOf(plan)[at] as WorkPlan
    const skipped = new Set(planned.skipped.map(({ path }) => path))
    for (const { path, committed } of planned.skipped) {
      if (committed) files.push({ path, hash: await hashIn(planned.root, path), heldBack: true })
    }
    for (const change of tree.manifest.work?.changes ?? []) {
      const { path, file, index, crlf } = change
      if (file === 'omitted' || skipped.has(path)) continue
      const copies = [
        ...(file ? [tree.read(`work/${path}`)] : [null]),
        ...(file && crlf ? [readWork(tree, change)] : []),
        ...(isMode(index) ? [tree.read(`staged/${path}`)] : []),
      ]
      for (const bytes of copies)
        files.push({ path, hash: bytes && (await hashOf(bytes)), at: snapshot.manifest.takenAt, arrivedAt })
    }
  }
  return [...new Map(files.map((file) => [`${file.hash} ${file.path}`, file])).values()].slice(-limits.files)
}
