import { closeSync, existsSync, openSync, statSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { Refusal } from '../system/errors.ts'
import { makePrivateFolder } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { migrate } from './migrate.ts'
import { cannotWrite, copyIntoMemory } from './read-only.ts'

export const storeFile = (machine: Machine): string => join(dataFolder(machine), 'team.db')
export const backupFile = (machine: Machine): string => join(dataFolder(machine), 'team.backup.db')

/** Values by column. The names go into SQL, so they must come from Baton's source and never from its input. */
export type Fields = Record<string, string | number | null>

const columnOf = (field: string): string => field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)

/** A condition with one parameter for each field, in their order. */
export const matching = (where: object): string =>
  Object.keys(where)
    .map((field) => `${columnOf(field)} IS ?`)
    .join(' AND ') || 'true'

const readInode = (machine: Machine): number | undefined => statSync(storeFile(machine), { throwIfNoEntry: false })?.ino

/** The team's state: everything that cannot be rebuilt from transcripts. It opens at first use. */
export class Store {
  readonly machine: Machine
  /** Set after a write that the next backup must hold, however large the database is. */
  isBackupUrgent = false
  readonly #waitMs: number
  readonly #statements = new Map<string, Database.Statement>()
  #database: Database.Database | undefined
  #inode: number | undefined
  #changesBackedUp = 0

  /** `waitMs` is how long to wait for another process's write. */
  constructor(machine: Machine, waitMs = 60_000) {
    this.machine = machine
    this.#waitMs = waitMs
  }

  get database(): Database.Database {
    if (!this.#database) {
      this.#database = open(this.machine, this.#waitMs)
      this.#inode = readInode(this.machine)
      this.#changesBackedUp = 0
    }
    return this.#database
  }

  /** Whether there has never been a database here. */
  get isNew(): boolean {
    return !this.#database && !existsSync(storeFile(this.machine)) && !existsSync(backupFile(this.machine))
  }

  /** Another process may have set a damaged file aside, and what is written there would be lost. */
  reopenIfReplaced(): void {
    if (this.#database && readInode(this.machine) !== this.#inode) this.close()
  }

  /** A value that changes after any process's write. It never throws: an unreadable store has a value of its own. */
  version(): string {
    try {
      const { others, own } = this.#counters()
      return `${this.#inode}:${others}:${own}`
    } catch {
      return 'unreadable'
    }
  }

  /** Whether this connection wrote since it was last asked. */
  takeChanged(): boolean {
    const before = this.#changesBackedUp
    if (this.#database) this.#changesBackedUp = this.#counters().own
    return this.#changesBackedUp !== before
  }

  get<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.#prepare(sql).get(...values) as Row | undefined
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.#prepare(sql).all(...values) as Row[]
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: unknown[]): number {
    return this.#prepare(sql).run(...values).changes
  }

  /** Adds a row, with a column for each field: `sentAt` goes into `sent_at`. False if a conflict made it do nothing. */
  insert(table: string, row: Fields, onConflict: 'ABORT' | 'IGNORE' | 'REPLACE' = 'ABORT'): boolean {
    const fields = Object.keys(row)
    const sql = `INSERT OR ${onConflict} INTO ${table} (${fields.map(columnOf)}) VALUES (${fields.map(() => '?')})`
    return this.run(sql, ...Object.values(row)) > 0
  }

  /** Changes the rows whose columns equal the fields of `where`, and returns their number. */
  update(table: string, changes: Fields, where: Fields = {}): number {
    const assignments = Object.keys(changes).map((field) => `${columnOf(field)} = ?`)
    const sql = `UPDATE ${table} SET ${assignments} WHERE ${matching(where)}`
    return this.run(sql, ...Object.values(changes), ...Object.values(where))
  }

  /** All or nothing. The write lock is taken first, so what `work` reads still holds when it writes. Nests. */
  write<T>(work: () => T): T {
    return this.database.transaction(work).immediate()
  }

  /** Everything that `work` reads is from one moment. */
  read<T>(work: () => T): T {
    return this.database.transaction(work).deferred()
  }

  close(): void {
    this.#statements.clear()
    this.#database?.close()
    this.#database = undefined
  }

  #counters(): { others: number; own: number } {
    const sql = 'SELECT data_version AS others, total_changes() AS own FROM pragma_data_version'
    return this.#prepare(sql).get() as { others: number; own: number }
  }

  #prepare(sql: string): Database.Statement {
    const statement = this.#statements.get(sql) ?? this.database.prepare(sql)
    this.#statements.set(sql, statement)
    return statement
  }
}

/** Runs `work`, which writes nothing to the database. Where a full disk keeps that from opening, it gets a copy. */
export function whileReading<T>(store: Store, work: (store: Store) => T): T {
  try {
    return work(store)
  } catch (error) {
    if (!cannotWrite(error)) throw error
    const copy = new Store({ ...store.machine, dataIsReadOnly: true })
    try {
      return work(copy)
    } finally {
      copy.close()
    }
  }
}

function openFile(machine: Machine, waitMs: number): Database.Database {
  const file = storeFile(machine)
  makePrivateFolder(dataFolder(machine))
  // Asked first: another process may make the database, and then its backup, at any moment.
  const wasBackedUp = existsSync(backupFile(machine))
  const bytes = statSync(file, { throwIfNoEntry: false })?.size
  if (!bytes && wasBackedUp) {
    throw new Refusal(
      'damaged-database',
      `${file} is ${bytes === 0 ? 'empty' : 'missing'}. Any baton command restores it.`,
    )
  }
  // SQLite would create it readable by all, and returns its side files the same mode.
  if (bytes === undefined) closeSync(openSync(file, 'a', 0o600))
  return new Database(file, { timeout: waitMs })
}

function open(machine: Machine, waitMs: number): Database.Database {
  const database = machine.dataIsReadOnly ? copyIntoMemory(storeFile(machine)) : openFile(machine, waitMs)
  try {
    database.pragma('synchronous = FULL')
    database.pragma('foreign_keys = ON')
    database.pragma('secure_delete = ON')
    migrate(database)
    return database
  } catch (error) {
    database.close()
    throw error
  }
}
