import { findCallingSession } from '../agents/calling-session.ts'
import { agents } from '../agents/index.ts'
import type { Caller } from '../api/define-operation.ts'
import type { Machine } from '../system/machine.ts'
import type { ProcessId } from '../system/processes.ts'

/**
 * Who makes this call. It is worked out each time: `/clear` gives the agent's process another session and leaves
 * this server running, with the old id in its environment.
 */
export async function identifyMcpCaller(
  machine: Machine,
  ancestors: ProcessId[],
  meta: Record<string, unknown>,
): Promise<Caller> {
  for (const { id: agent, hooks } of Object.values(agents)) {
    const session = (await hooks?.())?.sessionOfCall?.(meta, machine)
    if (session) return { kind: 'agent', agent, session }
  }
  // An MCP caller is always an agent, never the person. An unknown agent must name its session in each call.
  return { kind: 'agent', ...findCallingSession(machine, ancestors) }
}
