import type { Session } from '../../src-main/catalog/session.ts'
import type { Candidate } from '../../src-main/relief/candidates.ts'
import { useQuery } from '../core/query.ts'
import { agentName, clock } from './format.ts'

/** A session's agent, with its profile where that agent has several. */
export function useAgentLabel({ agent, profile }: Pick<Session, 'agent' | 'profile'>): string {
  const several = (useQuery('profiles', { cached: true }).data?.filter((one) => one.agent === agent).length ?? 0) > 1
  return several && profile ? `${agentName(agent)} (${profile})` : agentName(agent)
}

/** How much room a profile has, or nothing where that is not known. */
export function roomText({ limit, quota }: Pick<Candidate, 'limit' | 'quota'>): string {
  if (limit) return `at its limit${limit.resetsAt ? ` until ${clock(limit.resetsAt)}` : ''}`
  if (!quota) return ''
  return `${Math.round(quota.usedPercent)}% used${quota.resetsAt ? `, resets ${clock(quota.resetsAt)}` : ''}`
}
