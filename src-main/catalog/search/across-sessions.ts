import { type Entry, type Event, isEntry } from '../../agents/events.ts'
import type { Hit } from '../session.ts'
import type { CatalogDatabase } from '../tables/database.ts'
import { readPage, readPageIds, readTouched } from '../tables/pages.ts'
import { countPages, eachTranscriptWith, findPageIds, rankByFacts, rankByWords } from '../tables/search.ts'
import { findMainRow, getRow, listSubagentRows, summaryIn, type TranscriptRow } from '../tables/transcripts.ts'
import { factsOf } from './facts.ts'
import { type HitPlace, hitMakerFor } from './hits.ts'
import { phraseOf, termsOf } from './query.ts'
import { bestStretch, rarityOf, type Stretch, scoreOf, type WeighedTerm, weightOf } from './ranking.ts'
import { patternOf, queryOf, searchableText, wordPatternOf } from './words.ts'

export interface SearchScope {
  limit: number
  includes(main: TranscriptRow): boolean
  /** Only the phrase, as it was typed. */
  exact?: boolean
  /** Only titles. */
  titles?: boolean
  /** Epoch milliseconds. */
  since?: number
  until?: number
}

/** Each session gets this many hits before any gets more, so that one long session does not crowd out the rest. */
const firstHits = 5
/** Words that lie apart or are missing are weak evidence, and only fill the list up to this many sessions. */
const enoughSessions = 10
/** How many sessions are read and scored: of those that the index ranks best, and of the latest with the phrase. */
const candidates = { byWords: 25, byFacts: 10, latest: 10 }
/** How many of a session's pages are read for its score. */
const pagesScored = 3

/** An entry, a title or a path that holds some of the query. */
interface Passage extends Stretch, HitPlace {
  row: TranscriptRow
  text: string
  hasPhrase: boolean
}

interface Page {
  id: number
  row: TranscriptRow
}

class Search {
  readonly #database: CatalogDatabase
  readonly #scope: SearchScope
  readonly #terms: WeighedTerm[]
  readonly #phrase: { inText: RegExp; inFact: RegExp; isLong: boolean; pages: Set<number> }
  /** The pages that hold every term. */
  readonly #wholePages: Set<number>
  readonly #pageCount: number
  readonly #mains = new Map<number, TranscriptRow | undefined>()
  readonly #passages = new Map<number, Passage[]>()

  constructor(database: CatalogDatabase, typed: string, scope: SearchScope) {
    this.#database = database
    this.#scope = scope
    this.#pageCount = countPages(database)
    const find: typeof findPageIds = scope.titles ? () => new Set() : findPageIds
    const terms = termsOf(database, typed, scope.exact ?? false).map((term) => {
      const pages = find(database, { query: term.query })
      return { ...term, pages, weight: rarityOf(pages.size, this.#pageCount) }
    })
    const total = weightOf(terms)
    this.#terms = terms.map((term) => ({ ...term, weight: term.weight / total }))
    this.#wholePages = terms
      .map(({ pages }) => pages)
      .reduce((all, one) => all.intersection(one), terms[0]?.pages ?? new Set())
    const phrase = scope.exact ? typed : phraseOf(typed)
    const query = queryOf(phrase)
    const [start = ''] = phrase.trim().split(/\s/)
    this.#phrase = {
      inText: patternOf(phrase),
      inFact: wordPatternOf(phrase),
      isLong: /\s/.test(phrase.trim()),
      pages: find(database, query ? { query } : { text: JSON.stringify(start).slice(1, -1) }),
    }
  }

  /** Each session's hits, which are found only as they are asked for. The likeliest sessions are scored, and come first. */
  *sessions(): Generator<{ hits: Iterator<Hit>; weakHits?(): Hit[] }> {
    const likely = this.#likelySessions()
    const scored = [...likely.values()].map(({ main, relevance }) => {
      const pages = this.#pagesOf(main)
      const passages = [...this.#factsOf(main), ...this.#bestPages(pages).flatMap((page) => this.#passagesIn(page))]
      const terms = new Set(this.#terms.filter(({ pattern }) => passages.some(({ text }) => pattern.test(text))))
      const hasPhrase = this.#phrase.isLong && passages.some((one) => one.hasPhrase)
      return { main, passages, score: scoreOf({ passages, terms, hasPhrase, relevance }) }
    })
    for (const { main, passages } of scored.sort((a, b) => b.score - a.score || b.main.updatedAt - a.main.updatedAt))
      yield { hits: this.#hitsOf(main), weakHits: () => this.#weakHits(main, passages) }
    const seen = new Set(likely.keys())
    for (const main of this.#otherSessions()) {
      if (!seen.has(main.id)) yield { hits: this.#hitsOf(main) }
      seen.add(main.id)
    }
  }

  #likelySessions(): Map<string, { main: TranscriptRow; relevance: number }> {
    const database = this.#database
    const likely = new Map<string, { main: TranscriptRow; relevance: number }>()
    const add = (ranked: Iterable<{ key: number; score?: number }>, most: number): void => {
      const added = new Set<string>()
      let best: number | undefined
      for (const { key, score = 0 } of ranked) {
        const main = this.#mainOf(key)
        if (!main) continue
        best ??= score
        if (!likely.has(main.id)) likely.set(main.id, { main, relevance: best && score / best })
        if (added.add(main.id).size === most) return
      }
    }
    // A word on most pages does nothing to their order, and would make SQLite rank them all.
    const telling = this.#terms.filter(
      ({ pages }) => pages.size > 0 && pages.size <= Math.max(100, this.#pageCount / 2),
    )
    if (telling.length > 0) add(rankByWords(database, this.#queryOf(telling, 'OR')), candidates.byWords)
    if (this.#terms.length > 0) add(this.#rankByFacts('OR'), candidates.byFacts)
    const latest = this.#phrase.pages.size > 0 ? this.#phrase.pages : this.#wholePages
    add(
      eachTranscriptWith(database, latest).map((key) => ({ key })),
      candidates.latest,
    )
    return likely
  }

  /** All that may hold the phrase or every word in one place, the latest first. */
  *#otherSessions(): Generator<TranscriptRow> {
    for (const pages of [this.#phrase.pages, this.#wholePages])
      for (const key of eachTranscriptWith(this.#database, pages)) yield* [this.#mainOf(key) ?? []].flat()
    for (const { key } of this.#terms.length > 0 ? this.#rankByFacts('AND') : [])
      yield* [this.#mainOf(key) ?? []].flat()
  }

  #queryOf(terms: WeighedTerm[], operator: 'AND' | 'OR'): string {
    return terms.map(({ query }) => query).join(` ${operator} `)
  }

  #rankByFacts(operator: 'AND' | 'OR'): Iterable<{ key: number }> {
    return rankByFacts(
      this.#database,
      `${this.#scope.titles ? 'title : ' : ''}(${this.#queryOf(this.#terms, operator)})`,
    )
  }

  /** The session that a transcript belongs to, if that is in the scope. */
  #mainOf(key: number): TranscriptRow | undefined {
    if (!this.#mains.has(key)) {
      const row = getRow(this.#database, key)
      const main = row && findMainRow(this.#database, row)
      this.#mains.set(key, main && this.#scope.includes(main) ? main : undefined)
    }
    return this.#mains.get(key)
  }

  #familyOf(main: TranscriptRow): TranscriptRow[] {
    return [main, ...listSubagentRows(this.#database, main)]
  }

  #pagesOf(main: TranscriptRow): Page[] {
    return this.#familyOf(main).flatMap((row) => readPageIds(this.#database, row.key).map((id) => ({ id, row })))
  }

  /** The page with the phrase or with most of the query, and then those that add most to it. */
  #bestPages(pages: Page[]): Page[] {
    const best = new Set(pages.filter(({ id }) => this.#phrase.pages.has(id)).slice(0, 1))
    for (let lacking = this.#terms; best.size < pagesScored; ) {
      lacking = lacking.filter((term) => ![...best].some(({ id }) => term.pages.has(id)))
      const gains = pages.map(({ id }) => weightOf(lacking.filter((term) => term.pages.has(id))))
      const most = gains.reduce((a, b) => Math.max(a, b), 0)
      if (most === 0) break
      best.add(pages[gains.indexOf(most)] as Page)
    }
    return [...best]
  }

  #isInTime(time: number): boolean {
    const { since = 0, until = Number.POSITIVE_INFINITY } = this.#scope
    return since <= time && time < until
  }

  #passageOf(row: TranscriptRow, text: string | undefined, place: HitPlace, phrase: RegExp): Passage[] {
    if (!text || !this.#isInTime(place.time ?? row.updatedAt)) return []
    const hasPhrase = phrase.test(text)
    const stretch = hasPhrase ? { terms: this.#terms, start: text.search(phrase) } : bestStretch(text, this.#terms)
    return stretch ? [{ ...place, ...stretch, row, text, hasPhrase }] : []
  }

  #passagesIn({ id, row }: Page): Passage[] {
    let passages = this.#passages.get(id)
    if (!passages) {
      const { first, events } = readPage(this.#database, id)
      passages = entriesIn(events).flatMap((entry, index) =>
        this.#passageOf(
          row,
          searchableText(entry),
          { kind: entry.type, at: first + index, time: entry.time },
          this.#phrase.inText,
        ),
      )
      this.#passages.set(id, passages)
    }
    return passages
  }

  #factsOf(main: TranscriptRow): Passage[] {
    const { session } = summaryIn(main)
    const { title, folder, branch } = factsOf(session, [])
    const of = (row: TranscriptRow, kind: Hit['kind'], text: string): Passage[] =>
      this.#terms.length > 0 ? this.#passageOf(row, text, { kind }, this.#phrase.inFact) : []
    if (this.#scope.titles) return of(main, 'title', title)
    const files = this.#familyOf(main).flatMap((row) =>
      factsOf(session, readTouched(this.#database, row.key)).files.flatMap((path) => of(row, 'file', path)),
    )
    return [...of(main, 'title', title), ...of(main, 'folder', folder), ...of(main, 'branch', branch), ...files]
  }

  /** Places with the phrase, then places with all its words. A title or a path is given only if no entry has them. */
  *#hitsOf(main: TranscriptRow): Generator<Hit> {
    const pages = this.#pagesOf(main)
    const hasAll = ({ terms }: Passage): boolean => !this.#scope.exact && terms.length === this.#terms.length
    let isFound = false
    for (const [match, wanted] of [
      ['phrase', this.#phrase.pages],
      ['words', this.#wholePages],
    ] as const) {
      const fits = (passage: Passage): boolean =>
        passage.hasPhrase ? match === 'phrase' : match === 'words' && hasAll(passage)
      for (const page of pages.filter(({ id }) => wanted.has(id))) {
        for (const passage of this.#passagesIn(page).filter(fits)) {
          isFound = true
          yield this.#hitOf(main, passage, match)
        }
      }
      for (const passage of isFound ? [] : this.#factsOf(main).filter(fits)) {
        isFound = true
        yield this.#hitOf(main, passage, match)
      }
    }
  }

  /** The few places that together hold most of the query, if that is enough of it. */
  #weakHits(main: TranscriptRow, passages: Passage[]): Hit[] {
    if (this.#scope.exact) return []
    // An entry is a place to go to, so it is preferred to a title or a path that holds as much.
    const inOrder = passages.toSorted((a, b) => Number(a.at === undefined) - Number(b.at === undefined))
    const chosen: Passage[] = []
    let lacking = this.#terms
    while (lacking.length > 0) {
      const stretches = inOrder.map(({ text, ...rest }) => (chosen.length === 0 ? rest : bestStretch(text, lacking)))
      const gains = stretches.map((stretch) => weightOf(stretch?.terms ?? []))
      const index = gains.indexOf(gains.reduce((a, b) => Math.max(a, b), 0))
      const [passage, stretch] = [inOrder[index], stretches[index]]
      if (!passage || !stretch) break
      chosen.push({ ...passage, ...stretch })
      lacking = lacking.filter((term) => !stretch.terms.includes(term))
    }
    const { length } = this.#terms
    if (lacking.some(({ required }) => required) || length - lacking.length < Math.max(2, length / 2)) return []
    const rank = ({ terms }: Passage): number => this.#terms.indexOf(terms[0] as WeighedTerm) - length * terms.length
    chosen.sort((a, b) => rank(a) - rank(b))
    return chosen.map((passage) => this.#hitOf(main, passage, lacking.length === 0 ? 'spread' : 'some'))
  }

  #hitOf(main: TranscriptRow, passage: Passage, match: Hit['match']): Hit {
    const { row, text, kind, start, hasPhrase } = passage
    const patterns = hasPhrase ? [this.#phrase.inText] : this.#terms.map(({ pattern }) => pattern)
    const place = kind === 'file' ? this.#findEdit(row, text) : passage
    return hitMakerFor(main, row)({ match, patterns }, text, place, start)
  }

  /** The last call that changed a file. */
  #findEdit({ key }: TranscriptRow, path: string): HitPlace {
    const ending = path.replace(/^~\//, '')
    const name = JSON.stringify(ending.split('/').at(-1)).slice(1)
    const isEdit = (event: Event): boolean =>
      event.type === 'call' && (event.files ?? []).some((file) => file.replaceAll('\\', '/').endsWith(ending))
    for (const id of readPageIds(this.#database, key).reverse()) {
      const { first, events } = readPage(this.#database, id)
      const entries = events.includes(name) ? entriesIn(events) : []
      const index = entries.findLastIndex(isEdit)
      if (index >= 0) return { kind: 'file', at: first + index, time: entries[index]?.time }
    }
    return { kind: 'file' }
  }
}

const entriesIn = (events: string): Entry[] => (JSON.parse(events) as Event[]).filter(isEntry)

/** Searches the words, titles, folders and files of the sessions in the scope. Hits come session by session, the best first. */
export function searchAll(database: CatalogDatabase, typed: string, scope: SearchScope): Hit[] {
  const found: { own: Hit[]; hits: Iterator<Hit> }[] = []
  let total = 0

  function take(own: Hit[], hits: Iterator<Hit>, most: number): void {
    while (total < scope.limit && own.length < most) {
      const { done, value: hit } = hits.next()
      if (done) return
      own.push(hit)
      total++
    }
  }

  for (const { hits, weakHits } of new Search(database, typed, scope).sessions()) {
    const own: Hit[] = []
    take(own, hits, firstHits)
    if (own.length === 0 && weakHits && found.length < enoughSessions) take(own, weakHits().values(), firstHits)
    if (own.length > 0) found.push({ own, hits })
    if (total >= scope.limit) break
  }
  for (const { own, hits } of found) take(own, hits, scope.limit)
  return found.flatMap(({ own }) => own)
}
