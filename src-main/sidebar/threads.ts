// Sessions of an agent that keeps its apps' list itself, and changes it when asked.
import type { AgentId } from '../agents/agent.ts'
import type { ListChange, OpenAppList } from '../agents/app-list.ts'
import { agents } from '../agents/index.ts'
import { inProfile, profileAt } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import { messageOf } from '../system/errors.ts'
import { findProgram } from '../system/installed.ts'
import type { Machine } from '../system/machine.ts'
import { findSessionProfile } from '../team/sessions.ts'

export interface Thread {
  agent: AgentId
  /** The folder of its profile. */
  folder: string
  id: string
  title: string
}

export interface ThreadEdit extends Thread {
  change: ListChange
}

export const hasAppList = (machine: Machine, agent: AgentId): boolean =>
  agents[agent].appList !== undefined && findProgram(machine, agents[agent].command) !== undefined

export function threadOf({ store }: Baton, session: Session, title = session.title): Thread {
  const { agent, id } = session
  return { agent, id, folder: findSessionProfile(store, session).folder, title: title || 'Untitled session' }
}

/** Starts the agent once for each profile. */
async function inEachProfile<Some extends Thread>(
  machine: Machine,
  threads: Some[],
  work: (list: OpenAppList, threads: Some[]) => Promise<void>,
): Promise<void> {
  for (const group of Map.groupBy(threads, ({ folder }) => folder).values()) {
    const { agent, folder } = group[0] as Some
    const there = inProfile(machine, profileAt(machine, agent, folder))
    await (await agents[agent].appList?.())?.open(there, (list) => work(list, group))
  }
}

export async function readThreadStates(
  machine: Machine,
  threads: Thread[],
): Promise<Map<string, 'listed' | 'archived'>> {
  const states = new Map<string, 'listed' | 'archived'>()
  await inEachProfile(machine, threads, async (list) => {
    for (const [id, state] of await list.read()) states.set(id, state)
  })
  return states
}

export type ThreadFault = { reason: 'hidden' } | { reason: 'failed'; message: string }

/** Each edit succeeds or fails by itself. Returns the faults by session. */
export async function editThreads(machine: Machine, edits: ThreadEdit[]): Promise<Map<string, ThreadFault>> {
  const faults = new Map<string, ThreadFault>()
  await inEachProfile(machine, edits, async (list, group) => {
    for (const edit of group) {
      await list
        .change(edit.change, edit)
        .catch((error) => faults.set(edit.id, { reason: 'failed', message: messageOf(error) }))
    }
    const added = group.filter(({ id, change }) => change === 'add' && !faults.has(id))
    const states = added.length > 0 ? await list.read() : undefined
    for (const { id } of added) if (!states?.has(id)) faults.set(id, { reason: 'hidden' })
  })
  return faults
}

/** The edits that take these back, as far as the list is not that way already. */
export async function reverseEdits(machine: Machine, edits: ThreadEdit[]): Promise<ThreadEdit[]> {
  const states = await readThreadStates(machine, edits)
  return edits.flatMap((edit): ThreadEdit[] => {
    if (edit.change === 'archive') return states.get(edit.id) === 'archived' ? [{ ...edit, change: 'unarchive' }] : []
    return states.get(edit.id) === 'listed' ? [{ ...edit, change: 'archive' }] : []
  })
}
