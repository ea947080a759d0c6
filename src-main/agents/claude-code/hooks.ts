import { resolve } from 'node:path'
import { homeFolder, pathsOf } from '../../system/machine.ts'
import { nearestCheckout } from '../../system/worktree.ts'
import { findSetting } from '../folders.ts'
import { type Payload, type Readers, readPayload, sharedReaders, textAt, writeReply } from '../hook-protocol.ts'
import type { HookGroup, Hooks } from '../hooks.ts'
import { config } from './config.ts'
import { readStatusLine } from './status-line.ts'

const editTools = ['Edit', 'Write', 'MultiEdit', 'NotebookEdit']

const readers: Readers = {
  ...sharedReaders,
  UserPromptSubmit(payload) {
    const prompt = textAt(payload, 'prompt')
    // The payload does not say who submits a prompt, so this one is known by its words.
    return { kind: 'prompt', prompt, afterLimit: /^Your claude\.ai usage [^\n]*\. Continue the task/.test(prompt) }
  },
  StopFailure: () => ({ kind: 'stop' }),
  PreToolUse(payload) {
    const tool = textAt(payload, 'tool_name')
    if (!editTools.includes(tool)) return undefined
    const path = textAt(payload.tool_input, tool === 'NotebookEdit' ? 'notebook_path' : 'file_path')
    return { kind: 'edit', files: [resolve(textAt(payload, 'cwd'), path)] }
  },
}

const matchers: Record<string, string> = {
  PreToolUse: editTools.join('|'),
  PostToolUse: ['Bash', 'PowerShell', ...editTools].join('|'),
}

const sendTurn = JSON.stringify([
  { hooks: [{ type: 'command', command: '[ -z "$BATON_DEVICE" ] || baton hook claude-code', timeout: 120 }] },
])

export const hooks: Hooks = {
  read(payload) {
    const event = readPayload(readers, payload)
    const { agent_id: subagent, context_window: window } = payload as Payload
    const size = subagent ? undefined : (window as Payload | undefined)?.context_window_size
    return event && typeof size === 'number' ? { ...event, contextWindow: size } : event
  },
  readStatusLine,
  reply: writeReply,
  command: '/baton',
  inContainer: {
    path: '.claude/settings.json',
    text: `{"hooks": {\n  "Stop": ${sendTurn},\n  "StopFailure": ${sendTurn}}}`,
  },
  pidOf: ({ env }) => Number(env.CLAUDE_PID) || undefined,
  wiring(machine, hook, server) {
    const { join } = pathsOf(machine)
    const folder = config.folder(machine)
    const split = ([command = '', ...args]: string[]) => ({ command, args })
    // On Windows a line would go to Git Bash or to PowerShell, which quote differently; `args` needs no shell.
    const command = machine.platform === 'win32' ? split(hook.argv) : { command: hook.line }
    const group = (event: string): HookGroup => ({
      ...(matchers[event] && { matcher: matchers[event] }),
      hooks: [{ type: 'command', ...command, timeout: 10 }],
    })
    return {
      hooks: {
        file: join(folder, 'settings.json'),
        groups: Object.fromEntries(Object.keys(readers).map((event) => [event, group(event)])),
      },
      server: {
        file: join(machine.env.CLAUDE_CONFIG_DIR ? folder : homeFolder(machine), '.claude.json'),
        table: 'mcpServers',
        entry: { type: 'stdio', ...split(server.argv) },
      },
      skillsFolder: join(folder, 'skills'),
      allowRules: { file: join(folder, 'settings.json'), path: ['permissions', 'allow'], prefix: 'mcp__baton__' },
      statusLine: machine.platform === 'win32' ? undefined : { file: join(folder, 'settings.json') },
    }
  },
  async holdsBack(machine, cwd) {
    const { parse } = await import('jsonc-parser')
    const files = [
      ...[nearestCheckout(cwd)?.root ?? cwd, cwd].map((folder) => resolve(folder, '.claude', 'settings.local.json')),
      resolve(cwd, '.claude', 'settings.json'),
      resolve(config.folder(machine), 'settings.json'),
    ]
    const { file, value } = findSetting(files, (text) => parse(text)?.disableAllHooks)
    return value ? `Its hooks are all turned off. Remove "disableAllHooks" from ${file}.` : undefined
  },
}
