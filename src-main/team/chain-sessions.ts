import type { Store } from '../store/store.ts'
import { instanceOfSession } from './instances.ts'

/** The agents' ids of the other sessions that have held this one's work, before or after it. */
export function chainSessionsOf(store: Store, session: string): string[] {
  const instance = store.isNew ? undefined : instanceOfSession(store, session)
  if (!instance) return []
  // A successor whose relief was undone has changed files for this work all the same.
  const sql = `WITH RECURSIVE chain (id) AS (VALUES (@id)
      UNION SELECT successor FROM reliefs JOIN chain ON predecessor = chain.id WHERE state IN ('approved', 'undone')
      UNION SELECT predecessor FROM reliefs JOIN chain ON successor = chain.id WHERE state IN ('approved', 'undone'))
    SELECT native_id AS id FROM instances JOIN sessions ON sessions.id = session
    WHERE instances.id IN chain AND instances.id != @id`
  return store.all<{ id: string }>(sql, { id: instance.id }).map(({ id }) => id)
}

/** Whether all these sessions have held the same work in turn. */
export function isOneChain(store: Store, [first = '', ...others]: string[]): boolean {
  const chain = chainSessionsOf(store, first)
  return others.every((session) => chain.includes(session))
}
