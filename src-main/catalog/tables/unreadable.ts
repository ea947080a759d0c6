import type { Unreadable } from '../../agents/reader.ts'
import type { CatalogDatabase } from './database.ts'

export function keepUnreadable(database: CatalogDatabase, unreadable: Unreadable[]): void {
  const plain = unreadable.map(({ file, message }) => ({ file, message }))
  if (JSON.stringify(database.all('SELECT file, message FROM unreadable')) === JSON.stringify(plain)) return
  database.write(() => {
    database.run('DELETE FROM unreadable')
    for (const one of plain) database.run('INSERT INTO unreadable (file, message) VALUES (@file, @message)', one)
  })
}

/** With the transcripts that were found and could not be read. */
export const listUnreadable = (database: CatalogDatabase): Unreadable[] =>
  database.all(`SELECT file, message FROM unreadable
    UNION SELECT file, error FROM transcripts WHERE error NOT NULL AND source = ''`)
