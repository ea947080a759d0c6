import { basename } from 'node:path'
import type { Machine } from '../../system/machine.ts'
import type { Bytes } from '../../system/streams.ts'
import { type JsonRecord, parseRecord } from '../damaged-line.ts'
import { readDatabase } from '../database.ts'
import { holdsMovedNotice } from '../envelope.ts'
import type { CarriedFile, Installer, InstallFinding, Move } from '../installer.ts'
import { fingerprint, objectOf, readRecordLines, serializeRecord } from '../rewrite.ts'
import { asRecords, asText } from '../values.ts'
import { listFamily, readRows } from './files.ts'
import { readProjectRow } from './project.ts'
import { findInstalledGeneration } from './sessions.ts'
import { findDatabase } from './store.ts'
import { hasTable, sessionTables } from './tables.ts'
import { orderedPart, renamed, renamer, type Tables, vet } from './vetting.ts'
import { rows } from './write.ts'
import { newId, nextTurn, opening, prepare } from './written-turn.ts'

// Baton writes the rows itself. OpenCode's import command cannot be undone, and in OpenCode 2 it would restart killed
// turns.

const isId = (id: string): boolean => /^ses_\w{1,60}$/.test(id)
const transcriptIn = (files: CarriedFile[]): CarriedFile | undefined => files.find(({ role }) => role === 'transcript')

async function readTables(
  bytes: Bytes,
  findings?: Set<InstallFinding>,
  change = (row: JsonRecord) => row,
): Promise<Tables> {
  const tables: Tables = new Map()
  for await (const lines of readRecordLines(bytes, findings)) {
    for (const { table, row } of lines.map(({ record }) => record)) {
      if (!tables.has(table)) tables.set(table, [])
      tables.get(table)?.push(change(objectOf(row)))
    }
  }
  return tables
}

async function* rewrite(
  machine: Machine,
  database: string,
  members: CarriedFile[],
  move: Move,
): AsyncGenerator<Uint8Array> {
  const project = readProjectRow(machine, move.to.cwd)
  yield serializeRecord({ table: 'project', row: project })
  const rename = renamer(move)
  const ids = members.map(({ role, name }) => (role === 'transcript' ? move.to.id : rename(basename(name, '.jsonl'))))
  for (const [at, { read }] of members.entries()) {
    const tables = await readTables(read(), move.findings, (row) => renamed(row, rename))
    const named = asText((tables.get('session') ?? tables.get('session_v2'))?.[0]?.parent_id)
    const parent = at === 0 ? null : ids.slice(0, at).includes(named) ? named : move.to.id
    yield Buffer.concat(vet(tables, { id: ids[at] as string, parent, project: project.id }, move).map(serializeRecord))
  }
  // A capsule may come without the subagents that the copy here has.
  const here = readDatabase(database, (opened) => listFamily(opened, move.to.id))
  for (const member of here.filter((id) => !ids.includes(id))) yield* readRows(database, member)
}

/** Rows change in place while a tool runs, so a row's fingerprint is its id. Only a prompt's text is included. */
function saidIn({ table, row }: JsonRecord): string[] {
  const { id, type, data, payload } = objectOf(row)
  const key = asText(id).slice(0, orderedPart)
  if (table === 'message' || table === 'part') return [key]
  const { text, content } = parseRecord(asText(data ?? payload)) ?? {}
  if (type === 'user') return [`${key} ${asText(text)}`]
  if (type === 'assistant') return asRecords(content).map((_, index) => `${key} ${index}`)
  return type === 'shell' || type === 'compaction' ? [key] : []
}

export const installer: Installer = {
  opening,
  nextTurn,
  prepare,

  reusesId: true,
  newId,
  isId,
  rows,

  async findObstacle(machine, files) {
    const tables = await readTables(transcriptIn(files)?.read() ?? [])
    if (!tables.has('session') && !tables.has('session_v2')) return 'It lacks the record of the session itself'
    const generation = tables.has('session_v2') ? 2 : 1
    const database = findDatabase(machine)
    if (!database) return 'OpenCode has not run on this machine yet'
    const fits = readDatabase(database, (opened) => hasTable(opened, sessionTables[generation]))
    if (fits && (generation === 2 || findInstalledGeneration(machine) === 1)) return undefined
    return `It is a session of OpenCode ${generation}, and this machine runs OpenCode ${3 - generation}`
  },

  async *fingerprints(files) {
    const lines = (await Array.fromAsync(readRecordLines(transcriptIn(files)?.read() ?? []))).flat()
    const records = lines.map(({ record }) => record)
    // In OpenCode 1 a message and its parts are known by their ids alone, which do not show Baton's notice.
    const notices = records.map(({ row }) => objectOf(row)).filter(({ data }) => holdsMovedNotice(asText(data)))
    const ids = new Set(notices.flatMap(({ id, message_id: message }) => [id, message ?? id]))
    yield records.flatMap((record) => (ids.has(objectOf(record.row).id) ? [] : saidIn(record).map(fingerprint)))
  },

  place(machine, files, move) {
    const [carried, file] = [transcriptIn(files), findDatabase(machine)]
    if (!carried || !file) return []
    const includes = files.filter(({ role, name }) => role === 'subagent' && isId(name.replace(/\.jsonl$/, '')))
    return [{ carried, includes, file, content: () => rewrite(machine, file, [carried, ...includes], move) }]
  },

  superseded: async () => [],
}
