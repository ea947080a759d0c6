import { Refusal } from '../../system/errors.ts'
import type { JsonRecord } from '../damaged-line.ts'
import type { AgentDatabase } from '../database.ts'
import type { Reading, Sink } from '../reader.ts'
import { asRecord, asText, tell } from '../values.ts'
import { announcesShell, type OpenCodeMessage, readMessages } from './messages.ts'
import { isHeadlessPrompt, messagesOfRow } from './second-generation.ts'
import { finishSession, jsonOf, RowParser, settingOf } from './session-row.ts'
import { generationOf, sessionTables } from './tables.ts'

/** One session in the tables of either generation. */
interface Stored {
  session: JsonRecord
  /** Its messages in order, without their content. */
  rows: { id: string; changedAt: number }[]
  read(id: string): OpenCodeMessage[]
  /** Prompts that the person typed, though the model has not seen them. */
  waiting: OpenCodeMessage[]
  todos: unknown[]
}

/** How many rows an earlier read emitted as final, and a stamp that shows whether they have changed since. */
export interface Cursor {
  setting: string
  count: number
  lastId?: string
  changedAt: number
  skipped: number
  shellFollows: boolean
}

/** A reply that is unfinished this far from the end was killed, and will not change. */
const mostOpenRows = 10

function firstGeneration(database: AgentDatabase, session: JsonRecord, parser: RowParser): Stored {
  const all = (query: string): JsonRecord[] => database.prepare<[unknown], JsonRecord>(query).all(session.id)
  const message = database.prepare<[string], JsonRecord>('SELECT data FROM message WHERE id = ?')
  const parts = database.prepare<[string], JsonRecord>('SELECT data FROM part WHERE message_id = ? ORDER BY id')
  return {
    session,
    rows: all(
      'SELECT id, time_updated AS changedAt FROM message WHERE session_id = ? ORDER BY time_created, id',
    ) as Stored['rows'],
    read(id) {
      const [info = {}] = parser.parse(message.get(id) ?? {})
      return info.role ? [{ id, info, parts: parts.all(id).flatMap((part) => parser.parse(part)) }] : []
    },
    waiting: [],
    todos: all('SELECT content, status FROM todo WHERE session_id = ? ORDER BY position'),
  }
}

function secondGeneration(database: AgentDatabase, session: JsonRecord, parser: RowParser): Stored {
  const all = (query: string): JsonRecord[] => database.prepare<[unknown], JsonRecord>(query).all(session.id)
  const message = database.prepare<[string], JsonRecord>('SELECT id, type, data FROM session_message WHERE id = ?')
  const messagesIn = (row: JsonRecord): OpenCodeMessage[] =>
    parser.parse(row).flatMap((data) => messagesOfRow(asText(row.id), asText(row.type), data))
  const [opening] = all("SELECT data FROM session_message WHERE session_id = ? AND type = 'user' ORDER BY seq LIMIT 1")
  return {
    session: { ...session, headless: isHeadlessPrompt(asRecord(jsonOf(opening?.data))) },
    rows: all(
      'SELECT id, time_updated AS changedAt FROM session_message WHERE session_id = ? ORDER BY seq',
    ) as Stored['rows'],
    read: (id) => messagesIn(message.get(id) ?? {}),
    waiting: all(
      'SELECT id, type, payload AS data FROM session_inbox WHERE session_id = ? ORDER BY enqueued_seq',
    ).flatMap(messagesIn),
    todos: [],
  }
}

/**
 * Whether the final rows are unchanged. Prompt rows are rewritten throughout a turn, but only in a summary that Baton
 * does not read.
 */
function stillHolds(cursor: Cursor, { rows, read }: Stored): boolean {
  const isUnchanged = ({ id, changedAt }: Stored['rows'][number]): boolean =>
    changedAt <= cursor.changedAt || read(id)[0]?.info.role === 'user'
  return rows[cursor.count - 1]?.id === cursor.lastId && rows.slice(0, cursor.count).every(isUnchanged)
}

/** Whether a row may still change. `fromEnd` is 1 for the last. */
function isOpen(messages: OpenCodeMessage[], fromEnd: number): boolean {
  const info = messages.at(-1)?.info
  return info?.role === 'assistant' ? !asRecord(info.time).completed && fromEnd <= mostOpenRows : fromEnd === 1
}

/** Returns the messages after the cursor, and advances the cursor past those that are final. */
function* messagesAfter(
  cursor: Cursor,
  { rows, read, waiting }: Stored,
  parser: RowParser,
  sink: Sink,
): Generator<OpenCodeMessage> {
  let isSettled = true
  for (const { id } of rows.slice(cursor.count)) {
    const messages = read(id)
    if (isSettled && isOpen(messages, rows.length - cursor.count)) {
      isSettled = false
      sink.emit({ type: 'provisional' })
    }
    const shellFollows = messages.slice(-1).some(announcesShell)
    if (isSettled) Object.assign(cursor, { count: cursor.count + 1, lastId: id, skipped: parser.skipped, shellFollows })
    yield* messages
  }
  if (isSettled) sink.emit({ type: 'provisional' })
  yield* waiting
}

/** Reads what is new in a session. If a row that was thought final has changed, it reads everything again. */
export function readRows(database: AgentDatabase, id: string, saved: Cursor | undefined, sink: Sink): Reading {
  const generation = generationOf(database, id)
  if (!generation) throw new Refusal('no-session', `OpenCode has deleted the session ${id}.`)
  const row = asRecord(database.prepare(`SELECT * FROM ${sessionTables[generation]} WHERE id = ?`).get(id))
  const parser = new RowParser()
  const stored = (generation === 1 ? firstGeneration : secondGeneration)(database, row, parser)
  const setting = settingOf(stored.session)
  const fresh: Cursor = {
    setting: JSON.stringify([generation, setting]),
    count: 0,
    changedAt: 0,
    skipped: 0,
    shellFollows: false,
  }
  // After `/undo` the whole session is read again, since only a full read knows the number of the first undone entry.
  const goesOn = saved?.setting === fresh.setting && !setting.revertedFrom && stillHolds(saved, stored)
  if (saved && !goesOn) sink.restart()
  const cursor = goesOn ? { ...saved } : fresh
  if (!goesOn) tell(sink, { cwd: setting.cwd })
  parser.skipped = cursor.skipped
  readMessages(sink, messagesAfter(cursor, stored, parser, sink), setting, cursor.shellFollows)
  finishSession(sink, stored.session, stored.todos)
  cursor.changedAt = stored.rows
    .slice(0, cursor.count)
    .reduce((latest, { changedAt }) => Math.max(latest, changedAt), 0)
  sink.bytesRead += parser.bytes
  return { cursor, skippedLines: parser.skipped }
}
