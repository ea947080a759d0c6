import { resolve } from 'node:path'
import { pathsOf } from '../../system/machine.ts'
import { type Readers, readPayload, sharedReaders, textAt, writeReply } from '../hook-protocol.ts'
import type { HookGroup, Hooks } from '../hooks.ts'
import { patchedFiles } from '../patch.ts'
import { config } from './config.ts'

const readers: Readers = {
  ...sharedReaders,
  PermissionRequest: () => ({ kind: 'waiting', waitingFor: 'permission prompt' }),
  Interrupt: () => ({ kind: 'stop' }),
  // A patch given as a shell command comes here too, as a call of its own with the command's folder.
  PreToolUse(payload) {
    if (textAt(payload, 'tool_name') !== 'apply_patch') return undefined
    const paths = patchedFiles(textAt(payload.tool_input, 'command'))
    return { kind: 'edit', files: paths.map((path) => resolve(textAt(payload, 'cwd'), path)) }
  },
}

const matchers: Record<string, string> = { PreToolUse: '^apply_patch$', PostToolUse: '^(apply_patch|Bash)$' }

export const hooks: Hooks = {
  read: (payload) => readPayload(readers, payload),
  reply: writeReply,
  // It refuses a slash command that it does not know.
  command: '$baton',
  // In a subagent's call the thread is the subagent's, and the session is its parent's.
  sessionOfCall: ({ sessionId, threadId }) =>
    typeof threadId === 'string' ? String(sessionId ?? threadId) : undefined,
  wiring(machine, hook, { argv: [command, ...args], variables }) {
    const { join } = pathsOf(machine)
    const folder = config.folder(machine)
    const group = (event: string): HookGroup => ({
      ...(matchers[event] && { matcher: matchers[event] }),
      hooks: [
        {
          type: 'command',
          command: hook.line,
          // Codex warns at every start about a longer limit on these two.
          timeout: ['SessionEnd', 'Interrupt'].includes(event) ? 3 : 10,
          // In tokens. Its default would cut the middle out of a full packet.
          ...(['SessionStart', 'UserPromptSubmit'].includes(event) && { additionalContextLimit: 20_000 }),
        },
      ],
    })
    return {
      hooks: {
        file: join(folder, 'hooks.json'),
        groups: Object.fromEntries(Object.keys(readers).map((event) => [event, group(event)])),
      },
      server: {
        file: join(folder, 'config.toml'),
        table: 'mcp_servers',
        // Codex starts a server with a bare environment, in which Baton would not find a store that was moved.
        entry: { command, args, env_vars: variables },
      },
      skillsFolder: join(folder, 'skills'),
    }
  },
  listTraces: async (machine, groups) => (await import('./hook-trust.ts')).listTrust(config.folder(machine), groups),
  holdsBack: async (machine, cwd, installed) =>
    (await import('./hook-trust.ts')).findDistrust(config.folder(machine), cwd, installed),
}
