import { type Event, isEntry } from '../../agents/events.ts'
import { briefPath } from '../../record/paths.ts'
import type { Hit } from '../session.ts'
import type { CatalogDatabase } from '../tables/database.ts'
import { findPages, readPage, readPageIds, readTouched } from '../tables/pages.ts'
import type { TranscriptRow } from '../tables/transcripts.ts'
import { findMainRow, getRow, listFacts, listParentKeys, summaryIn } from '../tables/transcripts.ts'
import { type HitPlace, type Matcher, matcherFor, type SearchTerms } from './hits.ts'
import { patternOf, queryOf, searchableText, storedPatternOf, wordPatternOf, wordsIn } from './words.ts'

export interface SearchScope {
  limit: number
  includes(main: TranscriptRow): boolean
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
/** Words that lie anywhere in a session are weak evidence, and only fill the list up to this many sessions. */
const enoughSessions = 5
/** How many words may lie between those sought in one entry. Further apart, they count as spread. */
const nearness = 30

/** A transcript, and the session that it belongs to. */
interface Located {
  main: TranscriptRow
  row: TranscriptRow
  match: Matcher
}

/** Hits of one session, found only as they are asked for. */
type Candidate = [main: TranscriptRow, hits: Iterator<Hit>]

/** The home folder is in nearly every path, and would match every session. */
const withoutHome = (folder: string): string =>
  folder.replace(/^(?:[A-Z]:)?[\\/](?:(?:home|Users)[\\/][^\\/]+|root\b)/i, '~')

class Search {
  readonly #database: CatalogDatabase
  readonly #scope: SearchScope
  readonly #located = new Map<number, Located | undefined>()

  readonly #words: string[]
  #facts: { key: number; facts: string }[] | undefined

  constructor(database: CatalogDatabase, words: string[], scope: SearchScope) {
    this.#words = words
    this.#database = database
    this.#scope = scope
  }

  /** Entries that hold every text. The latest sessions come first. */
  *inEntries(texts: string[], sought: SearchTerms): Generator<Candidate> {
    for (const [key, pages] of this.#pagesWith(texts)) {
      const located = this.#locate(key)
      if (located) yield [located.main, this.#hitsIn(located, pages, texts, sought)]
    }
  }

  /** A title, folder, branch or changed file that holds every text. */
  *inFacts(texts: string[], sought: SearchTerms): Generator<Candidate> {
    for (const key of this.#transcriptsWith(texts)) {
      const located = this.#locate(key)
      if (located) yield [located.main, this.#factHits(located, sought)]
    }
  }

  /** Sessions that hold each word somewhere, with one hit for each word. */
  *spread(isFound: (main: TranscriptRow) => boolean): Generator<Candidate> {
    const byWord: { word: string; pages: Map<number, { id: number }[]>; keys: Set<number> }[] = []
    const mainKeyOf = this.#readMainKeys()
    let sessions: Set<number> | undefined
    // The longest is likely the rarest, and a word that no session has ends the search.
    for (const word of this.#words.toSorted((a, b) => b.length - a.length)) {
      const pages = this.#pagesWith([word])
      const keys = new Set([...pages.keys(), ...this.#transcriptsWith([word])])
      const own = new Set([...keys].map(mainKeyOf))
      sessions = new Set([...(sessions ?? own)].filter((key) => own.has(key)))
      if (sessions.size === 0) return
      byWord.push({ word, pages, keys })
    }
    const families = Map.groupBy(new Set(byWord.flatMap(({ keys }) => [...keys])), mainKeyOf)
    for (const key of sessions ?? []) {
      const family = (families.get(key) ?? []).flatMap((member) => this.#locate(member) ?? [])
      if (!family[0] || isFound(family[0].main)) continue
      const hits: Hit[] = []
      for (const { word, pages } of byWord) {
        const sought: SearchTerms = { match: 'spread', patterns: [wordPatternOf(word)] }
        const hit = firstOf([
          ...family.map((one) => this.#hitsIn(one, pages.get(one.row.key) ?? [], [word], sought)),
          ...family.map((one) => this.#factHits(one, sought)),
        ])
        if (!hit) break
        hits.push(hit)
      }
      if (hits.length === byWord.length) yield [family[0].main, hits.values()]
    }
  }

  /** Returns the key of the session that a transcript belongs to. */
  #readMainKeys(): (key: number) => number {
    const mains = new Map(listParentKeys(this.#database).map(({ key, main }) => [key, main]))
    return (key) => mains.get(key) ?? key
  }

  #locate(key: number): Located | undefined {
    if (!this.#located.has(key)) {
      const row = getRow(this.#database, key)
      const main = row && findMainRow(this.#database, row)
      let match: Matcher | undefined
      const lazily: Matcher = (...values) => {
        match ??= matcherFor(main as TranscriptRow, row as TranscriptRow)
        return match(...values)
      }
      this.#located.set(key, row && main && this.#scope.includes(main) ? { main, row, match: lazily } : undefined)
    }
    return this.#located.get(key)
  }

  /** The pages that may hold every text, by transcript. */
  #pagesWith(texts: string[]): Map<number, { id: number; key: number }[]> {
    const terms = texts.flatMap((text) => queryOf(text) ?? [])
    const isNear = terms.length > 1 && texts.length <= mostSpreadWords
    const query = isNear ? `NEAR(${terms.join(' ')}, ${nearness})` : terms.join(' AND ')
    const [start = ''] = (texts[0] ?? '').trim().split(/\s/)
    const pages = findPages(this.#database, query ? { query } : { text: JSON.stringify(start).slice(1, -1) })
    return Map.groupBy(pages, ({ key }) => key)
  }

  /** The transcripts whose facts may hold every text. */
  #transcriptsWith(texts: string[]): number[] {
    this.#facts ??= listFacts(this.#database)
    // Paths are spelt differently here than in a hit, so only runs of letters and digits are compared.
    const patterns = texts.flatMap((text) => text.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).map(patternOf)
    return this.#facts.flatMap(({ key, facts }) => (patterns.every((pattern) => pattern.test(facts)) ? key : []))
  }

  #isInTime({ main }: Located, time = main.updatedAt): boolean {
    const { since = 0, until = Number.POSITIVE_INFINITY } = this.#scope
    return since <= time && time < until
  }

  *#hitsIn(located: Located, pages: { id: number }[], texts: string[], sought: SearchTerms): Generator<Hit> {
    const mayHold = texts.map(storedPatternOf)
    if (pages.length === 0) return
    const named = new Set(readPageIds(this.#database, located.row.key))
    for (const { id } of pages.filter((page) => named.has(page.id))) {
      const { first, events } = readPage(this.#database, id)
      if (!mayHold.every((pattern) => pattern.test(events))) continue
      for (const [index, entry] of (JSON.parse(events) as Event[]).filter(isEntry).entries()) {
        const { type: kind, time } = entry
        const hit =
          this.#isInTime(located, time) &&
          located.match(sought, searchableText(entry), { kind, at: first + index, time })
        if (hit) yield hit
      }
    }
  }

  *#factHits(located: Located, sought: SearchTerms): Generator<Hit> {
    const { main, row, match } = located
    const { title, cwd, branch } = summaryIn(main).session
    const own = row.key === main.key && this.#isInTime(located) ? { title, folder: withoutHome(cwd), branch } : {}
    for (const [kind, text] of Object.entries(own)) {
      const hit = match(sought, text ?? undefined, { kind: kind as Hit['kind'] })
      if (hit) yield hit
    }
    for (const file of readTouched(this.#database, row.key)) {
      const path = withoutHome(briefPath(cwd, file))
      if (!sought.patterns.every((pattern) => pattern.test(path))) continue
      const edit = this.#findEdit(row, path)
      const hit = this.#isInTime(located, edit.time) && match(sought, path, edit)
      if (hit) yield hit
    }
  }

  /** The last call that changed a file. */
  #findEdit({ key }: TranscriptRow, path: string): HitPlace {
    const ending = path.replace(/^~\//, '')
    const name = JSON.stringify(ending.split('/').at(-1)).slice(1)
    const isEdit = (event: Event): boolean =>
      event.type === 'call' && (event.files ?? []).some((file) => file.replaceAll('\\', '/').endsWith(ending))
    for (const id of readPageIds(this.#database, key).reverse()) {
      const { first, events } = readPage(this.#database, id)
      const entries = events.includes(name) ? (JSON.parse(events) as Event[]).filter(isEntry) : []
      const index = entries.findLastIndex(isEdit)
      if (index >= 0) return { kind: 'file', at: first + index, time: entries[index]?.time }
    }
    return { kind: 'file' }
  }
}

function firstOf(sources: Iterator<Hit>[]): Hit | undefined {
  for (const hits of sources) {
    const { value } = hits.next()
    if (value) return value
  }
  return undefined
}

/**
 * Searches the words, titles, folders and files of the sessions in the scope. Hits come session by session:
 * first those with the phrase, then with all its words in one place, then with the words anywhere.
 */
export function searchAll(database: CatalogDatabase, phrase: string, scope: SearchScope): Hit[] {
  const search = new Search(database, wordsIn(phrase), scope)
  const words = scope.exact ? [] : wordsIn(phrase)
  const whole: SearchTerms = { match: 'phrase', patterns: [patternOf(phrase)] }
  const each: SearchTerms = { match: 'words', patterns: words.map(wordPatternOf) }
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
    if (words.length <= mostSpreadWords)
      takeAll(search.spread((main) => sessions.has(main.id)).take(Math.max(0, enoughSessions - sessions.size)), true)
  }
  for (const candidate of unfinished.splice(0)) take(candidate, scope.limit)
  return [...sessions.values()].flatMap((own) => [...own.values()])
}
