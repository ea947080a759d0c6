import type { Event } from '../../agents/events.ts'
import type { Transcript } from '../../agents/reader.ts'
import { wordsOf } from '../search/words.ts'
import type { CatalogDatabase } from './database.ts'

export function readPage(database: CatalogDatabase, id: number): { first: number; events: string } {
  // A missing page is damage. Parsing the empty text throws, which makes the catalog rebuild itself.
  return database.get('SELECT first, events FROM pages WHERE id = ?', id) ?? { first: 1, events: '' }
}

export function* readEvents(database: CatalogDatabase, key: number): Generator<Event[]> {
  for (const id of readPageIds(database, key)) yield JSON.parse(readPage(database, id).events)
}

export function removePages(database: CatalogDatabase, ids: number[]): void {
  for (const id of ids) {
    if (database.run('DELETE FROM pages WHERE id = ?', id).changes === 0) continue
    const hadWords = database.run('DELETE FROM pages_without_words WHERE id = ?', id).changes === 0
    if (hadWords) database.run('DELETE FROM words WHERE rowid = ?', id)
  }
}

/** Removes a transcript's pages, but for those in `kept`. */
export function removeOtherPages(database: CatalogDatabase, key: number, kept: number[] = []): void {
  const ids = listPages(database, key).map(({ id }) => id)
  removePages(database, [...new Set(ids).difference(new Set(kept))])
}

/** In order, with the number of each one's first entry. Only those that the transcript's reading names count. */
export const listPages = (database: CatalogDatabase, key: number): { id: number; first: number }[] =>
  database.all('SELECT id, first FROM pages WHERE key = ? ORDER BY first', key)

/**
 * Words are inserted in one run, because any other write between them would make SQLite flush a segment of its search
 * index.
 */
export function addPages(database: CatalogDatabase, pages: EventPage[]): number[] {
  const insert = 'INSERT INTO pages (key, first, events) VALUES (?, ?, CAST(? AS TEXT))'
  const ids = pages.map(({ key, first, events }) => Number(database.run(insert, key, first, events).lastInsertRowid))
  for (const [index, { words }] of pages.entries()) {
    if (words === undefined) database.run('INSERT INTO pages_without_words (id) VALUES (?)', ids[index])
    else database.run('INSERT INTO words (rowid, text) VALUES (?, CAST(? AS TEXT))', ids[index], words)
  }
  return ids
}

/** Adds to the search index the pages that were read for a brief alone. */
export function addMissingWords(database: CatalogDatabase): void {
  for (let added = database.get('SELECT 1 FROM pages_without_words') ? 1 : 0; added > 0; ) {
    added = database.write(() => {
      const pages = database.all<{ id: number }>('SELECT id FROM pages_without_words LIMIT 100')
      for (const { id } of pages) {
        database.run(
          'INSERT INTO words (rowid, text) VALUES (?, ?)',
          id,
          wordsOf(JSON.parse(readPage(database, id).events)),
        )
      }
      for (const { id } of pages) database.run('DELETE FROM pages_without_words WHERE id = ?', id)
      return pages.length
    })
  }
}

/** Deleted text would otherwise stay in free pages, in the search index's older segments and in the log. */
export function purgeDeletedText(database: CatalogDatabase): void {
  database.exec("INSERT INTO words (words) VALUES ('optimize'); INSERT INTO facts (facts) VALUES ('optimize')")
  database.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)')
}

/** Its texts are UTF-8, which passes between threads and into SQLite without being copied or encoded again. */
export interface EventPage {
  type: 'page'
  key: number
  first: number
  events: Uint8Array<ArrayBuffer>
  words?: Uint8Array<ArrayBuffer>
}

/** The part of a transcript's row that is too large to load for a list. */
interface Reading {
  pages: number[]
  /** The absolute paths that it edited, as JSON. */
  touched: string
  transcript: Transcript
  /** Where the next read goes on from. */
  cursor: string | null
}

function readColumn(database: CatalogDatabase, key: number, column: keyof Reading): string | null {
  return database.get<{ value: string }>(`SELECT ${column} AS value FROM readings WHERE key = ?`, key)?.value ?? null
}

export const readPageIds = (database: CatalogDatabase, key: number): number[] =>
  JSON.parse(readColumn(database, key, 'pages') ?? '[]')

export const readTouched = (database: CatalogDatabase, key: number): string[] =>
  JSON.parse(readColumn(database, key, 'touched') ?? '[]')

/** A missing reading is damage, and fails as a parse error does. */
export const readTranscriptOfRow = (database: CatalogDatabase, key: number): Transcript =>
  JSON.parse(readColumn(database, key, 'transcript') ?? '')

export const readCursor = (database: CatalogDatabase, key: number): string | null => readColumn(database, key, 'cursor')

export function writeReading(database: CatalogDatabase, key: number, reading: Reading): void {
  database.run(
    `INSERT OR REPLACE INTO readings (key, pages, touched, transcript, cursor)
     VALUES (@key, @pages, @touched, @transcript, @cursor)`,
    {
      ...reading,
      key,
      pages: JSON.stringify(reading.pages),
      transcript: JSON.stringify(reading.transcript),
    },
  )
}

/** Makes the next read start from the beginning. */
export function clearCursor(database: CatalogDatabase, key: number): void {
  database.run('UPDATE readings SET cursor = NULL WHERE key = ?', key)
}

export function removeReading(database: CatalogDatabase, key: number): void {
  database.run('DELETE FROM readings WHERE key = ?', key)
}
