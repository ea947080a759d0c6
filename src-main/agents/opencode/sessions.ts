import type { Machine } from '../../system/machine.ts'
import { type AgentDatabase, readDatabase } from '../database.ts'
import { tolerating } from '../folders.ts'
import { databaseFiles } from './store.ts'

export const hasTable = (database: AgentDatabase, name: string): boolean =>
  database.prepare("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?").get(name) !== undefined

function topOf(database: AgentDatabase, table: string, id: string): string | undefined {
  const line = `
    WITH RECURSIVE line(id, parent) AS (
      SELECT id, parent_id FROM ${table} WHERE id = ?
      UNION SELECT above.id, above.parent_id FROM ${table} AS above JOIN line ON above.id = line.parent)
    SELECT id FROM line WHERE parent IS NULL`
  return hasTable(database, table) ? database.prepare<[string], string>(line).pluck().get(id) : undefined
}

/** A subagent has a session of its own, and acts as the one that started it. An id that is not found stands for itself. */
export function findMainSession(machine: Machine, id: string): string {
  const find = (database: AgentDatabase) => topOf(database, 'session_v2', id) ?? topOf(database, 'session', id)
  for (const file of databaseFiles(machine)) {
    const main = tolerating(file, [], () => readDatabase(file, find))
    if (main) return main
  }
  return id
}
