import type { Store } from '../store/store.ts'
import { findSessionInstance, getInstance } from './instances.ts'
import { listChain } from './reliefs.ts'
import { findKnownSession } from './sessions.ts'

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
