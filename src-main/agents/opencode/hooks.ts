import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { pathsOf } from '../../system/machine.ts'
import { packageRoot } from '../../system/programs.ts'
import { type Payload, type Readers, readPayload, sharedReaders, textAt } from '../hook-protocol.ts'
import type { Hooks } from '../hooks.ts'
import { patchedFiles } from '../patch.ts'
import { asNumber, asRecord } from '../values.ts'
import { config } from './config.ts'
import { findMainSession } from './sessions.ts'

// OpenCode has plugins instead of hooks. Baton's, `resources/opencode-plugin.js`, sends the shared hook protocol.

function pathsIn(tool: string, input: unknown): string[] {
  if (tool.endsWith('patch')) return patchedFiles(textAt(input, 'patchText'))
  // OpenCode 2 renamed the field.
  return [textAt(input, (input as Payload | undefined)?.filePath === undefined ? 'path' : 'filePath')]
}

const readers: Readers = {
  ...sharedReaders,
  PreToolUse(payload) {
    const paths = pathsIn(textAt(payload, 'tool_name'), payload.tool_input)
    return { kind: 'edit', files: paths.map((path) => resolve(textAt(payload, 'cwd'), path)) }
  },
  Waiting: ({ type }) => ({
    kind: 'waiting',
    waitingFor: type === 'permission.asked' ? 'permission prompt' : 'question',
  }),
}

/** OpenCode 1 compacts when no room is left for a reply. */
function usableWindow(limit: unknown): number | undefined {
  const { context, input, output } = asRecord(limit)
  const reply = Math.min(asNumber(output) || 32_000, 32_000)
  const usable = asNumber(input) ? Number(input) - Math.min(reply, 20_000) : Number(context) - reply
  return usable > 0 ? usable : undefined
}

export const hooks: Hooks = {
  read(payload, machine) {
    const id = textAt(payload, 'session_id')
    const main = findMainSession(machine, id)
    const event = readPayload(readers, { ...(payload as Payload), session_id: main, agent_id: main !== id && id })
    return event && main === id ? { ...event, contextWindow: usableWindow((payload as Payload).limit) } : event
  },
  reply: (_event, { denial, context }) => (denial || context ? JSON.stringify({ denial, context }) : ''),
  pidOf: ({ env }) => Number(env.OPENCODE_PID) || undefined,
  sessionOfCall({ 'ai.opencode/sessionID': id }, machine) {
    return typeof id === 'string' ? findMainSession(machine, id) : undefined
  },
  wiring(machine, hook, server) {
    const inFolder = (...names: string[]): string => pathsOf(machine).join(config.folder(machine), 'opencode', ...names)
    const plugin = readFileSync(join(packageRoot, 'resources', 'opencode-plugin.js'), 'utf8')
    const command = `const command = ${JSON.stringify(hook.argv)}`
    return {
      hooks: {
        file: inFolder('plugins', 'baton.js'),
        detail: `a plugin, which runs ${hook.line} at each prompt, edit and stop`,
        text: (mark) => `// ${mark}\n${plugin.replace('const command = []', () => command)}`,
      },
      server: {
        file: inFolder('opencode.json'),
        takesComments: true,
        table: 'mcp',
        entry: { type: 'local', command: server.argv },
      },
      skillsFolder: inFolder('skills'),
    }
  },
}
