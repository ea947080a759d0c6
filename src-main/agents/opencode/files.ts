import Database from 'better-sqlite3'
import { type AgentDatabase, readDatabase } from '../database.ts'
import type { SessionFiles } from '../files.ts'
import { serializeRecord } from '../rewrite.ts'
import { generationOf, sessionTables } from './tables.ts'

/** The database also holds credentials, so only these tables are read. */
const queries = {
  message: 'SELECT * FROM message WHERE session_id = ? ORDER BY time_created, id',
  part: 'SELECT * FROM part WHERE message_id = ? ORDER BY id',
  todo: 'SELECT * FROM todo WHERE session_id = ? ORDER BY position',
  session: 'SELECT * FROM session WHERE id = ?',
  session_message: 'SELECT * FROM session_message WHERE session_id = ? ORDER BY seq',
  session_inbox: 'SELECT * FROM session_inbox WHERE session_id = ? ORDER BY enqueued_seq',
  session_v2: 'SELECT * FROM session_v2 WHERE id = ?',
}

export type OpenCodeTable = keyof typeof queries

/**
 * The session's own row changes at every turn. It comes last, so that the earlier lines keep their offsets and chunks.
 */
const tablesInOrder = {
  1: ['message', 'todo', 'session'],
  2: ['session_message', 'session_inbox', 'session_v2'],
} as const

/** One line of `{table, row}` for each of the session's rows, all as of one moment. */
export function* readRows(file: string, id: string): Generator<Uint8Array> {
  const database = new Database(file, { readonly: true, fileMustExist: true })
  const rows = (table: OpenCodeTable, key: string) =>
    database.prepare<[string], { id: string }>(queries[table]).all(key)
  try {
    database.exec('BEGIN')
    const generation = generationOf(database, id)
    for (const table of generation ? tablesInOrder[generation] : []) {
      for (const row of rows(table, id)) {
        // Whoever has the address of a shared session can read it.
        yield serializeRecord({ table, row: 'share_url' in row ? { ...row, share_url: null } : row })
        if (table === 'message')
          for (const part of rows('part', row.id)) yield serializeRecord({ table: 'part', row: part })
      }
    }
  } finally {
    database.close()
  }
}

/** The session, then its subagents at any depth. */
export function listFamily(database: AgentDatabase, id: string): string[] {
  const generation = generationOf(database, id)
  if (!generation) return [id]
  const table = sessionTables[generation]
  const query = `
    WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT below.id FROM ${table} AS below JOIN family ON parent_id = family.id)
    SELECT id FROM family`
  return database.prepare<[string], string>(query).pluck().all(id)
}

export const files: SessionFiles = {
  async list({ id, file }) {
    return readDatabase(file, (database) => listFamily(database, id)).map((member) => ({
      role: member === id ? 'transcript' : 'subagent',
      path: `${member}.jsonl`,
      read: () => readRows(file, member),
    }))
  },
}
