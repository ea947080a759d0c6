import { findCallingSession } from '../agents/calling-session.ts'
import { enclosingAgents } from '../agents/index.ts'
import type { Caller } from '../api/define-operation.ts'
import type { Machine } from '../system/machine.ts'
import { processAncestors } from '../system/processes.ts'

export function identifyShellCaller(machine: Machine): Caller {
  const [shell, ...others] = enclosingAgents(machine)
  if (!shell) return { kind: 'person' }
  if (shell.session && others.length === 0) return { kind: 'agent', ...shell }
  const nearest = findCallingSession(machine, processAncestors(machine))
  // An ancestor agent whose variables are absent here only started the terminal, so it is not the caller.
  return { kind: 'agent', ...([shell, ...others].some(({ agent }) => agent === nearest?.agent) ? nearest : shell) }
}
