import { readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { realPath, unlessMissing } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import { readLocks } from '../../system/processes.ts'
import type { Agent, Launch, LaunchRequest, Presence } from '../agent.ts'
import { modelOption, operand, option } from '../launch.ts'
import { encodeLaunchSettings } from '../launch-settings.ts'
import { findCompactionPoint } from './compaction.ts'
import { config } from './config.ts'
import { launchSettings } from './launch-settings.ts'

declare module '../agent.ts' {
  interface AgentIds {
    codex: true
  }
}

/** A loaded session has a lock. The lock does not say whether a turn is running. */
function listPresences(machine: Machine): Presence[] {
  const folder = realPath(join(config.folder(machine), 'thread-writer-locks'))
  const files = (unlessMissing(() => readdirSync(folder)) ?? [])
    .filter((name) => /^[0-9a-f-]{36}\.lock$/.test(name))
    .map((name) => join(folder, name))
  return [...readLocks(machine, files)].map(([file, lock]) => {
    const session = basename(file, '.lock')
    return lock.held ? { session, liveness: 'running', pid: lock.pid } : { session, liveness: 'killed' }
  })
}

function resume(machine: Machine, { cwd, session, model, prompt, settings }: LaunchRequest): Launch {
  const flags = encodeLaunchSettings(launchSettings, settings)
  // Without `--cd`, Codex asks which folder to use, or goes back to the recorded one.
  const options = [...flags, ...modelOption(model), ...option('--cd', cwd)]
  return {
    argv: ['codex', 'resume', ...operand(session), ...options, ...operand(prompt)],
    cwd,
    env: config.env(machine),
  }
}

export const codex: Agent = {
  id: 'codex',
  name: 'Codex',
  command: 'codex',
  ruleFiles: ['AGENTS.md', 'AGENTS.override.md'],
  settingsPaths: ['.codex'],
  // Older versions take no lock, and on Windows a free lock cannot be told.
  listsAllPresences: false,
  resumeCommand: '/resume',
  questionTool: 'request_user_input',
  holdsTranscriptOpen: true,
  configFolder: config.folder,
  configFiles: ['config.toml', 'auth.json'],
  configVariable: config.variable,
  presences: listPresences,
  shellOf: ({ env }) => {
    // In a subagent's shell the thread is the subagent's, and the session is its parent's.
    const session = env.CODEX_SESSION_ID || env.CODEX_THREAD_ID
    return session ? { session } : env.CODEX_SANDBOX ? {} : undefined
  },
  launchSettings,
  resume,
  compactsAt: (facts, machine) => findCompactionPoint(config.folder(machine), facts),
  reader: async () => (await import('./reader.ts')).reader,
  permissions: async () => (await import('./permissions.ts')).permissions,
  files: async () => (await import('./files.ts')).files,
  hooks: async () => (await import('./hooks.ts')).hooks,
  appList: async () => (await import('./app-server.ts')).appList,
  installer: async () => (await import('./installer.ts')).installer,
}
