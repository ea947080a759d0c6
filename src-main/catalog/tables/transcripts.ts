import type { AgentId } from '../../agents/agent.ts'
import type { Transcript, Unreadable } from '../../agents/reader.ts'
import type { Session, Summary } from '../session.ts'
import type { CatalogDatabase } from './database.ts'
import { clearCursor, removeOtherPages, removeReading } from './pages.ts'
import { removeFacts } from './search.ts'

/** A transcript as discovery found it. */
export interface FoundTranscript {
  agent: AgentId
  /** '' in the agent's store, else the main file of the session that lies outside it. */
  source: string
  transcript: Transcript
}

/** A transcript as the catalog last read it. */
export interface TranscriptRow {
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

const rowColumns = 'key, agent, source, file, id, parent, updated_at AS updatedAt, bytes, error, summary'
const isSession = 'parent IS NULL AND summary IS NOT NULL'

const progressOf = (table: string): string =>
  `(ifnull(${table}.summary ->> '$.lastRecordAt', 0), ${table}.bytes, ${table}.updated_at, ${table}.key)`

/** Of several files for one session, a list shows the one that `comparePreference` puts first. */
const isPreferred = `NOT EXISTS (SELECT 1 FROM transcripts AS other INDEXED BY transcripts_by_id
  WHERE other.id = transcripts.id AND other.key != transcripts.key AND other.source = '' AND other.summary IS NOT NULL
    AND (transcripts.source != '' OR ${progressOf('other')} > ${progressOf('transcripts')}))`

export const summaryIn = (row: TranscriptRow): Summary => JSON.parse(row.summary ?? 'null')

function rowsWhere(database: CatalogDatabase, condition: string, ...values: unknown[]): TranscriptRow[] {
  return database.all<TranscriptRow>(`SELECT ${rowColumns} FROM transcripts WHERE ${condition}`, ...values)
}

/** Every transcript with this id, also an empty one or a subagent's. */
export const findRows = (database: CatalogDatabase, id: string): TranscriptRow[] => rowsWhere(database, 'id = ?', id)

export const findSessionRows = (database: CatalogDatabase, id: string): TranscriptRow[] =>
  rowsWhere(database, `id = ? AND ${isSession}`, id)

export const getRow = (database: CatalogDatabase, key: number): TranscriptRow | undefined =>
  rowsWhere(database, 'key = ? AND summary IS NOT NULL', key)[0]

/** Those in agents' stores, the latest first. */
export const listRowsSince = (database: CatalogDatabase, time: number): TranscriptRow[] =>
  rowsWhere(database, "updated_at >= ? AND +source = '' ORDER BY updated_at DESC", time)

export function listChangedIds(database: CatalogDatabase, time: number, agents: readonly AgentId[]): string[] {
  const sql = `SELECT id FROM transcripts
    WHERE updated_at > ? AND +parent IS NULL AND +agent IN (SELECT value FROM json_each(?))`
  return database.all<{ id: string }>(sql, time, JSON.stringify(agents)).map(({ id }) => id)
}

/** One row for each session, the latest first. They are read as they are asked for. */
export const eachSessionRow = (database: CatalogDatabase): Iterable<TranscriptRow> =>
  database.each(`SELECT ${rowColumns} FROM transcripts WHERE ${isSession} AND ${isPreferred} ORDER BY updated_at DESC`)

/** The sessions with these `ids`, and those of the `unmarked` agents that changed after `since`. The latest first. */
export function listRowsThatMayRun(
  database: CatalogDatabase,
  { ids, unmarked, since }: { ids: string[]; unmarked: AgentId[]; since: number },
): TranscriptRow[] {
  const condition = `${isSession} AND ${isPreferred}
    AND key IN (SELECT key FROM transcripts WHERE updated_at > ? AND +agent IN (SELECT value FROM json_each(?))
      UNION SELECT key FROM transcripts WHERE id IN (SELECT value FROM json_each(?))) ORDER BY +updated_at DESC`
  return rowsWhere(database, condition, since, JSON.stringify(unmarked), JSON.stringify(ids))
}

export const countBySource = (database: CatalogDatabase): { source: string; sessions: number }[] =>
  database.all(
    `SELECT source, count(*) AS sessions FROM transcripts WHERE ${isSession} AND ${isPreferred} GROUP BY source`,
  )

/** The latest first. */
export const countByFolder = (database: CatalogDatabase): { source: string; cwd: string; sessions: number }[] =>
  database.all(`SELECT source, summary ->> '$.session.cwd' AS cwd, count(*) AS sessions FROM transcripts
    WHERE ${isSession} AND ${isPreferred} GROUP BY source, cwd ORDER BY max(updated_at) DESC`)

/** Of the 200 latest sessions, the others that run this model in this app. */
export function listRowsWithSameModel(database: CatalogDatabase, { id, agent, model, app }: Session): TranscriptRow[] {
  const condition = `key IN (SELECT key FROM transcripts WHERE ${isSession} AND +source = '' ORDER BY updated_at DESC LIMIT 200)
    AND id != ? AND +agent = ? AND summary ->> '$.session.model' = ? AND summary ->> '$.session.app' IS ?`
  return rowsWhere(database, condition, id, agent, model, app)
}

export interface UsedModel {
  agent: AgentId
  model: string
  contextWindow: number | null
}

/** The latest first. */
export const listModels = (database: CatalogDatabase): UsedModel[] =>
  database.all(`SELECT agent, summary ->> '$.session.model' AS model, summary ->> '$.session.contextWindow' AS contextWindow
    FROM transcripts WHERE ${isSession} AND model IS NOT NULL GROUP BY agent, model ORDER BY max(updated_at) DESC`)

export const listMisnamed = (database: CatalogDatabase): { file: string; recordedId: string }[] =>
  database.all(`SELECT file, summary ->> '$.recordedId' AS recordedId FROM transcripts
    WHERE ${isSession} AND source = '' AND recordedId != id`)

/** Those of these ids that have no transcript in an agent's store or below `folder`. */
export function findMissingIds(database: CatalogDatabase, ids: string[], folder: string): string[] {
  const sql = `SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM transcripts
    WHERE transcripts.id = value AND (source = '' OR instr(source, ?) = 1))`
  return database.all<{ value: string }>(sql, JSON.stringify(ids), folder).map(({ value }) => value)
}

/** The fields that discovery compares. `foundAs` is the id that it gave, and `stamp` changes when the file does. */
type Stamped = Pick<TranscriptRow, 'key' | 'agent' | 'source' | 'file' | 'id' | 'parent'> & {
  foundAs: string
  stamp: string
}

const selectStamped = 'SELECT key, agent, source, file, id, parent, found_as AS foundAs, stamp FROM transcripts'

export const listStamps = (database: CatalogDatabase): Stamped[] => database.all(selectStamped)

export const getStamp = (database: CatalogDatabase, key: number): Stamped =>
  database.get(`${selectStamped} WHERE key = ?`, key) as Stamped

export const listFolders = (database: CatalogDatabase): (Omit<Stamped, 'stamp'> & { cwd: string })[] =>
  database.all(`SELECT key, agent, source, file, id, parent, found_as AS foundAs, summary ->> '$.session.cwd' AS cwd
    FROM transcripts WHERE summary IS NOT NULL`)

export function findRow(
  database: CatalogDatabase,
  { agent, source, transcript }: FoundTranscript,
): TranscriptRow | undefined {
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
export function listSubagentRows(database: CatalogDatabase, main: TranscriptRow): TranscriptRow[] {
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
export function findMainRow(database: CatalogDatabase, row: TranscriptRow): TranscriptRow | undefined {
  let main: TranscriptRow | undefined = row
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

export function removeTranscript(database: CatalogDatabase, key: number): void {
  removeOtherPages(database, key)
  removeReading(database, key)
  removeFacts(database, key)
  database.run('DELETE FROM transcripts WHERE key = ?', key)
}

/** Returns a transcript's row, which is made if it is new. `version` counts its reads. */
export function ensureRow(
  database: CatalogDatabase,
  { agent, source, transcript: { file, id, parent } }: FoundTranscript,
): { key: number; version: number; bytes: number } {
  return database.get(
    `INSERT INTO transcripts (agent, source, file, found_as, id, parent) VALUES (@agent, @source, @file, @id, @id, @parent)
     ON CONFLICT DO UPDATE SET version = version RETURNING key, version, bytes`,
    { agent, source, file, id, parent: parent ?? null },
  ) as { key: number; version: number; bytes: number }
}

/** Returns false if another process has read the transcript since `version`. */
export function markRead(
  database: CatalogDatabase,
  read: Pick<TranscriptRow, 'key' | 'id' | 'parent' | 'updatedAt' | 'bytes' | 'summary'> & {
    stamp: string
    version: number
  },
): boolean {
  const sql = `UPDATE transcripts SET id = @id, parent = @parent, stamp = @stamp, version = version + 1, error = NULL,
    updated_at = @updatedAt, bytes = @bytes, summary = @summary WHERE key = @key AND version = @version`
  return database.run(sql, read).changes > 0
}

/** The next read starts from the beginning, in case what was stored is the cause. */
export function markFailed(
  database: CatalogDatabase,
  failed: { key: number; version: number; error: string; stamp: string },
): void {
  const sql = 'UPDATE transcripts SET error = @error, stamp = @stamp WHERE key = @key AND version = @version'
  if (database.run(sql, failed).changes > 0) clearCursor(database, failed.key)
}

export function markUnread(database: CatalogDatabase, key: number): void {
  database.run("UPDATE transcripts SET stamp = '', version = version + 1 WHERE key = ?", key)
  clearCursor(database, key)
}

export function writeUnreadable(database: CatalogDatabase, unreadable: Unreadable[]): void {
  const plain = unreadable.map(({ file, message }) => ({ file, message }))
  if (JSON.stringify(database.all('SELECT file, message FROM unreadable')) === JSON.stringify(plain)) return
  database.write(() => {
    database.run('DELETE FROM unreadable')
    for (const one of plain) database.run('INSERT INTO unreadable (file, message) VALUES (@file, @message)', one)
  })
}

/** With the transcripts that were found and could not be read. */
export const listUnreadable = (database: CatalogDatabase): Unreadable[] =>
  database.all(`SELECT file, message FROM unreadable
    UNION SELECT file, error FROM transcripts WHERE error NOT NULL AND source = ''`)
