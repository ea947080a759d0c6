import type { AgentId } from '../agents/agent.ts'
import { agents } from '../agents/index.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { recordHistory } from './history.ts'
import {
  addInstance,
  findSessionInstance,
  type Instance,
  newInstanceId,
  noteSignOfLife,
  requireWorking,
  updateInstance,
} from './instances.ts'
import { findLead, listMembersLedBy, updateLead } from './members.ts'
import { redirectMessages } from './messages.ts'
import { ensureProject } from './projects.ts'
import type { KnownSession } from './sessions.ts'

/** Safe as it stands in a shell, an envelope and an instance's id. */
export const memberName = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,47}$/u

/** A replaced session that the person let go may join again, as a new instance. */
function findOwnInstance(store: Store, session: KnownSession): Instance | undefined {
  const instance = findSessionInstance(store, session.id)
  return instance?.state === 'replaced' && !instance.fenced ? undefined : instance
}

/** An instance's id starts with its member's name, unless that name only came from a different agent. */
export function stemOfId(member: string, agent: AgentId): string {
  const named = Object.values(agents).find(({ command }) => member.replace(/-\d+$/, '') === command)
  return named && named.id !== agent ? agents[agent].command : member
}

function createInstance(store: Store, session: KnownSession, project: string, member: string): Instance {
  const { agent, cwd } = session
  const id = newInstanceId(store, stemOfId(member, agent))
  return addInstance(store, { id, project, member, agent, cwd, session: session.id, state: 'awake' })
}

export function join(store: Store, session: KnownSession, member: string, sibling: boolean): Instance {
  const project = ensureProject(store, session.cwd)
  return store.write(() => {
    const own = findOwnInstance(store, session)
    if (own?.member === member) return requireWorking(store, own.id)
    if (own) throw new Refusal('joined', `This session already works as ${own.id}, and an instance keeps its id.`)
    const lead = findLead(store, project.id, member)
    if (lead && !sibling) {
      throw new Refusal(
        'member-exists',
        `${project.name} already has a member "${member}". Say --sibling to work beside ${lead}, which moves nothing, or --replaces '${lead}' to take its claims, lead, notes and messages.`,
        { plain: `${project.name} already has a member "${member}". Join as a sibling of ${lead}, or replace it.` },
      )
    }
    return createInstance(store, session, project.id, member)
  })
}

/** The session's instance. One that never joined becomes a member of its own, named after its agent. */
export function ensureInstance(store: Store, session: KnownSession): Instance {
  const own = findOwnInstance(store, session)
  if (own) return own
  const project = ensureProject(store, session.cwd)
  return store.write(() => {
    const stem = agents[session.agent].command
    let member = stem
    for (let number = 2; findLead(store, project.id, member); number++) member = `${stem}-${number}`
    return findOwnInstance(store, session) ?? createInstance(store, session, project.id, member)
  })
}

export function setLead(store: Store, member: string, to: Instance, relief: string | null = null): void {
  const from = findLead(store, to.project, member) ?? null
  updateLead(store, to.project, member, to.id)
  // Messages to a member belong to whoever leads it.
  redirectMessages(store, member, from, to.id)
  recordHistory(store, to.id, 'lead', { target: member, from, relief })
}

export function moveLead(store: Store, id: string): void {
  store.write(() => {
    const instance = requireWorking(store, id)
    if (instance.state === 'resting')
      throw new Refusal('resting', `${id} is resting, and the lead cannot rest. Wake it.`)
    if (findLead(store, instance.project, instance.member) !== id) setLead(store, instance.member, instance)
  })
}

export function rest(store: Store, id: string): void {
  store.write(() => {
    if (requireWorking(store, id).state === 'resting') return
    if (listMembersLedBy(store, id).length > 0) {
      throw new Refusal(
        'lead',
        `${id} holds the lead, which cannot rest. Move it to a sibling first. \`baton lead\` does that.`,
      )
    }
    updateInstance(store, id, { state: 'resting' })
    recordHistory(store, id, 'rested')
  })
}

export function wake(store: Store, id: string): void {
  store.write(() => {
    noteSignOfLife(store, id)
    if (requireWorking(store, id).state !== 'resting') return
    updateInstance(store, id, { state: 'awake' })
    recordHistory(store, id, 'woke')
  })
}
