import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import type { Instance } from '../team/instances.ts'
import { findNativeId } from '../team/sessions.ts'

export function findSessionOf({ store, catalog }: Baton, instance: Instance): Session | undefined {
  const id = findNativeId(store, instance)
  return id ? catalog.get(id) : undefined
}

/** A limit can also refuse a request that the agent made by itself, after its last answer. */
export async function wasCutOff({ catalog }: Baton, session: Session): Promise<boolean> {
  if (session.ending.kind !== 'usage-limit' || session.liveness === 'busy') return false
  if (session.openTodos > 0) return true
  const { entries } = await catalog.excerpt(session, { at: 'end', before: 1, after: 0, detail: false })
  return entries.findLast(({ type }, index) => type !== 'notice' || index < entries.length - 1)?.type !== 'reply'
}
