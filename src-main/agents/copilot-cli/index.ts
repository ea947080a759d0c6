import type { Machine } from '../../system/machine.ts'
import type { Agent, Launch, LaunchRequest } from '../agent.ts'
import { claudeCode } from '../claude-code/index.ts'
import { modelOption, option } from '../launch.ts'
import { encodeLaunchSettings } from '../launch-settings.ts'
import { asRecord } from '../values.ts'
import { config, isSession, listPresences } from './config.ts'
import { launchSettings } from './launch-settings.ts'

declare module '../agent.ts' {
  interface AgentIds {
    'copilot-cli': true
  }
}

function resume(machine: Machine, { cwd, session, model, prompt, settings }: LaunchRequest): Launch {
  const flags = encodeLaunchSettings(launchSettings, settings)
  const argv = ['copilot', ...flags, `--resume=${session}`, ...modelOption(model), ...option('--interactive', prompt)]
  return {
    argv,
    cwd,
    env: { ...config.env(machine), ...(settings?.ignoresAllowAll && { COPILOT_ALLOW_ALL: 'false' }) },
  }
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
  configFiles: ['config.json', 'session-state'],
  configVariable: config.variable,
  presences: listPresences,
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
  permissions: async () => (await import('./permissions.ts')).permissions,
  files: async () => (await import('./files.ts')).files,
  hooks: async () => (await import('./hooks.ts')).hooks,
  installer: async () => (await import('./installer.ts')).installer,
}
