import { existsSync, lstatSync, rmdirSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Role } from '../agents/files.ts'
import type { Chunks } from '../chunks/chunks.ts'
import type { Chunk } from '../chunks/cut.ts'
import { codeOf } from '../system/errors.ts'
import { makePrivateFolder, renameFile, writeStreamAtomic } from '../system/files.ts'
import { type Bytes, hashOf, readFile, writeNew } from '../system/streams.ts'

/** What an install will do to one file. Without `content`, the file goes. */
export interface Change {
  action: 'add' | 'replace' | 'merge' | 'remove'
  role: Role
  file: string
  content?(): Bytes
}

/** What it did. Null stands for no file; the two are absent until the new content is ready. */
export interface Edit {
  role: Role
  file: string
  before?: { sha256: string; chunks: Chunk[] } | null
  after?: string | null
}

/** Named after the import, so that what a killed one left can be found from its journal. */
const stagedName = (id: string, { file }: Edit, index: number): string =>
  join(dirname(file), `.baton-${id}-${index}.tmp`)

export const isFile = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isFile() ?? false

const hashAt = async (file: string): Promise<string | null> => (isFile(file) ? hashOf(readFile(file)) : null)

/** The folders that must be made for these files, outermost first. */
export function missingFolders(changes: Change[]): string[] {
  const missing = new Set<string>()
  for (const { file } of changes) {
    for (let folder = dirname(file); !missing.has(folder) && !existsSync(folder); folder = dirname(folder))
      missing.add(folder)
  }
  return [...missing].sort((a, b) => a.length - b.length)
}

/** Writes each new content beside its place, and keeps what it will replace. Nothing that an agent reads changes. */
export async function stage(id: string, changes: Change[], chunks: Chunks): Promise<Edit[]> {
  const edits: Edit[] = []
  for (const { role, file, content } of changes) {
    makePrivateFolder(dirname(file))
    const staged = stagedName(id, { role, file }, edits.length)
    const after = content ? (await writeNew(staged, content(), { durable: true })).sha256 : null
    const kept = isFile(file) ? await chunks.put(readFile(file)) : undefined
    edits.push({ role, file, after, before: kept ? { chunks: kept, sha256: await hashOf(chunks.read(kept)) } : null })
  }
  return edits
}

export function commit(id: string, edits: Edit[]): void {
  for (const [index, edit] of edits.entries()) {
    if (edit.after) renameFile(stagedName(id, edit, index), edit.file)
    else rmSync(edit.file, { force: true })
  }
}

export function sweep(id: string, edits: Edit[]): void {
  for (const [index, edit] of edits.entries()) rmSync(stagedName(id, edit, index), { force: true })
}

/** Whether something other than the import has written the file. */
export async function changedSince({ file, before, after }: Edit): Promise<boolean> {
  const now = after === undefined ? null : await hashAt(file)
  return now !== null && now !== after && now !== before?.sha256
}

/** Takes edits back, however far they came. Gives the files that have changed since: those stay, unless `saved`. */
export async function revert(
  edits: Edit[],
  folders: string[],
  chunks: Chunks,
  saved: (edit: Edit) => boolean,
): Promise<string[]> {
  const kept: string[] = []
  for (const edit of edits.toReversed()) {
    const { file, before } = edit
    if (before === undefined) continue
    if (!saved(edit) && (await changedSince(edit))) kept.push(file)
    else if (!before) rmSync(file, { force: true })
    else if ((await hashAt(file)) !== before.sha256) {
      makePrivateFolder(dirname(file))
      await writeStreamAtomic(file, chunks.read(before.chunks))
    }
  }
  for (const folder of folders.toReversed()) {
    try {
      rmdirSync(folder)
    } catch (error) {
      if (!['ENOENT', 'ENOTEMPTY', 'EEXIST'].includes(codeOf(error) ?? '')) throw error
    }
  }
  return kept
}

/** Changes whenever the file does. */
export function stampOf(file: string): string {
  const stats = lstatSync(file, { throwIfNoEntry: false })
  return stats ? `${stats.size}:${stats.mtimeMs}:${stats.ino}` : ''
}
