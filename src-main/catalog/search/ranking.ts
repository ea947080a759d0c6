import type { Hit } from '../session.ts'
import type { Term } from './query.ts'

/** `weight` is the term's share of the query: the rarer the word, the larger. The shares add up to 1. */
export interface WeighedTerm extends Term {
  weight: number
  pages: Set<number>
  /** `pattern` with the global flag. */
  everywhere: RegExp
}

/** The stretch of a text that holds most of the query. */
export interface Stretch {
  terms: WeighedTerm[]
  start: number
}

/** How many characters may lie between words that count as being in one place. */
const nearness = 200
/** A word's later occurrences in one text are not looked at. */
const mostOccurrences = 200

/** The root damps it, since the rarest word of a loose query is often the one that the session never used. */
export const rarityOf = (pages: number, of: number): number => Math.sqrt(Math.log(1 + (of + 1) / (pages + 1)))

export const weightOf = (terms: Iterable<WeighedTerm>): number =>
  [...terms].reduce((sum, { weight }) => sum + weight, 0)

export function bestStretch(text: string, terms: WeighedTerm[]): Stretch | undefined {
  const places: { term: WeighedTerm; index: number }[] = []
  let present = 0
  for (const term of terms) {
    const { everywhere } = term
    const before = places.length
    everywhere.lastIndex = 0
    for (let match = everywhere.exec(text); match; match = everywhere.exec(text))
      if (places.push({ term, index: match.index }) - before === mostOccurrences) break
    if (places.length > before) present++
  }
  if (present === 0) return undefined
  places.sort((a, b) => a.index - b.index)
  let best: Stretch = { terms: [], start: 0 }
  for (const [first, { index: start }] of places.entries()) {
    const near = new Set<WeighedTerm>()
    for (let at = first; (places[at]?.index ?? Number.POSITIVE_INFINITY) <= start + nearness; at++)
      near.add(places[at]?.term as WeighedTerm)
    if (weightOf(near) > weightOf(best.terms)) best = { terms: [...near], start }
    if (near.size === present) break
  }
  return best
}

/** What was found of a query in one session. */
export interface Evidence {
  passages: (Stretch & { kind: Hit['kind'] })[]
  /** The terms that it holds anywhere. */
  terms: WeighedTerm[]
  /** It holds a query of several words letter for letter. */
  hasPhrase: boolean
  /** The BM25 score of its best page, as a share of the best of all. */
  relevance: number
}

/** What the person asked for says more about a session than what was mentioned on the way. */
const voices: Partial<Record<Hit['kind'], number>> = { title: 1, instruction: 1, reply: 0.8 }

/** A title with every word comes first, then the phrase. Below those, words count most in the title and in one place. */
export function scoreOf({ passages, terms, hasPhrase, relevance }: Evidence): number {
  const inTitle = weightOf(passages.find(({ kind }) => kind === 'title')?.terms ?? [])
  const together = passages.reduce((most, one) => Math.max(most, (voices[one.kind] ?? 0.6) * weightOf(one.terms)), 0)
  const tiers = Number(inTitle > 0.999) + Number(hasPhrase)
  return 3 * tiers + inTitle + together + (weightOf(terms) + relevance) / 2
}
