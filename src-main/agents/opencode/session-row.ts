import { type JsonRecord, parseRecord } from '../damaged-line.ts'
import type { Sink } from '../reader.ts'
import { asRecord, asRecords, asText, tell, todosOf } from '../values.ts'
import type { OpenCodeContext } from './messages.ts'

/** A column that holds JSON, or the same field of an export, where it is already parsed. */
export const jsonOf = (value: unknown): unknown =>
  typeof value === 'string' ? parseRecord(`{"value":${value}}`)?.value : value

export function settingOf(session: JsonRecord): OpenCodeContext {
  // `opencode run` has nobody to ask, and says so in the session's rules.
  const deniesQuestions = asRecords(jsonOf(session.permission)).some(
    ({ permission, action }) => permission === 'question' && action === 'deny',
  )
  return {
    cwd: asText(session.directory ?? asRecord(session.location).directory),
    isSubagent: Boolean(session.parent_id ?? session.parentID),
    headless: session.headless === true || deniesQuestions,
    revertedFrom: asText(asRecord(jsonOf(session.revert)).messageID),
  }
}

/** What the session's own row and its table of todos say. It follows the messages. */
export function finishSession(sink: Sink, session: JsonRecord, todos: unknown[]): void {
  const { headless, revertedFrom } = settingOf(session)
  tell(sink, { title: asText(session.title).replace(/^(New|Child) session - \d{4}-.*Z$/, ''), headless })
  // The table of todos is out of date after `/undo`, and empty after an import. Then the todos from the tool calls are
  // used.
  if (todos.length > 0 && !revertedFrom) sink.emit({ type: 'todos', todos: todosOf(todos, 'content') })
}

/** Parses the `data` of rows, and counts those that are damaged. */
export class RowParser {
  skipped = 0
  bytes = 0

  parse(row: JsonRecord): JsonRecord[] {
    const data = parseRecord(asText(row.data))
    this.bytes += asText(row.data).length
    if (!data) this.skipped++
    return data ? [data] : []
  }
}
