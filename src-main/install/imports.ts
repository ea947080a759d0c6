import type { AgentId } from '../agents/agent.ts'
import type { PendingWork } from '../checkpoints/work/pending.ts'
import type { ReceivedFile } from '../checkpoints/work/received.ts'
import { type JournalEntry, listEntries } from '../journal/entries.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import type { NativeSession } from '../team/sessions.ts'

/** `session`: into its agent's store. `packet`: as a relief, for a successor to take up. `consult`: only to be read. */
export type InstallRoute = 'session' | 'packet' | 'consult'

export interface ImportFacts {
  checkpoint: string
  /** Baton's id of the session as it arrived, and here. They differ where a diverged copy was kept beside ours. */
  arrivedAs: string
  session: string
  agent: AgentId
  nativeId: string
  title: string | null
  cwd: string
  sender: string
  route: InstallRoute
  relation: Relation
}

/** What the journal keeps about an install, beside its edits. */
export interface InstallRecord {
  facts: ImportFacts
  /** Whether the session itself arrived. */
  conversation: boolean
  relief?: string
  /** Release 0.1.0 gave the import within a restore an id of its own. */
  importId?: string
  /** What Baton knew of the session before. */
  before: { session: NativeSession | null; received?: ReceivedFile[]; pending?: PendingWork | null }
}

export type InstallEntry = JournalEntry<InstallRecord>

/** Newest first. */
export const listInstalls = (store: Store): InstallEntry[] => listEntries(store, 'import', 'restore')

/**
 * The installs of one session that were not undone, newest first. The session is named by the id that it arrived with.
 */
export const listInstallsOf = (store: Store, arrivedAs: string): InstallEntry[] =>
  listInstalls(store).filter(({ state, about }) => state !== 'undone' && about.facts.arrivedAs === arrivedAs)

const importEntries = (store: Store): InstallEntry[] =>
  listInstalls(store).filter(({ kind, about }) => kind === 'import' || about.conversation)

export const listImports = (store: Store): (ImportFacts & Pick<JournalEntry, 'id' | 'state' | 'at' | 'expired'>)[] =>
  importEntries(store).map(({ id, state, at, expired, about }) => ({
    id: about.importId ?? id,
    ...about.facts,
    state,
    at,
    expired,
  }))

/** By its id or its session's. With no name, the newest that was not undone. */
export function findImport(store: Store, name?: string): InstallEntry {
  const found =
    listInstalls(store).find(({ id, about }) => name !== undefined && [id, about.importId].includes(name)) ??
    importEntries(store).find(
      ({ state, about }) => state !== 'undone' && (name ?? about.facts.nativeId) === about.facts.nativeId,
    )
  if (found) return found
  throw new Refusal('no-import', `There is no import ${name ? `"${name}" ` : ''}to undo. \`baton imports\` lists them.`)
}

/** The restores that can be undone, newest first. */
export const listRestores = (store: Store): InstallEntry[] =>
  listEntries<InstallRecord>(store, 'restore').filter(({ state, expired }) => state !== 'undone' && !expired)

/** By its id or its checkpoint's; without a name, the newest. */
export function findRestore(store: Store, name?: string): InstallEntry {
  const found = listRestores(store).find(
    ({ id, about }) => name === undefined || [id, about.facts.checkpoint].includes(name),
  )
  if (found) return found
  throw new Refusal('nothing-to-undo', 'There is no such restore to undo. Each can be undone once, for 14 days.')
}

/** How an arriving copy relates to the one here. `ahead`: it holds every record of the local one, and more. */
export type Relation = 'new' | 'same' | 'ahead' | 'behind' | 'diverged'
