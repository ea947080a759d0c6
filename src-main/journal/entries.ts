import type { Chunk } from '../chunks/cut.ts'
import { holdChunks, releaseChunks } from '../chunks/holds.ts'
import type { Store } from '../store/store.ts'
import type { CheckoutEdit } from './checkouts.ts'
import type { FileEdit } from './files.ts'
import type { RowsEdit } from './rows.ts'

export const undoDays = 14

export type EntryKind = 'import' | 'restore' | 'sidebar' | 'setup' | 'team'

/** One change to the person's files, or to what an instance holds. `about` is whatever its kind shows in a list, or needs to finish an undo. */
export interface JournalEntry<About = unknown> {
  position: number
  id: string
  kind: EntryKind
  /** Baton's id of the session that it changed, if it changed one. */
  session: string | null
  /** It stays `started` if its process was killed. */
  state: 'started' | 'done' | 'undone'
  at: number
  /** What it replaced is no longer kept, so it cannot be undone. */
  expired: boolean
  about: About
}

/** What an entry did, and what was there before. */
export interface Edits {
  files: FileEdit[]
  /** The folders that it made, outermost first. */
  folders: string[]
  checkouts: CheckoutEdit[]
  rows?: RowsEdit
  /** For a change to the team: its records as they were. */
  records?: unknown
}

type Row = Omit<JournalEntry, 'about' | 'expired'> & { about: string; expired: number }

function select<About>(store: Store, where: string, values: object): JournalEntry<About>[] {
  const sql = `SELECT position, id, kind, session, state, at, about,
      state != 'undone' AND (edits IS NULL OR coalesce(expires_at <= @now, false)) AS expired
    FROM journal WHERE ${where} ORDER BY position DESC`
  return store
    .all<Row>(sql, { now: store.machine.now(), ...values })
    .map((row) => ({ ...row, expired: Boolean(row.expired), about: JSON.parse(row.about) }))
}

/** Newest first. */
export const listEntries = <About>(store: Store, ...kinds: EntryKind[]): JournalEntry<About>[] =>
  select(store, 'kind IN (SELECT value FROM json_each(@kinds))', { kinds: JSON.stringify(kinds) })

export const findEntry = (store: Store, id: string): JournalEntry | undefined => select(store, 'id = @id', { id })[0]

/** Those that can still be undone, newest first. */
export const listUndoableEntries = (store: Store, after = 0): JournalEntry[] =>
  select(store, 'position > @after AND edits IS NOT NULL', { after }).filter(({ expired }) => !expired)

export const listStartedEntries = (store: Store): JournalEntry[] =>
  select(store, "state = 'started' AND edits IS NOT NULL", {})

export function readEdits(store: Store, id: string): Edits {
  const row = store.get<{ edits: string | null }>('SELECT edits FROM journal WHERE id = ?', id)
  return row?.edits ? JSON.parse(row.edits) : { files: [], folders: [], checkouts: [] }
}

export const chunksOfEdits = ({ files, checkouts, rows }: Edits): Chunk[] => [
  ...(rows?.before ?? []),
  ...files.flatMap(({ before }) => before?.chunks ?? []),
  ...checkouts.flatMap(({ objects }) => objects),
]

const ownerOf = (id: string): string => `journal:${id}`

export type NewEntry<About = unknown> = Pick<JournalEntry<About>, 'id' | 'kind' | 'session' | 'about'>

export function addEntry<About>(store: Store, entry: NewEntry<About>, edits: Edits): JournalEntry<About> {
  const at = store.machine.now()
  // Set-up's entries never expire, since the person may remove Baton at any time.
  const expiresAt = entry.kind === 'setup' ? null : at + undoDays * 86_400_000
  const { position } = store.get(
    `INSERT INTO journal (id, kind, session, state, at, expires_at, about, edits)
     VALUES (@id, @kind, @session, 'started', @at, @expiresAt, @about, @edits) RETURNING position`,
    { ...entry, at, expiresAt, about: JSON.stringify(entry.about), edits: JSON.stringify(edits) },
  ) as { position: number }
  return { ...entry, position, at, state: 'started', expired: false }
}

export function saveEdits(store: Store, { id, session }: JournalEntry, edits: Edits): void {
  store.write(() => {
    store.run('UPDATE journal SET edits = ? WHERE id = ?', JSON.stringify(edits), id)
    holdChunks(store, ownerOf(id), session ?? '', chunksOfEdits(edits))
  })
}

export function markDone(store: Store, { id, about }: JournalEntry): void {
  store.run("UPDATE journal SET state = 'done', about = ? WHERE id = ?", JSON.stringify(about), id)
}

function dropEdits(store: Store, id: string): void {
  store.run('UPDATE journal SET edits = NULL WHERE id = ?', id)
  releaseChunks(store, ownerOf(id))
}

export function markUndone(store: Store, id: string): void {
  store.run("UPDATE journal SET state = 'undone' WHERE id = ?", id)
  dropEdits(store, id)
}

export function removeEntry(store: Store, id: string): void {
  store.write(() => {
    store.run('DELETE FROM journal WHERE id = ?', id)
    releaseChunks(store, ownerOf(id))
  })
}

/** Frees the saved content of expired entries, and of every entry of a forgotten session. */
export function expireEntries(store: Store, forgotten: string | null = null): void {
  const sql = 'SELECT id FROM journal WHERE edits IS NOT NULL AND (expires_at <= ? OR session = ?)'
  for (const { id } of store.all<{ id: string }>(sql, store.machine.now(), forgotten)) {
    store.write(() => dropEdits(store, id))
  }
  if (forgotten)
    store.run("UPDATE journal SET about = json_replace(about, '$.facts.title', NULL) WHERE session = ?", forgotten)
}
