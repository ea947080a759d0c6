import type Database from 'better-sqlite3'
import { codeOf } from '../system/errors.ts'

/** SQLite's busy timeout does not apply to this switch, and several processes may be creating the file at once. */
export function switchToWal(database: Database.Database): void {
  for (let tries = 0; ; tries++) {
    try {
      database.pragma('journal_mode = WAL')
      return
    } catch (error) {
      if (codeOf(error) !== 'SQLITE_BUSY' || tries === 500) throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10)
    }
  }
}
