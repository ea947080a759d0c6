import { lstatSync, mkdirSync, readdirSync, readlinkSync, rmdirSync, rmSync, type Stats, symlinkSync } from 'node:fs'
import { chmod, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { sha256 } from '../../chunks/cut.ts'
import { Refusal } from '../../system/errors.ts'
import { renameFile, unlessMissing } from '../../system/files.ts'
import { type Bytes, hashOf, streamOf } from '../../system/streams.ts'
import type { Mode } from '../manifest.ts'
import { staysInside } from '../paths.ts'
import { readRange } from '../sources.ts'

const lstat = (file: string): Stats | undefined => unlessMissing(() => lstatSync(file))

/** `a` and `a/b` for `a/b/c`. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))
}

/** The link or file that stands where `path` needs a folder. */
export function obstacleAbove(root: string, path: string): string | undefined {
  return foldersAbove(path).find((folder) => lstat(join(root, folder))?.isDirectory() === false)
}

/** What lies at `path` in the tree. Whatever could be reached only through a link is not in the tree. */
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

export function fileIn(root: string, path: string): OnDisk | undefined {
  const stats = statIn(root, path)
  const mode = stats && modeOnDisk(stats)
  if (!stats || !mode) return undefined
  const file = join(root, path)
  const read = (): Bytes => (mode === 'link' ? [readlinkSync(file, 'buffer')] : readRange(file, 0, stats.size))
  return { mode, permissions: stats.mode & 0o777, read }
}

/** Null where there is no file. */
export async function hashIn(root: string, path: string): Promise<string | null> {
  const file = fileIn(root, path)
  return file ? hashOf(file.read()) : null
}

/** Everything but folders below a folder of the tree. */
export function pathsBelow(root: string, folder: string): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? pathsBelow(root, `${folder}/${entry.name}`) : [`${folder}/${entry.name}`],
  )
}

/** Removes a file, and the folders that this leaves empty, except `keep`. */
export function removeIn(root: string, path: string, keep = root): void {
  if (!fileIn(root, path)) return
  rmSync(join(root, path))
  for (const folder of foldersAbove(path).reverse()) {
    if (join(root, folder) === keep || readdirSync(join(root, folder)).length > 0) return
    rmdirSync(join(root, folder))
  }
}

/** Where `path` lies while it is written. The name is fixed, so that what a killed process left can be found. */
export const unfinished = (path: string): string => path.replace(/[^/]+$/, `.baton-${sha256(path).slice(0, 16)}.tmp`)

/** Replaces whatever file or link is at `path` in one step, and never writes through a link. */
export async function writeIn(
  root: string,
  path: string,
  mode: Mode,
  bytes: Bytes,
  permissions?: number,
): Promise<void> {
  const stats = statIn(root, path)
  if (!staysInside(path) || obstacleAbove(root, path) || (stats?.isDirectory() && pathsBelow(root, path).length > 0)) {
    throw new Refusal('unsafe-path', `${path} cannot be written: a link, file or folder is in its way.`)
  }
  const file = join(root, path)
  const temporary = join(root, unfinished(path))
  mkdirSync(dirname(file), { recursive: true })
  rmSync(temporary, { force: true })
  try {
    if (mode === 'link') symlinkSync(await buffer(streamOf(bytes)), temporary)
    else {
      await writeFile(temporary, bytes, { flag: 'wx', flush: true, mode: mode === 'executable' ? 0o777 : 0o666 })
      // A private file stays private.
      const kept = permissions ?? (stats && modeOnDisk(stats) === mode ? stats.mode & 0o777 : undefined)
      if (kept !== undefined) await chmod(temporary, kept)
    }
    if (stats?.isDirectory()) rmSync(file, { recursive: true })
    renameFile(temporary, file)
  } catch (error) {
    rmSync(temporary, { force: true })
    throw error
  }
}
