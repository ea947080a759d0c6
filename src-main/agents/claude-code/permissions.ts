import { join } from 'node:path'
import { locateFolder } from '../../system/worktree.ts'
import { parseRecord } from '../damaged-line.ts'
import { type Permissions, writeRules } from '../permissions.ts'
import { asList, asRecords, asText } from '../values.ts'
import { config } from './config.ts'
import { type ClaudeSettings, readSettingsFile } from './settings.ts'

const sandboxRule = 'any command in its sandbox'

export const permissions: Permissions = {
  readRules(machine, cwd) {
    const { worktree, root } = locateFolder(machine, cwd)
    const project = [...new Set([cwd, worktree, root])].flatMap((folder) =>
      ['settings.json', 'settings.local.json'].map((name) => join(folder, '.claude', name)),
    )
    const files = [join(config.folder(machine), 'settings.json'), ...project].map(readSettingsFile)
    const rules = (kind: 'allow' | 'ask' | 'deny'): string[] =>
      files.flatMap((file) => asList(file.permissions?.[kind]).map(asText)).filter(Boolean)
    const isSandboxed = files.some(({ sandbox }) => sandbox?.enabled)
    const guards = files
      .flatMap(({ hooks }) => asRecords(hooks?.PreToolUse))
      .flatMap(({ hooks }) => asRecords(hooks))
      .filter(({ command, args }) => !/baton.*\bhook\b/i.test([command, ...asList(args)].join(' ')))
    const other = [
      ...rules('ask').map((rule) => `ask before ${rule}`),
      ...(isSandboxed ? ['its sandbox'] : []),
      ...guards.map(({ command, type }) => `the hook ${command ?? type}`),
    ]
    const allows = rules('allow')
      .filter((text) => !text.startsWith('mcp__baton'))
      .map((text) => ({ text, isBroad: /^(Bash|PowerShell|\*)(\(:?\*\))?$/.test(text) }))
    return {
      forbids: { deniedTools: rules('deny'), other },
      allows: isSandboxed ? [...allows, { text: sandboxRule }] : allows,
    }
  },

  // A rule that asks outranks one that allows, and yields to one that denies.
  enforce(machine, _cwd, settings) {
    const { ignoredRules = [], settingsFile: [given = '{}'] = [] } = settings
    if (ignoredRules.length === 0) return settings
    const own: ClaudeSettings = parseRecord(given) ?? readSettingsFile(given)
    const ask = [...asList(own.permissions?.ask), ...ignoredRules.filter((rule) => rule !== sandboxRule)]
    const sandbox = ignoredRules.includes(sandboxRule)
      ? { ...own.sandbox, autoAllowBashIfSandboxed: false }
      : own.sandbox
    return {
      ...settings,
      settingsFile: [
        writeRules(machine, JSON.stringify({ ...own, sandbox, permissions: { ...own.permissions, ask } }), 'json'),
      ],
    }
  },
}
