import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Event } from '../agents/events.ts'
import { writeFileAtomic } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import type { CatalogDatabase } from './tables/database.ts'
import { listFolders, markUnread } from './tables/transcripts.ts'

/** A folder that moved. It holds only for the transcripts that it names, since a new project may take the old path. */
export interface Relocation {
  from: string
  to: string
  transcripts: string[]
  /** The ids of the team's projects, sessions and instances that followed. Absent where release 0.2.0 made the move. */
  followers?: string[]
}

const fileOf = (machine: Machine): string => join(dataFolder(machine), 'relocations.json')

/** Cached, since every read of a transcript needs them. */
let remembered: { stamp: string; relocations: Relocation[] } | undefined

export function readRelocations(machine: Machine): Relocation[] {
  const file = fileOf(machine)
  const stats = statSync(file, { throwIfNoEntry: false })
  if (!stats) return []
  const stamp = `${file} ${stats.ino} ${stats.size}`
  if (remembered?.stamp !== stamp) remembered = { stamp, relocations: JSON.parse(readFileSync(file, 'utf8')) }
  return remembered.relocations
}

export function relocatedPath({ from, to }: Pick<Relocation, 'from' | 'to'>, path: string): string {
  return path.startsWith(from) && /^(?:[\\/]|$)/.test(path.slice(from.length)) ? to + path.slice(from.length) : path
}

/** Changes the paths in a transcript's events to where they are now. Undefined if its folder never moved. */
export function findRelocator(machine: Machine, transcript: string): ((event: Event) => void) | undefined {
  const own = readRelocations(machine).filter(({ transcripts }) => transcripts.includes(transcript))
  if (own.length === 0) return undefined
  const moved = (path: string): string => own.reduce((current, relocation) => relocatedPath(relocation, current), path)
  return (event) => {
    if (event.type === 'about') event.cwd &&= moved(event.cwd)
    else if (event.type === 'call') {
      event.files &&= event.files.map(moved)
      event.folder &&= moved(event.folder)
    }
  }
}

/** The transcripts that ran in the folder or below it. */
export function listRowsToRelocate(
  database: CatalogDatabase,
  move: Pick<Relocation, 'from' | 'to'>,
): { id: string; foundAs: string; parent: string | null; cwd: string }[] {
  return listFolders(database).filter(({ cwd }) => relocatedPath(move, cwd) !== cwd)
}

/** Replaces the list of moves, and marks the transcripts of the one that `changed` unread. */
export function writeRelocations(
  database: CatalogDatabase,
  machine: Machine,
  relocations: Relocation[],
  changed: Relocation,
): void {
  writeFileAtomic(fileOf(machine), JSON.stringify(relocations))
  const ids = new Set(changed.transcripts)
  database.write(() => {
    for (const { key, foundAs } of listFolders(database)) if (ids.has(foundAs)) markUnread(database, key)
  })
}
