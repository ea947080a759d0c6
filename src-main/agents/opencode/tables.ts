import type { AgentDatabase } from '../database.ts'

/** OpenCode 1 and 2 share one database, in which each has tables of its own. */
export type Generation = 1 | 2

export const sessionTables = { 1: 'session', 2: 'session_v2' } as const

export const hasTable = (database: AgentDatabase, name: string): boolean =>
  database.prepare("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?").get(name) !== undefined

/** When this generation last changed that session or, without one, any. Undefined if it has none. */
export function lastChange(database: AgentDatabase, generation: Generation, id?: string): number | undefined {
  const table = sessionTables[generation]
  if (!hasTable(database, table)) return undefined
  const query = database.prepare(`SELECT max(time_updated) FROM ${table} ${id ? 'WHERE id = ?' : ''}`).pluck()
  return ((id ? query.get(id) : query.get()) as number | null) ?? undefined
}

/**
 * Which generation's tables to read. OpenCode 2 copies every session at its first run, and the original is used until
 * the copy changes.
 */
export function generationOf(database: AgentDatabase, id: string): Generation | undefined {
  const [first, second] = [lastChange(database, 1, id), lastChange(database, 2, id)]
  if (first === undefined) return second === undefined ? undefined : 2
  return (second ?? 0) > first ? 2 : 1
}
