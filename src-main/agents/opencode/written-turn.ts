import { execFile } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { promisify } from 'node:util'
import { Refusal } from '../../system/errors.ts'
import { findProgram } from '../../system/installed.ts'
import { homeFolder, type Machine } from '../../system/machine.ts'
import { type JsonRecord, parseRecord } from '../damaged-line.ts'
import { readDatabase } from '../database.ts'
import type { Installer, WrittenTurn } from '../installer.ts'
import { objectOf, readRecordLines } from '../rewrite.ts'
import { asText } from '../values.ts'
import { findInstalledGeneration } from './sessions.ts'
import { findDatabase } from './store.ts'
import { hasTable, sessionTables } from './tables.ts'

const idAt = (kind: string, time: bigint): string =>
  `${kind}_${BigInt.asUintN(48, time).toString(16).padStart(12, '0')}${randomBytes(7).toString('hex')}`

/** The time in the id is inverted, as in OpenCode's own ids, so that the newest session sorts first. */
export const newId = (machine: Machine): string => idAt('ses', ~(BigInt(machine.now()) << 12n))

function rowOf({ id: session_id, time }: WrittenTurn, kind: string, data: JsonRecord): JsonRecord {
  const times = { time_created: time, time_updated: time }
  return { id: idAt(kind, BigInt(time) << 12n), session_id, data: JSON.stringify(data), ...times }
}

/** A message of OpenCode 1 names its agent and model. For a model that it lacks, OpenCode takes its default. */
function firstRows(
  turn: WrittenTurn,
  { agent = 'build', model = { providerID: 'baton', modelID: 'none' } }: JsonRecord = {},
): JsonRecord[] {
  const message = rowOf(turn, 'msg', { role: 'user', agent, model, time: { created: turn.time } })
  const part = { ...rowOf(turn, 'prt', { type: 'text', text: turn.text }), message_id: message.id }
  return [
    { table: 'message', row: message },
    { table: 'part', row: part },
  ]
}

function secondRows(turn: WrittenTurn, seq: number): JsonRecord[] {
  const message = rowOf(turn, 'msg', { text: turn.text, time: { created: turn.time } })
  return [{ table: 'session_message', row: { ...message, type: 'user', seq } }]
}

export const opening: Installer['opening'] = (machine, turn, title) => {
  const { id, cwd: directory, time } = turn
  const generation = findInstalledGeneration(machine)
  const row = { id, directory, title, slug: 'baton', version: '0.0.0', time_created: time, time_updated: time }
  const rows = generation === 2 ? secondRows(turn, 1) : firstRows(turn)
  return { name: `${id}.jsonl`, records: [{ table: sessionTables[generation], row }, ...rows] }
}

export const nextTurn: Installer['nextTurn'] = async (turn, { read }) => {
  const records = (await Array.fromAsync(readRecordLines(read()))).flat().map(({ record }) => record)
  const rowsOf = (table: string): JsonRecord[] =>
    records
      .flatMap((record) => (record.table === table ? [objectOf(record.row)] : []))
      .filter((row) => (row.session_id ?? row.id) === turn.id)
  const [first, second] = [rowsOf('session')[0], rowsOf('session_v2')[0]]
  // After `/undo`, the next prompt deletes all rows from that point on.
  if (!(first ?? second) || (first ?? second)?.revert) return undefined
  if (second)
    return secondRows(turn, rowsOf('session_message').reduce((most, { seq }) => Math.max(most, Number(seq)), 0) + 1)
  const messages = rowsOf('message').map(({ data }) => objectOf(parseRecord(asText(data))))
  return firstRows(
    turn,
    messages.findLast(({ role }) => role === 'user'),
  )
}

/** Only OpenCode can make its tables. With none, there is no killed turn that running it could restart. */
export async function prepare(machine: Machine): Promise<void> {
  const generation = findInstalledGeneration(machine)
  function hasTables(): boolean {
    const file = findDatabase(machine)
    return file !== undefined && readDatabase(file, (database) => hasTable(database, sessionTables[generation]))
  }
  if (hasTables()) return
  const program = findProgram(machine, 'opencode')
  const args = generation === 2 ? ['session', 'list', '--standalone'] : ['db', 'path']
  const options = { cwd: homeFolder(machine), env: machine.env, timeout: 60_000, windowsHide: true }
  const run = async (file: string): Promise<unknown> => promisify(execFile)(file, args, options)
  const cause = program && (await run(program).catch((error: unknown) => error))
  if (hasTables()) return
  const step = program ? 'Start it once' : 'Install it'
  throw new Refusal('no-store', `OpenCode has no database here to write the packet into. ${step}, then try again.`, {
    cause,
  })
}
