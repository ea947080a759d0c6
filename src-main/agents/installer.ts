import type { Machine } from '../system/machine.ts'
import type { Bytes } from '../system/streams.ts'
import type { JsonRecord } from './damaged-line.ts'
import type { Role } from './files.ts'

/** One of a session's files, wherever its bytes are. `name` is its path within its role. */
export interface CarriedFile {
  role: Role
  name: string
  read(): Bytes
}

/**
 * Something that an install removed from a transcript. `account-check` is the exception: it is reported and left in.
 */
export type InstallFinding = 'system-prompt' | 'permission-mode' | 'damaged-lines' | 'account-check'

export interface Move {
  from: { id: string; cwd: string; model: string | null; file?: string }
  to: { id: string; cwd: string }
  /** The files are this machine's own, and go back byte for byte. */
  verbatim: boolean
  /** The files are this machine's own, and are copied under a new id. Nothing in them needs vetting. */
  isCopy?: boolean
  /** Filled in as the placed files are read. */
  findings: Set<InstallFinding>
}

export interface PlacedFile {
  carried: CarriedFile
  /** Where it goes. Never outside the session's own files. */
  file: string
  content(): Bytes
  /** Other carried files that the content holds too. */
  includes?: CarriedFile[]
}

/** Sessions that are rows in a database. A session's rows, with its subagents', travel as JSON lines. */
export interface SessionRows {
  /** Empty if there is no such session. */
  read(database: string, id: string): Buffer
  /** Makes these the session's only rows, in one transaction. None removes it. */
  write(database: string, id: string, lines: Buffer): void
  /** Adds rows to the session, and changes none. */
  append(database: string, id: string, records: JsonRecord[]): void
}

/** A prompt that Baton writes into the session `id`. The agent takes it for history, and so attaches nothing. */
export interface WrittenTurn {
  id: string
  cwd: string
  text: string
  time: number
}

/** `lastLines` spares reading all of a long file. */
export type StoppedTranscript = Pick<CarriedFile, 'name' | 'read'> & { lastLines: Buffer }

export interface Installer {
  /** The transcript of a new session that holds only this turn, as a capsule would carry it. */
  opening(machine: Machine, turn: WrittenTurn, title: string): { name: string; records: JsonRecord[] }
  /** The records that add this turn to the end of a transcript. Undefined where the agent would not keep them. */
  nextTurn(turn: WrittenTurn, transcript: StoppedTranscript): Promise<JsonRecord[] | undefined>
  /** Has the agent make its store, where only the agent can. */
  prepare?(machine: Machine): Promise<void>
  /** Where set, `place` gives one file, the database, whose content is the session's rows. */
  rows?: SessionRows
  /** Why this machine's agent cannot take these files, as the start of a sentence. They then arrive as a packet. */
  findObstacle?(machine: Machine, files: CarriedFile[]): Promise<string | undefined>
  /** Whether a session from elsewhere can keep its id. */
  reusesId: boolean
  newId(machine: Machine): string
  /** Whether an id from outside is one that the agent could have given. */
  isId(id: string): boolean
  /**
   * One string for each record of the conversation, made only of what no install rewrites. So a record has the same
   * fingerprint in every copy, however often the session has moved.
   */
  fingerprints(files: CarriedFile[]): AsyncIterable<string[]>
  /** Writes nothing. Leaves out what it has no place for, and memory, which no session owns. */
  place(machine: Machine, files: CarriedFile[], move: Move): PlacedFile[]
  /** The files that must go when a newer copy of the session is placed elsewhere, or the agent could resume the old. */
  superseded(session: { id: string; file: string }): Promise<string[]>
}

export const isUuid = (id: string): boolean => /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(id)
