import { existsSync } from 'node:fs'
import type { AgentId } from '../agents/agent.ts'
import type { Quota } from '../agents/events.ts'
import { agents } from '../agents/index.ts'
import { listProfiles, type Profile, profileLabel } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import { readSettings, writeSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { findProgram } from '../system/installed.ts'
import { day, minute } from '../system/time.ts'
import { findAllowance } from '../team/allowance.ts'
import { getInstance } from '../team/instances.ts'
import type { Relief, SuccessorChoice } from '../team/relief-types.ts'
import { listLimitedSince, listOpenRequests } from '../team/reliefs.ts'
import { findNativeId } from '../team/sessions.ts'
import { listCommandCandidates } from './command.ts'
import { findInstanceProfile } from './successor.ts'

/** A profile in which a new successor could start. */
export interface Candidate {
  profile: string
  agent: AgentId
  label: string
  installed: boolean
  /** Whether its config folder exists. An agent that was never run would ask for a sign-in first. */
  used: boolean
  /** Null unless it is at a usage limit. `until` is its reset or, if none was named, when it stops counting. */
  limit: { resetsAt: number | null; until: number } | null
  /** How much of its allowance is used, where that is known. */
  quota: Quota | null
}

/** A reply that was already on its way can arrive this long after another session met the limit. */
const inFlightMs = 2 * minute

/** By the latest turn that ended in the profile: a reply after the limit shows that it has lifted. */
function limitOf(sessions: Session[], quota: Quota | null, now: number): Candidate['limit'] {
  const timeOf = ({ lastRecordAt, ending }: Session): number => lastRecordAt + (ending.resetsAt ? inFlightMs : 0)
  const [latest] = sessions
    .filter(({ ending, limitedUntil }) => (limitedUntil ?? 0) > now || ending.kind === 'answered')
    .sort((a, b) => timeOf(b) - timeOf(a))
  if (!latest) return null
  const { ending, limitedUntil } = latest
  if (limitedUntil) return { resetsAt: ending.resetsAt ?? null, until: limitedUntil }
  const resetsAt = quota && quota.usedPercent >= 100 ? (quota.resetsAt ?? 0) : 0
  return resetsAt > now ? { resetsAt, until: resetsAt } : null
}

export function listCandidates({ machine, catalog, store }: Baton): Candidate[] {
  // A busy profile may have pushed another's stopped sessions out of the latest.
  const stopped = listLimitedSince(store, machine.now() - day).flatMap(
    ({ predecessor }) => findNativeId(store, getInstance(store, predecessor)) ?? [],
  )
  const latest = [...catalog.list({ limit: 100 }), ...catalog.getEach(stopped)]
  // An open request also shows that its profile is at the limit, since another session's last turn may have ended
  // normally.
  const waiting = listOpenRequests(store).filter(
    ({ cause, resetsAt }) => cause === 'usage-limit' && (resetsAt ?? 0) > machine.now(),
  )
  const limits = new Map(
    waiting.map(({ predecessor, resetsAt }) => [
      findInstanceProfile(store, getInstance(store, predecessor)).name,
      { resetsAt, until: resetsAt as number },
    ]),
  )
  const candidates = listProfiles(machine).map((profile): Candidate => {
    const { name, agent, folder } = profile
    const own = latest.filter((session) => session.profile === name)
    const quota = findAllowance(machine, own)
    return {
      profile: name,
      agent,
      label: profileLabel(machine, profile),
      installed:
        findProgram(machine, agents[agent].command) !== undefined ||
        latest.some((one) => one.agent === agent && isRunning(one)),
      used: existsSync(folder),
      limit: limits.get(name) ?? limitOf(own, quota, machine.now()),
      quota,
    }
  })
  return [...candidates, ...listCommandCandidates(machine)]
}

/**
 * The choice after a usage limit is remembered separately, so that a full context never defaults to another account.
 */
const memoryKey = ({ name }: Profile, { cause }: Relief): string =>
  cause === 'usage-limit' || cause === 'allowance' ? `${name}:limit` : name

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
  const free = listCandidates(baton).filter(
    ({ limit, profile }) => !limit && (relief.cause !== 'allowance' || profile !== own.name),
  )
  if (free.some(({ profile }) => profile === last?.profile)) return last as SuccessorChoice
  if (free.some(({ profile }) => profile === own.name)) return { continue: last?.continue }
  const ready = free.filter(({ installed, used }) => installed && used)
  const other = ready.find(({ agent }) => agent === own.agent) ?? ready[0]
  return { profile: other?.profile, continue: last?.continue }
}
