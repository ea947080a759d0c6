import type { Session } from '../../src-main/catalog/session.ts'
import { useQuery } from '../core/query.ts'
import { agentName } from './format.ts'

/** A session's agent, with its profile where that agent has several. */
export function useAgentLabel({ agent, profile }: Pick<Session, 'agent' | 'profile'>): string {
  const several = (useQuery('profiles', {}).data?.filter((one) => one.agent === agent).length ?? 0) > 1
  return several && profile ? `${agentName(agent)} (${profile})` : agentName(agent)
}
