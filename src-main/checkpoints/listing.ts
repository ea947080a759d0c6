import type { Baton } from '../catalog/baton.ts'
import type { Store } from '../store/store.ts'
import { codeOf } from '../system/errors.ts'
import { ensureSession, findKnownSession, findSession } from '../team/sessions.ts'
import type { Checkpoint } from './records.ts'
import { findCheckpointedSessions } from './records.ts'

/** A checkpoint as commands show it: `session` is the agent's id on this machine. */
export function withNativeId<T extends Checkpoint>(store: Store, { nativeId, ...checkpoint }: T): Omit<T, 'nativeId'> {
  return { ...checkpoint, session: findKnownSession(store, checkpoint.session)?.nativeId ?? nativeId }
}

/** Both ids of the session that a person named, even if only its checkpoints are left. */
export async function resolveSessionIds(
  baton: Baton,
  name: string,
  cwd: string,
): Promise<{ id: string; nativeId: string }> {
  const { store } = baton
  try {
    return findKnownSession(store, name) ?? ensureSession(store, await findSession(baton, name, cwd))
  } catch (error) {
    const [found, other] = findCheckpointedSessions(store, name)
    if (codeOf(error) !== 'no-session' || !found || other) throw error
    return findKnownSession(store, found.id) ?? found
  }
}
