import { closeSync, openSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { makePrivateFolder } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { migrate } from './migrate.ts'

export const storeFile = (machine: Machine): string => join(dataFolder(machine), 'team.db')

/** The team's state: everything that cannot be rebuilt from transcripts. It opens at first use. */
export class Store {
  readonly machine: Machine
  readonly #waitMs: number
  readonly #statements = new Map<string, Database.Statement>()
  #database: Database.Database | undefined

  /** `waitMs` is how long to wait for another process's write. */
  constructor(machine: Machine, waitMs = 60_000) {
    this.machine = machine
    this.#waitMs = waitMs
  }

  get database(): Database.Database {
    this.#database ??= open(this.machine, this.#waitMs)
    return this.#database
  }

  get<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.#prepare(sql).get(...values) as Row | undefined
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.#prepare(sql).all(...values) as Row[]
  }

  /** Gives the number of rows changed. */
  run(sql: string, ...values: unknown[]): number {
    return this.#prepare(sql).run(...values).changes
  }

  /** All or nothing. The write lock is taken first, so what `work` reads still holds when it writes. Nests. */
  write<T>(work: () => T): T {
    return this.database.transaction(work).immediate()
  }

  close(): void {
    this.#statements.clear()
    this.#database?.close()
    this.#database = undefined
  }

  #prepare(sql: string): Database.Statement {
    const statement = this.#statements.get(sql) ?? this.database.prepare(sql)
    this.#statements.set(sql, statement)
    return statement
  }
}

function open(machine: Machine, waitMs: number): Database.Database {
  const file = storeFile(machine)
  makePrivateFolder(dataFolder(machine))
  // SQLite would create it readable by all, and gives its side files the same mode.
  closeSync(openSync(file, 'a', 0o600))
  const database = new Database(file, { timeout: waitMs })
  try {
    database.pragma('synchronous = FULL')
    database.pragma('foreign_keys = ON')
    migrate(database)
    return database
  } catch (error) {
    database.close()
    throw error
  }
}
