import { existsSync, readFileSync, statSync } from 'node:fs'
import Database from 'better-sqlite3'
import { codeOf } from '../system/errors.ts'

/** SQLite cannot open a buffer whose header says WAL mode, so that flag is cleared. */
const withoutLog = (bytes: Buffer): Buffer => bytes.fill(1, 18, 20)

/** Even to read, SQLite makes the side files of a log. That fails on a disk that is full or read-only. */
export const cannotWrite = (error: unknown): boolean =>
  /^SQLITE_(CANTOPEN|READONLY|IOERR|FULL)/.test(codeOf(error) ?? '')

/** Opens a database without writing to it, also on a disk that cannot be written. */
export function openReadOnly(file: string): Database.Database {
  const database = new Database(file, { readonly: true, fileMustExist: true, timeout: 2000 })
  try {
    database.pragma('schema_version')
    return database
  } catch (error) {
    database.close()
    if (!cannotWrite(error) || statSync(`${file}-wal`, { throwIfNoEntry: false })?.size) throw error
    // The log holds nothing, so a copy will do.
    return new Database(withoutLog(readFileSync(file)), { readonly: true })
  }
}

/** A database as it is now, to work on in memory. What is written to the copy is lost when it closes. */
export function copyIntoMemory(file: string): Database.Database {
  if (!existsSync(file)) return new Database(':memory:')
  const original = openReadOnly(file)
  try {
    const copy = new Database(withoutLog(original.serialize()))
    copy.pragma('temp_store = MEMORY')
    return copy
  } finally {
    original.close()
  }
}
