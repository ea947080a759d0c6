import { join } from 'node:path'
import { parse as parseJson } from 'jsonc-parser'
import { parse, stringify } from 'smol-toml'
import type { Machine } from '../../system/machine.ts'
import type { JsonRecord } from '../damaged-line.ts'
import { listFilesBelow, readSideFile, tolerating } from '../folders.ts'
import { type Permissions, writeRules } from '../permissions.ts'
import { asList, asRecord, asRecords, asText } from '../values.ts'
import { configFolder } from './config.ts'

const foldersOf = (machine: Machine, cwd: string): string[] => [configFolder(machine), join(cwd, '.gemini')]

const readToolSettings = (folder: string): JsonRecord =>
  asRecord(asRecord(parseJson(readSideFile(join(folder, 'settings.json')))).tools)

/** The rules of its policy files, and its settings' lists of tools as such rules. */
function listRules(machine: Machine, cwd: string): JsonRecord[] {
  return foldersOf(machine, cwd).flatMap((folder) => {
    const { allowed, exclude, confirmationRequired } = readToolSettings(folder)
    const listed = Object.entries({ allow: allowed, deny: exclude, ask_user: confirmationRequired }).flatMap(
      ([decision, tools]) =>
        asList(tools).map((tool) => {
          const [, toolName, commandPrefix] = /^([^(]*)(?:\((.*)\))?/s.exec(asText(tool)) ?? []
          return { toolName, ...(commandPrefix && { commandPrefix }), decision }
        }),
    )
    const policies = listFilesBelow(join(folder, 'policies'), 0).filter(({ file }) => file.endsWith('.toml'))
    return [
      ...listed,
      ...policies.flatMap(({ file }) => asRecords(tolerating(file, [], () => parse(readSideFile(file)).rule))),
    ]
  })
}

const textOf = ({ mcpName, toolName, commandPrefix, commandRegex, argsPattern }: JsonRecord): string =>
  [mcpName, toolName, commandPrefix, commandRegex, argsPattern].flat().filter(Boolean).join(' ')

export const permissions: Permissions = {
  readRules(machine, cwd) {
    const rules = listRules(machine, cwd).map((rule) => ({ text: textOf(rule), allows: rule.decision === 'allow' }))
    const tools = foldersOf(machine, cwd).map(readToolSettings)
    const other = [
      ...rules.flatMap(({ text, allows }) => (allows ? [] : `the rule for ${text}`)),
      ...tools.flatMap(({ core }) => (core ? `only the tools ${core}` : [])),
    ]
    return {
      forbids: { other, sandbox: tools.some(({ sandbox }) => sandbox) ? ['on'] : [] },
      allows: rules
        .filter(({ text, allows }) => allows && !/^(mcp_)?baton[ _]/.test(text))
        .map(({ text }) => ({ text, isBroad: /^(\*|run_shell_command|ShellTool)$/.test(text) })),
    }
  },

  /** An admin policy outranks all of the person's rules, so it repeats those that deny. */
  enforce(machine, cwd, settings) {
    const { ignoredRules = [], adminPolicies = [] } = settings
    if (ignoredRules.length === 0) return settings
    const rule = listRules(machine, cwd).flatMap((one) => {
      if (one.decision === 'deny') return { ...one, priority: 1 }
      return ignoredRules.includes(textOf(one)) ? { ...one, decision: 'ask_user', priority: 0 } : []
    })
    return { ...settings, adminPolicies: [...adminPolicies, writeRules(machine, stringify({ rule }), 'toml')] }
  },
}
