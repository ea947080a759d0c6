import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { type Chunks, checkpointsFolder, withChunks } from '../../chunks/chunks.ts'
import { type Chunk, sha256 } from '../../chunks/cut.ts'
import { keepChunks, releaseChunks } from '../../chunks/kept.ts'
import type { Store } from '../../store/store.ts'
import { clearTemporaries, makePrivateFolder, realPath } from '../../system/files.ts'
import { Git } from '../../system/repository.ts'
import { hashOf } from '../../system/streams.ts'
import type { Mode, Work } from '../manifest.ts'
import type { WorkPlan } from './plan.ts'
import { setReceivedWork } from './received.ts'
import { statusOf } from './status.ts'
import { hashIn, obstacleAbove, pathsBelow, removeIn, statIn, unfinished, writeIn } from './tree.ts'

export interface Backup {
  path: string
  before: { mode: Mode; permissions: number; chunks: Chunk[] } | null
  /** The hash of what was written. Undefined only while git has yet to write it. */
  after?: string | null
}

export interface UndoRecord extends Pick<WorkPlan, 'root' | 'cwd' | 'worktree' | 'from' | 'to'> {
  files: Backup[]
  /** The paths whose index entries were set, and the entries that they had. */
  index: { paths: string[]; entries: string[] }
  received: Work['supersedes']
  /** Of a new worktree, once it is whole. */
  fingerprint?: string
}

export interface Undone {
  /** Files, or a whole working tree, that changed after the work was applied, and so were left as they are. */
  kept: string[]
  /** A folder with what those files held before the work was applied. */
  earlierCopies: string | null
}

export const headOf = (git: Git): string | null => git.ask('rev-parse', '--verify', '--quiet', 'HEAD') ?? null

export function saveUndo(store: Store, id: string, session: string, record: UndoRecord): void {
  store.write(() => {
    store.run(
      'INSERT OR REPLACE INTO work_undos VALUES (?, ?, ?, ?)',
      id,
      session,
      store.machine.now(),
      JSON.stringify(record),
    )
    keepChunks(
      store,
      `work:${id}`,
      session,
      record.files.flatMap(({ before }) => before?.chunks ?? []),
    )
  })
}

export function dropUndo(store: Store, id: string): void {
  store.write(() => {
    store.run('DELETE FROM work_undos WHERE id = ?', id)
    releaseChunks(store, `work:${id}`)
  })
}

/** Takes `paths` out of the index and puts `entries` in. */
export async function setIndex(git: Git, paths: string[], entries: string[]): Promise<void> {
  await git.feed(['update-index', '--force-remove', '-z', '--stdin'], paths)
  await git.feed(['update-index', '--add', '--replace', '-z', '--index-info'], entries)
}

/** Changes with any commit or file in the working tree, ignored ones too. */
export async function fingerprintOf(git: Git): Promise<string> {
  const { head, dirty } = await statusOf(git)
  const ignored = await git.entries(['ls-files', '--others', '--ignored', '--exclude-standard', '--directory', '-z'])
  const files = []
  for (const path of dirty.keys()) files.push([path, await hashIn(git.root, path)])
  return sha256(JSON.stringify([head, files, ignored]))
}

async function removeWorktree(git: Git, { worktree, to, fingerprint }: UndoRecord): Promise<Undone> {
  if (!worktree) return { kept: [], earlierCopies: null }
  const repository = new Git(git.machine, worktree.of)
  if (existsSync(git.root)) {
    if (fingerprint && fingerprint !== (await fingerprintOf(git))) return { kept: [git.root], earlierCopies: null }
    await repository.run(['worktree', 'remove', '--force', '--force', git.root])
  }
  const branch = `refs/heads/${worktree.branch}`
  if (to && repository.ask('rev-parse', '--verify', '--quiet', branch) === to)
    await repository.run(['update-ref', '-d', branch, to])
  return { kept: [], earlierCopies: null }
}

async function changedSince(root: string, chunks: Chunks, { path, before, after }: Backup): Promise<boolean> {
  const now = await hashIn(root, path)
  return after !== undefined && now !== after && now !== (before && (await hashOf(chunks.read(before.chunks))))
}

const isFree = (root: string, path: string): boolean =>
  !obstacleAbove(root, path) && !(statIn(root, path)?.isDirectory() && pathsBelow(root, path).length > 0)

/** Gives the backups that could not go back. */
async function putFilesBack(chunks: Chunks, { root, cwd, files }: UndoRecord): Promise<Backup[]> {
  for (const { path } of files) removeIn(root, unfinished(path), realPath(cwd))
  const folders = files.filter(({ path }) => !obstacleAbove(root, path)).map(({ path }) => dirname(join(root, path)))
  for (const folder of new Set(folders)) clearTemporaries(folder)
  const kept = new Set<Backup>()
  for (const file of files) if (await changedSince(root, chunks, file)) kept.add(file)
  const going = files.filter((file) => !kept.has(file))
  for (const { path, before } of going) if (!before) removeIn(root, path, realPath(cwd))
  for (const file of going) {
    const { path, before } = file
    if (before && !isFree(root, path)) kept.add(file)
    else if (before) await writeIn(root, path, before.mode, chunks.read(before.chunks), before.permissions)
  }
  return [...kept]
}

async function undoInPlace(git: Git, chunks: Chunks, record: UndoRecord, copies: string): Promise<Undone> {
  const { root, from, to, index } = record
  const head = index.paths.length > 0 || from !== to ? headOf(git) : to
  // After a commit, the old files and index would read as new changes on top of it.
  const movedOn = !existsSync(root) || (head !== to && head !== from)
  const kept = movedOn ? record.files : await putFilesBack(chunks, record)
  if (!movedOn) {
    await setIndex(git, index.paths, index.entries)
    if (head !== from)
      await git.run(from ? ['update-ref', '-m', 'baton: undo', 'HEAD', from] : ['update-ref', '-d', 'HEAD'])
  }
  for (const { path, before } of kept) {
    if (!before) continue
    makePrivateFolder(copies)
    await writeIn(copies, path, before.mode, chunks.read(before.chunks), 0o600)
  }
  return { kept: kept.map(({ path }) => path), earlierCopies: kept.some(({ before }) => before) ? copies : null }
}

/** Takes back what `applyWork` did under `id`, however far it came. Work done since then is never lost. */
export async function undoWork({ store }: { store: Store }, id: string): Promise<Undone> {
  const row = store.get<{ session: string; record: string }>('SELECT session, record FROM work_undos WHERE id = ?', id)
  if (!row) return { kept: [], earlierCopies: null }
  const record: UndoRecord = JSON.parse(row.record)
  const git = new Git(store.machine, record.root)
  const copies = join(checkpointsFolder(store.machine), 'undone', encodeURIComponent(id))
  const undone = record.worktree
    ? await removeWorktree(git, record)
    : await withChunks(store.machine, (chunks) => undoInPlace(git, chunks, record, copies))
  setReceivedWork(store, row.session, record.received)
  dropUndo(store, id)
  return undone
}
