import { readdirSync, readFileSync, type Stats, statSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf } from '../system/errors.ts'
import { decodeText, unlessMissing } from '../system/files.ts'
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
export function filesBelow(
  folder: string,
  depth: number,
  unreadable: Unreadable[] = [],
): { file: string; stats: Stats }[] {
  return (tolerating(folder, unreadable, () => readdirSync(folder)) ?? []).flatMap((name) => {
    const file = join(folder, name)
    const stats = tolerating(file, unreadable, () => statSync(file))
    if (stats?.isDirectory()) return depth > 0 ? filesBelow(file, depth - 1, unreadable) : []
    return stats?.isFile() ? [{ file, stats }] : []
  })
}

/** A small side file, such as an index of titles. Empty if it cannot be read: a session does without it. */
export function sideText(file: string): string {
  return tolerating(file, [], () => decodeText(readFileSync(file))) ?? ''
}
