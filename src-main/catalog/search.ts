import { type Entry, type Event, isEntry } from '../agents/events.ts'
import { isWithin, refOf } from '../brief/digest.ts'
import type { Machine } from '../system/machine.ts'
import { redact } from '../system/secrets.ts'
import { oneLine } from '../system/text.ts'
import type { CatalogDatabase } from './database.ts'
import { replay } from './entries.ts'
import { mainRow, pageIds, pageOf, type Row, rowsWhere, subagentRows, summaryIn } from './rows.ts'
import type { Hit } from './session.ts'
import { NumberingSink } from './sink.ts'
import { patternOf, queryOf, saidIn, storedPatternOf } from './words.ts'

const margin = 80
/** Text this far around a hit is redacted, so that a secret which the excerpt cuts is still seen whole. */
const secretReach = 8000

function excerptAround(text: string, index: number, pattern: RegExp): string {
  const near = redact(text.slice(Math.max(0, index - secretReach), index + secretReach + pattern.source.length))
  const match = pattern.exec(near)
  const at = match?.index ?? Math.max(0, near.indexOf('[redacted'))
  const [start, end] = [Math.max(0, at - margin), at + (match?.[0].length ?? 0) + margin]
  const cut = near.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '')
  return `${start > 0 ? '…' : ''}${oneLine(cut)}${end < near.length ? '…' : ''}`
}

type Matcher = (text: string | undefined, at: number, kind: Entry['type']) => Hit | undefined

function matcherFor(main: Row, row: Row, pattern: RegExp): Matcher {
  const { title, cwd } = summaryIn(main).session
  const { abandoned } = summaryIn(row)
  return (text, at, kind) => {
    const index = text?.search(pattern) ?? -1
    if (!text || index < 0) return undefined
    const ref = refOf(at, row.key === main.key ? undefined : row.id)
    const excerpt = excerptAround(text, index, pattern)
    return { session: main.id, agent: main.agent, title, cwd, ref, kind, excerpt, abandoned: isWithin(abandoned, at) }
  }
}

/** Pages that may hold the phrase, those of the latest sessions first. */
function candidatePages(database: CatalogDatabase, phrase: string): { id: number; key: number }[] {
  const query = queryOf(phrase)
  const pages = 'SELECT pages.id, key FROM pages INDEXED BY pages_by_key JOIN transcripts USING (key)'
  const order = 'ORDER BY updated_at DESC, key, first'
  if (query)
    return database.all(`${pages} WHERE +pages.id IN (SELECT rowid FROM words WHERE words MATCH ?) ${order}`, query)
  const [start = ''] = phrase.trim().split(/\s/)
  return database.all(`${pages} WHERE instr(events, ?) ${order}`, JSON.stringify(start).slice(1, -1))
}

/** What people and agents said, in the sessions that `includes` takes. */
export function searchAll(
  database: CatalogDatabase,
  phrase: string,
  limit: number,
  includes: (main: Row) => boolean,
): Hit[] {
  const pattern = patternOf(phrase)
  const mayHold = storedPatternOf(phrase)
  const hits = new Map<string, Hit>()
  for (const [key, pages] of Map.groupBy(candidatePages(database, phrase), (page) => page.key)) {
    const [row] = rowsWhere(database, 'key = ? AND summary IS NOT NULL', key)
    const main = row && mainRow(database, row)
    if (!main || !includes(main)) continue
    const match = matcherFor(main, row, pattern)
    const named = new Set(pageIds(database, key))
    for (const { id } of pages.filter((page) => named.has(page.id))) {
      const { first, events } = pageOf(database, id)
      if (!mayHold.test(events)) continue
      for (const [index, entry] of (JSON.parse(events) as Event[]).filter(isEntry).entries()) {
        const hit = match(saidIn(entry), first + index, entry.type)
        if (hit && hits.set(`${hit.session} ${hit.ref}`, hit).size >= limit) return [...hits.values()]
      }
    }
  }
  return [...hits.values()]
}

class SearchSink extends NumberingSink {
  readonly hits = new Map<number, Hit>()
  readonly #calls = new Map<string, number>()
  readonly #match: Matcher
  readonly #limit: number

  constructor(match: Matcher, limit: number) {
    super()
    this.#match = match
    this.#limit = limit
  }

  override get detail(): boolean {
    return !this.full
  }

  override get full(): boolean {
    return this.hits.size >= this.#limit
  }

  protected take(event: Event, at: number): void {
    if (event.type === 'call') {
      if (event.id) this.#calls.set(event.id, at)
      for (const text of [event.input, event.command, event.output]) this.#try(text, at, 'call')
    } else if (event.type === 'result') this.#try(event.output, this.#calls.get(event.id) ?? at, 'call')
    else if (isEntry(event)) this.#try(saidIn(event), at, event.type)
  }

  #try(text: string | undefined, at: number, kind: Entry['type']): void {
    const hit = this.full || this.hits.has(at) ? undefined : this.#match(text, at, kind)
    if (hit) this.hits.set(at, hit)
  }
}

/** Everything in one session and its subagents, tool input and output included. It reads the transcripts. */
export async function searchOne(
  database: CatalogDatabase,
  machine: Machine,
  main: Row,
  phrase: string,
  limit: number,
): Promise<Hit[]> {
  const hits: Hit[] = []
  for (const row of [main, ...subagentRows(database, main)]) {
    if (hits.length >= limit) break
    const sink = new SearchSink(matcherFor(main, row, patternOf(phrase)), limit - hits.length)
    await replay(database, machine, row, sink)
    for (const [, hit] of [...sink.hits].sort(([a], [b]) => a - b)) hits.push(hit)
  }
  return hits
}
