import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import { findSessionInstance, getInstance, type Instance } from './instances.ts'
import { listPredecessors } from './reliefs.ts'
import { findKnownIds, findKnownSession } from './sessions.ts'

/** A bound for chains that went round, by handing work back. */
const mostSteps = 20

/** A session that began with a packet would otherwise be called by its first instruction, such as "Go on." */
const inheritsTitle = (session: Session | undefined): boolean =>
  !session || (session.packetTokens.length > 0 && !session.named)

/** Its session's own title, else that of the work that it took over. */
export function findInstanceTitle(
  { store, catalog }: Baton,
  instance: Instance,
  own: Session | undefined,
): string | null {
  let [id, session] = [instance.id, own]
  for (let step = 0; step < mostSteps && inheritsTitle(session); step++) {
    const [first] = listPredecessors(store, id).slice(-1)
    if (!first) break
    const predecessor = getInstance(store, first)
    const known = predecessor.session ? findKnownSession(store, predecessor.session) : undefined
    ;[id, session] = [first, known && catalog.get(known.nativeId)]
  }
  return session?.title ?? own?.title ?? null
}

export interface ListedSession extends Session {
  /** The instance or device that has its work now. */
  replacedBy: string | null
}

/** Sessions with what the team knows of them. */
export function withTeam(baton: Baton, sessions: Session[]): ListedSession[] {
  const { store } = baton
  const ids = sessions.map(({ id }) => id)
  // Making the database costs several flushes to disk, and a new one knows no session.
  const known = store.isNew ? new Set() : findKnownIds(store, ids)
  return sessions.map((session) => {
    const instance = known.has(session.id) ? findSessionInstance(store, session.id) : undefined
    if (!instance) return { ...session, replacedBy: null }
    const replacedBy = instance.state === 'replaced' ? (instance.successor ?? instance.elsewhere) : null
    return { ...session, title: findInstanceTitle(baton, instance, session), replacedBy }
  })
}
