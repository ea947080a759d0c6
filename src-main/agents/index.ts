import type { Machine } from '../system/machine.ts'
import type { Agent, AgentId } from './agent.ts'
import { claudeCode } from './claude-code/index.ts'
import { codex } from './codex/index.ts'
import { geminiCli } from './gemini-cli/index.ts'
import { opencode } from './opencode/index.ts'

export const agents: Readonly<Record<AgentId, Agent>> = {
  'claude-code': claudeCode,
  codex,
  'gemini-cli': geminiCli,
  opencode,
}

/** The agents in whose shell this process runs: several when one agent started another. */
export function enclosingAgents(machine: Machine): { agent: AgentId; session?: string }[] {
  return Object.values(agents).flatMap(({ id, shellOf }) => {
    const shell = shellOf(machine)
    return shell ? [{ agent: id, ...shell }] : []
  })
}
