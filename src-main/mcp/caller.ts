import { agents, enclosingAgents } from '../agents/index.ts'
import type { Caller } from '../api/operation.ts'
import type { Machine } from '../system/machine.ts'
import type { ProcessId } from '../system/processes.ts'

/**
 * Who makes this call. It is worked out each time: `/clear` gives the agent's process another session and leaves
 * this server running, with the old id in its environment.
 */
export async function callerOf(
  machine: Machine,
  ancestors: ProcessId[],
  meta: Record<string, unknown>,
): Promise<Caller> {
  const all = Object.values(agents)
  for (const { id: agent, hooks } of all) {
    const session = (await hooks?.())?.sessionOfCall?.(meta)
    if (session) return { kind: 'agent', agent, session }
  }
  const running = all.flatMap(({ id, presences }) => presences(machine).map((presence) => ({ agent: id, ...presence })))
  for (const { pid } of ancestors) {
    const held = running.find((presence) => presence.pid === pid)
    if (held) return { kind: 'agent', agent: held.agent, session: held.session }
  }
  // Whatever speaks MCP is no person. One that Baton does not know names its session in each call.
  return { kind: 'agent', ...enclosingAgents(machine)[0] }
}
