import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { temporaryName, unlessMissing } from '../system/files.ts'
import { dataFolder } from '../system/machine.ts'
import { isCheckout } from '../system/worktree.ts'
import { type Git, splitEntry } from './git.ts'
import { editIndex, type Index, type IndexEntry, readIndex, withIndexCopy } from './index-file.ts'
import { type Mode, statIn } from './tree.ts'

/** A path that differs from HEAD, on disk or in the index. */
export interface Dirty {
  /** What is in the index: the same as in HEAD, the same as on disk, nothing, or something else of this mode. */
  index: 'head' | 'as-file' | 'removed' | Mode
  /** The object in the index. */
  object?: string
  untracked: boolean
  /** A submodule, or another repository inside this one. */
  repository: boolean
  /** As git sees it, which on Windows the file itself cannot tell. */
  mode?: Mode
}

/** What git has stopped in the middle of. `commit` is what it merges or picks, or where a rebased branch stood. */
export interface GitOperation {
  name: 'merge' | 'rebase' | 'cherry-pick' | 'revert'
  commit: string
  /** The further parents of an octopus merge. */
  others?: string[]
}

export interface GitStatus {
  head: string | null
  branch: string | null
  dirty: Map<string, Dirty>
  index: Index
  /** The files and folders that an ignore rule matches. */
  ignored: string[]
}

export const gitModes: Record<Mode, string> = { file: '100644', executable: '100755', link: '120000' }
export const submoduleMode = '160000'

export const modeOf = (gitMode: string | undefined): Mode | undefined =>
  (Object.keys(gitModes) as Mode[]).find((mode) => gitModes[mode] === gitMode)

export const inConflict = (entry: IndexEntry | undefined): boolean => entry?.stages[0]?.endsWith(' 0') === false

function parseTracked(entry: string): [string, Dirty] {
  const fields = entry.split(' ')
  const [kind, [staged, unstaged] = '', submodule, , indexMode, diskMode, , object] = fields
  const dirty: Dirty = { index: 'head', untracked: false, repository: submodule !== 'N...' }
  if (kind === 'u') return [fields.slice(10).join(' '), dirty]
  if (staged === 'D') dirty.index = 'removed'
  else if (staged !== '.') dirty.index = unstaged === '.' ? 'as-file' : (modeOf(indexMode) ?? 'head')
  return [fields.slice(8).join(' '), { ...dirty, object, mode: modeOf(diskMode) }]
}

/** `git status`, with the edits that flags hide from it. A file that `skip-worktree` lets be absent is not deleted. */
function listChanges(git: Git, index: Index): Promise<string[]> {
  const flags = [
    '--porcelain=v2',
    '-z',
    '--branch',
    '--no-ahead-behind',
    '--untracked-files=all',
    '--ignored=matching',
    '--no-renames',
  ]
  const hidden = [...index].filter(([path, { flags }]) =>
    flags.includes('skip-worktree') ? statIn(git.root, path) : flags.includes('assume-unchanged'),
  )
  if (hidden.length === 0) return git.entries(['status', ...flags])
  const file = temporaryName(join(dataFolder(git.machine), 'index'))
  return withIndexCopy(git, file, async (copy) => {
    await editIndex(copy, new Map(hidden.map(([path, { stages }]) => [path, { stages, flags: [] }])))
    // With the repository's own settings, since in a sparse checkout git itself unflags the files that are on disk.
    return git.withEnv({ GIT_INDEX_FILE: file }).entries(['status', ...flags])
  })
}

/** Whether `git.root` is the top of a checkout. The top of a bare clone is not, although it may have a `.git`. */
export const isWorkingTree = (git: Git): boolean =>
  isCheckout(git.machine, git.root) && git.ask('rev-parse', '--is-bare-repository') !== 'true'

export async function readStatus(git: Git): Promise<GitStatus> {
  const status: GitStatus = { head: null, branch: null, dirty: new Map(), index: await readIndex(git), ignored: [] }
  for (const entry of await listChanges(git, status.index)) {
    const [, header, value] = entry.match(/^# branch\.(oid|head) (?!\((?:initial|detached)\)$)(.+)/s) ?? []
    if (header) status[header === 'oid' ? 'head' : 'branch'] = value ?? null
    else if (/^[1u] /.test(entry)) status.dirty.set(...parseTracked(entry))
    else if (/(^..|\/)\.baton-[\w-]+\.tmp$/.test(entry)) continue
    else if (entry.startsWith('! ')) status.ignored.push(entry.slice(2).replace(/\/$/, ''))
    else if (entry.startsWith('? ')) {
      const path = entry.slice(2).replace(/\/$/, '')
      // After `git rm --cached`, a path is listed twice.
      const index = status.dirty.get(path)?.index ?? 'head'
      status.dirty.set(path, { index, untracked: true, repository: entry.endsWith('/') })
    }
  }
  return status
}

/** With a rebase comes the branch that it will move. */
export function readOperation(git: Git): (GitOperation & { branch?: string }) | undefined {
  const folder = git.pathOf('.')
  const read = (name: string): string | undefined =>
    unlessMissing(() => readFileSync(join(folder, name), 'utf8'))?.trim()
  // A repository in the reftable format keeps these two among its refs, and has no file for them.
  const readRef = (name: string): string | undefined =>
    existsSync(join(folder, 'reftable')) ? git.ask('rev-parse', '--verify', '--quiet', name) : read(name)
  const rebase = ['rebase-merge', 'rebase-apply'].find((name) => existsSync(join(folder, name, 'orig-head')))
  const marks: [GitOperation['name'], string | undefined][] = [
    ['rebase', rebase && read(`${rebase}/orig-head`)],
    ['merge', read('MERGE_HEAD')],
    ['cherry-pick', readRef('CHERRY_PICK_HEAD')],
    ['revert', readRef('REVERT_HEAD')],
  ]
  const [name, commits] = marks.find(([, mark]) => mark) ?? []
  const [commit, ...others] = commits?.split('\n') ?? []
  const branch = rebase && read(`${rebase}/head-name`)?.match(/^refs\/heads\/(.+)/)?.[1]
  return name && commit ? { name, commit, others: others.length > 0 ? others : undefined, branch } : undefined
}

/** A commit's files, each as `MODE OBJECT`. */
export async function readTree(git: Git, commit: string | null): Promise<Map<string, string>> {
  const entries = commit ? await git.entries(['ls-tree', '-r', '-z', '--full-tree', commit]) : []
  return new Map(entries.map(splitEntry).map(([info, path]) => [path, info.replace(/ \w+ /, ' ')]))
}
