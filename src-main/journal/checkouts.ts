import { cpSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Chunks } from '../chunks/chunks.ts'
import type { Chunk } from '../chunks/cut.ts'
import { Git } from '../git/git.ts'
import { type IndexEdits, type IndexEntry, readIndex, writeIndex } from '../git/index-file.ts'
import { listBranches, listStashes } from '../git/refs.ts'
import { readStatus, readTree, submoduleMode } from '../git/status.ts'
import { messageOf, Refusal } from '../system/errors.ts'
import { unlessMissing, writeFileAtomic } from '../system/files.ts'
import type { Machine } from '../system/machine.ts'

/** A branch to make or, if it `was` at an earlier commit, to move forward. */
export interface BranchChange {
  name: string
  commit: string
  was?: string
}

/** What changes in a git checkout beside its files. */
export interface CheckoutChange {
  root: string
  /** Set where `root` is to be made, as a worktree of the checkout `of`. */
  worktree: { of: string; branch: string; was?: string } | null
  /** The commit that it is on, and that it will be on. */
  from: string | null
  to: string | null
  /** Branches that nothing has checked out. */
  branches: BranchChange[]
  /** Entries to add to the stash, oldest first. */
  stashes?: { commit: string; message: string }[]
  /** The commits that git is to be in the middle of merging. */
  merging?: string[]
  index: IndexEdits
  /** Called if a git filter, such as Git LFS, could not produce some files of the new worktree. */
  onFilterFailure?(): void
}

export interface CheckoutEdit extends Omit<CheckoutChange, 'index' | 'onFilterFailure'> {
  /** Whether the edit got far enough to change anything that the person sees. */
  staged: boolean
  /** The branch that was checked out. Records of release 0.1.0 have neither this nor `after`. */
  branch?: string | null
  index: { path: string; before: IndexEntry | null; after?: IndexEntry | null }[]
  /** A pack of the staged content that the edit replaced, which git may prune once nothing refers to it. */
  objects: Chunk[]
}

const commitOf = (git: Git, name: string): string | null => git.ask('rev-parse', '--verify', '--quiet', name) ?? null
const readBranch = (git: Git): string | null => git.ask('symbolic-ref', '--quiet', 'HEAD') ?? null

/** git-crypt looks for its keys in each worktree's own git folder, and a new one has none. */
function shareKeys(git: Git): void {
  const keys = resolve(git.root, git.ask('rev-parse', '--git-common-dir') ?? '', 'git-crypt')
  if (!existsSync(keys)) return
  const place = join(git.pathOf('.'), 'git-crypt')
  // Making a link takes a privilege on Windows.
  if (git.machine.platform === 'win32') cpSync(keys, place, { recursive: true })
  else symlinkSync(keys, place)
}

export async function addWorktree(
  machine: Machine,
  { root, worktree, from, onFilterFailure }: CheckoutChange,
): Promise<void> {
  if (!worktree || !from) return
  await new Git(machine, worktree.of).run(['worktree', 'add', '--quiet', '--no-checkout', '--detach', root, from])
  const git = new Git(machine, root)
  shareKeys(git)
  const fill = (one: Git): Promise<string> => one.run(['reset', '--hard', '--quiet', '--no-recurse-submodules'])
  await fill(git).catch((error) => {
    const filter = /smudge filter ([\w-]+) failed/.exec(messageOf(error))?.[1]
    if (!filter) throw error
    onFilterFailure?.()
    return fill(git.withEnv({ GIT_CONFIG_PARAMETERS: `'filter.${filter}.required=false'` }))
  })
}

/** Records the index entries that will be replaced. */
export async function stageCheckout(machine: Machine, chunks: Chunks, change: CheckoutChange): Promise<CheckoutEdit> {
  const git = new Git(machine, change.root)
  if (commitOf(git, 'HEAD') !== change.from) {
    throw new Refusal('changed', `${git.root} moved to another commit since the preview. Nothing was changed.`)
  }
  const [now, committed] = [await readIndex(git), await readTree(git, change.from)]
  const index = [...change.index].map(([path, after]) => ({ path, before: now.get(path) ?? null, after }))
  const staged = index
    .flatMap(({ path, before }) => before?.stages.filter((stage) => stage !== `${committed.get(path)} 0`) ?? [])
    .filter((stage) => !stage.startsWith(submoduleMode))
    .map((stage) => `${stage.split(' ')[1]}\n`)
  const pack = ['pack-objects', '--stdout', '--quiet']
  const objects = staged.length > 0 ? await chunks.put(git.stream(pack, staged.join(''))) : []
  return { ...change, staged: true, branch: readBranch(git), index, objects }
}

export async function commitCheckout(machine: Machine, change: CheckoutChange): Promise<void> {
  const { root, worktree, from, to, index, stashes = [], merging = [] } = change
  const git = new Git(machine, root)
  await writeIndex(git, index)
  if (to && to !== from) await git.run(['update-ref', '-m', 'baton: apply a checkpoint', 'HEAD', to, from ?? ''])
  for (const { name, commit, was = '' } of branchesOf(change)) {
    await git.run(['update-ref', '--no-deref', `refs/heads/${name}`, commit, was])
  }
  if (worktree) await git.run(['symbolic-ref', 'HEAD', `refs/heads/${worktree.branch}`])
  for (const { commit, message } of stashes)
    await git.run(['stash', 'store', '--quiet', `--message=${message}`, commit])
  if (merging.length > 0) writeFileAtomic(git.pathOf('MERGE_HEAD'), `${merging.join('\n')}\n`)
}

const branchesOf = ({ worktree, to, branches }: Pick<CheckoutEdit, 'worktree' | 'to' | 'branches'>): BranchChange[] =>
  worktree && to ? [...branches, { name: worktree.branch, commit: to, was: worktree.was }] : branches

/** The state of a checkout, compared with an edit that was made to it. */
export interface CheckoutState {
  edit: CheckoutEdit
  /** It has new commits. Restoring the old files and index on top of them would look like new changes. */
  movedOn: boolean
  /** The paths that were staged since. */
  restaged: Set<string>
  /** The index entries that restore all other paths. */
  index: IndexEdits
}

const contentOf = (entry: IndexEntry | null | undefined): string =>
  `${entry?.stages} ${entry?.flags.includes('intent-to-add')}`

export async function compareCheckout(machine: Machine, edit: CheckoutEdit): Promise<CheckoutState> {
  const { root, from, to, branch, worktree } = edit
  const git = new Git(machine, root)
  const state = { edit, movedOn: false, restaged: new Set<string>(), index: new Map<string, IndexEntry | null>() }
  if (!edit.staged || (!worktree && from === to && edit.index.length === 0)) return state
  if (!existsSync(root)) return { ...state, movedOn: !worktree }
  const switched = !worktree && from !== to && branch !== undefined && branch !== readBranch(git)
  if (switched || ![from, to].includes(commitOf(git, 'HEAD'))) return { ...state, movedOn: true }
  const index = await readIndex(git)
  for (const { path, before, after } of edit.index) {
    const now = index.get(path) ?? null
    if (isDeepStrictEqual(now, before)) continue
    if (after !== undefined && contentOf(now) !== contentOf(after)) {
      if (contentOf(now) !== contentOf(before)) state.restaged.add(path)
    } else if (now && before && !isDeepStrictEqual(now.flags, after?.flags ?? [])) {
      // Flags that were set or cleared since stay so.
      const intent = before.flags.filter((flag) => flag === 'intent-to-add')
      const flags = [...now.flags.filter((flag) => flag !== 'intent-to-add'), ...intent].sort()
      state.index.set(path, { ...before, flags })
    } else state.index.set(path, before)
  }
  return state
}

/** Whether a worktree holds any file, even an ignored one, beyond these paths. */
export async function holdsMore(machine: Machine, { root, index }: CheckoutEdit, paths: string[]): Promise<boolean> {
  if (!existsSync(root)) return false
  const git = new Git(machine, root)
  const written = new Set([...paths, ...index.map(({ path }) => path)])
  const ignored = await git.entries(['ls-files', '--others', '--ignored', '--exclude-standard', '-z'])
  return [...(await readStatus(git)).dirty.keys(), ...ignored].some((path) => !written.has(path))
}

/** Reverts a checkout. Returns the branches that the edit made and that have been used since, which are kept. */
export async function revertCheckout(machine: Machine, chunks: Chunks, state: CheckoutState): Promise<string[]> {
  const { root, worktree, from, to, objects, stashes = [], merging = [] } = state.edit
  const git = new Git(machine, worktree?.of ?? root)
  if (!existsSync(git.root) || !(worktree || state.edit.staged)) return []
  if (worktree) {
    const remove = git.run(['worktree', 'remove', '--force', '--force', root])
    // Git fails to remove a worktree that was never created, which is fine.
    await (existsSync(root) ? remove : remove.catch(() => {}))
  } else {
    if (objects.length > 0 && state.index.size > 0) await git.run(['unpack-objects', '-q'], chunks.read(objects))
    await writeIndex(git, state.index)
    const mergeHead = merging.length > 0 && git.pathOf('MERGE_HEAD')
    if (mergeHead && unlessMissing(() => readFileSync(mergeHead, 'utf8'))?.trim() === merging.join('\n'))
      rmSync(mergeHead)
    if (from !== to && commitOf(git, 'HEAD') === to) {
      await git.run(from ? ['update-ref', '-m', 'baton: undo', 'HEAD', from] : ['update-ref', '-d', 'HEAD'])
    }
  }
  // Oldest first, since dropping an entry renames the older ones.
  for (const { name, commit } of listStashes(git).reverse()) {
    if (stashes.some((stash) => stash.commit === commit)) await git.run(['stash', 'drop', '--quiet', name])
  }
  const kept: string[] = []
  const local = listBranches(git)
  for (const { name, commit, was } of branchesOf(state.edit)) {
    const now = local.find((branch) => branch.name === name)
    if (!now || now.commit === was) continue
    if (now.commit !== commit || now.worktree) kept.push(`branch ${name}`)
    else await git.run(['update-ref', ...(was ? [`refs/heads/${name}`, was] : ['-d', `refs/heads/${name}`]), commit])
  }
  return kept
}
