import type { AgentId } from '../agents/agent.ts'
import type { Baton } from '../catalog/baton.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import { findInstance, findSessionInstance, getInstance, type Instance, isInstanceId } from '../team/instances.ts'
import { ensureInstance } from '../team/membership.ts'
import { ensureSession, findKnownSession, findSession, type KnownSession } from '../team/sessions.ts'
import { bindStartedSuccessors } from './bind.ts'

interface Naming {
  cwd: string
  /** Set when an agent names its own session, whose transcript may not be on disk yet. */
  own?: AgentId
}

export async function resolveSession(baton: Baton, name: string, { cwd, own }: Naming): Promise<KnownSession> {
  // Bind successors first, or one that started without a hook would join as a new member.
  await bindStartedSuccessors(baton)
  try {
    const session = await findSession(baton, name, cwd)
    if (session.consulted) throw new Refusal('consulted', 'This session is only consulted. Import it to work with it.')
    return ensureSession(baton.store, session)
  } catch (error) {
    if (codeOf(error) !== 'no-session') throw error
    const known =
      findKnownSession(baton.store, name) ??
      (own && ensureSession(baton.store, { agent: own, id: name, file: null, cwd }))
    if (!known) throw error
    return known
  }
}

export async function resolveInstance(
  baton: Baton,
  name: string,
  naming: Naming & { join: boolean },
): Promise<Instance> {
  const { store } = baton
  const known = findInstance(store, name) ?? findSessionInstance(store, name)
  if (known && (known.id === name || known.state !== 'replaced')) return known
  if (isInstanceId(name)) return getInstance(store, name)
  const session = await resolveSession(baton, name, naming)
  const instance = naming.join ? ensureInstance(store, session) : findSessionInstance(store, session.id)
  if (instance) return instance
  throw new Refusal(
    'not-joined',
    `The session ${session.nativeId} has not joined. It does at its first claim, or with \`baton join MEMBER\`.`,
  )
}
