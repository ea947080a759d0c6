import { readdirSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { decodeText } from '../../system/encoding.ts'
import { realPath, unlessMissing } from '../../system/files.ts'
import { pathsOf } from '../../system/machine.ts'
import { type Readers, readPayload, sharedReaders, textAt, writeReply } from '../hook-protocol.ts'
import type { HookGroup, Hooks } from '../hooks.ts'
import { patchedFiles } from '../patch.ts'
import { codex } from './index.ts'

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

interface Config {
  features?: { hooks?: boolean }
  hooks?: { state?: Record<string, { trusted_hash?: string; enabled?: boolean }> }
}

export const hooks: Hooks = {
  read: (payload) => readPayload(readers, payload),
  reply: writeReply,
  // In a subagent's call the thread is the subagent's, and the session is its parent's.
  sessionOfCall: ({ sessionId, threadId }) =>
    typeof threadId === 'string' ? String(sessionId ?? threadId) : undefined,
  wiring(machine, hook, { argv: [command, ...args], variables }) {
    const { join } = pathsOf(machine)
    const folder = codex.configFolder(machine)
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
  async holdsBack(machine, places) {
    const { parse } = await import('smol-toml')
    const { join } = pathsOf(machine)
    const folder = codex.configFolder(machine)
    const file = join(folder, 'config.toml')
    const readConfig = (path: string): Config => parse(unlessMissing(() => decodeText(readFileSync(path))) ?? '')
    const config = readConfig(file)
    // `codex --profile work` saves trust in work.config.toml.
    const layers = (unlessMissing(() => readdirSync(folder)) ?? []).filter((name) => name.endsWith('.config.toml'))
    const configs = [config, ...layers.map((name) => readConfig(join(folder, name)))]
    if (config.features?.hooks === false) return `Its hooks are all turned off. Remove "hooks = false" from ${file}.`
    const states = places.map(({ event, group }) => {
      const place = `${event.replace(/\B[A-Z]/g, '_$&').toLowerCase()}:${group}:0`
      const keys = [folder, realPath(folder)].map((spelling) => `${join(spelling, 'hooks.json')}:${place}`)
      return configs.flatMap(({ hooks }) => keys.map((key) => hooks?.state?.[key])).find((state) => state?.trusted_hash)
    })
    if (states.some((state) => !state?.trusted_hash)) {
      return 'Codex waits for you to trust the hooks. Start codex and accept them under "Hooks need review".'
    }
    const off = states.some((state) => state?.enabled === false)
    return off ? "One of Baton's hooks is turned off. Turn it on with /hooks in Codex." : undefined
  },
}
