import { type Entry, type Event, isEntry, type Result } from '../agents/events.ts'
import { answerIn, type Report, reportsIn } from '../agents/reports.ts'
import { Commands } from '../record/commands.ts'
import { isWithin, refOf, takeResult } from '../record/digest.ts'
import type { Ref } from '../record/record.ts'
import { isDelegation } from '../record/tools.ts'
import { Refusal } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { redactedEntry } from '../views/excerpts.ts'
import { NumberingSink } from './indexing/sink.ts'
import { readTranscript } from './kept.ts'
import { outputsOf } from './outputs.ts'
import type { ContextPoint, Excerpt, ShownEntry } from './session.ts'
import type { CatalogDatabase } from './tables/database.ts'
import { listPages, readEvents, readPage, readPageIds, readTranscriptOfRow } from './tables/pages.ts'
import type { TranscriptRow } from './tables/transcripts.ts'
import { listSubagentRows, summaryIn } from './tables/transcripts.ts'

/** A result is looked for this many entries past its call. Later ones give their outcome, but not their output. */
const resultReach = 200

/** Context use in order, thinned to about `limit` points. Every compaction stays, with the peak before it. */
export function readContext(database: CatalogDatabase, row: TranscriptRow, limit = 200): ContextPoint[] {
  const { abandoned } = summaryIn(row)
  const points: ContextPoint[] = []
  let at = 0
  for (const events of readEvents(database, row.key)) {
    for (const event of events) {
      if (isEntry(event)) at++
      if ((event.type !== 'usage' && event.type !== 'compaction') || event.by || isWithin(abandoned, at)) continue
      const { time = null, contextTokens = null } = event
      points.push({ ref: refOf(Math.max(1, at)), time, contextTokens, compaction: event.type === 'compaction' })
    }
  }
  const step = Math.ceil(points.length / limit)
  return points.filter(
    ({ compaction }, index) => compaction || index % step === 0 || (points[index + 1]?.compaction ?? true),
  )
}

/** Reads a transcript itself, for the tool input and output that the catalog does not keep. */
export async function replay(
  database: CatalogDatabase,
  machine: Machine,
  row: TranscriptRow,
  sink: NumberingSink,
): Promise<void> {
  await readTranscript(machine, row.agent, readTranscriptOfRow(database, row.key), undefined, sink)
}

class DetailSink extends NumberingSink {
  readonly details = new Map<number, Result & { input?: string }>()
  readonly #awaited = new Map<string, number>()
  readonly #from: number
  readonly #to: number

  constructor(from: number, to: number) {
    super()
    this.#from = from
    this.#to = to
  }

  override get detail(): boolean {
    // One record may hold several entries, so this starts early.
    return this.next > this.#from - resultReach && !this.full
  }

  override get full(): boolean {
    return this.next > this.#to + (this.#awaited.size > 0 ? resultReach : 0)
  }

  protected take(event: Event, at: number): void {
    if (event.type === 'call' && at >= this.#from && at <= this.#to) {
      this.details.set(at, { input: event.input, output: event.output })
      if (event.id) this.#awaited.set(event.id, at)
    } else if (event.type === 'result' && event.output !== undefined) {
      Object.assign(this.details.get(this.#awaited.get(event.id) ?? 0) ?? {}, { output: event.output })
      if (!event.running) this.#awaited.delete(event.id)
    }
  }
}

export function storedEntries(database: CatalogDatabase, row: TranscriptRow, from: number, to: number): Entry[] {
  const named = new Set(readPageIds(database, row.key))
  const pages = listPages(database, row.key)
    .filter(({ id }) => named.has(id))
    .filter(
      ({ first }, index, all) =>
        first <= to + resultReach && (all[index + 1]?.first ?? Number.POSITIVE_INFINITY) > from,
    )
  const events = pages.flatMap(({ id }) => JSON.parse(readPage(database, id).events) as Event[])
  const first = pages[0]?.first ?? 1
  const entries = events.filter(isEntry).slice(from - first, to - first + 1)
  for (const event of events) {
    if (event.type !== 'result') continue
    const call = entries.find((entry) => entry.type === 'call' && entry.id === event.id)
    if (call?.type === 'call') takeResult(call, event)
  }
  return entries
}

export interface Range {
  /** A ref, or `start` or `end`, either of which may follow a subagent's id and a colon. */
  at: Ref
  before: number
  after: number
  /** Whether to add tool input and output, which means reading the transcript up to there. */
  detail: boolean
  /** Whether to add what subagents and programs reported, without its markup. */
  reports?: boolean
}

/** The transcript that a ref lies in, and the entry's number there. */
export function locate(
  database: CatalogDatabase,
  main: TranscriptRow,
  ref: Ref,
): { row: TranscriptRow; subagent?: string; at: number } {
  const [, subagent, place] = /^(?:(.+):)?(\d+|start|end)$/.exec(ref.replace(/^\[(.*)\]$/, '$1')) ?? []
  const row = subagent ? listSubagentRows(database, main).find(({ id }) => id === subagent) : main
  const { entries: total } = summaryIn(row ?? main)
  const at = place === 'start' ? 1 : place === 'end' ? total : Number(place)
  if (!row || !place || (/\d/.test(place) && (at < 1 || at > total))) {
    throw new Refusal('no-ref', `Session ${main.id} has no place "${ref}". Take one from its brief or a search.`)
  }
  return { row, subagent, at }
}

function reportsOf(entry: Entry): Report[] {
  if (entry.type === 'call') return entry.output && isDelegation(entry.tool) ? [answerIn(entry.output)] : []
  return entry.type === 'notice' || entry.type === 'unsure' ? reportsIn(entry.text) : []
}

export async function readExcerpt(
  database: CatalogDatabase,
  machine: Machine,
  main: TranscriptRow,
  range: Range,
): Promise<Excerpt> {
  const { row, subagent, at } = locate(database, main, range.at)
  const { entries: total, abandoned } = summaryIn(row)
  const [from, to] = [Math.max(1, at - range.before), Math.min(total, at + range.after)]
  const stored = database.read(() => storedEntries(database, row, from, to))
  const commands = new Commands((await outputsOf(row.agent))(row.file))
  for (const entry of stored)
    if (entry.type === 'call' && entry.command && entry.outcome) entry.outcome = commands.outcomeOf(entry)
  const sink = new DetailSink(from, to)
  if (range.detail && stored.some(({ type }) => type === 'call')) await replay(database, machine, row, sink)
  const entries = stored.map((entry, index): ShownEntry => {
    const number = from + index
    const whole = redactedEntry({ ...entry, ...sink.details.get(number) } as Entry)
    const reports = range.reports && { reports: reportsOf(whole) }
    return { ref: refOf(number, subagent), ...whole, abandoned: isWithin(abandoned, number), ...reports }
  })
  return { session: main.id, subagent: subagent ?? null, first: from, total, entries }
}
