import type { CompactionPoint } from '../agents/agent.ts'
import { readHookReport } from '../agents/hook-reports.ts'
import { agents } from '../agents/index.ts'
import { isContextFull } from '../agents/limits.ts'
import { inProfile, listProfiles, profileOfFile } from '../agents/profiles.ts'
import { readStatusReading } from '../agents/status-readings.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Recorded, Session } from '../catalog/session.ts'
import type { Machine } from '../system/machine.ts'

export interface ContextUse {
  tokens: number | null
  /** Where the agent compacts, which can be far below its window's size. */
  compactsAt: number | null
  /** What that figure rests on. `refused`: the model has refused a request as too long. */
  basis: Exclude<CompactionPoint['basis'], 'guess'> | 'refused' | null
  /** How much of the way there it has come, if both are known. */
  share: number | null
}

/** A turn can carry a session this far past its point before the agent gets to compact it. */
const overshoot = 1.15

/** The status line comes first, since it is drawn again as soon as the model changes. */
const readReportedWindow = (machine: Machine, session: string): number | undefined =>
  readStatusReading(machine, session)?.contextWindow ?? readHookReport(machine, session)?.contextWindow

function findStatedPoint({ machine }: Baton, session: Recorded): CompactionPoint | null {
  const { id, agent, file } = session
  const profile = profileOfFile(listProfiles(machine), agent, file)
  const facts = { ...session, reportedWindow: readReportedWindow(machine, id) }
  return agents[agent].compactsAt(facts, profile ? inProfile(machine, profile) : machine)
}

const sameModel = new WeakMap<Baton, Map<string, Recorded[]>>()

/** A list measures many sessions of one model, so the answer is cached until the next turn of the event loop. */
function findSameModel(baton: Baton, session: Session): Recorded[] {
  const kept = sameModel.get(baton) ?? new Map<string, Recorded[]>()
  if (!sameModel.has(baton)) queueMicrotask(() => sameModel.delete(baton))
  const key = JSON.stringify([session.agent, session.model, session.app])
  const all = kept.get(key) ?? baton.catalog.withSameModel({ ...session, id: '' })
  sameModel.set(baton, kept.set(key, all))
  return all.filter(({ id }) => id !== session.id)
}

/** What the agent reports or its settings say comes first, then what its model did on this machine, then a table. */
function findPoint(baton: Baton, session: Session): CompactionPoint | null {
  const stated = findStatedPoint(baton, session)
  if (stated?.basis === 'reported' || stated?.basis === 'settings') return stated
  const window = readReportedWindow(baton.machine, session.id) ?? session.contextWindow ?? Number.POSITIVE_INFINITY
  // One that had another window, or a setting of its own, says nothing about this session.
  const alike = [session, ...findSameModel(baton, session)].filter(
    (other) =>
      other === session ||
      ((other.compactedAt !== null || other.peakTokens > (stated?.tokens ?? 0)) &&
        Math.max(other.peakTokens, other.compactedAt ?? 0) <= window &&
        findStatedPoint(baton, other)?.basis !== 'settings'),
  )
  const compactedAt = session.compactedAt ?? Math.max(...alike.map((other) => other.compactedAt ?? 0))
  const point: CompactionPoint | null = compactedAt > 0 ? { tokens: compactedAt, basis: 'seen' } : stated
  const witnesses = session.compactedAt === null ? alike : [session]
  const isOutgrown = point && witnesses.some(({ peakTokens }) => peakTokens > overshoot * point.tokens)
  if (!isOutgrown) return point
  return Number.isFinite(window) ? { tokens: window, basis: 'window' } : null
}

export function measureContext(baton: Baton, session: Session): ContextUse {
  const tokens = session.contextTokens
  if (isContextFull(session.ending)) return { tokens, compactsAt: tokens, basis: 'refused', share: 1 }
  const point = findPoint(baton, session)
  if (!point || point.basis === 'guess') return { tokens, compactsAt: null, basis: null, share: null }
  return { tokens, compactsAt: point.tokens, basis: point.basis, share: tokens === null ? null : tokens / point.tokens }
}

function leftText({ share, basis }: ContextUse): string {
  if (share === null) return 'context left unknown'
  const left = `${Math.max(0, Math.round(100 * (1 - share)))}% context left`
  return basis === 'window' ? `at most ${left}` : left
}

/** One line for a status bar. */
export function statusLine(session: Session, context: ContextUse, threshold: number): string {
  const { doneTodos, openTodos, compactions, status } = session
  const { share } = context
  const todos = doneTodos + openTodos > 0 ? `${doneTodos} done, ${openTodos} to do` : 'no todo list'
  const advice =
    (status === 'rate-limited' && 'usage limit reached: hand over or wait') ||
    (share !== null && share >= threshold && 'start fresh now') ||
    (compactions > 0 && `compacted ${compactions}×: start fresh if it drifts`) ||
    (share === null ? 'cannot say whether to start fresh' : 'no need to start fresh')
  return [todos, leftText(context), advice].join(' · ')
}
