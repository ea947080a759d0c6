import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { unlessMissing } from '../../system/files.ts'
import { type Machine, pathsOf } from '../../system/machine.ts'
import { isAlive } from '../../system/processes.ts'
import type { Agent, Launch, LaunchRequest, Presence } from '../agent.ts'
import { claudeCode } from '../claude-code/index.ts'
import { tolerating } from '../folders.ts'
import { modelOption, movableFolder, option } from '../launch.ts'
import { asRecord } from '../values.ts'
import { launchSettings } from './launch-settings.ts'

declare module '../agent.ts' {
  interface AgentIds {
    'copilot-cli': true
  }
}

const config = movableFolder('COPILOT_HOME', '.copilot')

/** It has a folder for each session, named by its id. */
export const sessionsFolder = (machine: Machine): string =>
  pathsOf(machine).join(config.folder(machine), 'session-state')

/** A subagent has ids too, but no folder. */
export const isSession = (machine: Machine, id: string): boolean => existsSync(join(sessionsFolder(machine), id))

/** An open session has a file `inuse.<pid>.lock`, which only a kill leaves behind. */
function readPresence(machine: Machine, session: string): Presence[] {
  const folder = join(sessionsFolder(machine), session)
  const locks = (tolerating(folder, [], () => readdirSync(folder)) ?? []).flatMap((name) => {
    const pid = Number(/^inuse\.(\d+)\.lock$/.exec(name)?.[1])
    const at = pid && unlessMissing(() => statSync(join(folder, name)).mtimeMs)
    return at ? [{ pid, at }] : []
  })
  const pid = locks.find((lock) => isAlive(machine, lock))?.pid
  if (pid) return [{ session, liveness: 'running', pid }]
  return locks.length > 0 ? [{ session, liveness: 'killed' }] : []
}

function resume(machine: Machine, { cwd, session, model, prompt, flags = [] }: LaunchRequest): Launch {
  const argv = ['copilot', ...flags, `--resume=${session}`, ...modelOption(model), ...option('--interactive', prompt)]
  return { argv, cwd, env: config.env(machine) }
}

export const copilotCli: Agent = {
  id: 'copilot-cli',
  name: 'Copilot CLI',
  command: 'copilot',
  ruleFiles: ['AGENTS.md', '.github/copilot-instructions.md', 'CLAUDE.md', 'GEMINI.md'],
  settingsPaths: [
    '.copilot',
    '.github/copilot',
    '.github/extensions',
    '.github/hooks',
    '.github/lsp.json',
    '.github/mcp.json',
    '.vscode/mcp.json',
  ],
  listsAllPresences: true,
  configFolder: config.folder,
  configVariable: config.variable,
  presences(machine) {
    const folder = sessionsFolder(machine)
    return (tolerating(folder, [], () => readdirSync(folder)) ?? []).flatMap((id) => readPresence(machine, id))
  },
  shellOf(machine) {
    const { COPILOT_CLI, COPILOT_AGENT_SESSION_ID: id } = machine.env
    return id && isSession(machine, id) ? { session: id } : id || COPILOT_CLI ? {} : undefined
  },
  // It runs the hooks in a project's Claude Code settings, and adds a time that Claude Code does not send.
  borrowsHook: ({ env }, hookOf, payload) =>
    hookOf === claudeCode.id && Boolean(env.COPILOT_CLI) && 'timestamp' in asRecord(payload),
  launchSettings,
  resume,
  // It starts to compact in the background at 80% of the window.
  compactsAt: ({ contextWindow }) =>
    contextWindow ? { tokens: Math.round(contextWindow * 0.8), basis: 'reported' } : null,
  reader: async () => (await import('./reader.ts')).reader,
  files: async () => (await import('./files.ts')).files,
  hooks: async () => (await import('./hooks.ts')).hooks,
  installer: async () => (await import('./installer.ts')).installer,
}
