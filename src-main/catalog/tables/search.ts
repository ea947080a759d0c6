import type { CatalogDatabase } from './database.ts'

// The two full-text indexes. `words` has a row for each page, and `facts` one for each transcript.

/** The indexed words of plain letters that start so, but for those that start with `except`. */
export function listWordsStarting(database: CatalogDatabase, start: string, except: string): string[] {
  const within = (from: string, to: string): string[] =>
    ['word_list', 'fact_list'].flatMap((list) =>
      database
        .all<{ term: string }>(`SELECT term FROM ${list} WHERE term >= ? AND term < ?`, from, to)
        .map(({ term }) => term),
    )
  // "{" follows "z". Passing over a word saves SQLite from counting its places.
  const words = except.startsWith(start)
    ? [...within(start, except), ...within(`${except}{`, `${start}{`)]
    : within(start, `${start}{`)
  return [...new Set(words)].filter((word) => /^[a-z]+$/.test(word))
}

/** The ids of the pages that match a full-text query, or hold a text as it is. */
export function findPageIds(database: CatalogDatabase, sought: { query: string } | { text: string }): Set<number> {
  const from = 'query' in sought ? 'words WHERE words MATCH @query' : 'pages WHERE instr(events, @text)'
  const found = database.get<{ ids: string }>(`SELECT json_group_array(rowid) AS ids FROM ${from}`, sought)
  return new Set(JSON.parse(found?.ids ?? '[]'))
}

export const countPages = (database: CatalogDatabase): number =>
  database.get<{ pages: number }>('SELECT count(*) AS pages FROM pages')?.pages ?? 0

/** With more pages than this, the latest are found sooner by going through the transcripts in order. */
const fewPages = 500

/** The transcripts that have one of these pages, the latest first. They are read as they are asked for. */
export function* eachTranscriptWith(database: CatalogDatabase, ids: Set<number>): Generator<{ key: number }> {
  const select = 'SELECT pages.id, key FROM'
  const order = 'ORDER BY updated_at DESC, transcripts.key DESC'
  const pages: Iterable<{ id: number; key: number }> =
    ids.size > fewPages
      ? database.each(`${select} transcripts CROSS JOIN pages USING (key) ${order}`)
      : database.all(
          `${select} pages CROSS JOIN transcripts USING (key) WHERE pages.id IN (SELECT value FROM json_each(?)) ${order}`,
          JSON.stringify([...ids]),
        )
  for (const { id, key } of pages) if (ids.has(id)) yield { key }
}

/** The transcripts whose pages match, the best first by BM25. One may come several times. */
export function* rankByWords(database: CatalogDatabase, query: string): Generator<{ key: number; score: number }> {
  const sql = 'SELECT rowid AS id, -bm25(words) AS score FROM words WHERE words MATCH ? ORDER BY score DESC'
  for (const { id, score } of database.each<{ id: number; score: number }>(sql, query)) {
    const page = database.get<{ key: number }>('SELECT key FROM pages WHERE id = ?', id)
    if (page) yield { key: page.key, score }
  }
}

/** The transcripts whose facts match, the best first by BM25. A title counts for more than a path. */
export const rankByFacts = (database: CatalogDatabase, query: string): Iterable<{ key: number }> =>
  database.each('SELECT rowid AS key FROM facts WHERE facts MATCH ? ORDER BY bm25(facts, 5, 1)', query)

export function writeFacts(database: CatalogDatabase, key: number, title: string, places: string): void {
  database.run('INSERT OR REPLACE INTO facts (rowid, title, places) VALUES (?, ?, ?)', key, title, places)
}

export function removeFacts(database: CatalogDatabase, key: number): void {
  database.run('DELETE FROM facts WHERE rowid = ?', key)
}
