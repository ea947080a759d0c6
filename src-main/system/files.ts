import {
  closeSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { codeOf } from './errors.ts'

export function makePrivateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 })
}

/** A name beside `file` that no reader of that folder takes for a finished file. */
export function temporaryName(file: string): string {
  return join(dirname(file), `.baton-${process.pid}-${Math.random().toString(36).slice(2)}.tmp`)
}

function isGone(pid: number): boolean {
  try {
    return !process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) === 'ESRCH'
  }
}

/** Removes the temporary files that killed processes left in a folder of this machine. */
export function clearTemporaries(folder: string): void {
  for (const name of unlessMissing(() => readdirSync(folder)) ?? []) {
    const pid = /^\.baton-(\d+)-[a-z\d]{6,}\.tmp(-journal)?$/.exec(name)?.[1]
    if (pid && isGone(Number(pid))) rmSync(join(folder, name), { force: true })
  }
}

/** Whoever reads `file`, even after a crash, finds the old content or the new. */
export function writeFileAtomic(file: string, content: string | Uint8Array, mode = 0o600): void {
  makePrivateFolder(dirname(file))
  clearTemporaries(dirname(file))
  const temporary = temporaryName(file)
  try {
    const descriptor = openSync(temporary, 'wx', mode)
    try {
      writeFileSync(descriptor, content)
      fsyncSync(descriptor)
    } finally {
      closeSync(descriptor)
    }
    renameSync(temporary, file)
  } catch (error) {
    rmSync(temporary, { force: true })
    throw error
  }
}

/** Runs a file operation, giving undefined where the file does not exist. Other failures are thrown. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined
    throw error
  }
}

/** A small text file as editors save it: UTF-8 or, as Windows PowerShell writes it, UTF-16, less any BOM. */
export function decodeText(bytes: Uint8Array): string {
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0)
  return new TextDecoder(mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8').decode(bytes)
}

/** Resolves symlinks as far as the path exists, so that a file yet to be written has one name too. */
export function realPath(path: string): string {
  const absolute = resolve(path)
  try {
    return realpathSync.native(absolute)
  } catch (error) {
    const parent = dirname(absolute)
    if (parent === absolute) return absolute
    const named = join(realPath(parent), basename(absolute))
    const dangles = codeOf(error) === 'ENOENT' && unlessMissing(() => lstatSync(named))?.isSymbolicLink()
    return dangles ? realPath(resolve(dirname(named), readlinkSync(named))) : named
  }
}

/** `path` relative to `folder` with forward slashes, or undefined if it lies outside. */
export function pathWithin(folder: string, path: string): string | undefined {
  const inner = relative(folder, path)
  return inner === '..' || inner.startsWith(`..${sep}`) || isAbsolute(inner) ? undefined : inner.split(sep).join('/')
}
