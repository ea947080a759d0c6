import type { Machine } from '../../system/machine.ts'
import type { Agent, Launch, LaunchRequest } from '../agent.ts'
import { modelOption, option } from '../launch.ts'
import { encodeLaunchSettings } from '../launch-settings.ts'
import { configFolder, home } from './config.ts'
import { launchSettings } from './launch-settings.ts'

declare module '../agent.ts' {
  interface AgentIds {
    'gemini-cli': true
  }
}

/** A prompt would be sent before the history has loaded, and Gemini CLI would later delete the session as damaged. */
function resume(machine: Machine, { cwd, session, model, settings }: LaunchRequest): Launch {
  const flags = encodeLaunchSettings(launchSettings, settings)
  return {
    argv: ['gemini', ...option('--resume', session), ...flags, ...modelOption(model)],
    cwd,
    env: home.env(machine),
  }
}

export const geminiCli: Agent = {
  id: 'gemini-cli',
  name: 'Gemini CLI',
  command: 'gemini',
  ruleFiles: ['GEMINI.md'],
  settingsPaths: ['.gemini'],
  needsHooks: true,
  listsAllPresences: false,
  questionTool: 'ask_user',
  planTool: 'exit_plan_mode',
  configFolder,
  configFiles: ['settings.json', 'installation_id'],
  configVariable: home.variable,
  presences: () => [],
  shellOf: ({ env }) => (env.GEMINI_CLI ? { session: env.GEMINI_SESSION_ID || undefined } : undefined),
  launchSettings,
  resume,
  compactsAt({ model, contextWindow }) {
    const window =
      contextWindow ?? (model?.startsWith('gemini-') ? 1_048_576 : model?.startsWith('gemma-4') ? 256_000 : null)
    return window ? { tokens: window / 2, basis: 'table' } : null
  },
  reader: async () => (await import('./reader.ts')).reader,
  permissions: async () => (await import('./permissions.ts')).permissions,
  files: async () => (await import('./files.ts')).files,
  hooks: async () => (await import('./hooks.ts')).hooks,
  installer: async () => (await import('./installer.ts')).installer,
}
