import { type Entry, type Event, isEntry } from '../../agents/events.ts'
import type { Hit } from '../session.ts'
import type { CatalogDatabase } from '../tables/database.ts'
import { readPage, readPageIds, readTouched } from '../tables/pages.ts'
import { listSubagentRows, summaryIn, type TranscriptRow } from '../tables/transcripts.ts'
import { factsOf } from './facts.ts'
import { type HitPlace, hitMakerFor } from './hits.ts'
import { bestStretch, type Stretch, scoreOf, type WeighedTerm, weightOf } from './ranking.ts'
import type { Sought } from './sought.ts'
import { searchableText } from './words.ts'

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

const entriesIn = (events: string): Entry[] => (JSON.parse(events) as Event[]).filter(isEntry)

/** What the catalog holds of a query in one session and its subagents. Pages are read only as they are needed. */
export class SessionSearch {
  readonly main: TranscriptRow
  readonly #database: CatalogDatabase
  readonly #sought: Sought
  readonly #family: TranscriptRow[]
  readonly #pages: Page[]
  readonly #passages = new Map<number, Passage[]>()
  #inFacts: Passage[] | undefined

  constructor(database: CatalogDatabase, main: TranscriptRow, sought: Sought) {
    this.main = main
    this.#database = database
    this.#sought = sought
    this.#family = [main, ...listSubagentRows(database, main)]
    this.#pages = this.#family.flatMap((row) => readPageIds(database, row.key).map((id) => ({ id, row })))
  }

  score(relevance: number): number {
    const passages = this.#bestPassages()
    const terms = this.#sought.terms.filter(({ pattern }) => passages.some(({ text }) => pattern.test(text)))
    const hasPhrase = this.#sought.phrase.hasSeveralWords && passages.some((one) => one.hasPhrase)
    return scoreOf({ passages, terms, hasPhrase, relevance })
  }

  #bestPassages(): Passage[] {
    return [...this.#facts(), ...this.#bestPages().flatMap((page) => this.#passagesIn(page))]
  }

  #facts(): Passage[] {
    this.#inFacts ??= this.#findInFacts()
    return this.#inFacts
  }

  /** The page with the phrase or with most of the query, and then those that add most to it. */
  #bestPages(): Page[] {
    const pages = this.#pages
    const { phrase, pagesWithAllTerms } = this.#sought
    const whole = pages.find(({ id }) => phrase.pages.has(id)) ?? pages.find(({ id }) => pagesWithAllTerms.has(id))
    const best = new Set(whole ? [whole] : [])
    for (let lacking = this.#sought.terms; best.size < pagesScored; ) {
      lacking = lacking.filter((term) => ![...best].some(({ id }) => term.pages.has(id)))
      const gains = pages.map(({ id }) => weightOf(lacking.filter((term) => term.pages.has(id))))
      const most = gains.reduce((a, b) => Math.max(a, b), 0)
      if (most === 0) break
      best.add(pages[gains.indexOf(most)] as Page)
    }
    return [...best]
  }

  #isInTime(time: number): boolean {
    const { since = 0, until = Number.POSITIVE_INFINITY } = this.#sought
    return since <= time && time < until
  }

  #passageOf(row: TranscriptRow, text: string | undefined, place: HitPlace, phrase: RegExp): Passage[] {
    if (!text || !this.#isInTime(place.time ?? row.updatedAt)) return []
    const hasPhrase = phrase.test(text)
    const stretch = hasPhrase
      ? { terms: this.#sought.terms, start: text.search(phrase) }
      : bestStretch(text, this.#sought.terms)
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
          this.#sought.phrase.inText,
        ),
      )
      this.#passages.set(id, passages)
    }
    return passages
  }

  #findInFacts(): Passage[] {
    const main = this.main
    const { session } = summaryIn(main)
    const { title, folder, branch } = factsOf(session, [])
    const of = (row: TranscriptRow, kind: Hit['kind'], text: string): Passage[] =>
      this.#sought.terms.length > 0 ? this.#passageOf(row, text, { kind }, this.#sought.phrase.inFact) : []
    if (this.#sought.titles) return of(main, 'title', title)
    const files = this.#family.flatMap((row) =>
      factsOf(session, readTouched(this.#database, row.key)).files.flatMap((path) => of(row, 'file', path)),
    )
    return [...of(main, 'title', title), ...of(main, 'folder', folder), ...of(main, 'branch', branch), ...files]
  }

  /** Places with the phrase, then places with all its words. A title or a path is given only if no entry has them. */
  *hits(): Generator<Hit> {
    const hasAll = ({ terms }: Passage): boolean => !this.#sought.exact && terms.length === this.#sought.terms.length
    let isFound = false
    for (const [match, wanted] of [
      ['phrase', this.#sought.phrase.pages],
      ['words', this.#sought.pagesWithAllTerms],
    ] as const) {
      const fits = (passage: Passage): boolean =>
        passage.hasPhrase ? match === 'phrase' : match === 'words' && hasAll(passage)
      for (const page of this.#pages.filter(({ id }) => wanted.has(id))) {
        for (const passage of this.#passagesIn(page).filter(fits)) {
          isFound = true
          yield this.#hitOf(passage, match)
        }
      }
      for (const passage of isFound ? [] : this.#facts().filter(fits)) {
        isFound = true
        yield this.#hitOf(passage, match)
      }
    }
  }

  /** The few places that together hold most of the query, if that is enough of it. */
  weakHits(): Hit[] {
    if (this.#sought.exact) return []
    // An entry is a place to go to, so it is preferred to a title or a path that holds as much.
    const inOrder = this.#bestPassages().sort((a, b) => Number(a.at === undefined) - Number(b.at === undefined))
    const chosen: Passage[] = []
    let lacking = this.#sought.terms
    while (lacking.length > 0) {
      const stretches = inOrder.map(({ text, ...rest }) => (chosen.length === 0 ? rest : bestStretch(text, lacking)))
      const gains = stretches.map((stretch) => weightOf(stretch?.terms ?? []))
      const index = gains.indexOf(gains.reduce((a, b) => Math.max(a, b), 0))
      const [passage, stretch] = [inOrder[index], stretches[index]]
      if (!passage || !stretch) break
      chosen.push({ ...passage, ...stretch })
      lacking = lacking.filter((term) => !stretch.terms.includes(term))
    }
    const { length } = this.#sought.terms
    if (lacking.some(({ required }) => required) || length - lacking.length < Math.max(2, length / 2)) return []
    const rank = ({ terms }: Passage): number =>
      this.#sought.terms.indexOf(terms[0] as WeighedTerm) - length * terms.length
    chosen.sort((a, b) => rank(a) - rank(b))
    return chosen.map((passage) => this.#hitOf(passage, lacking.length === 0 ? 'spread' : 'some'))
  }

  #hitOf(passage: Passage, match: Hit['match']): Hit {
    const { row, text, kind, start, hasPhrase } = passage
    const patterns = hasPhrase ? [this.#sought.phrase.inText] : this.#sought.terms.map(({ pattern }) => pattern)
    const place = kind === 'file' ? this.#findEdit(row, text) : passage
    return hitMakerFor(this.main, row)({ match, patterns }, text, place, start)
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
