import { readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type Database from 'better-sqlite3'
import { unlessMissing, writeFileAtomic } from '../../system/files.ts'

const tables = `
CREATE TABLE journal (
  position INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  session TEXT,
  state TEXT NOT NULL CHECK (state IN ('started', 'done', 'undone')),
  at INTEGER NOT NULL,
  expires_at INTEGER,
  about TEXT NOT NULL,
  -- What its undo needs, as JSON. Written before any file is touched; null once it is undone or has expired.
  edits TEXT
) STRICT;

CREATE TABLE pending_work (session TEXT PRIMARY KEY, checkpoint TEXT NOT NULL, cwd TEXT NOT NULL) STRICT;

-- Work that a session's newest import did not apply.
INSERT INTO pending_work (session, checkpoint, cwd)
SELECT imports.session, checkpoint, imports.cwd FROM imports JOIN checkpoints ON checkpoints.id = checkpoint
WHERE imports.rowid IN (SELECT max(rowid) FROM imports WHERE state = 'done' GROUP BY session)
  AND route != 'consult' AND origin IS NOT NULL AND changed_files + unpushed > 0
  AND NOT EXISTS (SELECT 1 FROM imports AS other
    WHERE other.checkpoint = imports.checkpoint AND other.state = 'done' AND other.journal ->> 'work');
`

const oldTables = `
DELETE FROM kept_chunks WHERE owner GLOB 'import:*' OR owner GLOB 'work:*';
DROP TABLE imports;
DROP TABLE restores;
DROP TABLE work_undos;
DROP TABLE sidebar_changes;
ALTER TABLE sync_takes DROP COLUMN work;
`

// The shapes below are those of release 0.1.0 and of this migration. They stay as they are when the code's types change.
type Chunk = { hash: string; size: number }
type Before = { mode: string; permissions: number; chunks: Chunk[] } | null
type File = { root: string; path: string; staged: string; role?: string; before?: Before; after?: string | null }
type Edits = { files: File[]; folders: string[]; checkouts: object[] }
type Entry = {
  position?: number
  id: string
  kind: string
  session: string | null
  state: string
  at: number
  about: object
  edits: Edits | null
}

interface WorkUndo {
  root: string
  cwd: string
  worktree: { of: string; branch: string } | null
  from: string | null
  to: string | null
  files: { path: string; before: Before; after?: string | null }[]
  index: { paths: string[]; entries: string[] }
  received: unknown
}

interface ImportJournal {
  edits: { role: string; file: string; before?: { chunks: Chunk[] } | null; after?: string | null }[]
  folders: string[]
  previous: unknown
  work: boolean
  relief?: string
}

const undoMs = 14 * 86_400_000
const chunkBytes = 512 * 1024
const noEdits: Edits = { files: [], folders: [], checkouts: [] }

const fileAt = (file: string, id: string, at: number): File => ({
  root: dirname(file),
  path: basename(file),
  staged: join(dirname(file), `.baton-${id}-${at}.tmp`),
})

const privately = (chunks: Chunk[]): Before => ({ mode: 'file', permissions: 0o600, chunks })

function storeChunks(data: string, bytes: Buffer): Chunk[] {
  return Array.from({ length: Math.ceil(bytes.length / chunkBytes) }, (_, at) => {
    const piece = bytes.subarray(at * chunkBytes, (at + 1) * chunkBytes)
    const hash = process.getBuiltinModule('node:crypto').hash('sha256', piece)
    const packed = process.getBuiltinModule('node:zlib').zstdCompressSync(piece)
    writeFileAtomic(join(data, 'checkpoints', 'chunks', hash.slice(0, 2), hash), packed)
    return { hash, size: piece.length }
  })
}

function workEdits(id: string, { root, cwd, worktree, from, to, files, index }: WorkUndo): Edits {
  const stages = Map.groupBy(index.entries, (entry) => entry.slice(entry.indexOf('\t') + 1))
  const entries = index.paths.map((path) => {
    const before = stages.get(path)?.map((entry) => entry.slice(0, entry.indexOf('\t')))
    return { path, before: before ? { stages: before, flags: [] } : null }
  })
  const above = files.flatMap(({ path, before }) =>
    before ? [] : [...path.matchAll(/\//g)].map(({ index }) => join(root, path.slice(0, index))),
  )
  const inGit = entries.length > 0 || from !== to || worktree
  return {
    files: files.map((file, at) => ({ ...file, root, staged: join(root, `.baton-${id}-work-${at}.tmp`) })),
    folders: [...new Set(above)].filter((folder) => folder !== cwd).sort(),
    checkouts: inGit ? [{ root, worktree, from, to, branches: [], staged: true, index: entries, objects: [] }] : [],
  }
}

function installEntries(database: Database.Database): Entry[] {
  const all = <Row>(sql: string): Row[] => database.prepare(sql).all() as Row[]
  const undos = new Map(
    all<{ id: string; record: string }>('SELECT id, record FROM work_undos').map(({ id, record }) => [
      id,
      JSON.parse(record) as WorkUndo,
    ]),
  )
  const kept = new Set(all<{ owner: string }>('SELECT owner FROM kept_chunks').map(({ owner }) => owner))
  const restores = all<{ id: string; checkpoint: string; session: string; at: number; install: string | null }>(
    'SELECT * FROM restores',
  )
  const imports = all<{ id: string; session: string; state: string; at: number; journal: string }>(
    `SELECT id, checkpoint, arrived_as AS arrivedAs, session, agent, native_id AS nativeId, title, cwd, sender, route,
       relation, state, at, journal FROM imports ORDER BY rowid`,
  )
  const entries = imports.map(({ id, state, at, journal, ...facts }): Entry => {
    const { edits, folders, previous, work, relief } = JSON.parse(journal) as ImportJournal
    const restore = state === 'undone' ? undefined : restores.find(({ install }) => install === id)
    const undo = undos.get(id) ?? undos.get(restore?.id ?? '')
    const tree = undo ? workEdits(id, undo) : noEdits
    const files = edits.map(({ role, file, before, after }, index) => ({
      ...fileAt(file, id, index),
      role,
      after,
      before: before && privately(before.chunks),
    }))
    // Half of an undo is none: its work's record went after 14 days, and its chunks when the session was forgotten.
    const isWhole = state === 'started' || (kept.has(`import:${id}`) && (undo || !work || Date.now() - at < undoMs))
    return {
      ...{ id: restore?.id ?? id, kind: restore ? 'restore' : 'import', session: facts.session, state, at },
      about: {
        facts,
        conversation: true,
        work,
        relief,
        importId: restore && id,
        before: { session: previous, received: undo?.received },
      },
      edits: isWhole ? { ...tree, files: [...tree.files, ...files], folders: [...tree.folders, ...folders] } : null,
    }
  })
  const workOnly = restores.filter(({ id }) => !entries.some((entry) => entry.id === id))
  for (const { id, checkpoint, session, at } of workOnly) {
    const undo = undos.get(id)
    const facts = {
      checkpoint,
      arrivedAs: session,
      session,
      nativeId: session,
      cwd: undo?.cwd,
      route: 'session',
      relation: 'same',
    }
    const about = { facts, conversation: false, work: true, before: { session: null, received: undo?.received } }
    entries.push({
      id,
      kind: 'restore',
      session,
      state: 'done',
      at,
      about,
      edits: undo ? workEdits(id, undo) : noEdits,
    })
  }
  return entries.sort((a, b) => a.at - b.at)
}

/** They keep their numbers, which `sidebar undo` takes. */
function sidebarEntries(database: Database.Database, data: string): Entry[] {
  const rows = database.prepare('SELECT id, at, records FROM sidebar_changes').all() as {
    id: number
    at: number
    records: string
  }[]
  return rows.map(({ id: position, at, records }) => {
    const id = `sidebar-${position}`
    const files = (JSON.parse(records) as { file: string; before: string | null; removed: boolean }[]).map(
      ({ file, before, removed }, index) => ({
        ...fileAt(file, id, index),
        before: before === null ? null : privately(storeChunks(data, Buffer.from(before, 'base64'))),
        after: removed ? null : undefined,
      }),
    )
    return { position, id, kind: 'sidebar', session: null, state: 'done', at, about: {}, edits: { ...noEdits, files } }
  })
}

function readLedger(data: string): [string, { backup?: string; created?: string }][] {
  try {
    return Object.entries(JSON.parse(readFileSync(join(data, 'setup', 'ledger.json'), 'utf8')).files)
  } catch {
    // Without it, Baton's entries are still found in the settings themselves.
    return []
  }
}

function setupEntries(data: string): Entry[] {
  const edits: Edits = { files: [], folders: [], checkouts: [] }
  for (const [file, { backup, created }] of readLedger(data)) {
    const bytes = backup ? unlessMissing(() => readFileSync(backup)) : undefined
    if (!bytes && !created) continue
    edits.files.push({
      ...fileAt(file, 'setup', edits.files.length),
      role: file,
      before: bytes ? privately(storeChunks(data, bytes)) : null,
    })
    for (let folder = dirname(file); created && folder.length >= created.length; folder = dirname(folder))
      edits.folders.push(folder)
  }
  const entry = { id: 'setup', kind: 'setup', session: null, state: 'done', at: Date.now(), about: {}, edits }
  return edits.files.length > 0 ? [entry] : []
}

/** Gathers the undo records of imports, restores, the sidebar and set-up into one table. Each gets 14 days from now. */
export function journal(database: Database.Database): void {
  const data = dirname(database.name)
  database.exec(tables)
  const insert = database.prepare(
    `INSERT INTO journal (position, id, kind, session, state, at, expires_at, about, edits)
     VALUES (@position, @id, @kind, @session, @state, @at, @expiresAt, @about, @edits)`,
  )
  const keep = database.prepare('INSERT INTO kept_chunks (owner, session, hashes) VALUES (?, ?, ?)')
  for (const entry of [...sidebarEntries(database, data), ...installEntries(database), ...setupEntries(data)]) {
    const { id, kind, session, about, edits } = entry
    const expiresAt = kind === 'setup' ? null : Date.now() + undoMs
    insert.run({
      position: null,
      ...entry,
      expiresAt,
      about: JSON.stringify(about),
      edits: edits && JSON.stringify(edits),
    })
    const hashes = edits?.files.flatMap(({ before }) => before?.chunks.map(({ hash }) => hash) ?? [])
    if (hashes) keep.run(`journal:${id}`, session ?? '', JSON.stringify(hashes))
  }
  database.exec(oldTables)
}
