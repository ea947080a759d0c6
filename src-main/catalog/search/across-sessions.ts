import { remembering } from '../../system/remembering.ts'
import type { Hit } from '../session.ts'
import type { CatalogDatabase } from '../tables/database.ts'
import { eachTranscriptWith, rankByFacts, rankByWords } from '../tables/search.ts'
import { findMainRow, getRow, type TranscriptRow } from '../tables/transcripts.ts'
import type { Term } from './query.ts'
import { SessionSearch } from './session-search.ts'
import { lookUp, type SearchScope, type Sought } from './sought.ts'

/** Each session gets this many hits before any gets more, so that one long session does not crowd out the rest. */
const firstHits = 5
/** Words that lie apart or are missing are weak evidence, and only fill the list up to this many sessions. */
const enoughSessions = 10
/** How many sessions are read and scored: of those that the index ranks best, and of the latest with the phrase. */
const candidates = { byWords: 25, byFacts: 10, latest: 10 }

type Ranked = Iterable<{ key: number; score?: number }>

const joined = (terms: Term[], operator: 'AND' | 'OR'): string => terms.map(({ query }) => query).join(` ${operator} `)

/** The likeliest sessions by their scores, and then all others that may have the phrase or every word in one place. */
function* sessionsFor(database: CatalogDatabase, sought: Sought): Generator<[SessionSearch, isLikely: boolean]> {
  const { terms, tellingTerms, phrase, pagesWithAllTerms, titles, includes } = sought
  const mainOf = remembering((key: number): TranscriptRow | null => {
    const row = getRow(database, key)
    const main = row && findMainRow(database, row)
    return main && includes(main) ? main : null
  })
  const byFacts = (operator: 'AND' | 'OR'): Ranked =>
    terms.length > 0 ? rankByFacts(database, `${titles ? 'title : ' : ''}(${joined(terms, operator)})`) : []

  const likely = new Map<string, { search: SessionSearch; score: number }>()
  function add(ranked: Ranked, most: number): void {
    const added = new Set<string>()
    let best: number | undefined
    for (const { key, score = 0 } of ranked) {
      const main = mainOf(key)
      if (!main) continue
      best ??= score
      if (!likely.has(main.id)) {
        const search = new SessionSearch(database, main, sought)
        likely.set(main.id, { search, score: search.score(best && score / best) })
      }
      if (added.add(main.id).size === most) return
    }
  }
  if (tellingTerms.length > 0) add(rankByWords(database, joined(tellingTerms, 'OR')), candidates.byWords)
  add(byFacts('OR'), candidates.byFacts)
  add(eachTranscriptWith(database, phrase.pages.size > 0 ? phrase.pages : pagesWithAllTerms), candidates.latest)
  const inOrder = [...likely.values()].sort(
    (a, b) => b.score - a.score || b.search.main.updatedAt - a.search.main.updatedAt,
  )
  for (const { search } of inOrder) yield [search, true]

  const seen = new Set(likely.keys())
  function* others(ranked: Ranked): Generator<[SessionSearch, boolean]> {
    for (const { key } of ranked) {
      const main = mainOf(key)
      if (!main || seen.has(main.id)) continue
      seen.add(main.id)
      yield [new SessionSearch(database, main, sought), false]
    }
  }
  yield* others(eachTranscriptWith(database, phrase.pages))
  yield* others(eachTranscriptWith(database, pagesWithAllTerms))
  yield* others(byFacts('AND'))
}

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

  for (const [search, isLikely] of sessionsFor(database, lookUp(database, typed, scope))) {
    const [own, hits]: [Hit[], Iterator<Hit>] = [[], search.hits()]
    take(own, hits, firstHits)
    if (own.length === 0 && isLikely && found.length < enoughSessions) take(own, search.weakHits().values(), firstHits)
    if (own.length > 0) found.push({ own, hits })
    if (total >= scope.limit) break
  }
  for (const { own, hits } of found) take(own, hits, scope.limit)
  return found.flatMap(({ own }) => own)
}
