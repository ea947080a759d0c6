import { realPath } from '../../system/files.ts'
import { type Machine, pathsOf } from '../../system/machine.ts'
import { nearestCheckout } from '../../system/worktree.ts'
import type { Agent, Launch, LaunchRequest } from '../agent.ts'
import { modelOption, operand, option } from '../launch.ts'
import { encodeLaunchSettings } from '../launch-settings.ts'
import { findCompactionPoint } from './compaction.ts'
import { config, projectFolder } from './config.ts'
import { launchSettings } from './launch-settings.ts'
import { readPresences } from './presences.ts'

declare module '../agent.ts' {
  interface AgentIds {
    'claude-code': true
  }
}

function resume(machine: Machine, { cwd, session, model, prompt, settings }: LaunchRequest): Launch {
  const flags = encodeLaunchSettings(launchSettings, settings)
  // A flag that takes a list would take the prompt too.
  const last = prompt && flags.length > 0 ? ['--', prompt] : operand(prompt)
  const argv = ['claude', ...option('--resume', session), ...flags, ...modelOption(model), ...last]
  return { argv, cwd, env: config.env(machine) }
}

export const claudeCode: Agent = {
  id: 'claude-code',
  name: 'Claude Code',
  command: 'claude',
  ruleFiles: ['CLAUDE.md', '.claude/CLAUDE.md', 'CLAUDE.local.md'],
  settingsPaths: ['.claude', '.claude-plugin', '.claude.json', '.mcp.json'],
  clearsInPlace: true,
  wakesAfterLimit: true,
  subagentFolder: (session) => `${session}/subagents`,
  resumeCommand: '/resume',
  listsAllPresences: true,
  questionTool: 'AskUserQuestion',
  planTool: 'ExitPlanMode',
  showsPrompts: true,
  configFolder: config.folder,
  configFiles: ['.claude.json', '.credentials.json', 'settings.json'],
  configVariable: config.variable,
  presences: (machine) => readPresences(machine, config.folder(machine)),
  shellOf: ({ env }) =>
    env.CLAUDECODE || env.CLAUDE_CODE_SESSION_ID ? { session: env.CLAUDE_CODE_SESSION_ID || undefined } : undefined,
  launchSettings,
  resume,
  memoryFile: (machine, cwd) =>
    pathsOf(machine).join(projectFolder(machine, nearestCheckout(cwd)?.root ?? realPath(cwd)), 'memory', 'MEMORY.md'),
  compactsAt: (facts, machine) => findCompactionPoint(machine, config.folder(machine), facts),
  reader: async () => (await import('./reader.ts')).reader,
  permissions: async () => (await import('./permissions.ts')).permissions,
  files: async () => (await import('./files.ts')).files,
  hooks: async () => (await import('./hooks.ts')).hooks,
  installer: async () => (await import('./installer.ts')).installer,
}
