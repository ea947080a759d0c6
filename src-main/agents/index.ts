import { basename } from 'node:path'
import { Refusal } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import type { Agent, AgentId } from './agent.ts'
import { claudeCode } from './claude-code/index.ts'
import { codex } from './codex/index.ts'
import { commandAgent } from './command.ts'
import { copilotCli } from './copilot-cli/index.ts'
import type { SessionFile } from './files.ts'
import { geminiCli } from './gemini-cli/index.ts'
import type { Installer } from './installer.ts'
import { opencode } from './opencode/index.ts'

const products: Record<Exclude<AgentId, 'command'>, Agent> = {
  'claude-code': claudeCode,
  codex,
  'gemini-cli': geminiCli,
  opencode,
  'copilot-cli': copilotCli,
}

/** A command profile's stand-in can be looked up, but is not listed among the agents. */
export const agents = Object.defineProperty(products, 'command', { value: commandAgent }) as Record<AgentId, Agent>

export const agentIds = Object.keys(agents) as [AgentId, ...AgentId[]]

/** The names of the agents that match, for a sentence: "Codex, Gemini CLI or OpenCode". */
export function anyAgentName(matches = (_agent: Agent): unknown => true): string {
  const names = Object.values(agents).flatMap((agent) => (matches(agent) ? [agent.name] : []))
  return new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(names)
}

/** The agent that a person means by its id or its program's name. */
export const findAgentNamed = (name: string): AgentId | undefined =>
  agentIds.find((id) => id === name || agents[id].command === name)

/** The agents in whose shell this process runs: several when one agent started another. */
export function enclosingAgents(machine: Machine): { agent: AgentId; session?: string }[] {
  return Object.values(agents).flatMap(({ id, shellOf }) => {
    const shell = shellOf(machine)
    return shell ? [{ agent: id, ...shell }] : []
  })
}

/** A session's own files as they are now, transcript first. */
export async function listAgentFiles(session: { agent: AgentId; id: string; file: string }): Promise<SessionFile[]> {
  const { agent, file } = session
  return (await agents[agent].files?.())?.list(session) ?? [{ role: 'transcript', path: basename(file), file }]
}

export async function requireInstaller(agent: AgentId): Promise<Installer> {
  const { name, installer } = agents[agent]
  if (!installer)
    throw new Refusal(
      'no-installer',
      `Baton cannot write a session for ${name}. To hand work to it, add it with \`baton profiles add-command\`.`,
    )
  return installer()
}
