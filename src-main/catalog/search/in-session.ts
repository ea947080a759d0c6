import { type Event, isEntry } from '../../agents/events.ts'
import type { Machine } from '../../system/machine.ts'
import { replay } from '../entries.ts'
import { NumberingSink } from '../indexing/sink.ts'
import type { Hit } from '../session.ts'
import type { CatalogDatabase } from '../tables/database.ts'
import type { TranscriptRow } from '../tables/transcripts.ts'
import { listSubagentRows } from '../tables/transcripts.ts'
import { type HitMaker, type HitPlace, hitMakerFor, type SearchTerms } from './hits.ts'
import { phraseOf } from './query.ts'
import { patternOf, searchableText, wordPatternOf, wordsIn } from './words.ts'

/** Finds entries that hold the phrase and, apart from them, entries that hold all its words. */
class SearchSink extends NumberingSink {
  readonly found: (SearchTerms & { hits: Map<number, Hit> })[]
  readonly #calls = new Map<string, HitPlace>()
  readonly #hitOf: HitMaker
  readonly #limit: number

  constructor(hitOf: HitMaker, sought: SearchTerms[], limit: number) {
    super()
    this.found = sought.map((one) => ({ ...one, hits: new Map() }))
    this.#hitOf = hitOf
    this.#limit = limit
  }

  override get detail(): boolean {
    return !this.full
  }

  override get full(): boolean {
    return this.found[0]?.hits.size === this.#limit
  }

  protected take(event: Event, at: number): void {
    if (event.type === 'call') {
      const place: HitPlace = { kind: 'call', at, time: event.time }
      if (event.id) this.#calls.set(event.id, place)
      for (const text of [event.input, event.command, event.output]) this.#try(text, place)
    } else if (event.type === 'result') this.#try(event.output, this.#calls.get(event.id) ?? { kind: 'call', at })
    else if (isEntry(event)) this.#try(searchableText(event), { kind: event.type, at, time: event.time })
  }

  #try(text: string | undefined, place: HitPlace): void {
    const { at = 0 } = place
    for (const sought of this.found) {
      const { hits, patterns } = sought
      if (text && hits.size < this.#limit && !hits.has(at) && patterns.every((pattern) => pattern.test(text)))
        hits.set(at, this.#hitOf(sought, text, place))
    }
  }
}

/** Everything in one session and its subagents, tool input and output included. It reads the transcripts. */
export async function searchSession(
  database: CatalogDatabase,
  machine: Machine,
  main: TranscriptRow,
  typed: string,
  { limit, exact }: { limit: number; exact?: boolean },
): Promise<Hit[]> {
  const phrase = exact ? typed : phraseOf(typed)
  const words = exact || phrase !== typed ? [] : wordsIn(phrase)
  const sought: SearchTerms[] = [{ match: 'phrase', patterns: [patternOf(phrase)] }]
  if (words.length > 1) sought.push({ match: 'words', patterns: words.map(wordPatternOf) })
  const [phrases, loose]: [Hit[], Hit[]] = [[], []]
  for (const row of [main, ...listSubagentRows(database, main)]) {
    if (phrases.length >= limit) break
    const sink = new SearchSink(hitMakerFor(main, row), sought, limit - phrases.length)
    await replay(database, machine, row, sink)
    for (const { match, hits } of sink.found) {
      const list = match === 'phrase' ? phrases : loose
      for (const [, hit] of [...hits].sort(([a], [b]) => a - b)) list.push(hit)
    }
  }
  const refs = new Set(phrases.map(({ ref }) => ref))
  return [...phrases, ...loose.filter(({ ref }) => !refs.has(ref))].slice(0, limit)
}
