import type { Baton } from '../catalog/baton.ts'
import type { Hit, Session } from '../catalog/session.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { listAncestors } from './ancestors.ts'
import { findSessionInstance, getInstance } from './instances.ts'
import { listChain } from './reliefs.ts'
import { findKnownSession, findSessionOrCopy } from './sessions.ts'

/** The agents' ids of the other sessions that have held this one's work, before or after it. */
export function listChainSessions(store: Store, session: string): string[] {
  const instance = store.isNew ? undefined : findSessionInstance(store, session)
  if (!instance) return []
  return listChain(store, instance.id).flatMap((id) => {
    const { session: other } = getInstance(store, id)
    return (id !== instance.id && other && findKnownSession(store, other)?.nativeId) || []
  })
}

/** Whether all these sessions have held the same work in turn. */
export function isOneChain(store: Store, [first = '', ...others]: string[]): boolean {
  const chain = listChainSessions(store, first)
  return others.every((session) => chain.includes(session))
}

/** Searches a session, and then those that held its work before it, the latest first. */
export async function searchChain(
  baton: Baton,
  session: Session,
  phrase: string,
  { limit, exact }: { limit: number; exact: boolean },
): Promise<Hit[]> {
  const { store, catalog } = baton
  const hits = await catalog.search(phrase, { session, limit, exact })
  const instance = store.isNew ? undefined : findSessionInstance(store, session.id)
  for (const ancestor of instance ? listAncestors(store, instance.id).reverse() : []) {
    if (hits.length >= limit) break
    // A predecessor's transcript may be deleted, or on another machine.
    const earlier = await findSessionOrCopy(baton, ancestor.session, session.cwd).catch((error) => {
      if (!(error instanceof Refusal)) throw error
    })
    if (earlier && earlier.id !== session.id)
      hits.push(...(await catalog.search(phrase, { session: earlier, limit: limit - hits.length, exact })))
  }
  return hits
}
