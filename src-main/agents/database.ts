import { statSync } from 'node:fs'
import type Database from 'better-sqlite3'
import { openReadOnly } from '../store/read-only.ts'

export type AgentDatabase = Database.Database

/** Reads an agent's own database as of one moment, and never writes to it. */
export function readDatabase<T>(file: string, read: (database: AgentDatabase) => T): T {
  const database = openReadOnly(file)
  try {
    database.exec('BEGIN')
    return read(database)
  } finally {
    database.close()
  }
}

/** Repeats a query only when the database has changed: merely opening one touches its side files, and wakes watchers. */
export function cacheQuery<T>(query: (database: AgentDatabase, file: string) => T): (file: string) => T {
  const answers = new Map<string, { stamp: string; answer: T }>()
  return (file) => {
    const stamp = [file, `${file}-wal`]
      .map((path) => statSync(path, { bigint: true, throwIfNoEntry: false }))
      .map((stats) => (stats?.size ? `${stats.ino}:${stats.size}:${stats.mtimeNs}` : ''))
      .join()
    const known = answers.get(file)
    if (known?.stamp === stamp) return known.answer
    const answer = readDatabase(file, (database) => query(database, file))
    answers.set(file, { stamp, answer })
    return answer
  }
}
