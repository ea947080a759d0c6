import type { Store } from '../store/store.ts'
import { getInstance, instanceOfSession } from './instances.ts'
import { listChain } from './reliefs.ts'
import { knownSession } from './sessions.ts'

/** The agents' ids of the other sessions that have held this one's work, before or after it. */
export function chainSessionsOf(store: Store, session: string): string[] {
  const instance = store.isNew ? undefined : instanceOfSession(store, session)
  if (!instance) return []
  return listChain(store, instance.id).flatMap((id) => {
    const { session: other } = getInstance(store, id)
    return (id !== instance.id && other && knownSession(store, other)?.nativeId) || []
  })
}

/** Whether all these sessions have held the same work in turn. */
export function isOneChain(store: Store, [first = '', ...others]: string[]): boolean {
  const chain = chainSessionsOf(store, first)
  return others.every((session) => chain.includes(session))
}
