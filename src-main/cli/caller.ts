import { agents, enclosingAgents } from '../agents/index.ts'
import type { Caller } from '../api/operation.ts'
import type { Machine } from '../system/machine.ts'
import { processAncestors } from '../system/processes.ts'

/** Where one agent started another, both left their marks in the environment, and the nearer one is calling. */
export function callerOf(machine: Machine): Caller {
  const shells = enclosingAgents(machine)
  const [only] = shells
  if (!only) return { kind: 'person' }
  if (shells.length === 1) return { kind: 'agent', ...only }
  const ancestors = processAncestors(machine).map(({ pid }) => pid)
  const distance = ({ agent, session }: typeof only): number => {
    const pid = agents[agent].presences(machine).find((presence) => presence.session === session)?.pid
    const index = ancestors.indexOf(pid ?? 0)
    return index < 0 ? ancestors.length : index
  }
  return { kind: 'agent', ...(shells.toSorted((a, b) => distance(a) - distance(b))[0] ?? only) }
}
