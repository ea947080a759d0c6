import { resolve } from 'node:path'
import { type Machine, pathsOf } from '../../system/machine.ts'
import { processAncestors } from '../../system/processes.ts'
import { findSetting, readSideFile } from '../folders.ts'
import { type Readers, readPayload, sharedReaders, textAt } from '../hook-protocol.ts'
import { allowedTools, allowedToolsDetail, type HookGroup, type Hooks } from '../hooks.ts'
import { configFolder } from './config.ts'

const editTools = ['write_file', 'replace']

const readers: Readers = {
  SessionStart: sharedReaders.SessionStart,
  BeforeAgent: sharedReaders.UserPromptSubmit,
  BeforeTool(payload) {
    if (!editTools.includes(textAt(payload, 'tool_name'))) return undefined
    return { kind: 'edit', files: [resolve(textAt(payload, 'cwd'), textAt(payload.tool_input, 'file_path'))] }
  },
  Notification: ({ notification_type }) =>
    notification_type === 'ToolPermission' ? { kind: 'waiting', waitingFor: 'permission prompt' } : undefined,
  AfterTool: sharedReaders.PostToolUse,
  AfterAgent: sharedReaders.Stop,
  // It comes as `auto` before every request, whether or not anything is compressed.
  PreCompress: ({ trigger }) => (trigger === 'manual' ? { kind: 'compact' } : undefined),
  SessionEnd: sharedReaders.SessionEnd,
}

const matchers: Record<string, string> = {
  BeforeTool: `^(${editTools.join('|')})$`,
  AfterTool: `^(run_shell_command|${editTools.join('|')})$`,
  PreCompress: 'manual',
}

const settingsFile = (machine: Machine): string => pathsOf(machine).join(configFolder(machine), 'settings.json')

export const hooks: Hooks = {
  read: (payload) => readPayload(readers, payload),
  reply({ kind }, { denial, context, notice }) {
    // Gemini CLI shows the person nothing of a call that a hook blocked.
    if (denial) return JSON.stringify({ decision: 'deny', reason: denial, systemMessage: denial })
    const hookEventName = kind === 'start' ? 'SessionStart' : kind === 'tool' ? 'AfterTool' : 'BeforeAgent'
    const hookSpecificOutput = context && { hookEventName, additionalContext: context }
    return context || notice ? JSON.stringify({ hookSpecificOutput, systemMessage: notice }) : ''
  },
  silentAfterCompaction: true,
  promptsBeforeStartEnds: true,
  escapesContext: true,
  takesContextAfterEdit: true,
  command: '$baton',
  // Bash and the shim both `exec`, so the agent is the hook's parent. On Windows, cmd and PowerShell stay in between.
  pidOf(machine, { kind }) {
    if (machine.platform !== 'win32') return process.ppid
    return kind === 'start' ? processAncestors(machine)[2]?.pid : undefined
  },
  wiring(machine, hook, { argv: [command, ...args] }) {
    const settings = { file: settingsFile(machine), takesComments: true }
    const group = (event: string): HookGroup => ({
      ...(matchers[event] && { matcher: matchers[event] }),
      hooks: [{ type: 'command', name: 'baton', command: hook.line, timeout: 10_000 }],
    })
    return {
      hooks: { ...settings, groups: Object.fromEntries(Object.keys(readers).map((event) => [event, group(event)])) },
      server: { ...settings, table: 'mcpServers', entry: { command, args } },
      skillsFolder: pathsOf(machine).join(configFolder(machine), 'skills'),
      allowRules: {
        file: pathsOf(machine).join(configFolder(machine), 'policies', 'baton.toml'),
        detail: allowedToolsDetail,
        // With short names and `mcpName`, Gemini CLI warns at each start that they look like typos.
        text: (mark) =>
          `# ${mark}\n[[rule]]\ntoolName = ${JSON.stringify(allowedTools.map((tool) => `mcp_baton_${tool}`))}\ndecision = "allow"\npriority = 0\n`,
      },
    }
  },
  async holdsBack(machine, cwd) {
    const { parse } = await import('jsonc-parser')
    const files = [resolve(cwd, '.gemini', 'settings.json'), settingsFile(machine)]
    const { file, value } = findSetting(files, (text) => parse(text)?.hooksConfig?.enabled)
    if (value === false) return `Its hooks are all turned off. Remove "enabled" from "hooksConfig" in ${file}.`
    // The files' lists of disabled hooks add up.
    const off = files.some((one) => [parse(readSideFile(one))?.hooksConfig?.disabled].flat().includes('baton'))
    return off ? "Baton's hooks are turned off. Turn them on with /hooks enable baton in Gemini CLI." : undefined
  },
}
