import { rmdirSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Chunks } from '../chunks/chunks.ts'
import type { Chunk } from '../chunks/cut.ts'
import {
  foldersAbove,
  hashIn,
  isFree,
  type Mode,
  placeIn,
  readTreeFile,
  removeIn,
  statIn,
  writeFileOfMode,
  writeIn,
} from '../git/tree.ts'
import { codeOf } from '../system/errors.ts'
import { isFolder, makePrivateFolder } from '../system/files.ts'
import { type Bytes, hashOf } from '../system/streams.ts'

/** One file to write or, without `content`, to remove. No link below `root` is followed. */
export interface FileChange {
  root: string
  path: string
  content?(): Bytes
  /** For a file of a working tree. Without it the file, and any folder made for it, is private. */
  mode?: Mode
  permissions?: number
  /** How the file stood when the change was planned, from `stampFile`. */
  stamp?: string
  /** What the file is to whoever planned the change. */
  role?: string
}

export interface FileEdit extends Pick<FileChange, 'root' | 'path' | 'role'> {
  /** Where new content waits. It is recorded first, so that what a killed process left can be found. */
  staged: string
  /** Null stands for no file. Absent until the change is staged. */
  before?: { mode: Mode; permissions: number; chunks: Chunk[] } | null
  /** The SHA-256 of what was written. Some records of release 0.1.0 do not say. */
  after?: string | null
  afterMode?: Mode
}

export const fileOf = ({ root, path }: Pick<FileChange, 'root' | 'path'>): string => join(root, path)

/** The folders that a file needs and that are not there, outermost first. */
export function missingFolders({ root, path }: Pick<FileChange, 'root' | 'path'>): string[] {
  const inner = foldersAbove(path).filter((folder) => !statIn(root, folder)?.isDirectory())
  const outer: string[] = []
  for (let folder = root; !isFolder(folder) && dirname(folder) !== folder; folder = dirname(folder))
    outer.unshift(folder)
  return [...outer, ...inner.map((folder) => join(root, folder))]
}

/** Writes the new content under its temporary name, and keeps what it will replace. */
export async function stageFile(chunks: Chunks, change: FileChange, edit: FileEdit): Promise<void> {
  const { root, path, content, mode } = change
  const found = readTreeFile(root, path)
  // A private file of a working tree stays private.
  const usual = mode ? (found?.mode === mode ? found.permissions : undefined) : 0o600
  edit.after = content
    ? await writeFileOfMode(edit.staged, mode ?? 'file', content(), change.permissions ?? usual)
    : null
  edit.afterMode = readTreeFile(edit.staged, '')?.mode
  edit.before = found
    ? { mode: found.mode, permissions: found.permissions, chunks: await chunks.put(found.read()) }
    : null
}

/** `keep` holds folders that stay even if this empties them. */
export function commitFile({ content, mode }: FileChange, { root, path, staged }: FileEdit, keep: string[]): void {
  if (!content) {
    removeIn(root, path, keep)
    return
  }
  if (!mode) makePrivateFolder(root)
  placeIn(root, path, staged)
}

async function isAsBefore(chunks: Chunks, { root, path, before }: FileEdit): Promise<boolean> {
  if (readTreeFile(root, path)?.mode !== before?.mode) return false
  return !before || (await hashIn(root, path)) === (await hashOf(chunks.read(before.chunks)))
}

/** `changed`: something other than the edit has written the file. */
export async function compareFile(chunks: Chunks, edit: FileEdit): Promise<'before' | 'after' | 'changed'> {
  const { root, path, before, after, afterMode } = edit
  if (before === undefined) return 'before'
  const sameMode = !afterMode || afterMode === readTreeFile(root, path)?.mode
  if (sameMode && after === (await hashIn(root, path))) return 'after'
  if (await isAsBefore(chunks, edit)) return 'before'
  return after === undefined ? 'after' : 'changed'
}

export function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder)
  } catch (error) {
    if (!['ENOENT', 'ENOTEMPTY', 'EEXIST', 'ENOTDIR'].includes(codeOf(error) ?? '')) throw error
  }
}

/**
 * Puts back what the files held, and removes the folders made for them. Returns those that something is in the way of.
 */
export async function revertFiles(chunks: Chunks, edits: FileEdit[], folders: string[]): Promise<FileEdit[]> {
  for (const edit of edits.toReversed()) if (!edit.before && readTreeFile(edit.root, edit.path)) rmSync(fileOf(edit))
  const blocked: FileEdit[] = []
  for (const edit of edits.toReversed()) {
    const { root, path, before } = edit
    if (!before) continue
    if (isFolder(root) && isFree(root, path))
      await writeIn(root, path, before.mode, chunks.read(before.chunks), before.permissions)
    else blocked.push(edit)
  }
  for (const folder of folders.toReversed()) removeIfEmpty(folder)
  return blocked
}
