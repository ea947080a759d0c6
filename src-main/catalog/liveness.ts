import type { AgentId, Liveness, Presence } from '../agents/agent.ts'
import type { Ending } from '../agents/events.ts'
import { type HookReport, listHookReports, readHookReport } from '../agents/hook-reports.ts'
import { agentIds, agents } from '../agents/index.ts'
import { listProfiles, type Profile, presencesInProfiles } from '../agents/profiles.ts'
import type { Machine } from '../system/machine.ts'
import { isAlive } from '../system/processes.ts'
import type { RunState, Session, SessionStatus } from './session.ts'

/** A turn that has been silent for this long is stalled. */
export const silentMs = 5 * 60_000

/** An agent can sleep through a five-hour limit. After that, a turn whose process cannot be seen was abandoned. */
const abandonedMs = 6 * 60 * 60_000

/** An agent may write its last records just after the hook that reports its end. */
const lateRecordMs = 5000

export const isRunning = ({ liveness }: { liveness: Liveness }): boolean =>
  liveness === 'busy' || liveness === 'idle' || liveness === 'running'

/**
 * A hook has no time to read the transcript, so it gives no ending. A running session then cannot be told from an idle
 * one.
 */
export interface Observed {
  agent: AgentId
  id: string
  lastRecordAt: number
  ending?: Ending
}

/**
 * Whether a killed process's record was left behind by a session that has gone on since: it has ended in good order, or
 * finished a turn whose end that process never noted.
 */
function wasResumed({ liveness, changedAt }: Presence, report: HookReport | undefined, observed: Observed): boolean {
  if (liveness !== 'killed' || changedAt === undefined) return false
  if (report?.kind === 'end' && report.at > changedAt) return true
  const { ending, lastRecordAt } = observed
  return ending !== undefined && ending.kind !== 'mid-turn' && lastRecordAt > changedAt + lateRecordMs
}

/** The `status` of a session in JSON. */
export function sessionStatus({ liveness }: RunState, limitedUntil: number | null, now: number): SessionStatus {
  if (liveness === 'busy') return 'live'
  if ((limitedUntil ?? 0) > now) return 'rate-limited'
  return liveness === 'killed' ? 'killed' : isRunning({ liveness }) ? 'idle' : 'ended'
}

/** Changes whenever a session should be shown differently, though no file may have changed. */
export const describeRunState = ({ status, liveness, waitingFor, stalled }: Session): string =>
  `${status} ${liveness} ${waitingFor} ${stalled}`

/**
 * Tells which sessions are running. It goes by the agents' own process records, then by hook reports, then by the
 * transcript's last record. Each agent is asked only once, so use one instance for a whole batch.
 */
export class LivenessCheck {
  readonly machine: Machine
  readonly now: number
  readonly #presences = new Map<AgentId, Map<string, Presence>>()
  #profiles: Profile[] | undefined
  #reported: Set<string> | undefined

  constructor(machine: Machine) {
    this.machine = machine
    this.now = machine.now()
  }

  get profiles(): Profile[] {
    this.#profiles ??= listProfiles(this.machine)
    return this.#profiles
  }

  /**
   * A filter for the catalog: a running or stalled session either has one of `ids`, or belongs to an `unmarked` agent
   * and changed after `since`.
   */
  candidates(): { ids: string[]; unmarked: AgentId[]; since: number } {
    this.#reported ??= new Set(listHookReports(this.machine))
    return {
      ids: [...agentIds.flatMap((agent) => [...this.#presencesOf(agent).keys()]), ...this.#reported],
      unmarked: agentIds.filter((agent) => !agents[agent].listsAllPresences),
      since: this.now - abandonedMs,
    }
  }

  of(observed: Observed): RunState {
    const { agent, id, lastRecordAt, ending } = observed
    const report = this.#reported?.has(id) === false ? undefined : readHookReport(this.machine, id)
    const found = this.#presencesOf(agent).get(id)
    const presence = found && !wasResumed(found, report, observed) ? found : undefined
    const lastSignAt = Math.min(this.now, Math.max(lastRecordAt, report?.at ?? 0, presence?.changedAt ?? 0))
    const silence = this.now - lastSignAt
    const latest = report && report.at >= lastRecordAt ? report : undefined
    const inTurn = ending?.kind === 'mid-turn' && latest?.kind !== 'stop' && latest?.kind !== 'start'

    let liveness = presence?.liveness ?? this.#byReport(agent, report, lastRecordAt)
    const mayAsk = liveness === 'running' || (liveness === 'unknown' && silence < abandonedMs)
    const waitingFor = presence?.waitingFor ?? (mayAsk ? latest?.waitingFor : undefined) ?? null
    if (waitingFor) liveness = 'idle'
    else if (liveness === 'running' && ending) liveness = inTurn ? 'busy' : 'idle'
    else if (liveness === 'unknown' && inTurn && silence < silentMs) liveness = 'busy'

    const mayWork = liveness === 'busy' || (liveness === 'unknown' && inTurn && silence < abandonedMs)
    const pid = isRunning({ liveness }) ? (presence?.pid ?? report?.process?.pid ?? null) : null
    return { liveness, waitingFor, stalled: mayWork && silence >= silentMs, lastSignAt, pid }
  }

  /** For a session whose agent keeps no record of its process. */
  #byReport(agent: AgentId, report: HookReport | undefined, lastRecordAt: number): Liveness {
    const process = report?.kind === 'end' ? undefined : report?.process
    if (process && isAlive(this.machine, process)) return 'running'
    if (agents[agent].listsAllPresences) return 'stopped'
    // Records long after the last report mean that the session was resumed without hooks.
    const unreported = report ? lastRecordAt - report.at : Number.POSITIVE_INFINITY
    if (process && unreported < silentMs) return 'killed'
    return report?.kind === 'end' && unreported < lateRecordMs ? 'stopped' : 'unknown'
  }

  #presencesOf(agent: AgentId): Map<string, Presence> {
    const known =
      this.#presences.get(agent) ??
      new Map(presencesInProfiles(this.machine, agent, this.profiles).map((presence) => [presence.session, presence]))
    this.#presences.set(agent, known)
    return known
  }
}
