import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { Refusal } from '../system/errors.ts'
import { realPath } from '../system/files.ts'
import type { Machine } from '../system/machine.ts'
import { survey, unmarkForgotten } from './indexing/discover.ts'
import type { UpdateOptions } from './indexing/update.ts'
import { openTranscriptFile } from './outside.ts'
import type { CatalogDatabase } from './tables/database.ts'
import type { FoundTranscript, TranscriptRow } from './tables/transcripts.ts'
import { findRow, getStamp, listSubagentRows, summaryIn } from './tables/transcripts.ts'

export interface Finder extends Pick<UpdateOptions, 'staysFree'> {
  database: CatalogDatabase
  machine: Machine
}

async function readStale(finder: Finder, found: FoundTranscript[]): Promise<void> {
  const { database, machine, staysFree } = finder
  const isStale = (one: FoundTranscript): boolean => {
    const row = findRow(database, one)
    return !row || getStamp(database, row.key).stamp !== one.transcript.stamp
  }
  for (let tries = 0; tries < 3; tries++) {
    const stale = found.filter(isStale)
    if (stale.length === 0) return
    const { update } = await import('./indexing/update.ts')
    if (!(await update(database, machine, stale, { withWords: false, staysFree })).overtaken) return
  }
}

/** Reads a session's subagents: those that discovery ties to it, and those that only its records name. */
async function readSubagents(finder: Finder, main: TranscriptRow, near: FoundTranscript[]): Promise<void> {
  const { database, machine } = finder
  const isKin = ({ agent, source }: FoundTranscript): boolean => agent === main.agent && source === main.source
  const ids = new Set([main.id])
  for (let size = 0; size < ids.size; ) {
    size = ids.size
    for (const row of [main, ...listSubagentRows(database, main)])
      for (const id of [row.id, ...summaryIn(row).subagents]) ids.add(id)
    const lacking = [...ids].some((id) => id !== main.id && !near.some(({ transcript }) => transcript.id === id))
    const found = lacking ? [...near, ...(await survey(machine, (id) => ids.has(id))).found] : near
    const family = found.filter(
      (one) => isKin(one) && (ids.has(one.transcript.parent ?? '') || ids.has(one.transcript.id)),
    )
    const distinct = new Map(family.map((one) => [`${one.transcript.file}\0${one.transcript.id}`, one]))
    await readStale(
      finder,
      [...distinct.values()].filter(({ transcript }) => transcript.id !== main.id),
    )
  }
}

/** Of several files for one session, the one in its agent's store, then the one whose records go on longest. */
export const comparePreference = (a: TranscriptRow, b: TranscriptRow): number =>
  Number(a.source !== '') - Number(b.source !== '') ||
  (summaryIn(b)?.lastRecordAt ?? 0) - (summaryIn(a)?.lastRecordAt ?? 0) ||
  b.bytes - a.bytes ||
  b.updatedAt - a.updatedAt

function ambiguous(name: string, ids: string[]): Refusal {
  const some = `${ids.slice(0, 5).join(', ')}${ids.length > 5 ? ', …' : ''}`
  return new Refusal('ambiguous-session', `"${name}" names ${ids.length} sessions (${some}). Give more of the id.`)
}

async function findById(finder: Finder, name: string): Promise<[TranscriptRow, FoundTranscript[]] | undefined> {
  const { database, machine } = finder
  // Discovery may know only the start of an id.
  const mayBe = (id: string): boolean => id.startsWith(name) || name.startsWith(id)
  const { found } = await survey(machine, mayBe, name)
  const candidates = found.filter(
    ({ transcript }) => mayBe(transcript.id) && (!transcript.parent || transcript.id === name),
  )
  const ids = [...new Set(candidates.map(({ transcript }) => transcript.id))]
  if (ids.length > 20 && !ids.includes(name)) throw ambiguous(name, ids)
  await readStale(finder, candidates)
  const rows = candidates
    .flatMap((one) => findRow(database, one) ?? [])
    .filter(({ id, error }) => id.startsWith(name) || error)
  const exact = rows.filter(({ id }) => id === name)
  const matches = (exact.length > 0 ? exact : rows.filter(({ parent }) => !parent)).sort(comparePreference)
  const readable = matches.filter(({ summary, error }) => summary && !error)
  const sessions = [...new Set(readable.map(({ id }) => id))]
  if (sessions.length > 1) throw ambiguous(name, sessions)
  const row = readable[0] ?? matches[0]
  return row && [row, found]
}

async function findByPath(finder: Finder, path: string): Promise<[TranscriptRow, FoundTranscript[]]> {
  const { database, machine } = finder
  const file = realPath(path)
  const opened = await openTranscriptFile(machine, file)
  const [{ agent, transcript }] = opened
  const sessions = opened.filter((one) => !one.transcript.parent && one.transcript.file === transcript.file)
  if (sessions.length > 1)
    throw ambiguous(
      path,
      sessions.map((one) => one.transcript.id),
    )
  for (const one of opened) unmarkForgotten(machine, one.transcript.id)
  const mayBe = (id: string): boolean => id.startsWith(transcript.id) || transcript.id.startsWith(id)
  const { found } = await survey(machine, mayBe, transcript.id)
  const listed = found.find(
    (one) => one.agent === agent && mayBe(one.transcript.id) && realPath(one.transcript.file) === file,
  )
  await readStale(finder, listed ? [listed] : opened)
  return [findRow(database, listed ?? opened[0]) as TranscriptRow, listed ? found : opened]
}

/** The session with this id, start of an id or path, read up to date with its subagents. No other is read. */
export async function find(finder: Finder, name: string, cwd: string): Promise<TranscriptRow> {
  const path = resolve(cwd, name)
  const isPath = /[\\/]/.test(name)
  const named = isPath || name === '' ? undefined : await findById(finder, name)
  const [row, near] = named ?? (name !== '' && existsSync(path) ? await findByPath(finder, path) : [])
  if (!row || !near) {
    throw new Refusal(
      'no-session',
      isPath ? `There is no file ${path}.` : `There is no session "${name}". \`baton sessions\` lists them.`,
    )
  }
  if (row.error) throw new Refusal('unreadable', row.error.includes(row.file) ? row.error : `${row.file}: ${row.error}`)
  if (!row.summary) throw new Refusal('no-session', `${row.file} holds no conversation yet.`)
  await readSubagents(finder, row, near)
  return row
}
