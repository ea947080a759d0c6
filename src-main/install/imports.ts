import { join } from 'node:path'
import type { AgentId } from '../agents/agent.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import type { NativeSession } from '../team/sessions.ts'
import type { Relation } from './ancestry.ts'
import type { Edit } from './edits.ts'

/** `session`: into its agent's store. `packet`: as a relief, for a successor to take up. `consult`: only to be read. */
export type Route = 'session' | 'packet' | 'consult'

export interface Journal {
  edits: Edit[]
  /** Folders that the import made, outermost first. */
  folders: string[]
  /** Where the session lived here before. */
  previous: NativeSession | null
  /** Whether the uncommitted work was applied. */
  work: boolean
  relief?: string
}

/** One install of a checkpoint. It stays `started` if its process was killed. */
export interface Import {
  id: string
  checkpoint: string
  arrivedAs: string
  session: string
  agent: AgentId
  nativeId: string
  title: string | null
  cwd: string
  sender: string
  route: Route
  relation: Relation
  state: 'started' | 'done' | 'undone'
  at: number
}

export const importsFolder = (machine: Machine): string => join(dataFolder(machine), 'imports')
/** Held by whoever installs or undoes, so an import that is `started` under it has lost its process. */
export const importsLock = (machine: Machine): string => join(importsFolder(machine), 'install.lock')
/** The owner of the chunks that an import's undo needs. */
export const chunkOwner = (id: string): string => `import:${id}`

const select = `SELECT id, checkpoint, arrived_as AS arrivedAs, session, agent, native_id AS nativeId, title, cwd, sender,
  route, relation, state, at FROM imports`

/** Newest first. */
export const listImports = (store: Store): Import[] => store.all(`${select} ORDER BY rowid DESC`)

/** Those of one session that stand, by the id that it arrived with, newest first. */
export const importsOf = (store: Store, arrivedAs: string): Import[] =>
  store.all(`${select} WHERE arrived_as = ? AND state != 'undone' ORDER BY rowid DESC`, arrivedAs)

/** By its id or its session's; without a name, the newest that stands. */
export function findImport(store: Store, name?: string): Import {
  const all = listImports(store)
  const found =
    all.find(({ id }) => id === name) ??
    all.find(({ state, nativeId }) => state !== 'undone' && (name === undefined || nativeId === name))
  if (found) return found
  throw new Refusal('no-import', `There is no import ${name ? `"${name}" ` : ''}to undo. \`baton imports\` lists them.`)
}

export function addImport(store: Store, row: Import, journal: Journal): void {
  store.run(
    `INSERT INTO imports VALUES (@id, @checkpoint, @arrivedAs, @session, @agent, @nativeId, @title, @cwd, @sender,
       @route, @relation, @state, @at, @journal)`,
    { ...row, journal: JSON.stringify(journal) },
  )
}

export function updateImport(store: Store, id: string, state: Import['state'], journal: Journal): void {
  store.run('UPDATE imports SET state = ?, journal = ? WHERE id = ?', state, JSON.stringify(journal), id)
}

export function removeImport(store: Store, id: string): void {
  store.run('DELETE FROM imports WHERE id = ?', id)
}

export function journalOf(store: Store, id: string): Journal {
  return JSON.parse(store.get<{ journal: string }>('SELECT journal FROM imports WHERE id = ?', id)?.journal ?? '')
}
