import type Database from 'better-sqlite3'
import { codeOf } from '../system/errors.ts'

/** SQLite does not wait its turn for this, and several processes may be making the file at once. */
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
