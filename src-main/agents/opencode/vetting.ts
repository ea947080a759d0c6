import { hash } from 'node:crypto'
import { type JsonRecord, parseRecord } from '../damaged-line.ts'
import type { Move } from '../installer.ts'
import { movedJson, objectOf } from '../rewrite.ts'
import { asNumber, asRecords, asText } from '../values.ts'

/** An id is a prefix and a time, which orders it, and then 14 random characters. */
export const orderedPart = 16

/** A session's rows, by table. */
export type Tables = Map<unknown, JsonRecord[]>

/** Gives every row a new id, so that a second copy of a session can sit beside the first. The ids keep their order. */
export function renamer({ from, to }: Move): (id: string) => string {
  return (id) => {
    if (from.id === to.id) return id
    if (id === from.id) return to.id
    const [start, rest] = [id.slice(0, orderedPart + 14), id.slice(orderedPart + 14)]
    return start.slice(0, orderedPart) + hash('sha256', to.id + start).slice(0, 14) + rest
  }
}

/** Changes the ids that stand as whole values, also inside a column of JSON, and none that some text mentions. */
export function renamed(row: JsonRecord, rename: (id: string) => string): JsonRecord {
  const entries = Object.entries(row).map(([name, value]) => {
    if (typeof value !== 'string') return [name, value]
    if (/(^|_)id$/.test(name)) return [name, rename(value)]
    return [name, value.replace(/(?<=(?:ID|Id)":")(?:ses|msg|prt)_\w+(?=")/g, rename)]
  })
  return Object.fromEntries(entries)
}

function vetSession(row: JsonRecord, { to, findings }: Move): JsonRecord {
  const rules = asRecords(parseRecord(`{"rules":${asText(row.permission)}}`)?.rules)
  const denials = rules.filter(({ action, effect }) => (effect ?? action) === 'deny')
  if (denials.length < rules.length) findings.add('permission-mode')
  // The files behind an undo stay on the machine that made it.
  const { messageID } = parseRecord(asText(row.revert)) ?? {}
  return {
    ...row,
    ...{
      workspace_id: null,
      share_url: null,
      metadata: null,
      fork_session_id: null,
      fork_boundary: null,
    },
    directory: to.cwd,
    permission: denials.length > 0 ? JSON.stringify(denials) : null,
    revert: messageID ? JSON.stringify({ messageID }) : null,
    // OpenCode 2 would go on with an unfinished turn by itself.
    ...{ time_busy: null, time_suspended: null, time_compacting: null },
  }
}

/** A prompt of OpenCode 1 can bring a system prompt and a choice of tools. */
function vetMessage(row: JsonRecord, { findings }: Move): JsonRecord {
  const { system, tools, ...data } = objectOf(parseRecord(asText(row.data)))
  if (system === undefined && tools === undefined) return row
  findings.add('system-prompt')
  return { ...row, data: JSON.stringify(data) }
}

function movePaths(row: JsonRecord, move: Move): JsonRecord {
  const data = parseRecord(asText(row.data))
  return data ? { ...row, data: movedJson(data, move) } : row
}

/** Prompts that still waited become messages: they stay the person's, and start no turn. */
function vetSecondMessages(messages: JsonRecord[], inbox: JsonRecord[], { findings }: Move): JsonRecord[] {
  const spoken = messages.filter(({ type }) => type !== 'system')
  if (spoken.length < messages.length) findings.add('system-prompt')
  const last = asNumber(messages.at(-1)?.seq) ?? 0
  const waiting = inbox
    .filter(({ type }) => type === 'user')
    .map(({ payload, ...row }, index) => {
      const data = JSON.stringify({ ...parseRecord(asText(payload)), time: { created: row.time_created } })
      return { ...row, seq: last + 1 + index, time_updated: row.time_created, data }
    })
  return [...spoken, ...waiting]
}

/**
 * Filters one session's rows for installing. Rows of other sessions, and fields that set permissions or instructions,
 * are removed.
 */
export function vet(
  tables: Tables,
  own: { id: string; parent: string | null; project: unknown },
  move: Move,
): JsonRecord[] {
  const rowsOf = (table: string): JsonRecord[] =>
    (tables.get(table) ?? []).map((row) => movePaths({ ...row, session_id: own.id }, move))
  const sessionIn = (table: string): JsonRecord[] =>
    rowsOf(table)
      .slice(0, 1)
      .map((row) => vetSession({ ...row, id: own.id, parent_id: own.parent, project_id: own.project }, move))
  const messages = new Set(rowsOf('message').map(({ id }) => id))
  return Object.entries({
    message: rowsOf('message').map((row) => vetMessage(row, move)),
    part: rowsOf('part').filter(({ message_id }) => messages.has(message_id)),
    todo: rowsOf('todo'),
    session: sessionIn('session'),
    session_message: vetSecondMessages(rowsOf('session_message'), rowsOf('session_inbox'), move),
    session_v2: sessionIn('session_v2'),
  }).flatMap(([table, rows]) => rows.map((row) => ({ table, row })))
}
