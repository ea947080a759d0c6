import { existsSync } from 'node:fs'
import type { AgentId } from '../agents/agent.ts'
import { agents } from '../agents/index.ts'
import { listProfiles, type Profile, profileLabel } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import { readSettings, writeSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { findProgram } from '../system/installed.ts'
import { getInstance } from '../team/instances.ts'
import type { Relief, SuccessorChoice } from '../team/relief-types.ts'
import { listOpenRequests } from '../team/reliefs.ts'
import { findInstanceProfile } from './successor.ts'

/** A profile in which a new successor could start. */
export interface Candidate {
  profile: string
  agent: AgentId
  label: string
  installed: boolean
  /** Whether its config folder exists. An agent that was never run would ask for a sign-in first. */
  used: boolean
  /** Null unless it is at a usage limit. */
  limit: { resetsAt: number | null } | null
}

/** A limit that names no reset is taken to last this long. */
const unnamedLimitMs = 5 * 60 * 60_000

/** By the latest turn that ended in the profile: a reply after the limit shows that it has lifted. */
function limitOf(sessions: Session[], now: number): Candidate['limit'] {
  const [latest] = sessions
    .filter(({ ending }) => ending.kind === 'usage-limit' || ending.kind === 'answered')
    .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt))
  if (!latest) return null
  const { ending, quota, updatedAt } = latest
  if (ending.kind === 'usage-limit') {
    const lasts = (ending.resetsAt ?? Date.parse(updatedAt) + unnamedLimitMs) > now
    return lasts ? { resetsAt: ending.resetsAt ?? null } : null
  }
  return quota && quota.usedPercent >= 100 && (quota.resetsAt ?? 0) > now ? { resetsAt: quota.resetsAt } : null
}

export function listCandidates({ machine, catalog, store }: Baton): Candidate[] {
  const latest = catalog.list({ limit: 100 })
  // An open request also shows that its profile is at the limit, since another session's last turn may have ended
  // normally.
  const waiting = listOpenRequests(store).filter(
    ({ cause, resetsAt }) => cause === 'usage-limit' && (resetsAt ?? 0) > machine.now(),
  )
  const limits = new Map(
    waiting.map(({ predecessor, resetsAt }) => [
      findInstanceProfile(store, getInstance(store, predecessor)).name,
      { resetsAt },
    ]),
  )
  return listProfiles(machine).map((profile) => {
    const { name, agent, folder } = profile
    const own = latest.filter((session) => session.profile === name)
    return {
      profile: name,
      agent,
      label: profileLabel(machine, profile),
      installed:
        findProgram(machine, agents[agent].command) !== undefined ||
        latest.some((one) => one.agent === agent && isRunning(one)),
      used: existsSync(folder),
      limit: limits.get(name) ?? limitOf(own, machine.now()),
    }
  })
}

/**
 * The choice after a usage limit is remembered separately, so that a full context never defaults to another account.
 */
const memoryKey = ({ name }: Profile, { cause }: Relief): string => (cause === 'usage-limit' ? `${name}:limit` : name)

export function rememberChoice(
  store: Store,
  relief: Relief,
  from: Profile,
  chosen: SuccessorChoice & { profile: string },
): void {
  const last = { profile: chosen.profile, model: chosen.model, continue: chosen.continue }
  writeSettings(store, { lastSuccessors: { ...readSettings(store).lastSuccessors, [memoryKey(from, relief)]: last } })
}

/** The successor that the window opens a review with: the last choice, unless that profile is at its limit. */
export function suggestChoice(baton: Baton, relief: Relief): SuccessorChoice {
  const { store } = baton
  if (relief.successor || relief.arrival) return {}
  const own = findInstanceProfile(store, getInstance(store, relief.predecessor))
  const last = readSettings(store).lastSuccessors[memoryKey(own, relief)]
  const free = listCandidates(baton).filter(({ limit }) => !limit)
  if (free.some(({ profile }) => profile === last?.profile)) return last as SuccessorChoice
  if (free.some(({ profile }) => profile === own.name)) return { continue: last?.continue }
  const ready = free.filter(({ installed, used }) => installed && used)
  const other = ready.find(({ agent }) => agent === own.agent) ?? ready[0]
  return { profile: other?.profile, continue: last?.continue }
}
