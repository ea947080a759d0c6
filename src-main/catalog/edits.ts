import type { Edit, Event } from '../agents/events.ts'
import type { Machine } from '../system/machine.ts'
import { NumberingSink } from './indexing/sink.ts'
import { readTranscript } from './kept.ts'
import type { CatalogDatabase } from './tables/database.ts'
import { readTranscriptOfRow } from './tables/pages.ts'
import type { TranscriptRow } from './tables/transcripts.ts'

/** Gathers a transcript's edits by entry number. Each reading goes on where the last one ended. */
class EditsSink extends NumberingSink {
  readonly edits = new Map<number, Edit[]>()
  readonly #awaited = new Map<string, number>()
  #cursor: unknown
  #stamp = ''
  #provisionalFrom: number | undefined

  override get detail(): boolean {
    return true
  }

  override restart(): void {
    super.restart()
    this.edits.clear()
    this.#awaited.clear()
    this.#provisionalFrom = undefined
  }

  async catchUp(database: CatalogDatabase, machine: Machine, { key, agent }: TranscriptRow): Promise<this> {
    const transcript = readTranscriptOfRow(database, key)
    if (transcript.stamp === this.#stamp) return this
    if (this.#cursor === undefined) this.restart()
    this.next = this.#provisionalFrom ?? this.next
    this.#provisionalFrom = undefined
    for (const at of this.edits.keys()) if (at >= this.next) this.edits.delete(at)
    this.#cursor = (await readTranscript(machine, agent, transcript, this.#cursor, this)).cursor
    this.#stamp = transcript.stamp
    return this
  }

  protected take(event: Event, at: number): void {
    if (event.type === 'provisional') this.#provisionalFrom = this.next
    // Copied, since V8 keeps a whole string alive for as long as any part of it.
    else if (event.type === 'call' && event.edits) {
      this.edits.set(at, structuredClone(event.edits))
      if (event.id) this.#awaited.set(event.id, at)
    } else if (event.type === 'result' && event.edits) {
      const call = this.#awaited.get(event.id)
      if (call) this.edits.set(call, structuredClone(event.edits))
    }
  }
}

/**
 * The edits of one session's transcripts. The index holds none, so they are read when the first is asked for, and
 * from then on only what was appended.
 */
export class SessionEdits {
  readonly #sinks = new Map<number, Promise<EditsSink | undefined>>()

  async read(database: CatalogDatabase, machine: Machine, row: TranscriptRow, at: number): Promise<Edit[]> {
    // Readings take turns, and the one after a failure starts afresh.
    const earlier = this.#sinks.get(row.key) ?? Promise.resolve(undefined)
    const reading = earlier.then((sink = new EditsSink()) => sink.catchUp(database, machine, row))
    this.#sinks.set(
      row.key,
      reading.catch(() => undefined),
    )
    return (await reading).edits.get(at) ?? []
  }
}
