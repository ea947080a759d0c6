import { existsSync, truncateSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import Database from 'better-sqlite3'
import { codeOf } from '../system/errors.ts'
import { makePrivateFolder } from '../system/files.ts'

export type Release = () => void

/**
 * A lock between processes, or undefined if it is taken. It is SQLite's lock on an empty database, because that works
 * on every platform and the system lets go of it when its holder is killed.
 */
export function tryLock(file: string, mode: 'shared' | 'exclusive'): Release | undefined {
  // Only if it is missing: on POSIX, closing any descriptor of a file drops the process's locks on it.
  if (!existsSync(file)) {
    makePrivateFolder(dirname(file))
    writeFileSync(file, '', { flag: 'a', mode: 0o600 })
  }
  const database = new Database(file, { timeout: 0 })
  try {
    // Without a journal file, locking needs no room on a disk that is full.
    database.pragma('journal_mode = MEMORY')
    database.exec(mode === 'shared' ? 'BEGIN; SELECT 1 FROM sqlite_schema' : 'BEGIN EXCLUSIVE')
    return () => database.close()
  } catch (error) {
    database.close()
    if (codeOf(error) === 'SQLITE_BUSY') return undefined
    if (codeOf(error) !== 'SQLITE_NOTADB') throw error
    // The file holds no data, so if it is corrupt it is simply emptied.
    truncateSync(file)
    return tryLock(file, mode)
  }
}

/** Waits for the lock without blocking the process, and holds it while `work` runs. */
export async function withLock<T>(
  file: string,
  mode: 'shared' | 'exclusive',
  work: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  let release = tryLock(file, mode)
  while (!release) {
    await setTimeout(20 + Math.random() * 30, undefined, { signal })
    release = tryLock(file, mode)
  }
  try {
    return await work()
  } finally {
    release()
  }
}
