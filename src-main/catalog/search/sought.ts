import type { CatalogDatabase } from '../tables/database.ts'
import { countPages, findPageIds } from '../tables/search.ts'
import type { TranscriptRow } from '../tables/transcripts.ts'
import { phraseOf, termsOf } from './query.ts'
import { rarityOf, type WeighedTerm, weightOf } from './ranking.ts'
import { patternOf, queryOf, wordPatternOf } from './words.ts'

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

/** A query, and what the index knows of it. */
export interface Sought extends SearchScope {
  terms: WeighedTerm[]
  /** A word on most pages does nothing to their order, so ranking leaves it out. */
  tellingTerms: WeighedTerm[]
  /** `pages` may hold it: the index ignores punctuation. */
  phrase: { inText: RegExp; inFact: RegExp; hasSeveralWords: boolean; pages: Set<number> }
  /** These may hold every term in one place. */
  pagesWithAllTerms: Set<number>
}

/** About as many words as fit into a stretch. */
const nearWords = 35

export function lookUp(database: CatalogDatabase, typed: string, scope: SearchScope): Sought {
  const find: typeof findPageIds = scope.titles ? () => new Set() : findPageIds
  const pageCount = countPages(database)
  const found = termsOf(database, typed, scope.exact ?? false).map((term) => {
    const pages = find(database, { query: term.query })
    return { ...term, pages, everywhere: new RegExp(term.pattern, 'gi'), weight: rarityOf(pages.size, pageCount) }
  })
  const terms = found.map((term) => ({ ...term, weight: term.weight / weightOf(found) }))
  const phrase = scope.exact ? typed : phraseOf(typed)
  const [query, words] = [queryOf(phrase), phrase.trim().split(/\s+/)]
  const near = `NEAR(${terms.map(({ start }) => start).join(' ')}, ${nearWords})`
  return {
    ...scope,
    terms,
    tellingTerms: terms.filter(({ pages }) => pages.size > 0 && pages.size <= Math.max(100, pageCount / 2)),
    phrase: {
      inText: patternOf(phrase),
      inFact: wordPatternOf(phrase),
      hasSeveralWords: words.length > 1,
      pages: find(database, query ? { query } : { text: JSON.stringify(words[0]).slice(1, -1) }),
    },
    pagesWithAllTerms: terms.length > 1 ? find(database, { query: near }) : (terms[0]?.pages ?? new Set()),
  }
}
