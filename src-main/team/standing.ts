import { statSync } from 'node:fs'
import type { AgentId, Presence } from '../agents/agent.ts'
import { agents } from '../agents/index.ts'
import { presencesInProfiles } from '../agents/profiles.ts'
import type { Store } from '../store/store.ts'
import { unlessMissing } from '../system/files.ts'
import { isAlive } from '../system/processes.ts'
import type { Instance } from './instances.ts'
import { type KnownSession, knownSession } from './sessions.ts'

export const leaseMs = 15 * 60_000

/** `running`: its process lives, but whether it is in a turn is not known. */
export type Liveness = 'busy' | 'idle' | 'running' | 'killed' | 'stopped' | 'unknown'

export interface Standing {
  state: Instance['state'] | 'gone'
  liveness: Liveness
  lastSignAt: number
  /** Whether its claims bind others. */
  holds: boolean
  /** When they stop or stopped doing so; null while something keeps them. */
  lapsesAt: number | null
  process: Presence['process']
}

export const isLive = (liveness: Liveness): boolean => ['busy', 'idle', 'running'].includes(liveness)

/** Gives a function that works out how an instance stands now. It asks each agent once who is running. */
export function standings(store: Store): (instance: Instance) => Standing {
  const { machine } = store
  const presences = new Map<AgentId, Presence[]>()

  function presenceOf({ agent, nativeId }: KnownSession): Presence | undefined {
    const all = presences.get(agent) ?? presencesInProfiles(machine, agent)
    presences.set(agent, all)
    const own = all.filter(({ session }) => session === nativeId)
    // A killed process leaves its mark even after the session is resumed.
    return own.find(({ state }) => state !== 'dead') ?? own[0]
  }

  function observe(session: KnownSession | undefined): Pick<Standing, 'liveness' | 'process'> {
    if (!session) return { liveness: 'unknown', process: undefined }
    const presence = presenceOf(session)
    const { pid, pidStart, endedAt } = session
    const process = presence?.process ?? (pid && pidStart ? { pid, start: pidStart } : undefined)
    if (presence) return { liveness: presence.state === 'dead' ? 'killed' : presence.state, process }
    if (endedAt) return { liveness: 'stopped', process }
    if (process) return { liveness: isAlive(machine, process) ? 'running' : 'killed', process }
    return { liveness: agents[session.agent].listsAllPresences ? 'stopped' : 'unknown', process }
  }

  return (instance) => {
    const session = instance.session ? knownSession(store, instance.session) : undefined
    const { liveness, process } = observe(session)
    const file = session?.file
    const writtenAt = (file && unlessMissing(() => Math.floor(statSync(file).mtimeMs))) || 0
    const lastSignAt = Math.max(instance.seenAt, Math.min(writtenAt, machine.now()))
    const seen = { liveness, process, lastSignAt }
    if (instance.state === 'replaced') return { ...seen, state: 'replaced', holds: false, lapsesAt: null }
    if (instance.state !== 'awake' || isLive(liveness)) {
      return { ...seen, state: instance.state, holds: true, lapsesAt: null }
    }
    const leased = machine.now() < lastSignAt + leaseMs
    // A session that had stopped before it joined may be about to resume, so it gets the whole lease.
    const left = liveness === 'killed' || (liveness === 'stopped' && writtenAt > instance.joinedAt)
    const waits = store.get("SELECT 1 FROM reliefs WHERE predecessor = ? AND state = 'requested'", instance.id)
    return {
      ...seen,
      state: leased && !left ? 'awake' : 'gone',
      holds: leased || Boolean(waits),
      lapsesAt: waits ? null : lastSignAt + leaseMs,
    }
  }
}
