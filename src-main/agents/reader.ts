import type { Machine } from '../system/machine.ts'
import type { JsonRecord } from './damaged-line.ts'
import type { Event } from './events.ts'

/** One stream of events: a session's own, or a subagent's. Plain JSON, since it goes to a worker thread. */
export interface Transcript {
  /** The agent's id for it. If the file name holds only the start of the id, an `about` event supplies the rest. */
  id: string
  /** The session that it is a subagent of, at any depth. If only its records tell, an `about` event does. */
  parent?: string
  /** Its newest file, or the database that holds it. `file` and `id` together are unique. */
  file: string
  bytes: number
  updatedAt: number
  /** Changes whenever reading could give anything new. See `stampOf`. */
  stamp: string
  /** The file is gone after this reading, so no output can be left in it for later. */
  isTemporary?: boolean
  /** Whatever else the reader wants to hand from discovery to `read`. */
  extra?: unknown
}

/** A file or store that is there but cannot be read, for `doctor` and the window. */
export interface Unreadable {
  file: string
  message: string
}

export interface Discovery {
  transcripts: Transcript[]
  unreadable: Unreadable[]
}

/** Where a reader puts what it finds. */
export interface Sink {
  /** The sink owns the event from here on, and may change it. */
  emit(event: Event): void
  /** Discards every event so far, including those of earlier reads. Call it when the cursor is no longer valid. */
  restart(): void
  /** The number that the next entry will get. Keep it to name a `rewind` later. */
  readonly next: number
  /** Whether tool input and output are wanted just now. */
  readonly detail: boolean
  /** Whether this command's output is wanted, even without `detail`. */
  wantsOutput(command: string): boolean
  /** Set where only the end is wanted. A reader that can start this many bytes before it does. */
  readonly lastBytes?: number
  /** The sink has enough for now. A reader that can stop does, and gives `more`. */
  readonly full: boolean
  /** Readers add what they take from disk. `readRecords` does so itself. */
  bytesRead: number
}

export interface Reading {
  /** Plain JSON from which the next read goes on. Without one, the next read starts afresh. */
  cursor?: unknown
  /** In the whole transcript so far. */
  skippedLines: number
  /** It stopped early because the sink was full. */
  more?: boolean
}

/** Reading in steps must give the same events as reading once. */
export interface Reader {
  /** Folders in which a change may mean news, and how many levels of folders below each to watch. */
  watched(machine: Machine): { folder: string; depth: number }[]
  /**
   * Lists the store without reading transcripts. To save time it may leave out a transcript when neither its id nor
   * its parent is `wanted`.
   */
  discover(machine: Machine, wanted?: (id: string) => boolean): Discovery
  /**
   * The transcript in a file that may lie anywhere, then those of its subagents; undefined if it is not this agent's.
   * `head` holds the file's first records if it is JSON lines, in any encoding or compression, else nothing.
   */
  open(machine: Machine, file: string, head: unknown[]): Transcript[] | undefined
  /** How many days after its last change the agent deletes a session. Absent or undefined where it never does. */
  deletesAfterDays?(machine: Machine): Promise<number | undefined>
  /** Emits what follows `cursor`. Throws a `Refusal` that names the cause if nothing can be read. */
  read(machine: Machine, transcript: Transcript, cursor: unknown, sink: Sink): Promise<Reading>
  /** For a reader that gives `outputAt`: the output of this call, if this record holds it. */
  outputIn?(record: JsonRecord, call: string): string | undefined
}

/** A file's part of a `Transcript`. The change time catches a rewrite that restored the modification time. */
export function stampOf(stats: { size: number; mtimeMs: number; ctimeMs: number }): Omit<Transcript, 'id' | 'file'> {
  const { size, mtimeMs, ctimeMs } = stats
  return { bytes: size, updatedAt: Math.floor(mtimeMs), stamp: `${size}:${Math.floor(ctimeMs * 1000)}` }
}
