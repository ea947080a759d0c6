import type { Transcript } from '../../agents/reader.ts'
import type { CatalogDatabase } from './database.ts'

/** The part of a transcript's row that is too large to load for a list. */
interface Reading {
  pages: number[]
  /** The absolute paths that it edited, as JSON. */
  touched: string
  transcript: Transcript
  /** Where the next read goes on from. */
  cursor: string | null
  /** Whether the pages say what commands printed. The index leaves that out, until a record is asked for. */
  withOutputs: boolean
}

function readColumn(
  database: CatalogDatabase,
  key: number,
  column: Exclude<keyof Reading, 'withOutputs'>,
): string | null {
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

export const hasOutputs = (database: CatalogDatabase, key: number): boolean =>
  database.get('SELECT 1 FROM readings WHERE key = ? AND with_outputs', key) !== undefined

export function writeReading(database: CatalogDatabase, key: number, reading: Reading): void {
  database.run(
    `INSERT OR REPLACE INTO readings (key, pages, touched, transcript, cursor, with_outputs)
     VALUES (@key, @pages, @touched, @transcript, @cursor, @withOutputs)`,
    {
      ...reading,
      key,
      pages: JSON.stringify(reading.pages),
      transcript: JSON.stringify(reading.transcript),
      withOutputs: Number(reading.withOutputs),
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
