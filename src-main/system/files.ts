import {
  lstatSync,
  mkdirSync,
  promises,
  readdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { codeOf, messageOf, Refusal } from './errors.ts'
import { dataFolder, type Machine } from './machine.ts'
import type { Bytes } from './streams.ts'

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

/** On Windows a virus scanner or a reader holds a file for a moment, and a rename fails meanwhile. */
const renamePausesMs = [5, 10, 20, 40, 80, 160, 320, 640]

/** The one rename by which a finished file takes its place. */
export function renameFile(from: string, to: string, pausesMs = renamePausesMs): void {
  try {
    renameSync(from, to)
  } catch (error) {
    const [pause, ...later] = pausesMs
    if (pause === undefined || (codeOf(error) !== 'EPERM' && codeOf(error) !== 'EBUSY')) throw error
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause)
    renameFile(from, to, later)
  }
}

/** Has `make` produce a file under a temporary name. Whoever reads `file`, even after a crash, finds the old or the new. */
export function makeFileAtomic(file: string, make: (temporary: string) => void): void {
  makePrivateFolder(dirname(file))
  clearTemporaries(dirname(file))
  const temporary = temporaryName(file)
  try {
    make(temporary)
    renameFile(temporary, file)
  } catch (error) {
    rmSync(temporary, { force: true })
    throw error
  }
}

export function writeFileAtomic(file: string, content: string | Uint8Array, mode = 0o600): void {
  makeFileAtomic(file, (temporary) => writeFileSync(temporary, content, { flag: 'wx', mode, flush: true }))
}

/**
 * The same for a stream, into a folder that exists. That may be shared with other machines, so clearing temporary
 * files is left to the caller. `place` can stand in for the rename.
 */
export async function writeStreamAtomic(
  file: string,
  content: Uint8Array | Bytes,
  place: (temporary: string, file: string) => unknown = renameFile,
): Promise<void> {
  const temporary = temporaryName(file)
  try {
    await promises.writeFile(temporary, content, { flag: 'wx', mode: 0o600, flush: true })
    await place(temporary, file)
  } finally {
    await promises.rm(temporary, { force: true })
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

export function isFolder(path: string): boolean {
  try {
    return isAbsolute(path) && statSync(path).isDirectory()
  } catch {
    return false
  }
}

/** Changes whenever the file does. Empty where there is none. */
export function stampFile(file: string): string {
  const stats = unlessMissing(() => lstatSync(file, { bigint: true }))
  return stats && !stats.isDirectory() ? `${stats.ino}:${stats.size}:${stats.mtimeNs}:${stats.mode}` : ''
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

const diskFaults: [RegExp, string][] = [
  [/^(ENOSPC|EDQUOT|SQLITE_FULL)/, 'The disk is full'],
  [/^EFBIG/, 'A file-size limit was reached'],
  [/^(EROFS|SQLITE_READONLY)/, 'The store is read-only'],
  [/^(EACCES|EPERM)/, 'A file or folder is read-only, or closed to you'],
  [/^SQLITE_(CANTOPEN|IOERR)/, 'A database cannot be read or written'],
  [/^SQLITE_BUSY/, 'Another process is holding a database'],
]

/** The code with which a folder refuses a small file, if it does. */
function probeFolder(folder: string): string | undefined {
  const file = temporaryName(join(folder, 'probe'))
  try {
    try {
      writeFileSync(file, Buffer.alloc(1 << 16), { mode: 0o600 })
    } finally {
      rmSync(file, { force: true })
    }
    return undefined
  } catch (error) {
    return codeOf(error)
  }
}

const diskFaultOf = (code = ''): string | undefined => diskFaults.find(([codes]) => codes.test(code))?.[1]

/** What the disk refused, in plain words. Any other error comes back as it is. */
export function inPlainWords(machine: Machine, error: unknown): unknown {
  const code = codeOf(error) ?? ''
  if (error instanceof Error && error.name === 'AbortError')
    return new Refusal('cancelled', 'Cancelled.', { cause: error })
  if (error instanceof Refusal || !diskFaultOf(code)) return error
  const folder = dataFolder(machine)
  // SQLite says only "disk I/O error" when it has no room for its side files.
  const probed = /^SQLITE_(CANTOPEN|IOERR)/.test(code) ? diskFaultOf(probeFolder(folder)) : undefined
  const place = code.startsWith('SQLITE') ? `in ${folder}: ${messageOf(error)}` : messageOf(error)
  return new Refusal('disk-fault', `${probed ?? diskFaultOf(code)} (${place}).`, { cause: error })
}
