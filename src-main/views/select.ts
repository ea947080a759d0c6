/** A piece of a text that can be shown whole, shortened, or left out. */
export interface Passage {
  /** The headings that it stands under, outermost first, each with the line breaks before it. */
  headings: string[]
  /** The passage shares a line with its neighbours, as in a list of paths. */
  inline?: boolean
  /** How many characters of content it has. */
  length: number
  /** With at most about that much of its content, and saying where something was left out. */
  render(length: number): string
}

/** A request for up to some length of a passage. A later request may ask for more of the same passage. */
export type Want = [passage: Passage, length: number]

/** Requests, the most important first. */
export interface Queue {
  wants: Iterable<Want>
  /** The queue's share of the room, against the other queues of its round. */
  weight?: number
  /** The queue stops once it has taken this much. */
  limit?: number
}

export const whole = Number.POSITIVE_INFINITY

/** Asks for each passage up to the first length, then for each up to the next. */
export function* inPasses(passages: Passage[], ...lengths: number[]): Generator<Want> {
  for (const length of lengths) for (const passage of passages) yield [passage, length]
}

/** A passage is left out rather than cut shorter than this. */
const leastLength = 60

/**
 * Chooses the passages that fit in a given size. Rounds are served in order, and the queues within a round take turns
 * by their weights. The first request that does not fit gets the remaining room and ends the selection. So nothing is
 * ever cut to make room for something of a later round.
 */
export class Selection {
  readonly #shown = new Map<Passage, { length: number; text: string; size: number }>()
  readonly #headings = new Set<string>()
  readonly #measure: (text: string) => number
  #left: number
  #spent = 0

  constructor(rounds: Queue[][], room: number, measure = (text: string): number => text.length) {
    this.#measure = measure
    this.#left = room
    rounds.every((round) => this.#serve(round))
  }

  has(passage: Passage): boolean {
    return this.#shown.has(passage)
  }

  /** The chosen ones among these, in this order, under their headings. */
  text(passages: Passage[]): string {
    let text = ''
    let above: string[] = []
    for (const passage of passages) {
      const shown = this.#shown.get(passage)
      if (!shown) continue
      const first = passage.headings.findIndex((heading, index) => heading !== above[index])
      const headings = first < 0 ? '' : passage.headings.slice(first).join('')
      text += `${headings}${passage.inline ? (headings ? ' ' : ', ') : '\n'}${shown.text}`
      above = passage.headings
    }
    return text
  }

  cuts(passages: Passage[]): { leftOut: number; shortened: number } {
    const shown = passages.filter((passage) => this.has(passage))
    const shortened = shown.filter((passage) => (this.#shown.get(passage)?.length ?? 0) < passage.length)
    return { leftOut: passages.length - shown.length, shortened: shortened.length }
  }

  isWhole(passages: Passage[]): boolean {
    const { leftOut, shortened } = this.cuts(passages)
    return leftOut + shortened === 0
  }

  /** Returns false once the room is used up. */
  #serve(round: Queue[]): boolean {
    const queues = round.map(({ wants, weight = 1, limit = whole }) => {
      const rest = Iterator.from(wants)
      return { rest, next: rest.next().value, weight, limit, taken: 0 }
    })
    for (;;) {
      // Serve the queue that would have used least after its next request, so that one long passage waits behind many
      // short ones.
      const [turn] = queues
        .flatMap((queue) => (queue.next && queue.taken < queue.limit ? { queue, want: queue.next } : []))
        .map((one) => ({ ...one, after: (one.queue.taken + this.#growth(...one.want)) / one.queue.weight }))
        .sort((a, b) => a.after - b.after)
      if (!turn) return true
      const before = this.#spent
      if (!this.#grant(...turn.want)) return false
      turn.queue.taken += this.#spent - before
      turn.queue.next = turn.queue.rest.next().value
    }
  }

  #growth(passage: Passage, asked: number): number {
    return Math.max(0, Math.min(asked, passage.length) - (this.#shown.get(passage)?.length ?? 0))
  }

  /** Shows as much of the want as fits. Returns whether that is all of it. */
  #grant(passage: Passage, asked: number): boolean {
    const had = this.#shown.get(passage)
    const wanted = Math.min(Math.floor(asked), passage.length)
    if (had && wanted <= had.length) return true
    const keys = passage.headings.map((_, index) => passage.headings.slice(0, index + 1).join(''))
    const headings = passage.headings.filter((_, index) => !this.#headings.has(keys[index] as string)).join('')
    const least = had ? had.length + 1 : Math.min(leastLength, wanted)
    for (let length = Math.min(wanted, Math.max(least, this.#left + (had?.length ?? 0))); length >= least; ) {
      const text = passage.render(length)
      const size = this.#measure(text) + (passage.inline ? 2 : 1)
      const more = size - (had?.size ?? 0) + this.#measure(headings)
      if (more <= this.#left) {
        this.#shown.set(passage, { length, text, size })
        for (const key of keys) this.#headings.add(key)
        this.#left -= more
        this.#spent += more
        return length === wanted
      }
      length = Math.min(length - 1, Math.floor(length * (1 - (more - this.#left) / size)))
    }
    return false
  }
}
