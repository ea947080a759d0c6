import { existsSync, readFileSync } from 'node:fs'
import Database from 'better-sqlite3'
import { codeOf } from '../system/errors.ts'

/** SQLite cannot open a buffer whose header says WAL mode, so that flag is cleared. */
const withoutLog = (bytes: Buffer): Buffer => bytes.fill(1, 18, 20)

/** Opens a database without writing to it, also in a folder that cannot be written. */
export function openReadOnly(file: string): Database.Database {
  const database = new Database(file, { readonly: true, fileMustExist: true, timeout: 2000 })
  try {
    database.pragma('schema_version')
    return database
  } catch (error) {
    database.close()
    if (!/^SQLITE_(CANTOPEN|READONLY)/.test(codeOf(error) ?? '') || existsSync(`${file}-wal`)) throw error
    // On a read-only disk SQLite cannot make the side files of a log. There is no log, so a copy will do.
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
