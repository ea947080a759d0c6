import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { AgentId } from '../agents/agent.ts'
import {
  allowedTools,
  allowedToolsDetail,
  type HookEntries,
  type HookGroup,
  isOwnHandler,
  type ListEntries,
  type OwnFile,
  type SettingsFile,
  type Wiring,
} from '../agents/hooks.ts'
import { agents } from '../agents/index.ts'
import { inProfile, type Profile } from '../agents/profiles.ts'
import { commandAdvice, shimCommand, shimFile } from '../agents/shim.ts'
import type { Machine } from '../system/machine.ts'
import { packageRoot } from '../system/programs.ts'
import {
  type ConfigTable,
  commentsIn,
  isTable,
  parseDocument,
  sameData,
  setJson,
  setToml,
  tableAt,
  unreadable,
} from './documents.ts'
import { statusLineEdits } from './status-line-part.ts'

/** What Baton keeps in one file of one agent's. `add` and `remove` turn the file's text into its new text. */
export interface Part {
  agent: AgentId
  profile: string
  /** Such as `hooks`, `skill`, or `hooks and MCP server` where one file holds both. */
  name: string
  file: string
  /** Baton's entries, in a line for the preview. */
  detail: string
  /** What of it the person may decline. */
  offers?: (keyof Offers)[]
  add(text: string): string
  remove(text: string): string
  /** Whether two texts say the same. */
  same(a: string, b: string): boolean
}

type Edits = Omit<Part, 'agent' | 'profile'>

/**
 * Drops empty tables and lists before comparing, since after an undo it cannot be told whether Baton or the person made
 * them.
 */
function pruned(value: unknown): unknown {
  if (!isTable(value) || value instanceof Date) return value
  const entries = Object.entries(value).map(([key, inner]) => [key, pruned(inner)] as const)
  const isEmpty = (inner: unknown): boolean => sameData(inner, {}) || sameData(inner, [])
  return Object.fromEntries(entries.filter(([, inner]) => !isEmpty(inner)))
}

const sameDocument = (settings: SettingsFile) => (a: string, b: string) =>
  sameData(pruned(parseDocument(settings, a)), pruned(parseDocument(settings, b))) &&
  sameData(commentsIn(settings, a), commentsIn(settings, b))

function groupsAt(settings: SettingsFile, text: string, event: string): Partial<HookGroup>[] {
  const groups = tableAt(settings, text, 'hooks')[event] ?? []
  if (!Array.isArray(groups)) throw unreadable(settings.file, `"hooks.${event}" is not a list`)
  return groups
}

const handlersOf = (group: Partial<HookGroup> | null): HookGroup['hooks'] =>
  Array.isArray(group?.hooks) ? group.hooks : []

/** Where Baton's hook for each event stands in the file's list, -1 if it is not there. */
function placesOf(wiring: Wiring['hooks'], text: string): { event: string; group: number }[] {
  if (!('groups' in wiring)) return []
  const { groups } = wiring
  return Object.keys(groups).map((event) => ({
    event,
    group: groupsAt(wiring, text, event).findIndex((group) => handlersOf(group).some(isOwnHandler(groups))),
  }))
}

function hooksPart(wiring: HookEntries, line: string): Edits {
  const { file, groups } = wiring
  const eventsIn = (text: string): string[] => Object.keys(tableAt(wiring, text, 'hooks'))

  /** A handler that the person put into Baton's group stays. */
  function removeFrom(text: string, event: string): string {
    const before = groupsAt(wiring, text, event)
    const after = before.flatMap((group) => {
      const others = handlersOf(group).filter((handler) => !isOwnHandler(groups)(handler))
      return others.length === handlersOf(group).length
        ? [group]
        : others.length > 0
          ? [{ ...group, hooks: others }]
          : []
    })
    return sameData(before, after) ? text : setJson(text, ['hooks', event], after.length > 0 ? after : undefined)
  }

  function addTo(text: string, { event, group }: { event: string; group: number }): string {
    const found = groupsAt(wiring, text, event)[group]
    if (sameData(found, groups[event])) return text
    // In its place where it can: Codex's trust in the other hooks goes by their position.
    if (handlersOf(found ?? null).length === 1) return setJson(text, ['hooks', event, group], groups[event])
    return setJson(removeFrom(text, event), ['hooks', event, -1], groups[event])
  }

  return {
    name: 'hooks',
    file,
    detail: `run ${line} at ${Object.keys(groups).join(', ')}`,
    add: (text) => placesOf(wiring, text).reduce(addTo, text),
    remove(text) {
      const rest = Object.keys(groups).reduce(removeFrom, text)
      return rest !== text && eventsIn(rest).length === 0 ? setJson(rest, ['hooks'], undefined) : rest
    },
    same: sameDocument(wiring),
  }
}

function serverPart(wiring: Wiring['server'], line: string, shim: string): Edits {
  const { file, table, entry } = wiring
  const serverIn = (text: string) => tableAt(wiring, text, table).baton as ConfigTable | undefined
  const runsShim = (server: ConfigTable | undefined): boolean => [server?.command, server?.args].flat().includes(shim)

  function set(text: string, value: ConfigTable | undefined): string {
    const { baton: _, ...others } = tableAt(wiring, text, table)
    const path = value || Object.keys(others).length > 0 ? [table, 'baton'] : [table]
    const next = file.endsWith('.toml') ? setToml(text, table, 'baton', value) : setJson(text, path, value)
    // TOML has other ways to write a table than the one that is edited here.
    const before = parseDocument(wiring, text)
    const wanted = { ...before, [table]: { ...others, ...(value && { baton: value }) } }
    if (parses(wiring, next) && sameData(pruned(parseDocument(wiring, next)), pruned(wanted))) return next
    throw unreadable(file, `Baton can only edit "${table}" where each server is a table of its own`)
  }

  return {
    name: 'MCP server',
    file,
    detail: `a server named baton, which runs ${line}`,
    // If the server's entry exists, leave it: the person may have made it, or added settings to it.
    add: (text) => (serverIn(text) ? text : set(text, entry)),
    remove: (text) => (runsShim(serverIn(text)) ? set(text, undefined) : text),
    same: sameDocument(wiring),
  }
}

function allowPart(wiring: ListEntries): Edits {
  const { file, path, prefix } = wiring
  const [table, key] = path
  const own = allowedTools.map((tool) => prefix + tool)
  function rulesIn(text: string): unknown[] {
    const rules = tableAt(wiring, text, table)[key] ?? []
    if (!Array.isArray(rules)) throw unreadable(file, `"${path.join('.')}" is not a list`)
    return rules
  }
  return {
    name: 'allow rules',
    file,
    detail: allowedToolsDetail,
    add: (text) =>
      own
        .filter((rule) => !rulesIn(text).includes(rule))
        .reduce((next, rule) => setJson(next, [...path, -1], rule), text),
    remove(text) {
      const rest = rulesIn(text).filter((rule) => !own.includes(String(rule)))
      if (rest.length === rulesIn(text).length) return text
      if (rest.length > 0) return setJson(text, path, rest)
      return setJson(text, Object.keys(tableAt(wiring, text, table)).length > 1 ? path : [table], undefined)
    },
    same: sameDocument(wiring),
  }
}

function parses(settings: SettingsFile, text: string): boolean {
  try {
    return Boolean(parseDocument(settings, text))
  } catch {
    return false
  }
}

const mark = 'Installed by `baton setup`, which replaces this file. Remove this line to keep your own.'

/** A file that is Baton's as a whole, for as long as it holds the mark. */
function ownPart(name: string, { file, detail, text: whole }: OwnFile): Edits {
  const isTheirs = (text: string): boolean => text.trim() !== '' && !text.includes(mark)
  return {
    name,
    file,
    detail,
    add: (text) => (isTheirs(text) ? text : whole(mark)),
    remove: (text) => (isTheirs(text) ? text : ''),
    same: (a, b) => a === b,
  }
}

function buildSkillPart(skillsFolder: string, advice: string): Edits {
  const skill = readFileSync(join(packageRoot, 'resources', 'skill', 'SKILL.md'), 'utf8')
  return ownPart('skill', {
    file: join(skillsFolder, 'baton', 'SKILL.md'),
    detail: 'how to claim, take notes and write a handoff',
    text: (mark) => `${skill}\n${advice}\n\n<!-- ${mark} -->\n`,
  })
}

/** A file is changed once, so parts that share one become one. */
function joinParts(first: Edits, second: Edits): Edits {
  return {
    ...first,
    name: `${first.name} and ${second.name}`,
    detail: `${first.detail}; ${second.detail}`,
    offers: [...(first.offers ?? []), ...(second.offers ?? [])],
    add: (text) => second.add(first.add(text)),
    remove: (text) => first.remove(second.remove(text)),
  }
}

export async function readWiring(machine: Machine, profile: Profile): Promise<Wiring | undefined> {
  const { agent } = profile
  const hooks = await agents[agent].hooks?.()
  const variables = Object.values(agents).map(({ configVariable }) => configVariable)
  const server = { ...shimCommand(machine, 'mcp'), variables }
  return hooks?.wiring(inProfile(machine, profile), shimCommand(machine, 'hook', agent), server)
}

/** The parts that the person may decline. */
export interface Offers {
  allowTools?: boolean
  statusLine?: boolean
}

export async function listParts(machine: Machine, profile: Profile, offers: Offers): Promise<Part[]> {
  const { agent } = profile
  const wiring = await readWiring(machine, profile)
  if (!wiring) return []
  const { hooks, server, skillsFolder, allowRules, statusLine } = wiring
  const parts = [
    'groups' in hooks ? hooksPart(hooks, shimCommand(machine, 'hook', agent).line) : ownPart('hooks', hooks),
    serverPart(server, shimCommand(machine, 'mcp').line, shimFile(machine)),
    buildSkillPart(skillsFolder, commandAdvice(machine)),
  ]
  if (allowRules && offers.allowTools) {
    const edits = 'path' in allowRules ? allowPart(allowRules) : ownPart('allow rules', allowRules)
    parts.push({ ...edits, offers: ['allowTools'] })
  }
  if (statusLine && offers.statusLine) {
    parts.push({
      name: 'status line',
      offers: ['statusLine'],
      file: statusLine.file,
      detail: 'read the allowance from the status line, where your own goes on working',
      same: sameDocument(statusLine),
      ...statusLineEdits(statusLine, shimCommand(machine, 'hook', agent).line),
    })
  }
  return [...Map.groupBy(parts, ({ file }) => file).values()].map((sharing) => ({
    agent,
    profile: profile.name,
    ...sharing.reduce(joinParts),
  }))
}
