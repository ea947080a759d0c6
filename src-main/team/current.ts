import { statSync } from 'node:fs'
import type { Baton } from '../catalog/baton.ts'
import { LivenessCheck } from '../catalog/liveness.ts'
import type { Store } from '../store/store.ts'
import {
  findInstance,
  getInstance,
  type Instance,
  listAwakeTranscripts,
  listOfMember,
  listRecentInstances,
} from './instances.ts'
import { leaseMs } from './leases.ts'
import type { Relief } from './relief-types.ts'
import { findReliefs, listPredecessors, listRecentReliefs } from './reliefs.ts'

/** So many of the newest instances are listed whatever their state, so that what has just ended can be seen. */
const latest = 20

/** A bound on the part of a chain or member that is shown beside an instance. */
const mostRelatives = 50

const idsOf = (rows: { id: string }[]): string[] => rows.map(({ id }) => id)

function changedSince(file: string, since: number): boolean {
  try {
    return (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) > since
  } catch {
    // An unreadable transcript is reported by the catalog.
    return false
  }
}

/** Without a watcher the catalog may be old, and only its file shows that a session without hooks is at work. */
function findWritten(store: Store, since: number): string[] {
  return idsOf(listAwakeTranscripts(store).filter(({ file }) => changedSince(file, since)))
}

/** Every instance that may hold a claim or run, with the newest few and those in `also`, in the order of joining. */
export function findCurrentInstances({ store, catalog, machine }: Baton, also: string[] = []): Instance[] {
  const since = machine.now() - leaseMs
  const sessions = [
    ...new LivenessCheck(machine).candidates().ids,
    ...(catalog.isWatched ? catalog.changedSince(since) : findWritten(store, since)),
  ]
  return listRecentInstances(store, { since, latest, ids: also, sessions })
}

/** An instance, the newest of its member, and the nearest that its work passed through. */
export function listRelatives(store: Store, { id, project, member }: Instance): string[] {
  const chain = new Set([id])
  for (const known of chain) {
    if (chain.size >= mostRelatives) break
    const { successor } = getInstance(store, known)
    for (const other of [...listPredecessors(store, known), ...(successor ? [successor] : [])]) chain.add(other)
  }
  return [...chain, ...idsOf(listOfMember(store, project, member, mostRelatives))]
}

/** Newest first: all of them, or the newest few with those that wait and those that `around` names. */
export function listReliefs(store: Store, limit?: number, around = '', also: string[] = []): Relief[] {
  if (limit === undefined) return findReliefs(store)
  const instance = findInstance(store, around)
  return listRecentReliefs(store, limit, [around, ...also], instance ? listRelatives(store, instance) : [])
}
