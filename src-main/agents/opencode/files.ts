import Database from 'better-sqlite3'
import type { SessionFiles } from '../files.ts'

/**
 * The database also holds credentials, so only these tables are read. The session's row changes at every turn: it
 * comes last, and the lines before it stay where they were.
 */
const queries = {
  message: 'SELECT * FROM message WHERE session_id = ? ORDER BY time_created, id',
  part: 'SELECT * FROM part WHERE message_id = ? ORDER BY id',
  todo: 'SELECT * FROM todo WHERE session_id = ? ORDER BY position',
  session: 'SELECT * FROM session WHERE id = ?',
}

const descendants = `
  WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
  SELECT id FROM family`

const open = (file: string): Database.Database => new Database(file, { readonly: true, fileMustExist: true })

/** One line of `{table, row}` for each of the session's rows, all as of one moment. */
function* linesOf(file: string, id: string): Generator<Uint8Array> {
  const database = open(file)
  const rows = (table: keyof typeof queries, key: string) =>
    database.prepare<[string], { id: string }>(queries[table]).all(key)
  const line = (table: string, row: object): Buffer => Buffer.from(`${JSON.stringify({ table, row })}\n`)
  try {
    database.exec('BEGIN')
    for (const message of rows('message', id)) {
      yield line('message', message)
      for (const part of rows('part', message.id)) yield line('part', part)
    }
    for (const todo of rows('todo', id)) yield line('todo', todo)
    // Whoever has the address of a shared session can read it.
    for (const session of rows('session', id)) yield line('session', { ...session, share_url: null })
  } finally {
    database.close()
  }
}

export const files: SessionFiles = {
  async list({ id, file }) {
    const database = open(file)
    try {
      return (database.prepare(descendants).pluck().all(id) as string[]).map((member) => ({
        role: member === id ? 'transcript' : 'subagent',
        path: `${member}.jsonl`,
        read: () => linesOf(file, member),
      }))
    } finally {
      database.close()
    }
  },
}
