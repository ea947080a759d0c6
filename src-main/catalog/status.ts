import type { AgentId, Presence } from '../agents/agent.ts'
import type { Ending } from '../agents/events.ts'
import { agents } from '../agents/index.ts'
import type { Machine } from '../system/machine.ts'
import type { SessionStatus } from './session.ts'

/** Where an agent leaves no mark of its process, a turn counts as running for this long after its last record. */
const quietMs = 5 * 60_000

export const isRunning = (status: SessionStatus): boolean => status === 'live' || status === 'idle'

/** Tells statuses as of one moment: each agent is asked for its presences once. */
export function statusReader(
  machine: Machine,
): (agent: AgentId, id: string, ending: Ending, updatedAt: number) => SessionStatus {
  const now = machine.now()
  const presences = new Map<AgentId, Map<string, Presence['state']>>()
  return (agent, id, ending, updatedAt) => {
    if (!presences.has(agent)) {
      presences.set(agent, new Map(agents[agent].presences(machine).map(({ session, state }) => [session, state])))
    }
    const state = presences.get(agent)?.get(id)
    const { listsAllPresences } = agents[agent]
    const working = ending.kind === 'mid-turn'
    if (state === 'busy') return 'live'
    if (ending.kind === 'usage-limit' && (ending.resetsAt ?? Number.POSITIVE_INFINITY) > now) return 'rate-limited'
    if (state === 'dead') return 'killed'
    if (state === 'idle') return working && !listsAllPresences ? 'live' : 'idle'
    return working && !listsAllPresences && now - updatedAt < quietMs ? 'live' : 'ended'
  }
}
