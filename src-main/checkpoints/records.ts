import type { AgentId } from '../agents/agent.ts'
import { Chunks, withChunks } from '../chunks/chunks.ts'
import type { Chunk } from '../chunks/cut.ts'
import type { Store } from '../store/store.ts'
import { eachAtOnce } from '../system/at-once.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import {
  chunksOf,
  isDeliberate,
  parseStoredManifest,
  type Reason,
  type StoredManifest,
  type TreeWork,
  totalBytes,
} from './manifest.ts'
import { type Snapshot, snapshotOf } from './snapshot.ts'

/** What a session's next checkpoint no longer holds: uncommitted work, or part of the conversation. */
export type Loss = 'work' | 'conversation'

/** Enough to list a checkpoint without opening its manifest. */
export interface Checkpoint {
  id: string
  /** Baton's id of the session. */
  session: string
  nativeId: string
  agent: AgentId
  sequence: number
  takenAt: number
  reason: Reason
  title: string | null
  cwd: string
  project: string
  /** The machine that it came from; null if it was taken here. */
  origin: string | null
  instance: string | null
  pinned: boolean
  bytes: number
  /** What it added to the disk. */
  bytesWritten: number
  changedFiles: number
  unpushed: number
  /** Set on the last checkpoint before something vanished. */
  lostNext: Loss | null
}

const columns = `id, session, native_id AS nativeId, agent, sequence, taken_at AS takenAt, reason, title, cwd, project,
  origin, instance, pinned, bytes, bytes_written AS bytesWritten, changed_files AS changedFiles, unpushed,
  nullif(lost_next, 'nothing') AS lostNext`

function select(store: Store, rest: string, ...values: unknown[]): Checkpoint[] {
  return store
    .all<Checkpoint>(`SELECT ${columns} FROM checkpoints ${rest}`, ...values)
    .map((row) => ({ ...row, pinned: Boolean(row.pinned) }))
}

/** Newest first: those of one session, by Baton's id, or all. */
export function listCheckpoints(store: Store, session?: string, limit = -1): Checkpoint[] {
  return session === undefined
    ? select(store, 'ORDER BY taken_at DESC, rowid DESC LIMIT ?', limit)
    : select(store, 'WHERE session = ? ORDER BY sequence DESC, rowid DESC LIMIT ?', session, limit)
}

export const listInstanceCheckpoints = (store: Store, instance: string): Checkpoint[] =>
  select(store, 'WHERE instance = ? ORDER BY taken_at DESC', instance)

/** The session's newest checkpoint that was taken on this machine. */
export const findLatestCheckpoint = (store: Store, session: string): Checkpoint | undefined =>
  select(store, 'WHERE session = ? AND origin IS NULL ORDER BY sequence DESC LIMIT 1', session)[0]

/** A session with its newest checkpoint that was taken on this machine. */
export interface Checkpointed extends Pick<Checkpoint, 'nativeId' | 'agent' | 'takenAt'> {
  checkpoint: string
  /** The agent's id of it now, which an install may have changed. */
  currentId: string
  /** Where its transcript last lay. */
  file: string
}

export function listCheckpointed(store: Store): Checkpointed[] {
  return store.all<Checkpointed>(
    `SELECT checkpoints.id AS checkpoint, checkpoints.native_id AS nativeId, checkpoints.agent, taken_at AS takenAt, file,
       sessions.native_id AS currentId
     FROM sessions JOIN checkpoints ON checkpoints.id =
       (SELECT id FROM checkpoints WHERE session = sessions.id AND origin IS NULL ORDER BY sequence DESC LIMIT 1)
     WHERE file IS NOT NULL`,
  )
}

/** The sessions that have checkpoints, by Baton's id or the start of an agent's. */
export function findCheckpointedSessions(store: Store, name: string): { id: string; nativeId: string }[] {
  const sql = `SELECT session AS id, native_id AS nativeId FROM checkpoints
    WHERE instr(native_id, @name) = 1 OR session = @name GROUP BY session`
  return store.all(sql, { name })
}

export const hasCheckpoints = (store: Store, name: string): boolean => findCheckpointedSessions(store, name).length > 0

/** Those that are pinned, or whose instance waits for a relief. */
export function listProtectedIds(store: Store): string[] {
  const sql = `SELECT id FROM checkpoints WHERE pinned
    UNION SELECT checkpoints.id FROM reliefs
      JOIN instances ON instances.id = reliefs.predecessor
      JOIN checkpoints ON checkpoints.instance = instances.id OR checkpoints.session = instances.session
    WHERE reliefs.state = 'requested'`
  return store.all<{ id: string }>(sql).map(({ id }) => id)
}

/** The checkpoints that were taken here and have not been compared with their session's next. */
export function listUncompared(store: Store, session?: string): { id: string; next: string }[] {
  const sql = `SELECT id, (SELECT id FROM checkpoints WHERE session = own.session AND origin IS NULL AND sequence > own.sequence
      ORDER BY sequence LIMIT 1) AS next
    FROM checkpoints AS own WHERE origin IS NULL AND lost_next IS NULL AND next IS NOT NULL`
  return session === undefined ? store.all(sql) : store.all(`${sql} AND session = ?`, session)
}

export function recordLoss(store: Store, id: string, loss: Loss | undefined): void {
  store.update('checkpoints', { lostNext: loss ?? 'nothing' }, { id })
  if (loss) store.isBackupUrgent = true
}

export function deleteCheckpointsOf(store: Store, session: string): void {
  store.run('DELETE FROM checkpoints WHERE session = ?', session)
}

/** False if the person pinned it meanwhile. */
export const deleteUnlessPinned = (store: Store, id: string): boolean =>
  store.run('DELETE FROM checkpoints WHERE id = ? AND NOT pinned', id) > 0

/** Gives an instance the checkpoints that its session had before it joined. */
export function assignCheckpoints(store: Store, session: string, instance: string): void {
  store.update('checkpoints', { instance }, { session, instance: null })
}

export const getCheckpoint = (store: Store, id: string): Checkpoint | undefined => select(store, 'WHERE id = ?', id)[0]

/** By its id or a unique start of it. */
export function findCheckpoint(store: Store, name: string): Checkpoint {
  const [found, other] = select(store, 'WHERE instr(id, ?) = 1 ORDER BY id LIMIT 2', name)
  if (!found) throw new Refusal('no-checkpoint', `There is no checkpoint "${name}". \`baton checkpoints\` lists them.`)
  if (other && found.id !== name) {
    throw new Refusal('ambiguous', `Several checkpoints start with "${name}". Give more of the id.`)
  }
  return found
}

export function readNextSequence(store: Store, session: string): number {
  return (listCheckpoints(store, session, 1)[0]?.sequence ?? 0) + 1
}

export function readManifestChunks(store: Store, id: string): Chunk[] {
  const row = store.get<{ manifest: string }>('SELECT manifest FROM checkpoints WHERE id = ?', id)
  if (!row) throw new Refusal('no-checkpoint', `Checkpoint ${id} is no longer there.`)
  return JSON.parse(row.manifest)
}

export function readManifest(store: Store, id: string): StoredManifest {
  const bytes = new Chunks(store.machine).readAll(readManifestChunks(store, id))
  return parseStoredManifest(JSON.parse(bytes.toString('utf8')))
}

/** Its bytes stay readable while `work` runs, even if the checkpoint is thinned out meanwhile. */
export function withCheckpoint<T>(
  { machine, store }: { machine: Machine; store: Store },
  id: string,
  work: (snapshot: Snapshot<StoredManifest>) => Promise<T>,
): Promise<T> {
  return withChunks(machine, (chunks) => work(snapshotOf(chunks, readManifest(store, id))))
}

export interface Provenance {
  /** The machine that it came from; null if it was taken here. */
  origin: string | null
  instance?: string
}

/** Makes a checkpoint of a manifest whose chunks are all stored. Nothing happens if it is one already. */
export async function addCheckpoint(
  store: Store,
  chunks: Chunks,
  manifest: StoredManifest,
  { origin, instance }: Provenance,
): Promise<Checkpoint> {
  const { id, session, nativeId, agent, sequence, takenAt, reason, title, cwd, project, work } =
    parseStoredManifest(manifest)
  const known = getCheckpoint(store, id)
  if (known && known.session !== session) {
    throw new Refusal('checkpoint-clash', `Another session already has a checkpoint with the id ${id}.`)
  }
  if (known) return known
  const missing = chunksOf(manifest).find((chunk) => !chunks.has(chunk))
  if (missing) throw new Refusal('missing-chunk', `Chunk ${missing.hash.slice(0, 12)} of checkpoint ${id} is missing.`)
  const trees = work ? [work, ...(work.siblings ?? [])] : []
  const sum = (of: (tree: TreeWork) => number): number => trees.reduce((total, tree) => total + of(tree), 0)
  const stored = await chunks.putJson(JSON.stringify(manifest))
  const row = {
    ...{ id, session, nativeId, agent, sequence, takenAt, reason, title, cwd, origin },
    project: project.name,
    instance: instance ?? null,
    bytes: totalBytes(manifest),
    bytesWritten: chunks.bytesWritten,
    changedFiles: sum(({ changes }) => changes.length),
    unpushed: sum(({ git }) => git?.unpushed ?? 0),
    manifest: JSON.stringify(stored),
  }
  store.insert('checkpoints', row, 'IGNORE')
  // Any other checkpoint can be taken again from the files on disk, until a loss is marked.
  if (origin !== null || isDeliberate(reason)) store.isBackupUrgent = true
  return findCheckpoint(store, id)
}

/** Copies a snapshot from elsewhere into the chunk store, and makes it a checkpoint. */
export function storeSnapshot(store: Store, snapshot: Snapshot, provenance: Provenance): Promise<Checkpoint> {
  return withChunks(store.machine, async (chunks) => {
    const files = snapshot.manifest.files.map((file) => ({ ...file, chunks: [] as Chunk[] }))
    await eachAtOnce(files, async (file) => {
      file.chunks = await chunks.put(snapshot.read(file.path))
    })
    return addCheckpoint(store, chunks, { ...snapshot.manifest, files }, provenance)
  })
}

/** Gives the named checkpoints, or all of an instance's, to another instance. Returns the ids that moved. */
export function moveCheckpoints(store: Store, from: string | readonly string[], to: string): string[] {
  const ids = typeof from === 'string' ? listInstanceCheckpoints(store, from).map(({ id }) => id) : from
  return ids.filter((id) => store.run('UPDATE checkpoints SET instance = ? WHERE id = ?', to, id) > 0)
}

export function pinCheckpoint(store: Store, id: string, pinned: boolean): void {
  store.run('UPDATE checkpoints SET pinned = ? WHERE id = ?', Number(pinned), id)
}

/** The chunks that a checkpoint needs. One whose manifest is lost can never be read again, and needs none of its files. */
export function listNeededHashes(store: Store, id: string): string[] {
  const own = readManifestChunks(store, id)
  try {
    return [...own, ...chunksOf(readManifest(store, id))].map(({ hash }) => hash)
  } catch (error) {
    if (codeOf(error) === 'missing-chunk' || codeOf(error) === 'damaged-chunk') return own.map(({ hash }) => hash)
    throw error
  }
}
