import { closeSync, openSync, readdirSync, readFileSync, readSync, type Stats, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { decodeText } from '../system/encoding.ts'
import { messageOf } from '../system/errors.ts'
import { unlessMissing } from '../system/files.ts'
import type { Unreadable } from './reader.ts'

/** Looks at a path. One that is missing gives nothing; one that fails is noted, and never stops a discovery. */
export function tolerating<T>(path: string, unreadable: Unreadable[], look: () => T): T | undefined {
  try {
    return unlessMissing(look)
  } catch (error) {
    unreadable.push({ file: path, message: `${path} cannot be read: ${messageOf(error)}` })
    return undefined
  }
}

/** The files in a folder and in `depth` levels of folders below it. Links are followed. */
export function listFilesBelow(
  folder: string,
  depth: number,
  unreadable: Unreadable[] = [],
): { file: string; stats: Stats }[] {
  return (tolerating(folder, unreadable, () => readdirSync(folder)) ?? []).flatMap((name) => {
    const file = join(folder, name)
    const stats = tolerating(file, unreadable, () => statSync(file))
    if (stats?.isDirectory()) return depth > 0 ? listFilesBelow(file, depth - 1, unreadable) : []
    return stats?.isFile() ? [{ file, stats }] : []
  })
}

/** A small side file, such as an index of titles. Empty if it cannot be read: a session does without it. */
export function readSideFile(file: string): string {
  return tolerating(file, [], () => decodeText(readFileSync(file))) ?? ''
}

/**
 * A setting that several files may hold, of which the first that has it decides. `read` gets a file's text, and gives
 * undefined where the setting is absent.
 */
export function findSetting<T>(files: string[], read: (text: string) => T | undefined): { file?: string; value?: T } {
  return files.map((file) => ({ file, value: read(readSideFile(file)) })).find(({ value }) => value !== undefined) ?? {}
}

function readEnd(file: string, size: number): Buffer {
  const bytes = Buffer.alloc(Math.min(size, 4096))
  const descriptor = openSync(file, 'r')
  try {
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, size - bytes.length))
  } finally {
    closeSync(descriptor)
  }
}

/** Notes a sync tool's copy of a transcript, which is not read, unless it is only an earlier state of the original. */
export function noteDivergedCopy(copy: string, original: string, unreadable: Unreadable[]): void {
  tolerating(copy, unreadable, () => {
    const { size } = statSync(copy)
    if (readEnd(copy, size).equals(readEnd(original, size))) return
    const message = `${copy} is a copy of ${basename(original)} that has diverged from it. Read it by its path.`
    unreadable.push({ file: copy, message })
  })
}
