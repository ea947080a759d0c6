import { textWrittenBy } from '../agents/edits.ts'
import type { CallEvent, Event } from '../agents/events.ts'
import { isWithin, type Span } from '../record/digest.ts'
import { NumberingSink } from './indexing/sink.ts'

const mostCalls = 150
/** Of a longer input or output, the start and the end are kept. */
const mostText = 60_000

const bounded = (text: string | undefined): string | undefined =>
  text && text.length > mostText ? `${text.slice(0, mostText / 2)}\n[…]\n${text.slice(-mostText / 2)}` : text

/** Gathers the main agent's last calls with their input and output, from the end of a transcript. */
export class LastCallsSink extends NumberingSink {
  /** How much of the transcript's end is read. It is enough for the last calls even with a few pictures among them. */
  readonly lastBytes = 2_000_000
  #calls: { at: number; call: CallEvent }[] = []
  #abandoned: Span[] = []

  override get detail(): boolean {
    return true
  }

  get calls(): CallEvent[] {
    return this.#calls.flatMap(({ at, call }) => (isWithin(this.#abandoned, at) ? [] : call))
  }

  protected take(event: Event, at: number): void {
    if (event.type === 'rewind') this.#abandoned.push([event.from, at + 1])
    else if (event.type === 'revive') this.#abandoned = this.#abandoned.filter((span) => !isWithin([span], event.entry))
    else if (event.type === 'call' && !event.by) {
      const call = {
        ...event,
        output: bounded(event.output),
        edits: undefined,
        written: bounded(event.edits && textWrittenBy(event.edits)),
        input: bounded(event.input),
      }
      if (this.#calls.push({ at, call }) > mostCalls) this.#calls.shift()
    } else if (event.type === 'result') {
      const { call } = this.#calls.findLast((one) => one.call.id === event.id) ?? {}
      if (call)
        Object.assign(call, {
          outcome: event.outcome,
          running: event.running,
          output: bounded(event.output) ?? call.output,
        })
    }
  }
}
