import { existsSync } from 'node:fs'
import { agents } from '../../agents/index.ts'
import {
  type Access,
  accessLevels,
  describeLaunchSettings,
  type LaunchSettings,
  type SettingsTable,
  validSettings,
} from '../../agents/launch-settings.ts'
import { inProfile, type Profile } from '../../agents/profiles.ts'
import { UsageError } from '../../system/errors.ts'
import type { Machine } from '../../system/machine.ts'
import { redact } from '../../system/secrets/redact.ts'
import type { Warning } from '../warning.ts'
import { isJson, type SessionSettings } from './session-settings.ts'

const rankOf = (access: Access): number => accessLevels.indexOf(access)

const pick = (settings: LaunchSettings, keeps: (key: string) => unknown): LaunchSettings =>
  Object.fromEntries(Object.entries(settings).filter(([key]) => keeps(key)))

/** For people to read: an MCP config or an override may hold a key. */
export function settingsText({ agent, settings }: Pick<SessionSettings, 'agent' | 'settings'>): string {
  const table = agents[agent].launchSettings
  return table ? redact(describeLaunchSettings(table, settings).join('; ')) : ''
}

function accessOf({ agent, settings }: Pick<SessionSettings, 'agent' | 'settings'>): Access | undefined {
  return agents[agent].launchSettings?.accessOf(settings)
}

const restrictionsOf = ({ agent, settings }: SessionSettings): LaunchSettings =>
  pick(settings, (key) => agents[agent].launchSettings?.settings[key]?.restricts)

/** Whether a session with these settings may be allowed something that `before` was not. */
export function isLooser(now: Pick<SessionSettings, 'agent' | 'settings'>, before: SessionSettings): boolean {
  const [access, earlier] = [accessOf(now), accessOf(before)]
  // Where the agent's own settings decide, they may allow anything.
  if (earlier && rankOf(access ?? 'all') > rankOf(earlier)) return true
  return Object.entries(restrictionsOf(before)).some(([key, values]) =>
    now.agent === before.agent
      ? values.some((value) => !now.settings[key]?.includes(value))
      : !access || rankOf(access) > rankOf('ask'),
  )
}

interface Inherited {
  settings: LaunchSettings
  warnings: Warning[]
}

function unknownWarnings(before: SessionSettings, agentName: string): Warning[] {
  const [modeKnown, code] = [accessOf(before) !== undefined, 'settings-unknown']
  if (before.arrived && !modeKnown) {
    const message = `Settings that arrive from elsewhere are never applied. The successor starts with ${agentName}'s defaults, which may allow more.`
    return [{ code, message }]
  }
  if (!modeKnown) {
    return [
      {
        code,
        message: `Its permission mode is unknown. The successor starts with ${agentName}'s default, which may allow more.`,
      },
    ]
  }
  if (before.commandLineKnown) return []
  const message = 'Baton never saw its command line, so any tool rules or MCP config given there are unknown.'
  return [{ code, message }]
}

function withinAgent(table: SettingsTable, before: SessionSettings, from: Profile, to: Profile): Inherited {
  const warnings: Warning[] = []
  const leftOut = (settings: LaunchSettings, why: string): void => {
    const text = settingsText({ agent: before.agent, settings })
    if (text) warnings.push({ code: 'settings-left-out', message: `Left out, since ${why}: ${text}.` })
  }
  const staysBehind = (key: string): boolean => from.folder !== to.folder && Boolean(table.settings[key]?.withinProfile)
  leftOut(pick(before.settings, staysBehind), `it belongs to the profile ${from.name}`)
  const settings = pick(before.settings, (key) => !staysBehind(key))
  // The agent would refuse to start.
  const isGone = (key: string, value: string): boolean =>
    Boolean(table.settings[key]?.isPath) && !isJson(value) && !existsSync(value)
  const where = (gone: boolean): LaunchSettings =>
    Object.fromEntries(
      Object.entries(settings).map(([key, values]) => [key, values.filter((value) => isGone(key, value) === gone)]),
    )
  leftOut(where(true), 'it no longer exists')
  const lostRules = Object.keys(validSettings(table, where(true))).some((key) => table.settings[key]?.restricts)
  const mayNotAsk = lostRules && accessOf(before) !== 'read'
  return { settings: { ...where(false), ...(mayNotAsk && table.forAccess.ask) }, warnings }
}

function translateSettings(table: SettingsTable, before: SessionSettings, to: Profile): Inherited {
  const { name } = agents[to.agent]
  const restricted = Object.keys(restrictionsOf(before)).length > 0
  const access = accessOf(before)
  // Tool rules cannot be carried to another agent, so the successor must ask before anything that they might have
  // forbidden.
  const nearest = restricted && access !== 'read' ? 'ask' : access
  const folders = before.settings.addedFolders?.filter((folder) => existsSync(folder)) ?? []
  const settings = { ...(nearest && table.forAccess[nearest]), addedFolders: folders }
  const had = settingsText(before)
  if (!had) return { settings, warnings: [] }
  const gets = settingsText({ agent: to.agent, settings }) || 'its defaults'
  const message = nearest
    ? `It ran with ${had}. The nearest in ${name} that is no looser: ${gets}.`
    : `It ran with ${had}, which ${name} does not take.`
  return { settings, warnings: [{ code: 'settings-nearest', message }] }
}

/** Where a session is, or would be. */
export interface LaunchPlace {
  profile: Profile
  cwd: string
}

/** Adds the rules from settings files that the successor would not read. */
function withFileRules(machine: Machine, before: SessionSettings, from: LaunchPlace, to: LaunchPlace): SessionSettings {
  const rulesAt = ({ profile, cwd }: LaunchPlace): LaunchSettings =>
    (profile.agent === before.agent &&
      agents[profile.agent].launchSettings?.readFileRules?.(inProfile(machine, profile), cwd)) ||
    {}
  const there = rulesAt(to)
  const settings = { ...before.settings }
  for (const [key, rules] of Object.entries(rulesAt(from))) {
    const lacking = rules.filter((rule) => !there[key]?.includes(rule))
    if (lacking.length > 0) settings[key] = [...(settings[key] ?? []), ...lacking]
  }
  return { ...before, settings }
}

/** What a new session inherits: the same settings, or in another agent the nearest that allow no more. */
export function inheritSettings(
  machine: Machine,
  started: SessionSettings,
  source: LaunchPlace,
  target: LaunchPlace,
): Inherited {
  const before = withFileRules(machine, started, source, target)
  const [from, to] = [source.profile, target.profile]
  const { name, launchSettings: table } = agents[to.agent]
  if (!table) {
    const message = `Baton cannot pass permissions to ${name}. It starts with its defaults, which may allow more.`
    return { settings: {}, warnings: [{ code: 'settings-unknown', message }] }
  }
  const { settings, warnings } =
    before.agent === to.agent ? withinAgent(table, before, from, to) : translateSettings(table, before, to)
  return { settings: validSettings(table, settings), warnings: [...warnings, ...unknownWarnings(before, name)] }
}

/** From `key=value` pairs. A key may be repeated, and one with no value is cleared. */
export function parseAssignments(agent: Profile['agent'], assignments: string[]): LaunchSettings {
  const { name, launchSettings: table } = agents[agent]
  const settings: LaunchSettings = {}
  for (const assignment of assignments) {
    const [, key = assignment, value = ''] = /^(.*?)=(.*)$/s.exec(assignment) ?? []
    const setting = table && Object.hasOwn(table.settings, key) ? table.settings[key] : undefined
    if (!setting || key === assignment) {
      const keys = Object.keys(table?.settings ?? {}).join(', ') || 'none'
      throw new UsageError(`"${assignment}" sets nothing in ${name}. Write KEY=VALUE, with one of these keys: ${keys}.`)
    }
    const choices = Object.keys(setting.kind === 'switch' ? { on: '' } : (setting.choices ?? {}))
    if (value && choices.length > 0 && !choices.includes(setting.aliases?.[value] ?? value)) {
      throw new UsageError(`${setting.label} cannot be "${value}". It takes ${choices.join(', ')}.`)
    }
    const earlier = setting.kind === 'many' || setting.kind === 'repeated' ? (settings[key] ?? []) : []
    settings[key] = value ? [...earlier, value] : []
  }
  return settings
}
