import { type Machine, pathsOf } from '../../system/machine.ts'
import type { Agent, Launch, LaunchRequest } from '../agent.ts'
import { movableFolder, option } from '../launch.ts'
import { launchSettings } from './launch-settings.ts'

// The variable stands in for the home folder, not for `.gemini`.
const home = movableFolder('GEMINI_CLI_HOME')

function launch(machine: Machine, { cwd, model, prompt, flags = [] }: LaunchRequest, session: string[]): Launch {
  return {
    argv: ['gemini', ...session, ...flags, ...option('--model', model), ...option('--prompt-interactive', prompt)],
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
  takesSessionId: false,
  listsAllPresences: false,
  questionTool: 'ask_user',
  configFolder: (machine) => pathsOf(machine).join(home.folder(machine), '.gemini'),
  configVariable: home.variable,
  presences: () => [],
  shellOf: ({ env }) => (env.GEMINI_CLI ? { session: env.GEMINI_SESSION_ID || undefined } : undefined),
  launchSettings,
  start: (machine, request) => launch(machine, request, []),
  // A prompt would be sent before the history has loaded.
  resume: (machine, { prompt: _, ...request }) => launch(machine, request, option('--resume', request.session)),
  compactsAt({ model, contextWindow }) {
    const window =
      contextWindow ?? (model?.startsWith('gemini-') ? 1_048_576 : model?.startsWith('gemma-4') ? 256_000 : null)
    return window ? { tokens: window / 2, basis: 'table' } : null
  },
  reader: async () => (await import('./reader.ts')).reader,
  files: async () => (await import('./files.ts')).files,
  hooks: async () => (await import('./hooks.ts')).hooks,
  installer: async () => (await import('./installer.ts')).installer,
}
