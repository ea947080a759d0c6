import { existsSync, readFileSync, statSync } from 'node:fs'
import Database from 'better-sqlite3'
import { codeOf } from '../system/errors.ts'

export type AgentDatabase = Database.Database

function open(file: string): AgentDatabase {
  const database = new Database(file, { readonly: true, fileMustExist: true, timeout: 2000 })
  try {
    database.pragma('schema_version')
    return database
  } catch (error) {
    database.close()
    if (!/^SQLITE_(CANTOPEN|READONLY)/.test(codeOf(error) ?? '') || existsSync(`${file}-wal`)) throw error
    // On a read-only disk SQLite cannot make the side files of a log. There is no log, so a copy marked as such will do.
    return new Database(readFileSync(file).fill(1, 18, 20), { readonly: true })
  }
}

/** Reads an agent's own database as of one moment, and never writes to it. */
export function readDatabase<T>(file: string, read: (database: AgentDatabase) => T): T {
  const database = open(file)
  try {
    database.exec('BEGIN')
    return read(database)
  } finally {
    database.close()
  }
}

/** Repeats a query only when the database has changed: merely opening one touches its side files, and wakes watchers. */
export function rememberedQuery<T>(query: (database: AgentDatabase, file: string) => T): (file: string) => T {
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
