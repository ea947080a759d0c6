import type { AgentId } from '../agents/agent.ts'
import type { Event } from '../agents/events.ts'
import type { Transcript } from '../agents/reader.ts'
import type { CatalogDatabase } from './database.ts'
import type { Summary } from './session.ts'

/** A transcript as discovery found it. */
export interface Found {
  agent: AgentId
  /** '' in the agent's store, else the main file of the session that lies outside it. */
  source: string
  transcript: Transcript
}

/** A transcript as the catalog last read it. */
export interface Row {
  key: number
  agent: AgentId
  source: string
  file: string
  id: string
  parent: string | null
  updatedAt: number
  bytes: number
  error: string | null
  /** A `Summary` as JSON; null while it holds no conversation. */
  summary: string | null
}

export const rowColumns = 'key, agent, source, file, id, parent, updated_at AS updatedAt, bytes, error, summary'

export const summaryIn = (row: Row): Summary => JSON.parse(row.summary ?? 'null')

export function rowsWhere(database: CatalogDatabase, condition: string, ...values: unknown[]): Row[] {
  return database.all<Row>(`SELECT ${rowColumns} FROM transcripts WHERE ${condition}`, ...values)
}

export function rowOf(database: CatalogDatabase, { agent, source, transcript }: Found): Row | undefined {
  return rowsWhere(
    database,
    'agent = ? AND source = ? AND file = ? AND found_as = ?',
    agent,
    source,
    transcript.file,
    transcript.id,
  )[0]
}

/** The transcripts of a session's subagents, at any depth. */
export function subagentRows(database: CatalogDatabase, main: Row): Row[] {
  const family = new Map([[main.id, main]])
  for (const row of family.values()) {
    const named = JSON.stringify(summaryIn(row).subagents)
    const condition = `key IN (SELECT key FROM transcripts WHERE parent = @id
        UNION SELECT key FROM transcripts WHERE id IN (SELECT value FROM json_each(@named)))
      AND +agent = @agent AND +source = @source AND summary IS NOT NULL ORDER BY parent = @id DESC, key`
    for (const child of rowsWhere(database, condition, { id: row.id, named, agent: main.agent, source: main.source })) {
      if (!family.has(child.id)) family.set(child.id, child)
    }
  }
  return [...family.values()].slice(1)
}

/** The session that a transcript belongs to: itself, unless it is a subagent's. */
export function mainRow(database: CatalogDatabase, row: Row): Row | undefined {
  let main: Row | undefined = row
  for (const seen = new Set<string>(); main?.parent && !seen.has(main.id); ) {
    seen.add(main.id)
    main = rowsWhere(
      database,
      'id = ? AND +agent = ? AND +source = ? AND summary IS NOT NULL',
      main.parent,
      row.agent,
      row.source,
    )[0]
  }
  return main
}

export function pageIds(database: CatalogDatabase, key: number): number[] {
  return JSON.parse(database.get<{ pages: string }>('SELECT pages FROM readings WHERE key = ?', key)?.pages ?? '[]')
}

export function pageOf(database: CatalogDatabase, id: number): { first: number; events: string } {
  // A page that is named but gone is damage, which parsing this reports.
  return database.get('SELECT first, events FROM pages WHERE id = ?', id) ?? { first: 1, events: '' }
}

export function* eventsOf(database: CatalogDatabase, key: number): Generator<Event[]> {
  for (const id of pageIds(database, key)) yield JSON.parse(pageOf(database, id).events)
}

export function removePages(database: CatalogDatabase, ids: number[]): void {
  for (const id of ids) {
    if (database.run('DELETE FROM pages WHERE id = ?', id).changes === 0) continue
    const hadWords = database.run('DELETE FROM pages_without_words WHERE id = ?', id).changes === 0
    if (hadWords) database.run('DELETE FROM words WHERE rowid = ?', id)
  }
}

/** Removes a transcript's pages, but for those in `kept`. */
export function removeOtherPages(database: CatalogDatabase, key: number, kept: number[] = []): void {
  const ids = database.all<{ id: number }>('SELECT id FROM pages WHERE key = ?', key).map(({ id }) => id)
  removePages(database, [...new Set(ids).difference(new Set(kept))])
}

export function removeTranscript(database: CatalogDatabase, key: number): void {
  removeOtherPages(database, key)
  database.run('DELETE FROM readings WHERE key = ?', key)
  database.run('DELETE FROM transcripts WHERE key = ?', key)
}
