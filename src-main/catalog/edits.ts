import type { Edit, Event } from '../agents/events.ts'
import type { Machine } from '../system/machine.ts'
import { NumberingSink } from './indexing/sink.ts'
import { readTranscript } from './kept.ts'
import type { CatalogDatabase } from './tables/database.ts'
import { readTranscriptOfRow } from './tables/pages.ts'
import type { TranscriptRow } from './tables/transcripts.ts'

/** A transcript opens at its end, whose edits need not wait until all of a long one is read. */
const endBytes = 1_000_000

/** Gathers a transcript's edits by entry number. Each reading goes on where the last one ended. */
class EditsSink extends NumberingSink {
  readonly edits = new Map<number, Edit[]>()
  /** The entry number of each edit's call, by its id. */
  readonly calls = new Map<string, number>()
  readonly lastBytes: number | undefined
  #cursor: unknown
  #stamp = ''
  #provisionalFrom: number | undefined

  /** With `lastBytes` it reads only the end, each time afresh, and so its entry numbers mean nothing outside. */
  constructor(lastBytes?: number) {
    super()
    this.lastBytes = lastBytes
  }

  override get detail(): boolean {
    return true
  }

  override restart(): void {
    super.restart()
    this.edits.clear()
    this.calls.clear()
    this.#provisionalFrom = undefined
  }

  async catchUp(database: CatalogDatabase, machine: Machine, { key, agent }: TranscriptRow): Promise<this> {
    const transcript = readTranscriptOfRow(database, key)
    if (transcript.stamp === this.#stamp) return this
    if (this.#cursor === undefined) this.restart()
    this.next = this.#provisionalFrom ?? this.next
    this.#provisionalFrom = undefined
    for (const at of this.edits.keys()) if (at >= this.next) this.edits.delete(at)
    const { cursor } = await readTranscript(machine, agent, transcript, this.#cursor, this)
    this.#cursor = this.lastBytes ? undefined : cursor
    this.#stamp = transcript.stamp
    return this
  }

  protected take(event: Event, at: number): void {
    if (event.type === 'provisional') this.#provisionalFrom = this.next
    // Copied, since V8 keeps a whole string alive for as long as any part of it.
    else if (event.type === 'call' && event.edits) {
      this.edits.set(at, structuredClone(event.edits))
      if (event.id) this.calls.set(event.id, at)
    } else if (event.type === 'result' && event.edits) {
      const call = this.calls.get(event.id)
      if (call) this.edits.set(call, structuredClone(event.edits))
    }
  }
}

/**
 * The edits of one session's transcripts. The index holds none, so they are read when the first is asked for, and
 * from then on only what was appended.
 */
export class SessionEdits {
  readonly #database: CatalogDatabase
  readonly #machine: Machine
  readonly #sinks = new Map<string, Promise<EditsSink | undefined>>()

  constructor(database: CatalogDatabase, machine: Machine) {
    this.#database = database
    this.#machine = machine
  }

  /** The edits of the call that is entry number `at`, and has this id if its agent gives one. */
  async of(row: TranscriptRow, at: number, id: string | undefined): Promise<Edit[]> {
    if (id && row.bytes > 2 * endBytes && !this.#sinks.has(`${row.key} whole`)) {
      const { calls, edits } = await this.#read(row, endBytes)
      const found = edits.get(calls.get(id) ?? 0)
      if (found) return found
    }
    return (await this.#read(row)).edits.get(at) ?? []
  }

  /** Readings take turns, and the one after a failure starts afresh. */
  #read(row: TranscriptRow, lastBytes?: number): Promise<EditsSink> {
    const name = `${row.key} ${lastBytes ?? 'whole'}`
    const earlier = this.#sinks.get(name) ?? Promise.resolve(undefined)
    const reading = earlier.then((sink = new EditsSink(lastBytes)) => sink.catchUp(this.#database, this.#machine, row))
    this.#sinks.set(
      name,
      reading.catch(() => undefined),
    )
    return reading
  }
}
