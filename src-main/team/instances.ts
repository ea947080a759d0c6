import type { AgentId } from '../agents/agent.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { day } from '../system/time.ts'
import { locateFolder } from '../system/worktree.ts'
import { recordHistory } from './history.ts'
import { shortId } from './ids.ts'
import { addMember } from './members.ts'
import { findKnownSession } from './sessions.ts'

export interface Instance {
  id: string
  project: string
  member: string
  agent: AgentId
  /** Baton's id of its session; null until a successor that takes no id in advance is seen. */
  session: string | null
  cwd: string
  worktree: string
  /** As stored. Whether it is `gone` is worked out when read: see `createStatusReader`. */
  state: 'starting' | 'awake' | 'resting' | 'replaced'
  successor: string | null
  /** The device that took its session. */
  elsewhere: string | null
  fenced: 0 | 1
  joinedAt: number
  seenAt: number
}

const select = `SELECT id, project, member, agent, session, cwd, worktree, state, successor, elsewhere, fenced,
  joined_at AS joinedAt, seen_at AS seenAt FROM instances`

export function listInstances(store: Store): Instance[] {
  return store.all<Instance>(`${select} ORDER BY rowid`)
}

export function countInstances(store: Store): number {
  return store.get<{ count: number }>('SELECT count(*) AS count FROM instances')?.count ?? 0
}

/** The successors that have been approved and not seen yet. */
export const listStarting = (store: Store): Instance[] => store.all<Instance>(`${select} WHERE state = 'starting'`)

/** Newest first. */
export function listOfMember(store: Store, project: string, member: string, limit: number): Instance[] {
  const sql = `${select} WHERE project = ? AND member = ? ORDER BY rowid DESC LIMIT ?`
  return store.all<Instance>(sql, project, member, limit)
}

/** The instances of the sessions that one process has held, newest first. */
export function listOfProcess(store: Store, { pid, start }: { pid: number; start: string }): Instance[] {
  const sql = `${select} WHERE session IN (SELECT id FROM sessions WHERE pid = ? AND pid_start = ?) ORDER BY rowid DESC`
  return store.all<Instance>(sql, pid, start)
}

/** The transcript of each instance that is awake, with the agent's id of its session. */
export function listAwakeTranscripts(store: Store): { id: string; file: string }[] {
  return store.all(`SELECT native_id AS id, file FROM instances JOIN sessions ON sessions.id = session
    WHERE state = 'awake' AND file IS NOT NULL`)
}

/**
 * In the order of joining: those that are starting, resting, seen after `since` (a day earlier for a command profile) or waiting for a relief, the `latest` few,
 * and those named in `ids` or by an agent's id in `sessions`. Each part uses an index, so old instances are never read.
 */
export function listRecentInstances(
  store: Store,
  { since, latest, ids, sessions }: { since: number; latest: number; ids: string[]; sessions: string[] },
): Instance[] {
  return store.all<Instance>(
    `${select} WHERE rowid IN (
       SELECT rowid FROM instances WHERE state IN ('starting', 'resting')
       UNION SELECT rowid FROM instances WHERE seen_at > @since - ${day} AND agent = 'command'
       UNION SELECT rowid FROM instances WHERE seen_at > @since AND +state = 'awake'
       UNION SELECT rowid FROM (SELECT rowid FROM instances ORDER BY rowid DESC LIMIT @latest)
       UNION SELECT rowid FROM (SELECT rowid FROM instances ORDER BY seen_at DESC LIMIT @latest)
       UNION SELECT rowid FROM instances WHERE id IN (SELECT predecessor FROM reliefs WHERE state = 'requested')
       UNION SELECT rowid FROM instances WHERE id IN (SELECT value FROM json_each(@ids))
       UNION SELECT rowid FROM instances
         WHERE session IN (SELECT session FROM aliases WHERE alias IN (SELECT value FROM json_each(@sessions)))
     ) ORDER BY rowid`,
    { since, latest, ids: JSON.stringify(ids), sessions: JSON.stringify(sessions) },
  )
}

export function findInstance(store: Store, id: string): Instance | undefined {
  return store.get<Instance>(`${select} WHERE id = ?`, id)
}

export function getInstance(store: Store, id: string): Instance {
  const instance = findInstance(store, id)
  if (!instance) throw new Refusal('no-instance', `There is no instance "${id}". \`baton status\` lists them.`)
  return instance
}

/** `session` is Baton's id or an agent's. */
export function findSessionInstance(store: Store, session: string): Instance | undefined {
  const known = findKnownSession(store, session)
  return known && store.get<Instance>(`${select} WHERE session = ? ORDER BY rowid DESC`, known.id)
}

export const isReplaced = (store: Store, session: string): boolean =>
  findSessionInstance(store, session)?.state === 'replaced'

/** By its shape, which no session's id or path has. */
export const isInstanceId = (name: string): boolean => /^[^/\\]+#\w+$/.test(name)

export function newInstanceId(store: Store, member: string): string {
  const id = `${member}#${shortId(4)}`
  return findInstance(store, id) ? newInstanceId(store, member) : id
}

/** The first instance of a member makes the member, and holds its lead. */
export function addInstance(
  store: Store,
  instance: Pick<Instance, 'id' | 'project' | 'member' | 'agent' | 'session' | 'cwd' | 'state'>,
): Instance {
  const { id, project, member, agent, session, cwd, state } = instance
  return store.write(() => {
    const [{ worktree }, now] = [locateFolder(store.machine, cwd), store.machine.now()]
    addMember(store, project, member, id)
    store.insert('instances', { id, project, member, agent, session, cwd, worktree, state, joinedAt: now, seenAt: now })
    recordHistory(store, id, 'joined')
    return getInstance(store, id)
  })
}

/** The instance that does this one's work now: itself, or the last of its successors. */
export function endOfChain(store: Store, instance: Instance): Instance {
  let end = instance
  while (end.successor) end = getInstance(store, end.successor)
  return end
}

/** Who has the work of a replaced instance, as part of a sentence. */
export function describeTakeover(store: Store, instance: Instance): string {
  const end = endOfChain(store, instance)
  return end.elsewhere ? `its session was taken by the device "${end.elsewhere}"` : `${end.id} has its work now`
}

/** Read afresh, so call it inside the transaction that relies on it. */
export function requireWorking(store: Store, id: string): Instance {
  const instance = getInstance(store, id)
  if (instance.state !== 'replaced') return instance
  throw new Refusal('replaced', `${id} was replaced: ${describeTakeover(store, instance)}.`)
}

/** Returns false if the instance does not match `where`. */
export function updateInstance(
  store: Store,
  id: string,
  changes: Partial<Omit<Instance, 'id'>>,
  where: Partial<Pick<Instance, 'state' | 'session'>> = {},
): boolean {
  return store.update('instances', changes, { id, ...where }) > 0
}

export function noteSignOfLife(store: Store, id: string): void {
  updateInstance(store, id, { seenAt: store.machine.now() })
}

export function moveToFolder(store: Store, id: string, cwd: string): Instance {
  updateInstance(store, id, { cwd, worktree: locateFolder(store.machine, cwd).worktree })
  return getInstance(store, id)
}

export function retire(store: Store, id: string, by: { successor: string } | { elsewhere: string }): void {
  updateInstance(store, id, { state: 'replaced', fenced: 1, successor: null, elsewhere: null, ...by })
}

/** Puts an instance back to work, with a fresh lease. */
export function reinstate(store: Store, id: string, state: Instance['state'] = 'awake'): void {
  updateInstance(store, id, { state, fenced: 0, successor: null, elsewhere: null, seenAt: store.machine.now() })
}
