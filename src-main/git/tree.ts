import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { Refusal } from '../system/errors.ts'
import { clearTemporaries, renameFile, temporaryName, unlessMissing } from '../system/files.ts'
import { type Bytes, hashOf, readRange, streamOf, writeNew } from '../system/streams.ts'
import { staysInside } from './paths.ts'

export const modes = ['file', 'executable', 'link'] as const
export type Mode = (typeof modes)[number]

const lstat = (file: string): Stats | undefined => unlessMissing(() => lstatSync(file))

/** `a` and `a/b` for `a/b/c`. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))
}

/** The link or file that stands where `path` needs a folder. */
export function obstacleAbove(root: string, path: string): string | undefined {
  return foldersAbove(path).find((folder) => lstat(join(root, folder))?.isDirectory() === false)
}

/** What is at `path` in the tree. A path that passes through a link counts as absent. */
export function statIn(root: string, path: string): Stats | undefined {
  return obstacleAbove(root, path) ? undefined : lstat(join(root, path))
}

export function modeOnDisk(stats: Stats): Mode | undefined {
  if (stats.isSymbolicLink()) return 'link'
  if (stats.isFile()) return stats.mode & 0o100 ? 'executable' : 'file'
  return undefined
}

export interface OnDisk {
  mode: Mode
  permissions: number
  read(): Bytes
}

export function readTreeFile(root: string, path: string): OnDisk | undefined {
  const stats = statIn(root, path)
  const mode = stats && modeOnDisk(stats)
  if (!stats || !mode) return undefined
  const file = join(root, path)
  const read = (): Bytes => (mode === 'link' ? [readlinkSync(file, 'buffer')] : readRange(file, 0, stats.size))
  return { mode, permissions: stats.mode & 0o777, read }
}

/** Null where there is no file. */
export async function hashIn(root: string, path: string): Promise<string | null> {
  const file = readTreeFile(root, path)
  return file ? hashOf(file.read()) : null
}

/** Everything but folders below a folder of the tree. */
export function listPathsBelow(root: string, folder: string): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? listPathsBelow(root, `${folder}/${entry.name}`) : [`${folder}/${entry.name}`],
  )
}

/** Removes a file, and the folders that this leaves empty, except those in `keep`. */
export function removeIn(root: string, path: string, keep: string[]): void {
  if (!readTreeFile(root, path)) return
  rmSync(join(root, path))
  for (const folder of foldersAbove(path).reverse()) {
    if (keep.includes(join(root, folder)) || readdirSync(join(root, folder)).length > 0) return
    rmdirSync(join(root, folder))
  }
}

/** Whether a file can go to `path` without passing a link or displacing a folder that holds something. */
export const isFree = (root: string, path: string): boolean =>
  !obstacleAbove(root, path) && !(statIn(root, path)?.isDirectory() && listPathsBelow(root, path).length > 0)

/** Makes a file or link that must not exist yet. Returns the SHA-256 of its bytes. */
export async function writeFileOfMode(file: string, mode: Mode, bytes: Bytes, permissions?: number): Promise<string> {
  if (mode === 'link') {
    const target = await buffer(streamOf(bytes))
    symlinkSync(target, file)
    return hashOf([target])
  }
  const { sha256 } = await writeNew(file, bytes, {
    durable: true,
    mode: permissions ?? (mode === 'file' ? 0o666 : 0o777),
  })
  if (permissions !== undefined) chmodSync(file, permissions)
  return sha256
}

function makeRoom(root: string, path: string): string {
  if (!staysInside(path) || !isFree(root, path)) {
    throw new Refusal('unsafe-path', `${path} cannot be written: a link, file or folder is in its way.`)
  }
  const file = join(root, path)
  mkdirSync(dirname(file), { recursive: true })
  if (lstat(file)?.isDirectory()) rmSync(file, { recursive: true })
  return file
}

/** Moves a finished file to `path` in one step, and never through a link. */
export function placeIn(root: string, path: string, finished: string): void {
  renameFile(finished, makeRoom(root, path))
}

export async function writeIn(
  root: string,
  path: string,
  mode: Mode,
  bytes: Bytes,
  permissions?: number,
): Promise<void> {
  const file = makeRoom(root, path)
  const temporary = temporaryName(file)
  clearTemporaries(dirname(file))
  try {
    await writeFileOfMode(temporary, mode, bytes, permissions)
    renameFile(temporary, file)
  } finally {
    rmSync(temporary, { force: true })
  }
}
