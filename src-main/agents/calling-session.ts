import type { Machine } from '../system/machine.ts'
import { isAlive, type ProcessId } from '../system/processes.ts'
import type { AgentId } from './agent.ts'
import { listHookReports, readHookReport } from './hook-reports.ts'
import { agents, enclosingAgents } from './index.ts'

interface Holding {
  agent: AgentId
  session: string
  pid: number | undefined
}

/**
 * Which process runs which session, from the agents' own records or else from hook reports. The latest report comes
 * first.
 */
function listHoldings(machine: Machine, ancestors: ProcessId[]): Holding[] {
  const marked = Object.values(agents).flatMap(({ id: agent, presences }) =>
    presences(machine).map(({ session, pid }) => ({ agent, session, pid, at: readHookReport(machine, session)?.at })),
  )
  const reported = listHookReports(machine).flatMap((session) => {
    const { agent, kind, at, process } = readHookReport(machine, session) ?? {}
    if (!agent || !process || kind === 'end' || agents[agent]?.listsAllPresences) return []
    const holds = ancestors.some(({ pid }) => pid === process.pid) && isAlive(machine, process)
    return holds ? [{ agent, session, pid: process.pid, at }] : []
  })
  return [...marked, ...reported].sort((a, b) => (b.at ?? 0) - (a.at ?? 0))
}

/**
 * Finds the session of the nearest agent among this process's ancestors. Environment variables are not enough: some
 * agents set no id, the id is out of date after `/clear`, and an agent started by another inherits that one's variables
 * too.
 */
export function findCallingSession(
  machine: Machine,
  ancestors: ProcessId[],
): { agent: AgentId; session?: string } | undefined {
  const shells = enclosingAgents(machine)
  const holdings = listHoldings(machine, ancestors)
  for (const { pid } of ancestors) {
    const held = holdings.filter((holding) => holding.pid === pid)
    // One process may hold several sessions.
    const own = held.find(({ session }) => shells.some((shell) => shell.session === session)) ?? held[0]
    if (own) return { agent: own.agent, session: own.session }
  }
  return shells[0]
}
