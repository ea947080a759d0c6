import { copyFileSync, existsSync, rmSync, statSync, utimesSync } from 'node:fs'
import { dirname } from 'node:path'
import { Refusal } from '../system/errors.ts'
import { clearTemporaries, renameFile, stampFile, temporaryName } from '../system/files.ts'
import { type Git, splitEntry } from './git.ts'

export const indexFlags = ['assume-unchanged', 'intent-to-add', 'skip-worktree'] as const
export type IndexFlag = (typeof indexFlags)[number]

/** All that git's index holds about one path. */
export interface IndexEntry {
  /** Each is `MODE OBJECT STAGE`. There are several during a conflict. */
  stages: string[]
  /** In alphabetical order. */
  flags: IndexFlag[]
}

export type Index = Map<string, IndexEntry>

/** New entries by path. Null takes a path out. */
export type IndexEdits = ReadonlyMap<string, IndexEntry | null>

const emptyBlob = / (e69de29bb2d1d6434b8b|473a0f4c3be8a93681a2)\w+ 0$/

const hashEmptyTree = async (git: Git): Promise<string> =>
  (await git.run(['hash-object', '-t', 'tree', '--stdin'])).trim()

export async function readIndex(git: Git): Promise<Index> {
  const index: Index = new Map()
  for (const [info, path] of (await git.entries(['ls-files', '--stage', '-v', '-z'])).map(splitEntry)) {
    const entry = index.get(path) ?? { stages: [], flags: [] }
    if (/^[hs]/.test(info)) entry.flags.push('assume-unchanged')
    if (/^s/i.test(info)) entry.flags.push('skip-worktree')
    entry.stages.push(info.slice(2))
    index.set(path, entry)
  }
  // `ls-files` shows an intent to add as an empty file. Only a diff tells the two apart.
  const empty = [...index].filter(([, { stages }]) => emptyBlob.test(stages[0] ?? ''))
  if (empty.length === 0) return index
  const diff = ['diff-index', '--cached', '--ita-invisible-in-index', '--name-only', '-z', await hashEmptyTree(git)]
  const added = new Set(await git.entries(diff))
  for (const [path, { stages, flags }] of empty) {
    if (added.has(path)) continue
    index.set(path, {
      stages: stages.map((stage) => stage.replace(/^\d+/, '100644')),
      flags: [...flags, 'intent-to-add' as const].sort(),
    })
  }
  return index
}

/**
 * Git with a different index file. Sparse checkout is off, so that it changes no flags, and names that Windows reserves
 * are allowed.
 */
export function withIndexFile(git: Git, file: string): Git {
  const config = "'core.splitIndex=false' 'core.sparseCheckout=false' 'core.protectNTFS=false'"
  return git.withEnv({ GIT_INDEX_FILE: file, GIT_CONFIG_PARAMETERS: config })
}

/** Runs `work` on a copy of the index, which lies at `file` for that time. */
export async function withIndexCopy<T>(git: Git, file: string, work: (copy: Git) => Promise<T>): Promise<T> {
  const index = git.pathOf('index')
  const stats = statSync(index, { throwIfNoEntry: false })
  try {
    if (stats) {
      copyFileSync(index, file)
      // Git trusts a file's time only if the index is newer, so the copy must not look newer than it is.
      utimesSync(file, stats.atime, Math.floor(stats.mtimeMs / 1000))
    }
    return await work(withIndexFile(git, file))
  } finally {
    rmSync(file, { force: true })
  }
}

/** Runs git several times, so use it only on a copy of the index. */
export async function editIndex(copy: Git, edits: IndexEdits): Promise<void> {
  const entries = [...edits].flatMap(([path, entry]) => (entry ? [{ path, ...entry }] : []))
  const flagged = (flag: IndexFlag): string[] =>
    entries.flatMap(({ path, flags }) => (flags.includes(flag) ? path : []))
  await copy.feed(['update-index', '--force-remove', '-z', '--stdin'], [...edits.keys()])
  const lines = entries.flatMap(({ path, stages }) => stages.map((stage) => `${stage}\t${path}`))
  await copy.feed(['update-index', '--add', '--replace', '-z', '--index-info'], lines)
  const intents = flagged('intent-to-add')
  if (intents.length > 0) {
    const reset = ['reset', '--quiet', '--intent-to-add', '--pathspec-from-file=-', '--pathspec-file-nul']
    await copy.feed([...reset, await hashEmptyTree(copy)], intents)
  }
  for (const flag of ['assume-unchanged', 'skip-worktree'] as const) {
    await copy.feed(['update-index', `--${flag}`, '-z', '--stdin'], flagged(flag))
  }
}

/** Replaces the index in one step, so that a kill leaves all of the edits or none. */
export async function writeIndex(git: Git, edits: IndexEdits): Promise<void> {
  if (edits.size === 0) return
  const index = git.pathOf('index')
  const [stamp, file] = [stampFile(index), temporaryName(index)]
  clearTemporaries(dirname(index))
  await withIndexCopy(git, file, async (copy) => {
    await editIndex(copy, edits)
    // This only saves the next git command some reading, and a broken filter can make it fail.
    await copy.run(['update-index', '-q', '--unmerged', '--ignore-missing', '--refresh']).catch(() => {})
    // Baton does not take git's lock itself, since a kill would leave it behind.
    if (existsSync(`${index}.lock`) || stampFile(index) !== stamp) {
      throw new Refusal('git-busy', `Another git command is using ${git.root}, or has left ${index}.lock behind.`)
    }
    if (existsSync(file)) renameFile(file, index)
  })
}
