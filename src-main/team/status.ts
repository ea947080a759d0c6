import type { AgentId, Liveness } from '../agents/agent.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import type { Store } from '../store/store.ts'
import { claimsOf } from './claims.ts'
import { type ContextUse, contextUseOf } from './context.ts'
import { isFenced, refusalOfEdit } from './guard.ts'
import { type Instance, listInstances } from './instances.ts'
import { membersLedBy } from './members.ts'
import { listProjects } from './projects.ts'
import { findSession, knownSession } from './sessions.ts'
import { type Standing, standings } from './standing.ts'

export interface InstanceStatus {
  id: string
  state: Standing['state']
  lead: boolean
  /** The agent's id of its session. */
  session: string | null
  project: string
  member: string
  agent: AgentId
  title: string | null
  cwd: string
  liveness: Liveness
  fenced: boolean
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
}

export interface Status {
  projects: { id: string; name: string; folder: string }[]
  instances: InstanceStatus[]
  claims: ClaimStatus[]
  /** These bind nobody. Their holder has them again if it comes back before another takes them. */
  lapsed: ClaimStatus[]
  /** Files that two running sessions both changed, and nobody claims. */
  overlaps: { path: string; sessions: string[] }[]
}

function describe(store: Store, instance: Instance, standing: Standing, session: Session | undefined): InstanceStatus {
  const { id, project, member, agent, cwd, successor, elsewhere, joinedAt } = instance
  const counts = store.get<Pick<InstanceStatus, 'relief' | 'notes' | 'messages'>>(
    `SELECT (SELECT id FROM reliefs WHERE predecessor = @id AND state = 'requested') AS relief,
       (SELECT count(DISTINCT coalesce(file, id)) FROM notes WHERE holder = @id) AS notes,
       (SELECT count(*) FROM messages WHERE holder = @id AND acknowledged_at IS NULL) AS messages`,
    { id },
  ) as Pick<InstanceStatus, 'relief' | 'notes' | 'messages'>
  return {
    id,
    state: standing.state,
    lead: membersLedBy(store, id).length > 0,
    session: nativeIdOf(store, instance),
    ...{ project, member, agent, cwd, successor, elsewhere, joinedAt },
    title: session?.title ?? null,
    liveness: standing.liveness === 'running' && session ? session.liveness : standing.liveness,
    fenced: isFenced(store, instance),
    lastSignAt: standing.lastSignAt,
    context: session ? contextUseOf(session) : null,
    compactions: session?.compactions ?? 0,
    ...counts,
  }
}

export function nativeIdOf(store: Store, { session }: Pick<Instance, 'session'>): string | null {
  return (session && knownSession(store, session)?.nativeId) ?? null
}

export async function statusOf(baton: Baton): Promise<Status> {
  const { store, catalog } = baton
  const standingOf = standings(store)
  for (const instance of listInstances(store)) {
    // An instance is listed whatever became of its transcript.
    if (instance.session && standingOf(instance).holds)
      await findSession(baton, instance.session, instance.cwd).catch(() => {})
  }
  return store.read(() => {
    const status: Status = { projects: [], instances: [], claims: [], lapsed: [], overlaps: [] }
    for (const instance of listInstances(store)) {
      const standing = standingOf(instance)
      const native = nativeIdOf(store, instance)
      status.instances.push(describe(store, instance, standing, native ? catalog.get(native) : undefined))
      for (const { target, holder, worktree, from, claimedAt } of claimsOf(store, instance.id)) {
        const list = standing.holds ? status.claims : status.lapsed
        list.push({ target, holder, worktree, from, claimedAt, lapsesAt: standing.lapsesAt })
      }
    }
    status.projects = listProjects(store).map(({ id, name, folder }) => ({ id, name, folder }))
    status.overlaps = catalog.overlaps().filter(({ path }) => !refusalOfEdit(store, { id: '' }, [path]))
    return status
  })
}
