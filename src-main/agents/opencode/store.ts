import { existsSync, readdirSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import type { Machine } from '../../system/machine.ts'
import { type AgentDatabase, cacheQuery } from '../database.ts'
import { tolerating } from '../folders.ts'
import type { Discovery, Transcript, Unreadable } from '../reader.ts'
import { configFolder } from './config.ts'
import { generationOf, hasTable } from './tables.ts'

// The database also holds credentials. Baton queries only the tables of sessions, their messages and their todos.

/** Rows change in place, but only near a session's end, so its last message stands for them all. */
const firstListing = `
  SELECT id, parent_id AS parent, max(time_updated, coalesce(lastChange, 0)) AS updatedAt,
    concat_ws(':', time_updated, title, directory, length(revert), lastChange,
      (SELECT count(*) FROM message WHERE session_id = listed.id),
      (SELECT count(*) || '.' || max(time_updated) FROM part WHERE message_id = lastMessage),
      (SELECT max(time_updated) FROM todo WHERE session_id = listed.id)) AS stamp
  FROM (
    SELECT session.*, message.id AS lastMessage, message.time_updated AS lastChange
    FROM session LEFT JOIN message ON message.id =
      (SELECT id FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1)
  ) AS listed`

const secondListing = `
  SELECT id, parent_id AS parent, max(time_updated, coalesce(lastChange, 0)) AS updatedAt,
    concat_ws(':', 2, time_updated, title, directory, length(revert), lastChange, lastSeq,
      (SELECT count(*) FROM session_inbox WHERE session_id = listed.id)) AS stamp
  FROM (
    SELECT session_v2.*, last.seq AS lastSeq, last.time_updated AS lastChange
    FROM session_v2 LEFT JOIN session_message AS last ON last.id =
      (SELECT id FROM session_message WHERE session_id = session_v2.id ORDER BY seq DESC LIMIT 1)
  ) AS listed`

interface Row {
  id: string
  parent: string | null
  updatedAt: number
  stamp: string
}

function rootOf(row: Row, rows: Map<string, Row>): string | undefined {
  const seen = new Set<string>()
  for (let parent = row.parent; parent && !seen.has(parent); parent = rows.get(parent)?.parent ?? null) seen.add(parent)
  return [...seen].at(-1)
}

/** Late versions of OpenCode 1 note only a change of model or agent in that table. */
function holdsEarlySecond(database: AgentDatabase): boolean {
  if (hasTable(database, 'session_v2') || !hasTable(database, 'session_message')) return false
  return database.prepare("SELECT 1 FROM session_message WHERE type NOT LIKE '%-switched' LIMIT 1").get() !== undefined
}

const discoverDatabase = cacheQuery((database: AgentDatabase, file): Discovery => {
  const list = (table: string, query: string): Row[] =>
    hasTable(database, table) ? database.prepare<[], Row>(query).all() : []
  const [first, second] = [list('session', firstListing), list('session_v2', secondListing)]
  const rows = new Map(first.map((row) => [row.id, row]))
  for (const row of second) if (!rows.has(row.id) || generationOf(database, row.id) === 2) rows.set(row.id, row)
  const transcripts = [...rows.values()].map((row): Transcript => {
    const parent = rootOf(row, rows)
    return { id: row.id, ...(parent && { parent }), file, bytes: 0, updatedAt: row.updatedAt, stamp: row.stamp }
  })
  const message = `${file} holds sessions of an early OpenCode 2, which Baton cannot read. Update OpenCode.`
  return { transcripts, unreadable: holdsEarlySecond(database) ? [{ file, message }] : [] }
})

/** Each release channel has a database of its own. */
export function listDatabaseFiles(machine: Machine, unreadable: Unreadable[] = []): string[] {
  const folder = configFolder(machine)
  const chosen = machine.env.OPENCODE_DB
  const names = (tolerating(folder, unreadable, () => readdirSync(folder)) ?? []).filter((name) =>
    /^opencode(-[\w-]+)?\.db$/.test(name),
  )
  return [...new Set([...(chosen ? [chosen] : []), ...names].map((name) => resolve(folder, name)))].filter(existsSync)
}

/** The one that `opencode` opens, where release channels have made several. */
export function findDatabase(machine: Machine): string | undefined {
  const files = listDatabaseFiles(machine)
  return (machine.env.OPENCODE_DB ? undefined : files.find((file) => basename(file) === 'opencode.db')) ?? files[0]
}

export function discoverStore(machine: Machine): Discovery {
  const unreadable: Unreadable[] = []
  const files = listDatabaseFiles(machine, unreadable)
  const found = files.flatMap((file) => tolerating(file, unreadable, () => discoverDatabase(file)) ?? [])
  const older = join(configFolder(machine), 'storage', 'session')
  if (files.length === 0 && existsSync(older)) {
    const message = `${older} holds sessions of OpenCode before 1.2, which Baton cannot read. Updating OpenCode converts them.`
    unreadable.push({ file: older, message })
  }
  return {
    transcripts: found.flatMap(({ transcripts }) => transcripts.map((transcript) => ({ ...transcript }))),
    unreadable: [...unreadable, ...found.flatMap((discovery) => discovery.unreadable)],
  }
}
