import { type Event, isEntry } from '../agents/events.ts'
import { briefPath } from '../brief/paths.ts'
import type { CatalogDatabase } from './database.ts'
import { type Matcher, matcherFor, type Place, type Sought } from './hits.ts'
import { mainRow, pageIds, pageOf, type Row, rowsWhere, summaryIn } from './rows.ts'
import type { Hit } from './session.ts'
import { patternOf, queryOf, saidIn, storedPatternOf, wordPatternOf, wordsIn } from './words.ts'

export interface Scope {
  limit: number
  includes(main: Row): boolean
  /** Only the phrase, and not its words in another order. */
  exact?: boolean
  /** Epoch milliseconds. */
  since?: number
  until?: number
}

/** Each session gets this many hits before any gets more, so that one long session does not crowd out the rest. */
const firstHits = 5
/** More words than this are a quotation, which is not sought word by word across a whole session. */
const mostSpreadWords = 6

/** A transcript, and the session that it belongs to. */
interface Located {
  main: Row
  row: Row
  match: Matcher
}

/** Hits of one session, found only as they are asked for. */
type Candidate = [main: Row, hits: Iterator<Hit>]

/** The home folder is in nearly every path, and would match every session. */
const withoutHome = (folder: string): string =>
  folder.replace(/^(?:[A-Z]:)?[\\/](?:(?:home|Users)[\\/][^\\/]+|root\b)/i, '~')

class Search {
  readonly #database: CatalogDatabase
  readonly #scope: Scope
  readonly #located = new Map<number, Located | undefined>()

  constructor(database: CatalogDatabase, scope: Scope) {
    this.#database = database
    this.#scope = scope
  }

  /** Entries that hold every text. The latest sessions come first. */
  *inEntries(texts: string[], sought: Sought): Generator<Candidate> {
    for (const [key, pages] of this.#pagesWith(texts)) {
      const located = this.#locate(key)
      if (located) yield [located.main, this.#hitsIn(located, pages, texts, sought)]
    }
  }

  /** A title, folder, branch or changed file that holds every text. */
  *inFacts(texts: string[], sought: Sought): Generator<Candidate> {
    for (const key of this.#transcriptsWith(texts)) {
      const located = this.#locate(key)
      if (located) yield [located.main, this.#factHits(located, sought)]
    }
  }

  /** Sessions that hold each word somewhere, with one hit for each word. */
  *spread(words: string[]): Generator<Candidate> {
    const sessionsWith = (word: string): Map<number, Candidate[]> => {
      const sought: Sought = { match: 'spread', patterns: [wordPatternOf(word)] }
      return Map.groupBy([...this.inEntries([word], sought), ...this.inFacts([word], sought)], ([main]) => main.key)
    }
    const byWord: Map<number, Candidate[]>[] = []
    // The longest is likely the rarest, and a word that no session has ends the search.
    for (const word of words.toSorted((a, b) => b.length - a.length)) {
      if (byWord.at(-1)?.size === 0) return
      byWord.push(sessionsWith(word))
    }
    for (const [key, [first]] of byWord[0] ?? []) {
      if (!first || !byWord.every((sessions) => sessions.has(key))) continue
      const hits = byWord.map((sessions) => firstOf(sessions.get(key) ?? []))
      if (hits.every((hit) => hit !== undefined)) yield [first[0], hits.values()]
    }
  }

  #locate(key: number): Located | undefined {
    if (!this.#located.has(key)) {
      const [row] = rowsWhere(this.#database, 'key = ? AND summary IS NOT NULL', key)
      const main = row && mainRow(this.#database, row)
      let match: Matcher | undefined
      const lazily: Matcher = (...values) => {
        match ??= matcherFor(main as Row, row as Row)
        return match(...values)
      }
      this.#located.set(key, row && main && this.#scope.includes(main) ? { main, row, match: lazily } : undefined)
    }
    return this.#located.get(key)
  }

  /** The pages that may hold every text, by transcript. */
  #pagesWith(texts: string[]): Map<number, { id: number; key: number }[]> {
    const query = texts.flatMap((text) => queryOf(text) ?? []).join(' AND ')
    const [start = ''] = (texts[0] ?? '').trim().split(/\s/)
    const [condition, value] = query
      ? ['+pages.id IN (SELECT rowid FROM words WHERE words MATCH ?)', query]
      : ['instr(events, ?)', JSON.stringify(start).slice(1, -1)]
    const pages = this.#database.all<{ id: number; key: number }>(
      `SELECT pages.id, key FROM pages INDEXED BY pages_by_key JOIN transcripts USING (key)
       WHERE ${condition} ORDER BY updated_at DESC, key, first`,
      value,
    )
    return Map.groupBy(pages, ({ key }) => key)
  }

  /** The transcripts whose facts may hold every text. SQLite folds the case of ASCII only, so other letters are left open. */
  #transcriptsWith(texts: string[]): number[] {
    const likes = texts.map((text) => `%${text.trim().replace(/[^a-z\d]+/gi, '%')}%`)
    const facts = `concat(summary ->> '$.session.title', summary ->> '$.session.cwd', summary ->> '$.session.branch', touched)`
    const sql = `SELECT key FROM transcripts JOIN readings USING (key) WHERE summary IS NOT NULL
      AND NOT EXISTS (SELECT 1 FROM json_each(?) WHERE ${facts} NOT LIKE value) ORDER BY updated_at DESC`
    return this.#database.all<{ key: number }>(sql, JSON.stringify(likes)).map(({ key }) => key)
  }

  #isInTime({ main }: Located, time = main.updatedAt): boolean {
    const { since = 0, until = Number.POSITIVE_INFINITY } = this.#scope
    return since <= time && time < until
  }

  *#hitsIn(located: Located, pages: { id: number }[], texts: string[], sought: Sought): Generator<Hit> {
    const mayHold = texts.map(storedPatternOf)
    const named = new Set(pageIds(this.#database, located.row.key))
    for (const { id } of pages.filter((page) => named.has(page.id))) {
      const { first, events } = pageOf(this.#database, id)
      if (!mayHold.every((pattern) => pattern.test(events))) continue
      for (const [index, entry] of (JSON.parse(events) as Event[]).filter(isEntry).entries()) {
        const { type: kind, time } = entry
        const hit =
          this.#isInTime(located, time) && located.match(sought, saidIn(entry), { kind, at: first + index, time })
        if (hit) yield hit
      }
    }
  }

  *#factHits(located: Located, sought: Sought): Generator<Hit> {
    const { main, row, match } = located
    const { title, cwd, branch } = summaryIn(main).session
    const own = row.key === main.key && this.#isInTime(located) ? { title, folder: withoutHome(cwd), branch } : {}
    for (const [kind, text] of Object.entries(own)) {
      const hit = match(sought, text ?? undefined, { kind: kind as Hit['kind'] })
      if (hit) yield hit
    }
    const { touched } = this.#database.get('SELECT touched FROM readings WHERE key = ?', row.key) as { touched: string }
    for (const file of JSON.parse(touched) as string[]) {
      const path = withoutHome(briefPath(cwd, file))
      if (!sought.patterns.every((pattern) => pattern.test(path))) continue
      const edit = this.#findEdit(row, path)
      const hit = this.#isInTime(located, edit.time) && match(sought, path, edit)
      if (hit) yield hit
    }
  }

  /** The last call that changed a file. */
  #findEdit({ key }: Row, path: string): Place {
    const ending = path.replace(/^~\//, '')
    const name = JSON.stringify(ending.split('/').at(-1)).slice(1)
    const isEdit = (event: Event): boolean =>
      event.type === 'call' && (event.files ?? []).some((file) => file.replaceAll('\\', '/').endsWith(ending))
    for (const id of pageIds(this.#database, key).reverse()) {
      const { first, events } = pageOf(this.#database, id)
      const entries = events.includes(name) ? (JSON.parse(events) as Event[]).filter(isEntry) : []
      const index = entries.findLastIndex(isEdit)
      if (index >= 0) return { kind: 'file', at: first + index, time: entries[index]?.time }
    }
    return { kind: 'file' }
  }
}

function firstOf(candidates: Candidate[]): Hit | undefined {
  for (const [, hits] of candidates) {
    const { value } = hits.next()
    if (value) return value
  }
  return undefined
}

/**
 * What people and agents said, and what sessions were about, in the sessions of the scope. Hits come session by session:
 * first those with the phrase, then with all its words in one place, then with the words anywhere.
 */
export function searchAll(database: CatalogDatabase, phrase: string, scope: Scope): Hit[] {
  const search = new Search(database, scope)
  const words = scope.exact ? [] : wordsIn(phrase)
  const whole: Sought = { match: 'phrase', patterns: [patternOf(phrase)] }
  const each: Sought = { match: 'words', patterns: words.map(wordPatternOf) }
  const sessions = new Map<string, Map<string, Hit>>()
  const unfinished: Candidate[] = []
  let total = 0

  function take([main, hits]: Candidate, most: number): void {
    const own = sessions.get(main.id) ?? new Map<string, Hit>()
    while (total < scope.limit && own.size < most) {
      const { done, value: hit } = hits.next()
      if (done) return
      const place = `${hit.ref} ${hit.kind}`
      if (own.has(place)) continue
      sessions.set(main.id, own.set(place, hit))
      total++
    }
    unfinished.push([main, hits])
  }

  function takeAll(candidates: Iterable<Candidate>, onlyNew: boolean): void {
    if (total >= scope.limit) return
    for (const candidate of candidates) {
      if (!onlyNew || !sessions.has(candidate[0].id)) take(candidate, firstHits)
      if (total >= scope.limit) return
    }
  }

  takeAll(search.inEntries([phrase], whole), false)
  if (queryOf(phrase)) takeAll(search.inFacts([phrase], { ...whole, patterns: [wordPatternOf(phrase)] }), true)
  if (words.length > 1) {
    takeAll(search.inEntries(words, each), false)
    takeAll(search.inFacts(words, each), true)
    if (words.length <= mostSpreadWords) takeAll(search.spread(words), true)
  }
  for (const candidate of unfinished.splice(0)) take(candidate, scope.limit)
  return [...sessions.values()].flatMap((own) => [...own.values()])
}
