import { basename } from 'node:path'
import type { AgentId } from '../agents/agent.ts'
import type { Quota } from '../agents/events.ts'
import { agents } from '../agents/index.ts'
import { listProfiles } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Session, ShownEntry } from '../catalog/session.ts'
import { clip, oneLine } from '../system/text.ts'
import { locateFolder } from '../system/worktree.ts'
import { type ContextUse, measureContext } from './context.ts'
import { type InstanceSummary, mayBeOpen, readTeamStatus, type TeamStatus } from './status.ts'
import { describeUnstopped } from './status-text.ts'

/** In the order of the board: first what cannot go on without the person, last what has no work. */
const states = [
  ...(['asking', 'limit', 'killed', 'failed', 'stalled', 'finished'] as const),
  ...(['working', 'starting', 'idle', 'resting', 'gone', 'replaced'] as const),
]
export type BoardState = (typeof states)[number]

/** One agent at work, joined or not. */
export interface BoardRow {
  session: string | null
  instance: string | null
  agent: AgentId
  /** Given where the agent has several. */
  profile: string | null
  project: string
  cwd: string
  branch: string | null
  title: string | null
  state: BoardState
  /** The state in words. */
  label: string
  /** What it is doing, asks or said last. Redacted. */
  detail: string | null
  needsPerson: boolean
  /** Nothing shows whether its process still runs. */
  mayBeClosed: boolean
  context: ContextUse | null
  /** Of its profile's allowance, as the latest of that profile's sessions here recorded it. */
  quota: Quota | null
  lastSignAt: number
  claims: number
  /** Why its claims do not stop every other agent. Empty if they do. */
  unenforced: string[]
  relief: string | null
}

/** A finished turn that nobody has answered for this long is only idle. */
const finishedMs = 60 * 60_000

const labels: Record<BoardState, string> = {
  asking: 'Asks a question',
  limit: 'Usage limit',
  killed: 'Killed',
  failed: 'Stopped on an error',
  stalled: 'Stalled',
  finished: 'Finished its turn',
  working: 'Working',
  starting: 'Starting',
  idle: 'Idle',
  resting: 'Resting',
  gone: 'Gone',
  replaced: 'Replaced',
}

interface Subject {
  session?: Session
  instance?: InstanceSummary
  last?: ShownEntry
}

const asksQuestion = ({ session, last }: Subject): boolean =>
  session?.ending.kind === 'mid-turn' &&
  last?.type === 'call' &&
  last.tool === agents[session.agent].questionTool &&
  (last.outcome ?? 'unknown') === 'unknown'

function stateOf(subject: Subject, now: number): BoardState {
  const { session, instance } = subject
  if (instance?.state === 'replaced' || instance?.state === 'starting') return instance.state
  const resting = instance?.state === 'resting'
  if (!session) return resting ? 'resting' : instance?.state === 'awake' ? 'idle' : 'gone'
  if (session.status === 'rate-limited') return 'limit'
  if (!mayBeOpen(session, now)) return resting ? 'resting' : session.liveness === 'killed' ? 'killed' : 'gone'
  if (session.waitingFor || asksQuestion(subject)) return 'asking'
  if (session.stalled) return 'stalled'
  if (session.liveness === 'busy') return 'working'
  if (resting) return 'resting'
  if (session.headless || now - session.lastSignAt > finishedMs) return 'idle'
  const { kind } = session.ending
  return kind === 'answered' ? 'finished' : kind === 'error' || kind === 'throttled' ? 'failed' : 'idle'
}

function labelOf(state: BoardState, subject: Subject): string {
  const waitingFor = state === 'asking' && !asksQuestion(subject) ? subject.session?.waitingFor : undefined
  if (!waitingFor) return labels[state]
  return /permission/i.test(waitingFor) ? 'Needs permission' : `Waits: ${clip(oneLine(waitingFor), 30)}`
}

function entryText(entry: ShownEntry | undefined, isQuestion: boolean): string | undefined {
  if (entry?.type === 'call') {
    const file = entry.files?.[0]
    return (
      entry.command ??
      (file ? `Edit ${basename(file)}` : [isQuestion ? '' : entry.tool, entry.subject].filter(Boolean).join(' '))
    )
  }
  // A reply ends with its question or its conclusion.
  if (entry?.type === 'reply') return entry.text.trim().split('\n').at(-1)
  return entry?.type === 'instruction' ? entry.text : undefined
}

function detailOf(state: BoardState, { session, instance, last }: Subject): string | null {
  const text =
    state === 'replaced'
      ? `by ${instance?.successor ?? `the device “${instance?.elsewhere}”`}`
      : state === 'limit' || state === 'failed'
        ? session?.ending.message
        : entryText(last, asksQuestion({ session, last }))
  return text ? clip(oneLine(text), 200) : null
}

function needsPerson(state: BoardState, { instance, session }: Subject): boolean {
  // Once the person has rejected its request, it no longer needs them.
  if (state === 'limit' || state === 'killed') return instance ? instance.relief !== null : !session?.headless
  return states.indexOf(state) < states.indexOf('working')
}

function projectOf({ machine }: Baton, status: TeamStatus, { instance, session }: Subject): string {
  const joined = status.projects.find(({ id }) => id === instance?.project)
  if (joined || !session?.cwd) return joined?.name ?? ''
  try {
    return basename(locateFolder(machine, session.cwd).root)
  } catch {
    // A folder that Baton may not read is reported by `doctor`.
    return basename(session.cwd)
  }
}

/** An allowance belongs to an account, so the newest reading counts for all of a profile's sessions. */
function quotasOf(subjects: Subject[], now: number): Map<string | null, Quota> {
  const readings = subjects.flatMap(({ session }) => session ?? []).sort((a, b) => a.lastSignAt - b.lastSignAt)
  return new Map(
    readings.flatMap(({ profile, quota }) => (quota && (quota.resetsAt ?? now) >= now ? [[profile, quota]] : [])),
  )
}

const inOrder = (a: BoardRow, b: BoardRow): number =>
  Number(b.needsPerson) - Number(a.needsPerson) ||
  (a.needsPerson ? 0 : a.project.localeCompare(b.project)) ||
  states.indexOf(a.state) - states.indexOf(b.state) ||
  // Working rows are sorted by title, so that they do not jump around with every record.
  (a.needsPerson ? a.lastSignAt - b.lastSignAt : (a.title ?? '').localeCompare(b.title ?? ''))

/** The team's status as a row for each agent at work: those that wait for the person, then the rest by project. */
export async function readBoard(baton: Baton): Promise<BoardRow[]> {
  const { catalog, machine } = baton
  const status = await readTeamStatus(baton)
  const sessions = new Map(
    catalog.getEach(status.atWork.flatMap(({ session }) => session ?? [])).map((one) => [one.id, one]),
  )
  const instances = new Map(status.instances.map((one) => [one.id, one]))
  const subjects = status.atWork
    .map(
      ({ session, instance }): Subject => ({
        session: sessions.get(session ?? ''),
        instance: instances.get(instance ?? ''),
      }),
    )
    .filter(({ session, instance }) => session ?? instance)
  const quotas = quotasOf(subjects, machine.now())
  const profiles = listProfiles(machine)
  const rows: BoardRow[] = []
  for (const subject of subjects) {
    const { session, instance } = subject
    const { agent, cwd } = (session ?? instance) as Session | InstanceSummary
    const range = { at: 'end', before: 0, after: 0, detail: false }
    subject.last = session && (await catalog.excerpt(session, range).catch(() => undefined))?.entries[0]
    const state = stateOf(subject, machine.now())
    const several = profiles.filter((profile) => profile.agent === agent).length > 1
    const claims = status.claims.filter(({ holder }) => holder === instance?.id)
    rows.push({
      session: session?.id ?? null,
      instance: instance?.id ?? null,
      agent,
      profile: several ? (session?.profile ?? null) : null,
      project: projectOf(baton, status, subject),
      cwd,
      branch: session?.branch ?? null,
      title: instance?.title ?? session?.title ?? null,
      state,
      label: labelOf(state, subject),
      detail: detailOf(state, subject),
      needsPerson: needsPerson(state, subject),
      mayBeClosed: session?.liveness === 'unknown' && mayBeOpen(session, machine.now()),
      context: instance?.context ?? (session ? measureContext(baton, session) : null),
      quota: (session && quotas.get(session.profile)) ?? null,
      lastSignAt: session?.lastSignAt ?? instance?.lastSignAt ?? 0,
      claims: claims.length,
      unenforced: status.unstopped
        .filter(({ worktree }) => claims.some((claim) => !claim.enforced && claim.worktree === worktree))
        .map(describeUnstopped),
      relief: instance?.relief ?? null,
    })
  }
  return rows.sort(inOrder)
}
