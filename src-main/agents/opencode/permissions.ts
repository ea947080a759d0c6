import { basename, join } from 'node:path'
import { parse } from 'jsonc-parser'
import { parseDocument } from 'yaml'
import type { Machine } from '../../system/machine.ts'
import { listFoldersUp } from '../../system/worktree.ts'
import type { JsonRecord } from '../damaged-line.ts'
import { listFilesBelow, readSideFile } from '../folders.ts'
import type { Permissions } from '../permissions.ts'
import { asRecord, asRecords, asText } from '../values.ts'
import { config } from './config.ts'
import { askAlways } from './launch-settings.ts'

/** In the words of OpenCode 2. The last rule that matches decides. */
interface Rule {
  action: string
  resource: string
  effect: string
  /** Absent for a rule of all agents. */
  agent?: string
}

/** In the order in which OpenCode merges them. An agent's Markdown file counts as the settings that it stands for. */
function readConfigs(machine: Machine, cwd: string): JsonRecord[] {
  const { OPENCODE_CONFIG, OPENCODE_CONFIG_DIR, OPENCODE_CONFIG_CONTENT = '' } = machine.env
  const own = join(config.folder(machine), 'opencode')
  const project = listFoldersUp(cwd).reverse()
  const folders = [
    ...project.map((folder) => join(folder, '.opencode')),
    ...(OPENCODE_CONFIG_DIR ? [OPENCODE_CONFIG_DIR] : []),
  ]
  const filesIn = (folder: string): string[] => ['opencode.json', 'opencode.jsonc'].map((name) => join(folder, name))
  const files = [
    join(own, 'config.json'),
    ...filesIn(own),
    OPENCODE_CONFIG ?? '',
    ...[...project, ...folders].flatMap(filesIn),
  ]
  const agents = [own, ...folders]
    .flatMap((folder) => ['agent', 'agents'].flatMap((name) => listFilesBelow(join(folder, name), 0)))
    .map(({ file }) => {
      const [, header = ''] = /^---\r?\n(.*?)^---/ms.exec(readSideFile(file)) ?? []
      return { agent: { [basename(file, '.md')]: parseDocument(header).toJS() } }
    })
  return [...files.map((file) => parse(readSideFile(file))), ...agents, parse(OPENCODE_CONFIG_CONTENT)].map(asRecord)
}

function rulesIn({ tools, permission, permissions }: JsonRecord, agent?: string): Rule[] {
  const off = Object.entries(asRecord(tools)).flatMap(([tool, isOn]) => (isOn ? [] : [[tool, 'deny'] as const]))
  const byPattern = (value: unknown): [string, unknown][] =>
    Object.entries(typeof value === 'string' ? { '*': value } : asRecord(value))
  const names: Record<string, string> = { bash: 'shell', write: 'edit', patch: 'edit' }
  const first = [...off, ...byPattern(permission)].flatMap(([tool, value]) =>
    byPattern(value).map(([resource, effect]) => ({ action: names[tool] ?? tool, resource, effect })),
  )
  return [...first, ...asRecords(permissions)].map(({ action, resource, effect }) => ({
    action: asText(action),
    resource: asText(resource),
    effect: asText(effect),
    agent,
  }))
}

function listRules(configs: JsonRecord[]): { rules: Rule[]; agents: string[] } {
  const agents = configs.flatMap(({ agent, agents }) => Object.entries({ ...asRecord(agent), ...asRecord(agents) }))
  const builtIn = ['plan', 'explore'].map((agent) => ({ action: 'edit', resource: '*', effect: 'deny', agent }))
  return {
    rules: [
      ...builtIn,
      ...configs.flatMap((one) => rulesIn(one)),
      ...agents.flatMap(([name, one]) => rulesIn(asRecord(one), name)),
    ],
    agents: [...new Set(['build', 'plan', 'general', 'explore', ...agents.map(([name]) => name)])],
  }
}

export const permissions: Permissions = {
  readRules(machine, cwd, { agent: [own = 'build'] = [] }) {
    const { rules } = listRules(readConfigs(machine, cwd))
    const other = rules
      .filter(({ effect, agent = own }) => effect !== 'allow' && agent === own)
      .map(({ effect, action, resource }) => `${effect} ${action} ${resource}`)
    return { forbids: { other }, allows: [] }
  },

  /**
   * An agent's own rules come last, so Baton's go at the end of each agent's. They repeat the person's, with `ask` for
   * `allow`, or they would lift a denial. `rules1` and `rules2` are the settings for each generation.
   */
  enforce(machine, cwd, settings) {
    const [permission] = settings.permission ?? []
    if (!permission) return settings
    const { rules, agents } = listRules(readConfigs(machine, cwd))
    const actions = permission === askAlways ? ['edit', 'shell', 'webfetch'] : ['shell']
    const effectsFor = (name: string, tool: string): [resource: string, effect: string][] => {
      const own = rules.filter(({ action, agent = name }) => agent === name && (action === tool || action === '*'))
      const effects = new Map([['*', 'ask']])
      for (const { resource, effect } of own) {
        effects.delete(resource)
        effects.set(resource, effect === 'deny' ? 'deny' : 'ask')
      }
      return [...effects]
    }
    const forEach = (build: (name: string) => unknown): JsonRecord =>
      Object.fromEntries(agents.map((name) => [name, build(name)]))
    // OpenCode 1 would merge a key that the person has too, and keep its place. With a `*` it is a new key, and so last.
    const keyOf = (tool: string): string => `${tool === 'shell' ? 'bash' : tool}*`
    const agent = forEach((name) => ({
      permission: Object.fromEntries(actions.map((tool) => [keyOf(tool), Object.fromEntries(effectsFor(name, tool))])),
    }))
    const second = forEach((name) => ({
      permissions: actions.flatMap((action) =>
        effectsFor(name, action).map(([resource, effect]) => ({ action, resource, effect })),
      ),
    }))
    return { ...settings, rules1: [JSON.stringify({ agent })], rules2: [JSON.stringify({ agents: second })] }
  },
}
