import type { Machine } from '../system/machine.ts'
import type { Agent, AgentId } from './agent.ts'
import { claudeCode } from './claude-code/index.ts'
import { codex } from './codex/index.ts'
import { copilotCli } from './copilot-cli/index.ts'
import { geminiCli } from './gemini-cli/index.ts'
import { opencode } from './opencode/index.ts'

export const agents: Record<AgentId, Agent> = {
  'claude-code': claudeCode,
  codex,
  'gemini-cli': geminiCli,
  opencode,
  'copilot-cli': copilotCli,
}

export const agentIds = Object.keys(agents) as [AgentId, ...AgentId[]]

/** The names of the agents that match, for a sentence: "Codex, Gemini CLI or OpenCode". */
export function anyAgentName(matches = (_agent: Agent): unknown => true): string {
  const names = Object.values(agents).flatMap((agent) => (matches(agent) ? [agent.name] : []))
  return new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(names)
}

/** The agents in whose shell this process runs: several when one agent started another. */
export function enclosingAgents(machine: Machine): { agent: AgentId; session?: string }[] {
  return Object.values(agents).flatMap(({ id, shellOf }) => {
    const shell = shellOf(machine)
    return shell ? [{ agent: id, ...shell }] : []
  })
}
