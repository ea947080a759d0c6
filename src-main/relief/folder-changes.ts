import { globSync, lstatSync, readFileSync } from 'node:fs'
import { basename, join, sep } from 'node:path'
import { unlessMissing, writeFileAtomic } from '../system/files.ts'
import { askGit } from '../system/git.ts'
import type { Machine } from '../system/machine.ts'
import { holdsHome } from '../system/worktree.ts'
import { packetFile } from '../team/packet-files.ts'

// A command profile leaves no record, so its work is found by comparing the folder with how it was.

interface Snapshot {
  cwd: string
  stamps: Record<string, string>
}

/** The whole checkout, without what git ignores. Undefined for a home folder, which is too large to look through. */
function listFiles(machine: Machine, cwd: string): string[] | undefined {
  const known = askGit(machine, cwd, 'ls-files', '-z', '--cached', '--others', '--exclude-standard', ':/')
  if (known !== undefined) return known.split('\0').filter(Boolean)
  if (holdsHome(machine, cwd)) return undefined
  const exclude = (path: string): boolean => basename(path) === 'node_modules'
  return globSync(['**/*', '.*'], { cwd, exclude }).map((path) => path.replaceAll(sep, '/'))
}

function readStamps(machine: Machine, cwd: string): Snapshot['stamps'] | undefined {
  const stamps = listFiles(machine, cwd)?.flatMap((path) => {
    const stats = unlessMissing(() => lstatSync(join(cwd, path)))
    return stats && !stats.isDirectory() ? [[path, `${stats.size}:${stats.mtimeMs}:${stats.mode}`]] : []
  })
  return stamps && Object.fromEntries(stamps)
}

const readSnapshot = (machine: Machine, relief: string): Snapshot | undefined =>
  unlessMissing(() => JSON.parse(readFileSync(packetFile(machine, relief, 'folder.json'), 'utf8')))

/** A second launch in the same folder keeps the first snapshot. */
export function rememberFolder(machine: Machine, relief: string, cwd: string): void {
  if (readSnapshot(machine, relief)?.cwd === cwd) return
  const stamps = readStamps(machine, cwd)
  if (stamps) writeFileAtomic(packetFile(machine, relief, 'folder.json'), JSON.stringify({ cwd, stamps }))
}

/** The files that anyone has written, added or deleted since, committed or not. Undefined if that is not known. */
export function listFolderChanges(machine: Machine, relief: string): string[] | undefined {
  const before = readSnapshot(machine, relief)
  const now = before && readStamps(machine, before.cwd)
  if (!before || !now) return undefined
  return Object.keys({ ...before.stamps, ...now })
    .filter((path) => before.stamps[path] !== now[path])
    .sort()
}
