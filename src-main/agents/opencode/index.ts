import type { Agent } from '../agent.ts'
import { configFolder, data } from './config.ts'
import { resume } from './launch.ts'
import { launchSettings } from './launch-settings.ts'
import { findMainSession, hasUnfinishedTurn } from './sessions.ts'

declare module '../agent.ts' {
  interface AgentIds {
    opencode: true
  }
}

export const opencode: Agent = {
  id: 'opencode',
  name: 'OpenCode',
  command: 'opencode',
  ruleFiles: ['AGENTS.md', 'CLAUDE.md'],
  settingsPaths: ['.opencode', 'opencode.json', 'opencode.jsonc'],
  needsHooks: true,
  listsAllPresences: false,
  questionTool: 'question',
  configFolder,
  configFiles: ['opencode.db', 'auth.json'],
  configVariable: data.variable,
  presences: () => [],
  shellOf(machine) {
    const { OPENCODE, OPENCODE_PID, OPENCODE_SESSION_ID: id } = machine.env
    return id ? { session: findMainSession(machine, id) } : OPENCODE || OPENCODE_PID ? {} : undefined
  },
  launchSettings,
  resume,
  restartsTurn: hasUnfinishedTurn,
  // It comes from a model catalog that the store does not hold, so only the plugin can tell.
  compactsAt: ({ reportedWindow }) => (reportedWindow ? { tokens: reportedWindow, basis: 'reported' } : null),
  reader: async () => (await import('./reader.ts')).reader,
  permissions: async () => (await import('./permissions.ts')).permissions,
  files: async () => (await import('./files.ts')).files,
  hooks: async () => (await import('./hooks.ts')).hooks,
  installer: async () => (await import('./installer.ts')).installer,
}
