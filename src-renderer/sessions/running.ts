import type { Session } from '../../src-main/catalog/session.ts'
import { useQuery } from '../kit/index.ts'

/** Tells whether a session's process runs. Of one at a usage limit, only its instance can say. */
export function useRunning(): (session: Session) => boolean {
  const instances = useQuery('status', {}).data?.instances ?? []
  return ({ id, status }) =>
    status === 'rate-limited'
      ? instances.some(({ session, liveness }) => session === id && (liveness === 'idle' || liveness === 'running'))
      : status === 'live' || status === 'idle'
}
