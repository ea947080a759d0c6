import Database from 'better-sqlite3'
import type { CatalogDatabase } from '../tables/database.ts'
import { listWordsStarting } from '../tables/search.ts'

// The index holds words as they were written, so that a phrase and the start of a word are found exactly. It is the
// query that is stemmed, into the forms that the index has.

/** SQLite offers its stemmer only as a tokenizer, so the words go through a table of their own. */
const schema = `CREATE VIRTUAL TABLE words USING fts5 (word, tokenize = porter, content = '');
  CREATE VIRTUAL TABLE stems USING fts5vocab (words, instance)`

function stemsOf(stemmer: Database.Database, words: string[]): string[] {
  stemmer.exec("INSERT INTO words (words) VALUES ('delete-all')")
  stemmer.prepare('INSERT INTO words (rowid, word) SELECT key, value FROM json_each(?)').run(JSON.stringify(words))
  return stemmer.prepare<[], string>('SELECT term FROM stems ORDER BY doc').pluck().all()
}

/** What all forms of a stem start with: "polici" stands for "policy" too, and "hope" for "hoping". */
const startOf = (stem: string): string => (stem.length > 3 ? stem.replace(/(?:[ei]|(?<=b)l)$/, '') : stem)

/** For each English word, the other words in the index that have its stem and do not merely continue it. */
export function findOtherForms(database: CatalogDatabase, typed: string[]): Map<string, string[]> {
  const words = typed.filter((word) => /^[a-z]{3,40}$/.test(word))
  if (words.length === 0) return new Map()
  const stemmer = new Database(':memory:').exec(schema)
  try {
    return new Map(
      stemsOf(stemmer, words).map((stem, index) => {
        const word = words[index] as string
        const near = stem.length < 3 ? [] : listWordsStarting(database, startOf(stem), word)
        const stems = stemsOf(stemmer, near)
        return [word, near.filter((_, at) => stems[at] === stem)]
      }),
    )
  } finally {
    stemmer.close()
  }
}
