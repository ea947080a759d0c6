import { existsSync } from 'node:fs'
import { realPath } from '../../system/files.ts'
import { type Machine, pathsOf } from '../../system/machine.ts'
import { type AgentDatabase, readDatabase } from '../database.ts'
import { tolerating } from '../folders.ts'
import { listDatabaseFiles } from './store.ts'
import { type Generation, generationOf, hasTable, lastChange, sessionTables } from './tables.ts'

// Any command of OpenCode 2 may start its service, which goes on with killed turns. So Baton asks the database.

/** The first answer that one of the databases gives. */
function queryAny<T>(machine: Machine, query: (database: AgentDatabase) => T | undefined): T | undefined {
  for (const file of listDatabaseFiles(machine)) {
    const answer = tolerating(file, [], () => readDatabase(file, query))
    if (answer !== undefined) return answer
  }
  return undefined
}

function topOf(database: AgentDatabase, id: string): string | undefined {
  const generation = generationOf(database, id)
  if (!generation) return undefined
  const table = sessionTables[generation]
  const line = `
    WITH RECURSIVE line(id, parent) AS (
      SELECT id, parent_id FROM ${table} WHERE id = ?
      UNION SELECT above.id, above.parent_id FROM ${table} AS above JOIN line ON above.id = line.parent)
    SELECT id FROM line WHERE parent IS NULL`
  return database.prepare<[string], string>(line).pluck().get(id)
}

/** A subagent has a session of its own, and acts as the one that started it. An id that is not found stands for itself. */
export const findMainSession = (machine: Machine, id: string): string =>
  queryAny(machine, (database) => topOf(database, id)) ?? id

export const findGeneration = (machine: Machine, id: string): Generation | undefined =>
  queryAny(machine, (database) => generationOf(database, id))

export function hasUnfinishedTurn(machine: Machine, id: string): boolean {
  const query = 'SELECT 1 FROM session_v2 WHERE id = ? AND time_busy > coalesce(time_idle, 0)'
  const find = (database: AgentDatabase) =>
    hasTable(database, 'session_v2') ? database.prepare(query).get(id) : undefined
  return queryAny(machine, find) !== undefined
}

/** Which one the command `opencode` is: by the npm package that it belongs to, else by which ran last. */
export function findInstalledGeneration(machine: Machine): Generation {
  const { delimiter, join } = pathsOf(machine)
  const command = (machine.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'opencode'))
    .find(existsSync)
  const program = command ? realPath(command) : ''
  if (/[\\/]opencode-ai[\\/]/.test(program)) return 1
  if (/[\\/]@opencode[\\/]/.test(program)) return 2
  const ranLast = (database: AgentDatabase): 2 | undefined =>
    hasTable(database, 'session_v2') && (lastChange(database, 2) ?? 0) >= (lastChange(database, 1) ?? 0) ? 2 : undefined
  return queryAny(machine, ranLast) ?? 1
}
