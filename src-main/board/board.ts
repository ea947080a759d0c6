import { basename } from 'node:path'
import type { AgentId } from '../agents/agent.ts'
import { isCommand } from '../agents/command.ts'
import type { Quota } from '../agents/events.ts'
import { findHookObstacle } from '../agents/hook-obstacle.ts'
import { agents } from '../agents/index.ts'
import { listProfiles, type Profile } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Session, ShownEntry } from '../catalog/session.ts'
import { listCandidates } from '../relief/candidates.ts'
import { describeCause, describeReset } from '../relief/cause.ts'
import { listResets, type Reset } from '../relief/resets.ts'
import { clip, oneLine } from '../system/text.ts'
import { locateFolder } from '../system/worktree.ts'
import { type ContextUse, measureContext } from '../team/context.ts'
import type { Notice } from '../team/notices.ts'
import type { Relief } from '../team/relief-types.ts'
import { awaitsDecision, findReliefs, getRelief } from '../team/reliefs.ts'
import { type InstanceSummary, mayBeOpen, readTeamStatus, type TeamStatus } from '../team/status.ts'
import { describeUnstopped } from '../team/status-text.ts'
import { endsWithQuestion, wordsOf } from './words.ts'

/** In the order of the board: first what cannot go on without the person, last what has no work. */
const states = [
  ...(['asking', 'limit', 'reset', 'killed', 'failed', 'stalled', 'finished'] as const),
  ...(['working', 'starting', 'idle', 'resting', 'gone', 'replaced'] as const),
]
export type BoardState = (typeof states)[number]

/** One reason why an agent waits for the person. */
export interface Wait {
  /** Changes when there is something new to tell. */
  key: string
  event: Notice['event']
  why: string
  /** The row of the inbox where the person answers. Null where they answer in the agent's terminal. */
  relief: string | null
}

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
  /** The same at length, with its lines. */
  words: string | null
  /** It may be waiting at a permission prompt, which Baton cannot see without set-up. */
  promptsUnseen: boolean
  /** The board, the tray and notices all go by this. */
  waits: Wait[]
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

/** A finished turn that asks nothing, and that nobody has answered for this long, is only idle. */
const finishedMs = 60 * 60_000

const labels: Record<BoardState, string> = {
  asking: 'Asks a question',
  limit: 'Usage limit',
  reset: 'Limit has reset',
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
  reset?: Reset
  /** Its newest relief. */
  relief?: Relief
}

/** Whether its turn stands at a call of this tool, which only the person can answer. */
const standsAt = ({ session, last }: Subject, tool: 'questionTool' | 'planTool'): boolean =>
  session?.ending.kind === 'mid-turn' &&
  last?.type === 'call' &&
  last.tool === agents[session.agent][tool] &&
  (last.outcome ?? 'unknown') === 'unknown'

const asksQuestion = (subject: Subject): boolean => standsAt(subject, 'questionTool') || standsAt(subject, 'planTool')

function stateOf(subject: Subject, now: number): BoardState {
  const { session, instance, last, reset, relief } = subject
  if (reset) return 'reset'
  if (instance?.state === 'replaced' || instance?.state === 'starting') return instance.state
  const resting = instance?.state === 'resting'
  if (!session) return resting ? 'resting' : instance?.state === 'awake' ? 'idle' : 'gone'
  if (session.status === 'rate-limited') return 'limit'
  if (!mayBeOpen(session, now)) return resting ? 'resting' : session.liveness === 'killed' ? 'killed' : 'gone'
  if (session.waitingFor || asksQuestion(subject)) return 'asking'
  if (session.stalled) return 'stalled'
  if (session.liveness === 'busy') return 'working'
  if (resting) return 'resting'
  if (session.headless) return 'idle'
  const { kind } = session.ending
  if (kind === 'usage-limit') return relief?.resetAnswered ? 'idle' : 'reset'
  if (kind === 'error' || kind === 'throttled') return 'failed'
  const isRecent = now - session.lastSignAt <= finishedMs
  return kind === 'answered' && (isRecent || endsWithQuestion(last)) ? 'finished' : 'idle'
}

function labelOf(state: BoardState, subject: Subject): string {
  if (state === 'reset' && (subject.reset?.assumed ?? !subject.session?.ending.resetsAt)) return 'Limit may have reset'
  if (state === 'idle' && subject.instance && isCommand(subject.instance)) return 'Not watched'
  if (state === 'asking' && standsAt(subject, 'planTool')) return 'Asks you to approve its plan'
  const waitingFor = state === 'asking' && !asksQuestion(subject) ? subject.session?.waitingFor : undefined
  if (!waitingFor) return labels[state]
  return /permission/i.test(waitingFor) ? 'Needs permission' : `Waits: ${clip(oneLine(waitingFor), 30)}`
}

function describeWork(state: BoardState, subject: Subject): string | undefined {
  const { session, instance, last, reset } = subject
  if (state === 'reset') return reset?.holder ? `${reset.holder} has its work` : 'It has not gone on'
  if (state === 'replaced') return `by ${instance?.successor ?? `the device “${instance?.elsewhere}”`}`
  return state === 'limit' || state === 'failed' ? session?.ending.message : wordsOf(last, asksQuestion(subject))
}

const detailOf = (state: BoardState, subject: Subject): string | null =>
  clip(oneLine(describeWork(state, subject) ?? ''), 200) || null

/** Where the agent shows no prompt by itself, Baton's hooks must run in that profile and folder. */
async function hidesPrompts(
  { machine }: Baton,
  profiles: Profile[],
  state: BoardState,
  { session }: Subject,
): Promise<boolean> {
  if (!session || session.headless || agents[session.agent].showsPrompts) return false
  const profile = profiles.find(({ name }) => name === session.profile)
  if (!profile || (state !== 'working' && state !== 'stalled')) return false
  return Boolean(await findHookObstacle(machine, profile, session.cwd).catch(() => true))
}

function ownWait(state: BoardState, subject: Subject): Wait | undefined {
  const { instance, session, reset } = subject
  if (reset) return { key: `${reset.id} ${reset.resetAt}`, event: 'reset', why: describeReset(reset), relief: reset.id }
  if (states.indexOf(state) >= states.indexOf('working') || !session) return undefined
  // Such an instance waits only while its request does.
  if ((state === 'limit' || state === 'killed') && (instance || session.headless)) return undefined
  const why = [labelOf(state, subject), detailOf(state, subject)].filter(Boolean).join('. ')
  const event = state === 'limit' || state === 'reset' ? state : state === 'failed' ? 'failure' : 'waiting'
  return { key: `${session.id} ${session.lastRecordAt} ${why}`, event, why, relief: null }
}

function waitsOf(state: BoardState, subject: Subject, request: Relief | undefined): Wait[] {
  const event = request?.cause === 'usage-limit' ? 'limit' : request?.cause === 'died' ? 'failure' : 'waiting'
  const decision: Wait | undefined = request && {
    key: request.id,
    event,
    why: describeCause(request),
    relief: request.id,
  }
  return [decision, ownWait(state, subject)].filter((wait) => wait !== undefined)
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

const inOrder = (a: BoardRow, b: BoardRow): number =>
  Number(b.needsPerson) - Number(a.needsPerson) ||
  (a.needsPerson ? 0 : a.project.localeCompare(b.project)) ||
  states.indexOf(a.state) - states.indexOf(b.state) ||
  // Working rows are sorted by title, so that they do not jump around with every record.
  (a.needsPerson ? a.lastSignAt - b.lastSignAt : (a.title ?? '').localeCompare(b.title ?? ''))

/** The team's status as a row for each agent at work: those that wait for the person, then the rest by project. */
export async function readBoard(baton: Baton): Promise<BoardRow[]> {
  const { catalog, machine, store } = baton
  const resets = new Map(listResets(baton).map((reset) => [reset.instance, reset]))
  const status = await readTeamStatus(baton, { also: [...resets.keys()] })
  const atWork = [...status.atWork.filter(({ instance }) => !resets.has(instance ?? '')), ...resets.values()]
  const sessions = new Map(catalog.getEach(atWork.flatMap(({ session }) => session ?? [])).map((one) => [one.id, one]))
  const instances = new Map(status.instances.map((one) => [one.id, one]))
  const subjects = atWork
    .map(
      ({ session, instance }): Subject => ({
        session: sessions.get(session ?? ''),
        instance: instances.get(instance ?? ''),
        reset: resets.get(instance ?? ''),
        relief: instance ? findReliefs(store, { predecessor: instance })[0] : undefined,
      }),
    )
    .filter(({ session, instance }) => session ?? instance)
  const quotas = new Map(listCandidates(baton).map(({ profile, quota }) => [profile, quota]))
  const profiles = listProfiles(machine)
  const rows: BoardRow[] = []
  for (const subject of subjects) {
    const { session, instance } = subject
    const { agent, cwd } = (session ?? instance) as Session | InstanceSummary
    const range = { at: 'end', before: 0, after: 0, detail: false }
    subject.last = session && (await catalog.excerpt(session, range).catch(() => undefined))?.entries[0]
    const state = stateOf(subject, machine.now())
    const request = instance?.relief ? getRelief(store, instance.relief) : undefined
    const waits = waitsOf(state, subject, request && awaitsDecision(request, machine.now()) ? request : undefined)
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
      words: clip(describeWork(state, subject) ?? '', 4000) || null,
      promptsUnseen: await hidesPrompts(baton, profiles, state, subject),
      waits,
      needsPerson: waits.length > 0,
      mayBeClosed: session?.liveness === 'unknown' && mayBeOpen(session, machine.now()),
      context: instance?.context ?? (session ? measureContext(baton, session) : null),
      quota: quotas.get(session?.profile ?? '') ?? null,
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
