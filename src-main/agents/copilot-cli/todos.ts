import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import Database from 'better-sqlite3'
import { codeOf } from '../../system/errors.ts'
import { type AgentDatabase, readDatabase } from '../database.ts'
import { tolerating } from '../folders.ts'

// The model keeps its todos by SQL, in a database beside the transcript.

interface TodoRow {
  id: string
  title: string
  description: string | null
  status: string
}

/** Checks that `todos` is a table: in a file from outside, a view of that name could run for ever. */
function rowsIn(database: AgentDatabase): TodoRow[] {
  if (!database.prepare("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = 'todos'").get()) return []
  return database.prepare<[], TodoRow>('SELECT id, title, description, status FROM todos ORDER BY rowid').all()
}

/** Undefined if there is no database that can be read. */
export function readTodos(transcript: string): TodoRow[] | undefined {
  const file = join(dirname(transcript), 'session.db')
  return existsSync(file) ? tolerating(file, [], () => readDatabase(file, rowsIn)) : undefined
}

const table = `CREATE TABLE todos (
  id TEXT PRIMARY KEY, title TEXT NOT NULL, description TEXT,
  status TEXT DEFAULT 'pending' CHECK(status IN ('pending', 'in_progress', 'done', 'blocked')),
  created_at TEXT DEFAULT (datetime('now')), updated_at TEXT DEFAULT (datetime('now')))`

/**
 * Copies only the todos into a new database. The original also holds workflows, which must not resume on another
 * machine.
 */
export function copyTodos(bytes: Buffer): Buffer {
  const [from, to] = [new Database(bytes, { readonly: true }), new Database(':memory:')]
  try {
    const insert = to
      .exec(table)
      .prepare(
        'INSERT OR IGNORE INTO todos (id, title, description, status) VALUES (@id, @title, @description, @status)',
      )
    try {
      for (const row of rowsIn(from)) insert.run(row)
    } catch (error) {
      // An unreadable database loses nothing that matters, since the transcript holds the statements that wrote the
      // todos.
      if (!codeOf(error)?.startsWith('SQLITE')) throw error
    }
    return to.serialize()
  } finally {
    from.close()
    to.close()
  }
}
