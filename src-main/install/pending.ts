import type { AgentId } from '../agents/agent.ts'
import { findCheckpoint, getCheckpoint, readManifest } from '../checkpoints/records.ts'
import { listPendingWork, setPendingWork } from '../checkpoints/work/pending.ts'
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

/** The checkpoint stays, and can still be restored. Returns its id. */
export function dismissPendingWork(store: Store, name: string): string {
  const { id } = findCheckpoint(store, name)
  const pending = listPendingWork(store).find(({ checkpoint }) => checkpoint === id)
  if (!pending) throw new Refusal('not-pending', `No work of checkpoint ${id} is waiting.`)
  setPendingWork(store, pending.session, null)
  return id
}
