import { statSync } from 'node:fs'
import { dirname } from 'node:path'
import { Refusal } from '../../system/errors.ts'
import { readDatabase } from '../database.ts'
import { type JsonRecord, readRecords } from '../lines.ts'
import { type Reader, type Reading, type Sink, stampOf, type Transcript } from '../reader.ts'
import { asRecord, asRecords, asText, tell } from '../values.ts'
import { configFolder } from './config.ts'
import { type OpenCodeMessage, readMessages } from './messages.ts'
import { type Cursor, readRows } from './rows.ts'
import { isHeadlessPrompt, messagesOfRow } from './second-generation.ts'
import { finishSession, RowParser, settingOf } from './session-row.ts'
import { discoverStore, listDatabaseFiles } from './store.ts'

/** What `opencode export` writes, or the lines of `{table, row}` that a checkpoint holds. */
async function readFromFile({ file }: Transcript, sink: Sink): Promise<Reading> {
  const parser = new RowParser()
  const messages: OpenCodeMessage[] = []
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
  const setting = settingOf({ ...session, headless })
  tell(sink, { cwd: setting.cwd })
  readMessages(sink, messages, setting)
  finishSession(sink, { ...session, headless }, todos)
  return { skippedLines: skippedLines + parser.skipped }
}

export const reader: Reader = {
  watched(machine) {
    const folders = new Set([configFolder(machine), ...listDatabaseFiles(machine).map(dirname)])
    return [...folders].map((folder) => ({ folder, depth: 0 }))
  },

  discover: discoverStore,

  open(machine, file, head) {
    if (listDatabaseFiles(machine).includes(file))
      throw new Refusal('no-session', `${file} holds all of OpenCode's sessions. Name one by its id.`)
    const { info, table, row } = asRecord(head[0])
    const id = asText(table ? (asRecord(row).session_id ?? asRecord(row).id) : asRecord(info).id)
    return id.startsWith('ses_') ? [{ id, file, ...stampOf(statSync(file)), extra: 'file' }] : undefined
  },

  read: async (_machine, transcript, cursor, sink) =>
    transcript.extra === 'file'
      ? readFromFile(transcript, sink)
      : readDatabase(transcript.file, (database) =>
          readRows(database, transcript.id, cursor as Cursor | undefined, sink),
        ),
}
