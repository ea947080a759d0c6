import { closeSync, openSync, rmSync, statSync } from 'node:fs'
import Database from 'better-sqlite3'
import type { Digest } from '../../record/digest.ts'
import type { SessionRecord } from '../../record/record.ts'
import { copyIntoMemory } from '../../store/read-only.ts'
import { switchToWal } from '../../store/wal.ts'
import { codeOf } from '../../system/errors.ts'
import { makePrivateFolder } from '../../system/files.ts'
import { dataFolder, type Machine } from '../../system/machine.ts'
import { catalogFile } from '../editors.ts'

/** Raise it when the tables, the events or what a reader makes of a record change: the catalog is then built anew. */
const format = 11

/** SQLite lets a copy in memory grow to 1 GB. */
const largestCopy = 900e6

const schema = `
  CREATE TABLE transcripts (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    agent TEXT NOT NULL,
    -- '' in the agent's store, else the main file of the session that lies outside it.
    source TEXT NOT NULL,
    file TEXT NOT NULL,
    -- The id as discovery gave it.
    found_as TEXT NOT NULL,
    id TEXT NOT NULL,
    parent TEXT,
    stamp TEXT NOT NULL DEFAULT '',
    -- Counts reads, so that of two processes that read at once only one is kept.
    version INTEGER NOT NULL DEFAULT 0,
    updated_at INTEGER NOT NULL DEFAULT 0,
    bytes INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    summary TEXT,
    UNIQUE (agent, source, file, found_as)
  );
  CREATE INDEX transcripts_by_id ON transcripts (id);
  CREATE INDEX transcripts_by_parent ON transcripts (parent) WHERE parent IS NOT NULL;
  CREATE INDEX transcripts_by_time ON transcripts (updated_at);

  -- The bulky part of a transcript's row, which a list never needs.
  CREATE TABLE readings (key INTEGER PRIMARY KEY, pages TEXT NOT NULL, touched TEXT NOT NULL, transcript TEXT NOT NULL, cursor TEXT);

  -- A page counts only once its reading names it.
  CREATE TABLE pages (id INTEGER PRIMARY KEY AUTOINCREMENT, key INTEGER NOT NULL, first INTEGER NOT NULL, events TEXT NOT NULL);
  CREATE INDEX pages_by_key ON pages (key, first);

  CREATE VIRTUAL TABLE words USING fts5 (text, content = '', contentless_delete = 1);
  INSERT INTO words (words, rank) VALUES ('automerge', 16), ('crisismerge', 64), ('hashsize', 8000000);
  CREATE VIRTUAL TABLE facts USING fts5 (title, places, content = '', contentless_delete = 1);
  CREATE VIRTUAL TABLE word_list USING fts5vocab (words, row);
  CREATE VIRTUAL TABLE fact_list USING fts5vocab (facts, row);
  CREATE TABLE pages_without_words (id INTEGER PRIMARY KEY);
  CREATE TABLE unreadable (file TEXT NOT NULL, message TEXT NOT NULL);
  PRAGMA user_version = ${format};
`

/** Whether an error comes from a catalog that is not as Baton wrote it. */
export function isCatalogDamage(error: unknown): boolean {
  const code = codeOf(error) ?? ''
  if (code === 'SQLITE_ERROR') return /no such (?:table|column)|unsupported file format|fts5|vtable/.test(String(error))
  return (
    /^SQLITE_(?:CORRUPT|NOTADB|IOERR_SHORT_READ)/.test(code) ||
    (error instanceof SyntaxError && /JSON/.test(error.message))
  )
}

/** Holds only what can be read again from transcripts, so the answer to any damage is to start afresh. */
export class CatalogDatabase {
  /**
   * A cache of the last transcript's digest, since a brief is usually built next. It is valid while `lastPage` is that
   * transcript's last.
   */
  lastRead: { lastPage: number; digest: Digest } | undefined
  /** The last record built. `stamp` names each transcript's last page, and pages never change. */
  lastBuilt: { stamp: string; record: SessionRecord } | undefined
  /** Counts how often the database was closed. A row key from before a closing may now name a different row. */
  generation = 0
  readonly #machine: Machine
  readonly #statements = new Map<string, Database.Statement>()
  #open: { database: Database.Database; inode: number } | undefined
  /**
   * Set when a damaged file cannot be deleted, as in a read-only sandbox. An empty catalog in memory is used instead.
   */
  #startsEmpty = false

  constructor(machine: Machine) {
    this.#machine = machine
  }

  get<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.#prepare(sql).get(...values) as Row | undefined
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.#prepare(sql).all(...values) as Row[]
  }

  /** Rows one by one, for a caller that may not need them all. It may write nothing meanwhile. */
  each<Row>(sql: string, ...values: unknown[]): Iterable<Row> {
    return this.#prepare(sql).iterate(...values) as Iterable<Row>
  }

  run(sql: string, ...values: unknown[]): Database.RunResult {
    return this.#prepare(sql).run(...values)
  }

  exec(sql: string): void {
    this.#database.exec(sql)
  }

  write<T>(work: () => T): T {
    return this.#database.transaction(work).immediate()
  }

  /** Sees one state throughout, whatever other processes write meanwhile. */
  read<T>(work: () => T): T {
    return this.#database.transaction(work).deferred()
  }

  /** Lets go of a file that another process has discarded. */
  followReplacement(): void {
    if (this.#open && (this.#inode() ?? 0) !== this.#open.inode) this.close()
  }

  discard(): void {
    const replaced = this.#open && this.#inode() !== this.#open.inode
    this.close()
    this.#startsEmpty = true
    if (!replaced && !this.#machine.dataIsReadOnly)
      for (const suffix of ['', '-wal', '-shm']) rmSync(catalogFile(this.#machine) + suffix, { force: true })
  }

  close(): void {
    this.generation++
    this.lastRead = undefined
    this.lastBuilt = undefined
    this.#statements.clear()
    this.#open?.database.close()
    this.#open = undefined
  }

  #inode(): number | undefined {
    return statSync(catalogFile(this.#machine), { throwIfNoEntry: false })?.ino
  }

  #prepare(sql: string): Database.Statement {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql)
    this.#statements.set(sql, statement)
    return statement
  }

  #connect(): Database.Database {
    const file = catalogFile(this.#machine)
    if (this.#machine.dataIsReadOnly) {
      const isUsable = !this.#startsEmpty && (statSync(file, { throwIfNoEntry: false })?.size ?? 0) < largestCopy
      return isUsable ? copyIntoMemory(file) : new Database(':memory:')
    }
    if (this.#inode() === undefined) {
      makePrivateFolder(dataFolder(this.#machine))
      // SQLite would create it readable by all.
      closeSync(openSync(file, 'a', 0o600))
    }
    return new Database(file, { timeout: 60_000 })
  }

  get #database(): Database.Database {
    if (this.#open) return this.#open.database
    const database = this.#connect()
    this.#open = { database, inode: this.#inode() ?? 0 }
    database.pragma('synchronous = OFF')
    // A third of the driver's default: the system caches the file anyway.
    database.pragma('cache_size = -6000')
    const formatOf = (): unknown => database.pragma('user_version', { simple: true })
    if (formatOf() === 0) {
      database.pragma('page_size = 16384')
      switchToWal(database)
      this.write(() => formatOf() === 0 && database.exec(schema))
    } else if (formatOf() !== format) {
      this.discard()
      return this.#database
    }
    return database
  }
}
