import { statSync } from 'node:fs'
import type { Baton } from '../catalog/baton.ts'
import { LivenessCheck } from '../catalog/liveness.ts'
import type { Store } from '../store/store.ts'
import { getInstance, type Instance } from './instances.ts'
import { leaseMs } from './standing.ts'

/** So many of the newest instances are listed whatever their state, so that what has just ended can be seen. */
const latest = 20

/** A bound on the part of a chain or member that is shown beside an instance. */
const mostRelatives = 50

const idsOf = (rows: { id: string }[]): string[] => rows.map(({ id }) => id)

function changedSince(file: string, since: number): boolean {
  try {
    return (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) > since
  } catch {
    // The catalog names a transcript that cannot be read.
    return false
  }
}

/** Without a watcher the catalog may be old, and only its file shows that a session without hooks is at work. */
function findWritten(store: Store, since: number): string[] {
  const sql = `SELECT native_id AS id, file FROM instances JOIN sessions ON sessions.id = session
    WHERE state = 'awake' AND file IS NOT NULL`
  return idsOf(store.all<{ id: string; file: string }>(sql).filter(({ file }) => changedSince(file, since)))
}

/** Every instance that may hold a claim or run, with the newest few and those in `also`, in the order of joining. */
export function findCurrentInstances({ store, catalog, machine }: Baton, also: string[] = []): Instance[] {
  const since = machine.now() - leaseMs
  const sessions = [
    ...new LivenessCheck(machine).candidates().ids,
    ...(catalog.isWatched ? catalog.changedSince(since) : findWritten(store, since)),
  ]
  const rows = store.all<{ id: string }>(
    `SELECT id FROM instances WHERE rowid IN (
       SELECT rowid FROM instances WHERE state IN ('starting', 'resting')
       UNION SELECT rowid FROM instances WHERE seen_at > @since AND +state = 'awake'
       UNION SELECT rowid FROM (SELECT rowid FROM instances ORDER BY rowid DESC LIMIT @latest)
       UNION SELECT rowid FROM (SELECT rowid FROM instances ORDER BY seen_at DESC LIMIT @latest)
       UNION SELECT rowid FROM instances WHERE id IN (SELECT predecessor FROM reliefs WHERE state = 'requested')
       UNION SELECT rowid FROM instances WHERE id IN (SELECT value FROM json_each(@also))
       UNION SELECT rowid FROM instances
         WHERE session IN (SELECT session FROM aliases WHERE alias IN (SELECT value FROM json_each(@sessions)))
     ) ORDER BY rowid`,
    { since, latest, also: JSON.stringify(also), sessions: JSON.stringify(sessions) },
  )
  return rows.map(({ id }) => getInstance(store, id))
}

export function countInstances(store: Store): number {
  return store.get<{ count: number }>('SELECT count(*) AS count FROM instances')?.count ?? 0
}

/** The instances that handed their work to this one, the latest first. */
export function predecessorsOf(store: Store, id: string): string[] {
  const sql = `SELECT predecessor AS id FROM reliefs
    WHERE successor = @id AND state = 'approved' AND predecessor != @id ORDER BY sequence DESC`
  return idsOf(store.all(sql, { id }))
}

/** An instance, the newest of its member, and the nearest that its work passed through. */
export function relativesOf(store: Store, { id, project, member }: Instance): string[] {
  const chain = new Set([id])
  for (const known of chain) {
    if (chain.size >= mostRelatives) break
    const { successor } = getInstance(store, known)
    for (const other of [...predecessorsOf(store, known), ...(successor ? [successor] : [])]) chain.add(other)
  }
  const sql = 'SELECT id FROM instances WHERE project = ? AND member = ? ORDER BY rowid DESC LIMIT ?'
  return [...chain, ...idsOf(store.all(sql, project, member, mostRelatives))]
}
