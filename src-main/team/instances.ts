import type { AgentId } from '../agents/agent.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { placeOf } from '../system/worktree.ts'
import { record } from './history.ts'
import { shortId } from './ids.ts'
import { knownSession } from './sessions.ts'

export interface Instance {
  id: string
  project: string
  member: string
  agent: AgentId
  /** Baton's id of its session; null until a successor that takes no id in advance is seen. */
  session: string | null
  cwd: string
  worktree: string
  /** As stored. Whether it is `gone` is worked out when read: see `standingOf`. */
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

export function findInstance(store: Store, id: string): Instance | undefined {
  return store.get<Instance>(`${select} WHERE id = ?`, id)
}

export function getInstance(store: Store, id: string): Instance {
  const instance = findInstance(store, id)
  if (!instance) throw new Refusal('no-instance', `There is no instance "${id}". \`baton status\` lists them.`)
  return instance
}

/** `session` is Baton's id or an agent's. */
export function instanceOfSession(store: Store, session: string): Instance | undefined {
  const known = knownSession(store, session)
  return known && store.get<Instance>(`${select} WHERE session = ? ORDER BY rowid DESC`, known.id)
}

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
    store.run('INSERT OR IGNORE INTO members VALUES (?, ?, ?)', project, member, id)
    store.run(
      `INSERT INTO instances (id, project, member, agent, session, cwd, worktree, state, joined_at, seen_at)
       VALUES (@id, @project, @member, @agent, @session, @cwd, @worktree, @state, @now, @now)`,
      {
        id,
        project,
        member,
        agent,
        session,
        cwd,
        state,
        worktree: placeOf(store.machine, cwd).worktree,
        now: store.machine.now(),
      },
    )
    record(store, id, 'joined')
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
export function whoTookOver(store: Store, instance: Instance): string {
  const end = endOfChain(store, instance)
  return end.elsewhere ? `its session was taken by the device "${end.elsewhere}"` : `${end.id} has its work now`
}

/** Read afresh, so call it inside the transaction that relies on it. */
export function workingInstance(store: Store, id: string): Instance {
  const instance = getInstance(store, id)
  if (instance.state !== 'replaced') return instance
  throw new Refusal('replaced', `${id} was replaced: ${whoTookOver(store, instance)}.`)
}

export function noteSignOfLife(store: Store, id: string): void {
  store.run('UPDATE instances SET seen_at = ? WHERE id = ?', store.machine.now(), id)
}

export function moveToFolder(store: Store, id: string, cwd: string): Instance {
  store.run('UPDATE instances SET cwd = ?, worktree = ? WHERE id = ?', cwd, placeOf(store.machine, cwd).worktree, id)
  return getInstance(store, id)
}

export function retire(store: Store, id: string, by: { successor: string } | { elsewhere: string }): void {
  store.run(
    "UPDATE instances SET state = 'replaced', fenced = 1, successor = @successor, elsewhere = @elsewhere WHERE id = @id",
    { id, successor: null, elsewhere: null, ...by },
  )
}

/** Puts an instance back to work, with a fresh lease. */
export function reinstate(store: Store, id: string, state: Instance['state'] = 'awake'): void {
  store.run('UPDATE instances SET state = ?, fenced = 0, successor = NULL, elsewhere = NULL WHERE id = ?', state, id)
  noteSignOfLife(store, id)
}
