import { type Machine, pathsOf } from '../../system/machine.ts'
import type { Agent, Launch, LaunchRequest } from '../agent.ts'
import { movableFolder, option } from '../launch.ts'
import { launchSettings } from './launch-settings.ts'
import { findMainSession } from './sessions.ts'

// OpenCode follows the XDG layout on macOS and Windows too.
const data = movableFolder('XDG_DATA_HOME', '.local', 'share')

function launch(machine: Machine, { cwd, model, prompt, flags = [] }: LaunchRequest, session: string[]): Launch {
  const database = machine.env.OPENCODE_DB
  return {
    argv: ['opencode', ...session, ...flags, ...option('--model', model), ...option('--prompt', prompt)],
    cwd,
    env: {
      ...data.env(machine),
      ...(database && { OPENCODE_DB: database }),
    },
  }
}

export const opencode: Agent = {
  id: 'opencode',
  name: 'OpenCode',
  command: 'opencode',
  ruleFiles: ['AGENTS.md', 'CLAUDE.md'],
  settingsPaths: ['.opencode', 'opencode.json', 'opencode.jsonc'],
  shellNeedsHooks: true,
  takesSessionId: false,
  listsAllPresences: false,
  questionTool: 'question',
  configFolder: (machine) => pathsOf(machine).join(data.folder(machine), 'opencode'),
  configVariable: data.variable,
  presences: () => [],
  shellOf(machine) {
    const { OPENCODE, OPENCODE_PID, OPENCODE_SESSION_ID: id } = machine.env
    return id ? { session: findMainSession(machine, id) } : OPENCODE || OPENCODE_PID ? {} : undefined
  },
  launchSettings,
  start: (machine, request) => launch(machine, request, []),
  // It ignores a prompt that comes with a session.
  resume: (machine, { prompt: _, ...request }) => launch(machine, request, option('--session', request.session)),
  // It comes from a model catalog that the store does not hold.
  compactsAt: () => null,
  reader: async () => (await import('./reader.ts')).reader,
  files: async () => (await import('./files.ts')).files,
  hooks: async () => (await import('./hooks.ts')).hooks,
}
