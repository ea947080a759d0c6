import type { AgentId } from '../agents/agent.ts'
import { agents } from '../agents/index.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { record } from './history.ts'
import {
  addInstance,
  type Instance,
  instanceOfSession,
  newInstanceId,
  noteSignOfLife,
  updateInstance,
  workingInstance,
} from './instances.ts'
import { leadOf, membersLedBy, updateLead } from './members.ts'
import { redirectMessages } from './messages.ts'
import { projectAt } from './projects.ts'
import type { KnownSession } from './sessions.ts'

/** Safe as it stands in a shell, an envelope and an instance's id. */
export const memberName = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,47}$/u

/** A replaced session that the person let go may join again, as a new instance. */
function seatOf(store: Store, session: KnownSession): Instance | undefined {
  const instance = instanceOfSession(store, session.id)
  return instance?.state === 'replaced' && !instance.fenced ? undefined : instance
}

/** An instance is called after its member, unless that was only named after another agent. */
export function stemOfId(member: string, agent: AgentId): string {
  const named = Object.values(agents).find(({ command }) => member.replace(/-\d+$/, '') === command)
  return named && named.id !== agent ? agents[agent].command : member
}

function seat(store: Store, session: KnownSession, project: string, member: string): Instance {
  const { agent, cwd } = session
  const id = newInstanceId(store, stemOfId(member, agent))
  return addInstance(store, { id, project, member, agent, cwd, session: session.id, state: 'awake' })
}

export function join(store: Store, session: KnownSession, member: string, sibling: boolean): Instance {
  const project = projectAt(store, session.cwd)
  return store.write(() => {
    const own = seatOf(store, session)
    if (own?.member === member) return workingInstance(store, own.id)
    if (own) throw new Refusal('joined', `This session already works as ${own.id}, and an instance keeps its id.`)
    const lead = leadOf(store, project.id, member)
    if (lead && !sibling) {
      throw new Refusal(
        'member-exists',
        `${project.name} already has a member "${member}". Say --sibling to work beside ${lead}, which moves nothing, or --replaces '${lead}' to take its claims, lead, notes and messages.`,
        { plain: `${project.name} already has a member "${member}". Join as a sibling of ${lead}, or replace it.` },
      )
    }
    return seat(store, session, project.id, member)
  })
}

/** The session's instance. One that never joined becomes a member of its own, named after its agent. */
export function instanceFor(store: Store, session: KnownSession): Instance {
  const own = seatOf(store, session)
  if (own) return own
  const project = projectAt(store, session.cwd)
  return store.write(() => {
    const stem = agents[session.agent].command
    let member = stem
    for (let number = 2; leadOf(store, project.id, member); number++) member = `${stem}-${number}`
    return seatOf(store, session) ?? seat(store, session, project.id, member)
  })
}

export function setLead(store: Store, member: string, to: Instance, relief: string | null = null): void {
  const from = leadOf(store, to.project, member) ?? null
  updateLead(store, to.project, member, to.id)
  // Messages to a member belong to whoever leads it.
  redirectMessages(store, member, from, to.id)
  record(store, to.id, 'lead', { target: member, from, relief })
}

export function moveLead(store: Store, id: string): void {
  store.write(() => {
    const instance = workingInstance(store, id)
    if (instance.state === 'resting')
      throw new Refusal('resting', `${id} is resting, and the lead cannot rest. Wake it.`)
    if (leadOf(store, instance.project, instance.member) !== id) setLead(store, instance.member, instance)
  })
}

export function rest(store: Store, id: string): void {
  store.write(() => {
    if (workingInstance(store, id).state === 'resting') return
    if (membersLedBy(store, id).length > 0) {
      throw new Refusal('lead', `${id} holds the lead, which cannot rest. Move it to a sibling with \`baton lead\`.`)
    }
    updateInstance(store, id, { state: 'resting' })
    record(store, id, 'rested')
  })
}

export function wake(store: Store, id: string): void {
  store.write(() => {
    noteSignOfLife(store, id)
    if (workingInstance(store, id).state !== 'resting') return
    updateInstance(store, id, { state: 'awake' })
    record(store, id, 'woke')
  })
}
