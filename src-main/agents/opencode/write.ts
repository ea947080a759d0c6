import { existsSync } from 'node:fs'
import Database from 'better-sqlite3'
import { Refusal } from '../../system/errors.ts'
import { type JsonRecord, parseRecord } from '../damaged-line.ts'
import { type AgentDatabase, readDatabase } from '../database.ts'
import type { SessionRows } from '../installer.ts'
import { objectOf } from '../rewrite.ts'
import { asText } from '../values.ts'
import { listFamily, type OpenCodeTable, readRows } from './files.ts'
import { type Generation, generationOf, hasTable, sessionTables } from './tables.ts'

/** In the order of their foreign keys. OpenCode 2 makes its `instruction_state` again when that is gone. */
const tablesBelow: Record<Generation, (OpenCodeTable | 'instruction_state')[]> = {
  1: ['message', 'part', 'todo'],
  2: ['session_message', 'session_inbox', 'instruction_state'],
}

/** Takes only the columns that the table has: versions differ, and a name from outside must not reach the SQL. */
function put(database: AgentDatabase, table: string, rows: JsonRecord[], { updates = false } = {}): void {
  const known = database.prepare<[string], string>('SELECT name FROM pragma_table_info(?)').pluck().all(table)
  for (const [names, alike] of Map.groupBy(rows, (row) => known.filter((name) => name in row).join())) {
    const columns = names.split(',')
    const quoted = columns.map((name) => `"${name}"`)
    const update = `ON CONFLICT (id) DO UPDATE SET ${quoted.map((name) => `${name} = excluded.${name}`).join()}`
    const insert = database.prepare(
      `INSERT INTO ${table} (${quoted.join()}) VALUES (${columns.map(() => '?').join()}) ${updates ? update : ''}`,
    )
    for (const row of alike) insert.run(columns.map((name) => row[name]))
  }
}

function remove(database: AgentDatabase, generation: Generation, member: string, { stays }: { stays: boolean }): void {
  for (const table of tablesBelow[generation].filter((name) => hasTable(database, name))) {
    database.prepare(`DELETE FROM ${table} WHERE session_id = ?`).run(member)
  }
  if (stays) return
  database.prepare(`DELETE FROM ${sessionTables[generation]} WHERE id = ?`).run(member)
  if (hasTable(database, 'event_sequence'))
    database.prepare('DELETE FROM event_sequence WHERE aggregate_id = ?').run(member)
}

/** OpenCode 2 numbers a session's next message from here. */
const raiseSequence = `
  INSERT INTO event_sequence (aggregate_id, seq) SELECT @id, coalesce(max(seq), 0) FROM session_message WHERE session_id = @id
  ON CONFLICT (aggregate_id) DO UPDATE SET seq = max(seq, excluded.seq)`

function replaceFamily(database: AgentDatabase, id: string, records: JsonRecord[]): void {
  const rowsOf = (table: string): JsonRecord[] =>
    records.filter((one) => one.table === table).map(({ row }) => objectOf(row))
  const generation = rowsOf('session_v2').length > 0 ? 2 : 1
  const sessions = rowsOf(sessionTables[generation])
  const members = sessions.map((row) => asText(row.id))
  const had = generationOf(database, id)
  const family = had ? listFamily(database, id) : []
  const taken = members.find((member) => !family.includes(member) && generationOf(database, member))
  if (taken) throw new Refusal('bad-manifest', `The id ${taken} belongs to another session of OpenCode here.`)
  for (const member of family) remove(database, had as Generation, member, { stays: members.includes(member) })
  if (sessions.length === 0) return

  const isNew = (row: JsonRecord): boolean => !database.prepare('SELECT 1 FROM project WHERE id = ?').get(row.id)
  put(database, 'project', rowsOf('project').filter(isNew))
  put(database, sessionTables[generation], sessions, { updates: true })
  for (const table of tablesBelow[generation]) put(database, table, rowsOf(table))
  if (generation === 2) for (const member of members) database.prepare(raiseSequence).run({ id: member })
}

function inTransaction(file: string, work: (database: AgentDatabase) => void): void {
  const database = new Database(file, { fileMustExist: true, timeout: 10_000 })
  try {
    database.transaction(() => work(database)).immediate()
  } finally {
    database.close()
  }
}

export const rows: SessionRows = {
  read(file, id) {
    const family = existsSync(file) ? readDatabase(file, (database) => listFamily(database, id)) : []
    return Buffer.concat(family.flatMap((member) => [...readRows(file, member)]))
  },

  write(file, id, lines) {
    const records = lines
      .toString()
      .split('\n')
      .map((line) => objectOf(parseRecord(line)))
    inTransaction(file, (database) => replaceFamily(database, id, records))
  },

  append: (file, id, records) =>
    inTransaction(file, (database) => {
      for (const { table, row } of records) put(database, asText(table), [objectOf(row)])
      if (generationOf(database, id) === 2) database.prepare(raiseSequence).run({ id })
    }),
}
