import { type CallEvent, type Event, isEntry, type Result, type UsageEvent } from '../../agents/events.ts'
import { Commands } from '../../record/commands.ts'
import { Digest, takeResult } from '../../record/digest.ts'
import { readPrinted } from '../../record/printed.ts'
import { searchableText } from '../search/words.ts'
import { NumberingSink } from './sink.ts'

/**
 * The provisional marker as it appears in a page's JSON. Ordinary text cannot match it, since its quotes would be
 * escaped.
 */
const provisional = JSON.stringify({ type: 'provisional' })
const pageEntries = 400
const pageText = 64_000
/** Context use is kept about once in this many entries, and at the end of each turn. */
const usageEntries = 12

/**
 * Cuts a transcript's events into pages, which hold all but tool input and output. Within a page a result joins its
 * call, and neighbouring usage is summed. Where pages end depends only on the events, never on how they were read.
 */
export class PagingSink extends NumberingSink {
  digest = new Digest()
  /** How many of the earlier pages still stand. */
  kept: number
  /** Brings the paths of a new event up to date, where the session's folder has moved. */
  relocate: ((event: Event) => void) | undefined
  readonly #commands = new Commands()
  readonly #onPage: (first: number, events: Event[]) => void
  readonly #calls = new Map<string, CallEvent>()
  #events: Event[] = []
  #first = 1
  #text = 0
  #usage: { event: UsageEvent; at: number } | undefined

  /** The last of the `earlier` pages is reopened and written again, without its provisional events. */
  constructor(earlier: string[], onPage: (first: number, events: Event[]) => void) {
    super()
    this.#onPage = onPage
    const marked = earlier.findLastIndex((page) => page.includes(provisional))
    this.kept = marked >= 0 ? marked : Math.max(0, earlier.length - 1)
    for (const page of earlier.slice(0, this.kept)) for (const event of JSON.parse(page)) this.digest.add(event)
    this.next = this.#first = this.digest.entries + 1
    for (const event of JSON.parse(earlier[this.kept] ?? '[]')) {
      if (event.type === 'provisional') break
      this.emit(event)
    }
  }

  override wantsOutput(command: string): boolean {
    return this.#commands.statesResult(command)
  }

  override restart(): void {
    super.restart()
    this.digest = new Digest()
    this.kept = 0
    this.#startPage(1)
  }

  /** Ends the last page. The digest is whole after this. */
  finish(): void {
    if (this.#events.length > 0) this.#endPage(this.next)
  }

  protected take(event: Event, at: number): void {
    this.relocate?.(event)
    if (isEntry(event)) {
      if (at - this.#first >= pageEntries || this.#text > pageText) this.#endPage(at)
      if (event.type === 'call') this.#condense(event, event.command)
      if (event.type === 'call' && event.id) this.#calls.set(event.id, event)
      else if (event.type !== 'call' && event.type !== 'reply') this.#usage = undefined
      this.#text += (event.type === 'call' ? event.command : searchableText(event))?.length ?? 0
    } else if (event.type === 'result') {
      const call = this.#calls.get(event.id)
      this.#condense(event, (call ?? this.digest.workOf(event.id))?.command)
      if (call) {
        takeResult(call, event)
        return
      }
    } else if (event.type === 'usage') {
      const last = this.#usage
      if (last && last.event.by === event.by && at - last.at < usageEntries) {
        last.event.contextTokens = event.contextTokens
        last.event.tokens += event.tokens
        return
      }
      this.#usage = { event, at }
    } else if (event.type === 'rewind') this.#usage = undefined
    else if (event.type === 'provisional') {
      // Provisional events must not be merged into final ones.
      this.#usage = undefined
      this.#calls.clear()
    }
    this.#events.push(event)
  }

  /** Keeps what a command's output states, and lets go of the output. */
  #condense(result: Result, command: string | undefined): void {
    if (result.output === undefined) return
    if (command && this.wantsOutput(command))
      result.printed = readPrinted(command, result.output, result.outcome === 'failed')
    result.output = undefined
  }

  #endPage(next: number): void {
    for (const event of this.#events) this.digest.add(event)
    this.#onPage(this.#first, this.#events)
    this.#startPage(next)
  }

  #startPage(first: number): void {
    this.#events = []
    this.#calls.clear()
    this.#first = first
    this.#text = 0
    this.#usage = undefined
  }
}
