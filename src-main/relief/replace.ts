import type { Baton } from '../catalog/baton.ts'
import { Refusal } from '../system/errors.ts'
import { findSessionInstance, type Instance, requireWorking } from '../team/instances.ts'
import { join } from '../team/membership.ts'
import type { KnownSession } from '../team/sessions.ts'
import { approve } from './approve.ts'
import { requestRelief } from './request.ts'

/**
 * The session joins as a sibling and is proposed as the successor. The relief is approved at once only if a person is
 * calling.
 */
export async function joinReplacing(
  baton: Baton,
  session: KnownSession,
  member: string,
  predecessor: Instance,
  byPerson: boolean,
): Promise<{ instance: string; relief: string; approved: boolean }> {
  const { store } = baton
  const { instance, relief } = store.write(() => {
    requireWorking(store, predecessor.id)
    if (predecessor.member !== member)
      throw new Refusal('other-member', `${predecessor.id} is no instance of "${member}".`)
    const own = findSessionInstance(store, session.id)
    const { id, project } = own && own.state !== 'replaced' ? own : join(store, session, member, true)
    if (id === predecessor.id) throw new Refusal('bad-successor', `This session is ${id}, and cannot replace itself.`)
    if (project !== predecessor.project)
      throw new Refusal('other-project', `${predecessor.id} works in another project.`)
    const requestedBy = byPerson ? 'person' : id
    return {
      instance: id,
      relief: requestRelief(store, predecessor.id, { cause: 'asked', requestedBy, successor: id }).id,
    }
  })
  if (byPerson) await approve(baton, relief, { to: instance }, undefined, false)
  return { instance, relief, approved: byPerson }
}
