import type { AgentId, Presence } from '../agents/agent.ts'
import type { Ending } from '../agents/events.ts'
import { agentIds, agents } from '../agents/index.ts'
import { listProfiles, type Profile, presencesInProfiles } from '../agents/profiles.ts'
import type { Machine } from '../system/machine.ts'
import type { SessionStatus } from './session.ts'

/** Where an agent leaves no mark of its process, a turn counts as running for this long after its last record. */
const quietMs = 5 * 60_000

export const isRunning = (status: SessionStatus): boolean => status === 'live' || status === 'idle'

/** Statuses as of one moment: each agent is asked for its presences once. */
export class Statuses {
  readonly machine: Machine
  readonly profiles: Profile[]
  readonly #now: number
  readonly #presences = new Map<AgentId, Map<string, Presence['state']>>()

  constructor(machine: Machine) {
    this.machine = machine
    this.profiles = listProfiles(machine)
    this.#now = machine.now()
  }

  /** Every running session either has one of these ids, or is of an unmarked agent and has changed since this time. */
  get mayRun(): { ids: string[]; unmarked: AgentId[]; since: number } {
    return {
      ids: agentIds.flatMap((agent) => [...this.#presencesOf(agent).keys()]),
      unmarked: agentIds.filter((agent) => !agents[agent].listsAllPresences),
      since: this.#now - quietMs,
    }
  }

  of(agent: AgentId, id: string, ending: Ending, updatedAt: number): SessionStatus {
    const state = this.#presencesOf(agent).get(id)
    const seemsBusy = ending.kind === 'mid-turn' && !agents[agent].listsAllPresences
    if (state === 'busy') return 'live'
    if (ending.kind === 'usage-limit' && (ending.resetsAt ?? Number.POSITIVE_INFINITY) > this.#now)
      return 'rate-limited'
    if (state === 'dead') return 'killed'
    if (state === 'idle') return seemsBusy ? 'live' : 'idle'
    return seemsBusy && this.#now - updatedAt < quietMs ? 'live' : 'ended'
  }

  #presencesOf(agent: AgentId): Map<string, Presence['state']> {
    const known =
      this.#presences.get(agent) ??
      new Map(presencesInProfiles(this.machine, agent, this.profiles).map(({ session, state }) => [session, state]))
    this.#presences.set(agent, known)
    return known
  }
}
