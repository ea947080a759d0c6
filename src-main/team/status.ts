import type { AgentId, Liveness } from '../agents/agent.ts'
import { agentIds, agents } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import { within } from '../catalog/list.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import { readSettings } from '../store/settings.ts'
import { listClaims } from './claims.ts'
import { type ContextUse, measureContext } from './context.ts'
import { findCurrentInstances } from './current.ts'
import { findInstanceObstacle, listUnstopped, type Unstopped } from './enforcement.ts'
import { isFenced } from './guard.ts'
import { countInstances, type Instance, listInstances } from './instances.ts'
import { createStatusReader, type InstanceStatus, leaseMs } from './leases.ts'
import { listMembersLedBy, listSharedLeads } from './members.ts'
import { countMessages } from './messages.ts'
import { countNotes } from './notes.ts'
import { findOverlaps, type Overlap } from './overlaps.ts'
import { listProjects } from './projects.ts'
import { findOpenRequestId } from './reliefs.ts'
import { findNativeId, findSession } from './sessions.ts'
import { findInstanceTitle } from './titles.ts'

export interface InstanceSummary {
  id: string
  state: InstanceStatus['state']
  lead: boolean
  /** Whether it holds the lead among siblings. */
  leadsOthers: boolean
  /** The agent's id of its session. */
  session: string | null
  project: string
  member: string
  agent: AgentId
  title: string | null
  cwd: string
  worktree: string
  liveness: Liveness
  fenced: boolean
  /** Whether Baton's hooks run in its session. Without them, no fence or claim stops its edits. */
  hooked: boolean
  successor: string | null
  elsewhere: string | null
  joinedAt: number
  lastSignAt: number
  context: ContextUse | null
  compactions: number
  /** Its open request for relief. */
  relief: string | null
  notes: number
  messages: number
}

export interface ClaimStatus {
  target: string
  holder: string
  /** Empty for a task. */
  worktree: string
  from: string | null
  claimedAt: number
  lapsesAt: number | null
  /** False if an agent in `unstopped`, other than its holder, could edit what it covers. */
  enforced: boolean
}

/** One agent at work: an instance, a session that never joined, or both. */
interface AtWork {
  instance: string | null
  session: string | null
}

export interface TeamStatus {
  projects: { id: string; name: string; folder: string }[]
  instances: InstanceSummary[]
  /** Who is at work, joined or not. The board shows a row for each. */
  atWork: AtWork[]
  claims: ClaimStatus[]
  /** These bind nobody. Their holder has them again if it comes back before another takes them. */
  lapsed: ClaimStatus[]
  /** The agents whose edits the claims do not stop, and why. */
  unstopped: Unstopped[]
  overlaps: Overlap[]
  /** How many instances of the past were left out. */
  earlier: number
}

function describe(
  baton: Baton,
  instance: Instance,
  current: InstanceStatus,
  session: Session | undefined,
): Omit<InstanceSummary, 'hooked'> {
  const { store } = baton
  const { id, project, member, agent, cwd, worktree, successor, elsewhere, joinedAt } = instance
  const counts = {
    relief: findOpenRequestId(store, id),
    notes: countNotes(store, id),
    messages: countMessages(store, id),
  }
  return {
    id,
    state: current.state,
    lead: listMembersLedBy(store, id).length > 0,
    leadsOthers: listSharedLeads(store, id).length > 0,
    session: findNativeId(store, instance),
    ...{ project, member, agent, cwd, worktree, successor, elsewhere, joinedAt },
    title: findInstanceTitle(baton, instance, session),
    liveness: current.liveness === 'running' && session ? session.liveness : current.liveness,
    fenced: isFenced(store, instance),
    lastSignAt: current.lastSignAt,
    context: session ? measureContext(baton, session) : null,
    compactions: session?.compactions ?? 0,
    ...counts,
  }
}

/** Every open session, joined or not, and the instances that still matter. */
function findAtWork({ store, catalog, machine }: Baton, all: InstanceSummary[]): AtWork[] {
  const now = machine.now()
  const isHidden = within(readSettings(store).hiddenFolders)
  // Only these agents can have a session that is open although no process is known for it.
  const unmarked = agentIds.filter((agent) => !agents[agent].listsAllPresences)
  const recent = catalog.getEach(catalog.changedSince(now - leaseMs, unmarked))
  const open = [...catalog.list({ running: true }), ...recent].filter(
    (session) => session.profile !== null && mayBeOpen(session, now),
  )
  const sessions = new Map(open.map((session) => [session.id, session]))
  // A session that was let go and joined again counts as its newer instance.
  const instances = new Map(all.map((instance) => [instance.session ?? instance.id, instance]))
  const isShown = ({ state, relief, successor, lastSignAt, liveness }: InstanceSummary): boolean =>
    isRunning({ liveness }) ||
    relief !== null ||
    (state === 'replaced' || state === 'gone' ? !successor && now - lastSignAt < 24 * 60 * 60_000 : true)
  return [
    ...[...instances.values()].filter(isShown).map(({ id, session }) => ({ instance: id, session })),
    ...[...sessions.values()].flatMap(({ id, cwd }) =>
      instances.has(id) || isHidden(cwd) ? [] : { instance: null, session: id },
    ),
  ]
}

export interface StatusScope {
  /** Every instance there has been, instead of the current ones. */
  all?: boolean
  also?: string[]
  /** Takes titles and context from the catalog as it is. */
  cached?: boolean
}

export async function readTeamStatus(
  baton: Baton,
  { all = false, also = [], cached = false }: StatusScope = {},
): Promise<TeamStatus> {
  const { store, catalog } = baton
  const readStatus = createStatusReader(store)
  const list = (): Instance[] => (all ? listInstances(store) : findCurrentInstances(baton, also))
  const version = store.version()
  const found = list()
  for (const instance of cached || catalog.isWatched ? [] : found) {
    // An instance is listed whatever became of its transcript.
    if (instance.session && instance.state !== 'starting' && readStatus(instance).holds)
      await findSession(baton, instance.session, instance.cwd).catch(() => {})
  }
  const { held, lapsed, instances, ...rest } = store.read(() => {
    // Another process may have approved a relief meanwhile.
    const listed = store.version() === version ? found : list()
    const ids = listed.flatMap((instance) => findNativeId(store, instance) ?? [])
    const sessions = new Map(catalog.getEach(ids).map((session) => [session.id, session]))
    const instances = listed.map((instance) => {
      const current = readStatus(instance)
      const summary = describe(baton, instance, current, sessions.get(findNativeId(store, instance) ?? ''))
      const claims = listClaims(store, instance.id).map(({ target, holder, worktree, from, claimedAt }) => ({
        ...{ target, holder, worktree, from, claimedAt },
        lapsesAt: current.lapsesAt,
      }))
      return { instance, summary, claims, holds: current.holds }
    })
    return {
      projects: listProjects(store).map(({ id, name, folder }) => ({ id, name, folder })),
      instances,
      held: instances.flatMap(({ holds, claims }) => (holds ? claims : [])),
      lapsed: instances.flatMap(({ holds, claims }) => (holds ? [] : claims)),
      overlaps: findOverlaps(baton),
      earlier: countInstances(store) - listed.length,
    }
  })
  const summaries = await Promise.all(
    instances.map(async ({ instance, summary }) => ({
      ...summary,
      hooked: !(await findInstanceObstacle(store, instance)),
    })),
  )
  const sessionOf = new Map(summaries.map(({ id, session }) => [id, session]))
  const escapes = (one: Unstopped, { worktree, holder }: Pick<ClaimStatus, 'worktree' | 'holder'>): boolean =>
    one.worktree === worktree && (one.session === null || one.session !== sessionOf.get(holder))
  const worktrees = [...new Set(held.flatMap(({ worktree }) => worktree || []))]
  const unstopped = (await listUnstopped(baton, worktrees)).filter((one) => held.some((claim) => escapes(one, claim)))
  return {
    ...rest,
    instances: summaries,
    atWork: findAtWork(baton, summaries),
    claims: held.map((claim) => ({ ...claim, enforced: !unstopped.some((one) => escapes(one, claim)) })),
    lapsed: lapsed.map((claim) => ({ ...claim, enforced: false })),
    unstopped,
  }
}

export /** Whether a session runs, or was at work so recently that it may. */
const mayBeOpen = (session: Session, now: number): boolean =>
  isRunning(session) || session.stalled || (session.liveness === 'unknown' && now - session.lastSignAt < leaseMs)
