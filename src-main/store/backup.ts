import { closeSync, copyFileSync, existsSync, openSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { codeOf, messageOf, Refusal } from '../system/errors.ts'
import { inPlainWords, makeFileAtomic, renameFile, temporaryName, unlessMissing } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'
import { withLock } from './lock.ts'
import { cannotWrite } from './read-only.ts'
import { backupFile, type Store, storeFile } from './store.ts'

const smallBytes = 4 * 2 ** 20
const pauseMs = 5 * 60_000

const backupLock = (machine: Machine): string => join(dataFolder(machine), 'backup.lock')

function copy(store: Store, file: string): void {
  makeFileAtomic(file, (temporary) => {
    closeSync(openSync(temporary, 'wx', 0o600))
    store.run('VACUUM INTO ?', temporary)
  })
}

/** A small database is copied after every change, a large one every few minutes. A damaged one fails to copy. */
export async function backUp(store: Store): Promise<void> {
  if (!store.takeChanged() || store.machine.dataIsReadOnly) return
  const { machine } = store
  const file = backupFile(machine)
  const last = unlessMissing(() => statSync(file))
  const canWait = last && last.size > smallBytes && Math.abs(machine.now() - last.mtimeMs) < pauseMs
  if (canWait && !store.isBackupUrgent) return
  try {
    // Locked, because of two simultaneous copies the older could otherwise be the one that stays.
    await withLock(backupLock(machine), 'exclusive', async () => copy(store, file))
    store.isBackupUrgent = false
    clearProblem(machine, 'backup')
  } catch (error) {
    const cause = messageOf(inPlainWords(machine, error))
    recordProblem(machine, 'backup', `The team's database could not be backed up: ${cause}`)
  }
}

/** The next `backUp` makes a new one, however large the database. */
export function discardBackup(machine: Machine): Promise<void> {
  return withLock(backupLock(machine), 'exclusive', async () => rmSync(backupFile(machine), { force: true }))
}

/**
 * Deleted rows linger in the log, in the backup, and in pages that earlier releases freed. This removes them, and
 * returns false if the disk had no room for the last of the three, which takes a rewrite of the whole database.
 */
export async function purgeDeletedRows(store: Store): Promise<boolean> {
  await discardBackup(store.machine)
  const emptyLog = 'PRAGMA wal_checkpoint(TRUNCATE)'
  try {
    store.database.exec(`${emptyLog}; PRAGMA temp_store = MEMORY; VACUUM`)
    return true
  } catch (error) {
    if (!cannotWrite(error)) throw error
    return false
  } finally {
    store.database.exec(emptyLog)
  }
}

export const isDamage = (error: unknown): boolean =>
  /^(SQLITE_CORRUPT|SQLITE_NOTADB|damaged-database)/.test(codeOf(error) ?? '')

/** Why a database file cannot be trusted, or undefined if it can. */
export function findDamage(file: string): string | undefined {
  if (!existsSync(file)) return 'it is missing'
  const database = new Database(file)
  try {
    if (database.pragma('user_version', { simple: true }) === 0) return 'it is empty'
    const verdict = database.pragma('integrity_check(1)', { simple: true }) as string
    return verdict === 'ok' ? undefined : verdict.replaceAll('\n', ' ')
  } catch (error) {
    if (isDamage(error)) return messageOf(error)
    throw error
  } finally {
    database.close()
  }
}

function restore(machine: Machine, damage: string): string {
  const [file, backup] = [storeFile(machine), backupFile(machine)]
  const aside = join(
    dataFolder(machine),
    `team.damaged-${new Date(machine.now()).toISOString().replaceAll(':', '')}.db`,
  )
  const takenAt = findDamage(backup) ? undefined : statSync(backup).mtime
  const temporary = temporaryName(file)
  if (takenAt) copyFileSync(backup, temporary)
  else unlessMissing(() => renameFile(backup, `${aside}.backup`))
  for (const suffix of ['', '-wal', '-shm']) unlessMissing(() => renameFile(file + suffix, aside + suffix))
  if (takenAt) renameFile(temporary, file)
  const outcome = takenAt
    ? `The backup of ${takenAt.toISOString()} was restored; claims, notes and messages after that are missing.`
    : 'There was no sound backup, so the team starts empty. Transcripts are untouched.'
  return `The team's database ${file} was damaged (${damage}), and was set aside as ${aside}. ${outcome}`
}

/**
 * Restores the team's database from its backup, and returns a refusal that says so. Undefined if that database is not
 * damaged.
 */
export async function recover(store: Store): Promise<Refusal | undefined> {
  const { machine } = store
  store.close()
  return withLock(join(dataFolder(machine), 'recovery.lock'), 'exclusive', async () => {
    const damage = findDamage(storeFile(machine))
    if (!damage) return undefined
    const message = restore(machine, damage)
    recordProblem(machine, 'database', message)
    return new Refusal('restored-database', `${message} Try again. \`baton verify\` checks the rest.`)
  })
}
