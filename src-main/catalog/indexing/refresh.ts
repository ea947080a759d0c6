import { existsSync } from 'node:fs'
import { sep } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import type { AgentId } from '../../agents/agent.ts'
import type { Machine } from '../../system/machine.ts'
import { isKept } from '../kept.ts'
import { consultedFolder } from '../outside.ts'
import type { CatalogDatabase } from '../tables/database.ts'
import { addMissingWords } from '../tables/pages.ts'
import type { FoundTranscript } from '../tables/transcripts.ts'
import { listStamps, removeTranscript, writeUnreadable } from '../tables/transcripts.ts'
import { survey } from './discover.ts'
import type { UpdateOptions } from './update.ts'

export interface RefreshOptions extends Pick<UpdateOptions, 'staysFree' | 'signal' | 'onRead'> {
  /** Looks only at the sessions with these ids. */
  wanted?(id: string, agent: AgentId): boolean
  /** Reads only transcripts that changed at this time or later. */
  since?: number
}

/** Whether a source is the agent's store or a consulted or kept session, rather than a file that was once named by path. */
export const isListed = (machine: Machine, source: string): boolean =>
  source === '' || source.startsWith(consultedFolder(machine) + sep) || isKept(source)

/** A pause that lets the window fetch and draw its first rows before indexing takes every core. */
const firstScreenMs = 800

/**
 * When the window is open and thousands of transcripts are unread, the latest few are read first, as a round of their
 * own.
 */
function roundsOf(stale: FoundTranscript[], isWatched: boolean | undefined): FoundTranscript[][] {
  if (!isWatched || stale.length < 1000) return stale.length > 0 ? [stale] : []
  const small = stale.filter(({ transcript }) => !transcript.parent && transcript.bytes < 1e6)
  const first = new Set(small.sort((a, b) => b.transcript.updatedAt - a.transcript.updatedAt).slice(0, 20))
  return [[...first], stale.filter((one) => !first.has(one))]
}

/** Brings the catalog up to date. With nothing changed, it reads no transcript and writes nothing. */
export async function refresh(
  database: CatalogDatabase,
  machine: Machine,
  { wanted, since = 0, ...options }: RefreshOptions,
): Promise<{ bytesRead: number; changed: string[] }> {
  // Read first, so that a row which another process adds meanwhile is not taken for one whose file is gone.
  const rows = listStamps(database)
  const known = new Map(rows.map((row) => [`${row.agent}\0${row.source}\0${row.file}\0${row.foundAs}`, row]))
  const { found, unreadable, failed } = await survey(machine, wanted)
  const stale: FoundTranscript[] = []
  for (const one of found) {
    const { file, id, stamp, updatedAt } = one.transcript
    const name = `${one.agent}\0${one.source}\0${file}\0${id}`
    if (known.get(name)?.stamp !== stamp && updatedAt >= since) stale.push(one)
    known.delete(name)
  }
  const gone = [...known.values()].filter(({ agent, source, file, foundAs, parent }) => {
    if (wanted && (parent || !wanted(foundAs, agent))) return false
    return isListed(machine, source) ? !failed.includes(agent) : !existsSync(file)
  })
  if (!wanted) writeUnreadable(database, unreadable)

  const changed = new Set(gone.map(({ id, parent }) => parent ?? id))
  let bytesRead = 0
  let before = 0
  for (const round of roundsOf(stale, options.staysFree)) {
    if (before > 0) await setTimeout(firstScreenMs)
    const updated = await (await import('./update.ts')).update(database, machine, round, {
      withWords: true,
      ...options,
      onRead: (read, done) => options.onRead?.(read, before + done, stale.length),
    })
    before += round.length
    bytesRead += updated.bytesRead
    for (const id of updated.changed) changed.add(id)
  }
  // Removed last, so that a session whose file moved is never missing.
  if (gone.length > 0) database.write(() => gone.forEach(({ key }) => void removeTranscript(database, key)))
  addMissingWords(database)
  return { bytesRead, changed: [...changed] }
}
