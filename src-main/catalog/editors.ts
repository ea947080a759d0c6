import { existsSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import type { AgentId } from '../agents/agent.ts'
import { codeOf } from '../system/errors.ts'
import { dataFolder, type Machine } from '../system/machine.ts'

export const catalogFile = (machine: Machine): string => join(dataFolder(machine), 'catalog.db')

/** A file that a session writes. */
export interface Edit {
  agent: AgentId
  session: string
  path: string
}

/**
 * The indexed edits to files whose path ends in `name`, by other sessions that changed after `since`. It is for the edit
 * hook, so it loads no more of the catalog, never waits, and never builds or repairs it.
 */
export function listIndexedEdits(machine: Machine, name: string, own: string, since: number): Edit[] {
  if (!existsSync(catalogFile(machine))) return []
  let database: Database.Database | undefined
  try {
    database = new Database(catalogFile(machine), { readonly: true, timeout: 0 })
    const sql = `SELECT agent, coalesce(transcripts.parent, transcripts.id) AS session, value AS path
      FROM transcripts JOIN readings USING (key), json_each(touched)
      WHERE updated_at > @since AND +source = '' AND session != @own AND instr(touched, @inJson) AND instr(value, @name)`
    return database.prepare(sql).all({ name, inJson: JSON.stringify(name).slice(1), own, since }) as Edit[]
  } catch (error) {
    if (!codeOf(error)?.startsWith('SQLITE')) throw error
    return []
  } finally {
    database?.close()
  }
}
