import { statSync } from 'node:fs'
import { dirname } from 'node:path'
import { Refusal } from '../../system/errors.ts'
import { parseRecord } from '../damaged-line.ts'
import { type AgentDatabase, readDatabase } from '../database.ts'
import { type JsonRecord, readRecords } from '../lines.ts'
import { type Reader, type Reading, type Sink, stampOf, type Transcript } from '../reader.ts'
import { asRecord, asRecords, asText, tell, todosOf } from '../values.ts'
import { opencode } from './index.ts'
import { type Message, readMessages } from './messages.ts'
import { isHeadlessPrompt, messagesOfRow } from './second-generation.ts'
import { databaseFiles, discoverStore } from './store.ts'
import { generationOf, sessionTables } from './tables.ts'

/** A column that holds JSON, or the same field of an export, where it is already parsed. */
const jsonOf = (value: unknown): unknown =>
  typeof value === 'string' ? parseRecord(`{"value":${value}}`)?.value : value

function readSession(sink: Sink, session: JsonRecord, messages: Iterable<Message>, todos: unknown[]): void {
  const isSubagent = Boolean(session.parent_id ?? session.parentID)
  // `opencode run` has nobody to ask, and says so in the session's rules.
  const headless =
    session.headless === true ||
    asRecords(jsonOf(session.permission)).some(
      ({ permission, action }) => permission === 'question' && action === 'deny',
    )
  const title = asText(session.title).replace(/^(New|Child) session - \d{4}-.*Z$/, '')
  const revertedFrom = asText(asRecord(jsonOf(session.revert)).messageID)
  tell(sink, { cwd: asText(session.directory ?? asRecord(session.location).directory), title, headless })
  readMessages(sink, messages, { isSubagent, headless, revertedFrom })
  // An undo leaves the table as it was, and an import leaves it empty. Then the calls that wrote it are right.
  if (todos.length > 0 && !revertedFrom) sink.emit({ type: 'todos', todos: todosOf(todos, 'content') })
}

/** Parses the `data` of rows, and counts those that are damaged. */
class RowParser {
  skipped = 0
  bytes = 0

  parse(row: JsonRecord): JsonRecord[] {
    const data = parseRecord(asText(row.data))
    this.bytes += asText(row.data).length
    if (!data) this.skipped++
    return data ? [data] : []
  }
}

function* messagesOf(database: AgentDatabase, session: string, parser: RowParser): Generator<Message> {
  const messages = 'SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id'
  const parts = database.prepare<[unknown], JsonRecord>('SELECT data FROM part WHERE message_id = ? ORDER BY id')
  for (const row of database.prepare<[string], JsonRecord>(messages).iterate(session)) {
    const [info = {}] = parser.parse(row)
    if (info.role) yield { id: asText(row.id), info, parts: parts.all(row.id).flatMap((part) => parser.parse(part)) }
  }
}

/** Prompts that wait in the inbox come last: the person typed them, though the model has not seen them. */
function* secondMessagesOf(database: AgentDatabase, session: string, parser: RowParser): Generator<Message> {
  for (const query of [
    'SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq',
    'SELECT id, type, payload AS data FROM session_inbox WHERE session_id = ? ORDER BY enqueued_seq',
  ]) {
    for (const row of database.prepare<[string], JsonRecord>(query).iterate(session)) {
      for (const data of parser.parse(row)) yield* messagesOfRow(asText(row.id), asText(row.type), data)
    }
  }
}

function readSecondGeneration(sink: Sink, database: AgentDatabase, session: JsonRecord, parser: RowParser): void {
  const id = asText(session.id)
  const query = "SELECT data FROM session_message WHERE session_id = ? AND type = 'user' ORDER BY seq LIMIT 1"
  const headless = isHeadlessPrompt(asRecord(jsonOf(database.prepare(query).pluck().get(id))))
  readSession(sink, { ...session, headless }, secondMessagesOf(database, id, parser), [])
}

function readFromDatabase({ id, file }: Transcript, sink: Sink): Reading {
  const parser = new RowParser()
  readDatabase(file, (database) => {
    const generation = generationOf(database, id)
    if (!generation) throw new Refusal('no-session', `OpenCode has deleted the session ${id}.`)
    const session = asRecord(database.prepare(`SELECT * FROM ${sessionTables[generation]} WHERE id = ?`).get(id))
    if (generation === 2) return readSecondGeneration(sink, database, session, parser)
    const todos = database.prepare('SELECT content, status FROM todo WHERE session_id = ? ORDER BY position').all(id)
    readSession(sink, session, messagesOf(database, id, parser), todos)
  })
  sink.bytesRead += parser.bytes
  return { skippedLines: parser.skipped }
}

/** What `opencode export` writes, or the lines of `{table, row}` that a checkpoint holds. */
async function readFromFile({ file }: Transcript, sink: Sink): Promise<Reading> {
  const parser = new RowParser()
  const messages: Message[] = []
  const todos: JsonRecord[] = []
  let session: JsonRecord = {}
  let headless: boolean | undefined
  const takeSecond = ({ id, type }: JsonRecord, data: JsonRecord): void => {
    if (type === 'user') headless ??= isHeadlessPrompt(data)
    messages.push(...messagesOfRow(asText(id), asText(type), data))
  }
  const take = (record: JsonRecord): void => {
    const row = asRecord(record.row)
    if (record.info || record.table === 'session' || record.table === 'session_v2')
      session = asRecord(record.info ?? row)
    for (const { info, parts, ...data } of asRecords(record.messages)) {
      if (info) messages.push({ id: asText(asRecord(info).id), info: asRecord(info), parts: asRecords(parts) })
      else takeSecond(data, data)
    }
    if (record.table === 'session_message' || record.table === 'session_inbox')
      for (const data of parser.parse({ data: row.data ?? row.payload })) takeSecond(row, data)
    if (record.table === 'message')
      messages.push(...parser.parse(row).map((info) => ({ id: asText(row.id), info, parts: [] })))
    if (record.table === 'part') messages.findLast(({ id }) => id === row.message_id)?.parts.push(...parser.parse(row))
    if (record.table === 'todo') todos.push(row)
  }
  const { skippedLines } = await readRecords(file, sink, take, { whole: true })
  readSession(sink, { ...session, headless }, messages, todos)
  return { skippedLines: skippedLines + parser.skipped }
}

export const reader: Reader = {
  watched(machine) {
    const folders = new Set([opencode.configFolder(machine), ...databaseFiles(machine).map(dirname)])
    return [...folders].map((folder) => ({ folder, depth: 0 }))
  },

  discover: discoverStore,

  open(machine, file, head) {
    if (databaseFiles(machine).includes(file))
      throw new Refusal('no-session', `${file} holds all of OpenCode's sessions. Name one by its id.`)
    const { info, table, row } = asRecord(head[0])
    const id = asText(table ? (asRecord(row).session_id ?? asRecord(row).id) : asRecord(info).id)
    return id.startsWith('ses_') ? [{ id, file, ...stampOf(statSync(file)), extra: 'file' }] : undefined
  },

  // Rows are changed and deleted in place, so each read takes the whole session.
  read: async (_machine, transcript, _cursor, sink) =>
    transcript.extra === 'file' ? readFromFile(transcript, sink) : readFromDatabase(transcript, sink),
}
