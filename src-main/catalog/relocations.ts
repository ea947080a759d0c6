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
}

const fileOf = (machine: Machine): string => join(dataFolder(machine), 'relocations.json')

/** Cached, since every read of a transcript needs them. */
let remembered: { stamp: string; relocations: Relocation[] } | undefined

function readRelocations(machine: Machine): Relocation[] {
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

/** Records a move for the transcripts that ran in the folder, and marks them unread. Returns the number of sessions. */
export function relocateRows(
  database: CatalogDatabase,
  machine: Machine,
  move: Pick<Relocation, 'from' | 'to'>,
): number {
  const rows = listFolders(database).filter(({ cwd }) => relocatedPath(move, cwd) !== cwd)
  if (rows.length === 0) return 0
  const transcripts = [...new Set(rows.flatMap(({ id, foundAs }) => [id, foundAs]))]
  writeFileAtomic(fileOf(machine), JSON.stringify([...readRelocations(machine), { ...move, transcripts }]))
  database.write(() => {
    for (const { key } of rows) markUnread(database, key)
  })
  return new Set(rows.flatMap(({ id, parent }) => (parent ? [] : id))).size
}
