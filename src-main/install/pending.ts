import type { AgentId } from '../agents/agent.ts'
import type { Manifest } from '../checkpoints/manifest.ts'
import { findCheckpoint, getCheckpoint, readManifest } from '../checkpoints/records.ts'
import { findPendingWork, listPendingWork, setPendingWork } from '../checkpoints/work/pending.ts'
import type { Store } from '../store/store.ts'
import { messageOf, Refusal } from '../system/errors.ts'
import { findKnownSession } from '../team/sessions.ts'
import { findObstacle, type WorkPlan } from './work/plan.ts'

/** Pending uncommitted work, and what currently blocks it. */
export interface WaitingWork extends Pick<WorkPlan, 'blocked' | 'needsFetch'> {
  checkpoint: string
  session: string
  agent: AgentId
  title: string | null
  from: string | null
  cwd: string
  changedFiles: number
  unpushed: number
}

function checkFolder(store: Store, checkpoint: string, cwd: string): Pick<WorkPlan, 'blocked' | 'needsFetch'> {
  try {
    const { work } = readManifest(store, checkpoint)
    return work ? findObstacle(store.machine, work, cwd) : { blocked: null, needsFetch: false }
  } catch (error) {
    if (error instanceof Refusal) return { blocked: messageOf(error), needsFetch: false }
    throw error
  }
}

export function checkPendingWork(store: Store): WaitingWork[] {
  return listPendingWork(store).flatMap(({ session, checkpoint, cwd }) => {
    const found = getCheckpoint(store, checkpoint)
    if (!found) return []
    const { agent, title, origin, changedFiles, unpushed, nativeId } = found
    const facts = { checkpoint, agent, title, from: origin, cwd, changedFiles, unpushed }
    return {
      ...facts,
      session: findKnownSession(store, session)?.nativeId ?? nativeId,
      ...checkFolder(store, checkpoint, cwd),
    }
  })
}

function partsOf({ work }: Manifest): Set<string> {
  const trees = work ? [work, ...(work.siblings ?? [])] : []
  return new Set(
    trees.flatMap(({ changes, git }) => [
      ...changes.flatMap(({ path, file }) => (file ? `file ${path}` : [])),
      ...(git?.unpushed ? [`commits of ${git.branch}`] : []),
      ...(git?.branches ?? []).map(({ name }) => `commits of ${name}`),
      ...(git?.stashes ?? []).map(({ commit }) => `stash ${commit}`),
    ]),
  )
}

/** The session's pending checkpoint, if it has work that `later` lacks. That may now be the only copy. */
export function findOutdatedWork(store: Store, session: string, later: Manifest): string | undefined {
  const id = findPendingWork(store, session)?.checkpoint
  if (!id || !getCheckpoint(store, id)) return undefined
  try {
    return partsOf(readManifest(store, id)).isSubsetOf(partsOf(later)) ? undefined : id
  } catch (error) {
    // A damaged checkpoint must not keep a sound one from arriving.
    if (error instanceof Refusal) return undefined
    throw error
  }
}

/** The checkpoint stays, and can still be restored. Returns its id. */
export function dismissPendingWork(store: Store, name: string): string {
  const { id } = findCheckpoint(store, name)
  const pending = listPendingWork(store).find(({ checkpoint }) => checkpoint === id)
  if (!pending) throw new Refusal('not-pending', `No work of checkpoint ${id} is waiting.`)
  setPendingWork(store, pending.session, null)
  return id
}
