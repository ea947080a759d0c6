import { realPath } from '../../system/files.ts'
import { type Machine, pathsOf } from '../../system/machine.ts'
import { nearestCheckout } from '../../system/worktree.ts'
import type { Agent, Launch, LaunchRequest } from '../agent.ts'
import { modelOption, operand, option } from '../launch.ts'
import { findCompactionPoint } from './compaction.ts'
import { config } from './config.ts'
import { launchSettings } from './launch-settings.ts'
import { readPresences } from './presences.ts'

declare module '../agent.ts' {
  interface AgentIds {
    'claude-code': true
  }
}

/** The name under `projects/` for a folder whose symlinks are resolved. It cannot be reversed. */
export function projectKey(folder: string): string {
  const name = folder.replace(/[^a-zA-Z0-9]/g, '-')
  if (name.length <= 200) return name
  let hash = 0
  for (let index = 0; index < folder.length; index++) hash = (hash * 31 + folder.charCodeAt(index)) | 0
  return `${name.slice(0, 200)}-${Math.abs(hash).toString(36)}`
}

/** Where the transcripts of sessions started in `cwd` go. */
export function projectFolder(machine: Machine, cwd: string): string {
  const folder = realPath(cwd)
  // macOS may hand back a decomposed name, which Claude Code composes first.
  const key = projectKey(machine.platform === 'darwin' ? folder.normalize('NFC') : folder)
  return pathsOf(machine).join(config.folder(machine), 'projects', key)
}

function resume(machine: Machine, { cwd, session, model, prompt, flags = [] }: LaunchRequest): Launch {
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
  subagentFolder: (session) => `${session}/subagents`,
  listsAllPresences: true,
  questionTool: 'AskUserQuestion',
  configFolder: config.folder,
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
  files: async () => (await import('./files.ts')).files,
  hooks: async () => (await import('./hooks.ts')).hooks,
  installer: async () => (await import('./installer.ts')).installer,
}
