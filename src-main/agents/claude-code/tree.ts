import type { Sink } from '../reader.ts'
import type { ClaudeRecord } from './records.ts'
import { UuidTable } from './uuid-table.ts'

export interface TreeState {
  places: string
  tail: number
  turns: Record<number, number>
  rewound: boolean
  missing: string[]
}

/**
 * Finds repeated records and rewinds. Records are read in file order, since the chain of parents is often broken. A
 * rewind counts only when a second prompt starts where an earlier one did, with no break in the chain between them.
 * Below, a record's "place" is the number of the entry that follows it.
 */
export class Tree {
  readonly #sink: Sink
  readonly #places: UuidTable
  /** The place of the last record of the conversation. */
  #tail: number
  /** For each place where a turn began, that turn's first entry. */
  #turns: Record<number, number>
  #rewound: boolean
  /** Parents that records since the last compaction name, and that the file lacks. */
  #missing: string[]
  #last: { uuid?: string; place: number } = { place: 1 }

  constructor(sink: Sink, state?: TreeState) {
    this.#sink = sink
    this.#places = new UuidTable(state?.places)
    this.#tail = state?.tail ?? 1
    this.#turns = state?.turns ?? {}
    this.#rewound = state?.rewound ?? false
    this.#missing = state?.missing ?? []
  }

  /** Claude Code resumes by following parents back from the last record, so it stops at one that is missing. */
  get isBroken(): boolean {
    return this.#missing.length > 0
  }

  has(uuid: string): boolean {
    return this.#places.get(uuid) !== undefined
  }

  /** Call before emitting a prompt. */
  beginTurn(record: ClaudeRecord): void {
    const place = this.#follow(record)
    if (place === undefined) return
    const from = this.#turns[place]
    if (from !== undefined) {
      this.#sink.emit({ type: 'rewind', from })
      this.#rewound = true
    } else if (place === this.#tail) this.#turns[place] = this.#sink.next
  }

  /** Call before emitting any other part of the conversation. */
  continueTurn(record: ClaudeRecord): void {
    if (this.#follow(record) === undefined || record.parentUuid === null) this.cut()
  }

  /** Call at a compaction. Parent links are unreliable across one, so no rewind is detected before this point. */
  cut(): void {
    this.#turns = {}
  }

  /** Call after each record. A record that is not part of the conversation gets its parent's place. */
  add(uuid: string, record: ClaudeRecord, inConversation: boolean): void {
    if (!record.isSidechain) this.#checkParent(uuid, record)
    if (inConversation) this.#tail = this.#sink.next
    const place = inConversation ? this.#tail : (this.#parentPlace(record) ?? this.#tail)
    this.#places.set(uuid, place)
    this.#last = { uuid, place }
  }

  save(): TreeState {
    return {
      places: this.#places.save(),
      tail: this.#tail,
      turns: this.#turns,
      rewound: this.#rewound,
      missing: this.#missing,
    }
  }

  #checkParent(uuid: string, record: ClaudeRecord): void {
    const { parentUuid, subtype } = record
    if (subtype === 'compact_boundary') this.#missing = []
    else if (this.isBroken) this.#missing = this.#missing.filter((missing) => missing !== uuid)
    // A file that starts with a missing parent has nothing before it to lose.
    const isOrphan = typeof parentUuid === 'string' && this.#tail > 1 && this.#parentPlace(record) === undefined
    if (isOrphan && this.#missing.length < 20) this.#missing.push(parentUuid)
  }

  #parentPlace({ parentUuid }: ClaudeRecord): number | undefined {
    if (typeof parentUuid !== 'string') return parentUuid === null ? 1 : undefined
    return parentUuid === this.#last.uuid ? this.#last.place : this.#places.get(parentUuid)
  }

  #follow(record: ClaudeRecord): number | undefined {
    const place = this.#parentPlace(record)
    // Two processes that append to one file look like a rewind. If the first branch continues, it was not one.
    if (this.#rewound && place !== undefined && place !== this.#tail)
      this.#sink.emit({ type: 'revive', entry: place - 1 })
    return place
  }
}
