import type { Machine } from '../system/machine.ts'
import { option } from './launch.ts'

/** What a session was started with, by the keys of its agent's `SettingsTable`. A switch that is on holds `on`. */
export type LaunchSettings = Record<string, string[]>

/**
 * What a session may change without asking, strictest first. With `read` it can only plan, and with `edit` it can
 * change its project's files.
 */
export const accessLevels = ['read', 'ask', 'edit', 'all'] as const
export type Access = (typeof accessLevels)[number]

export interface LaunchSetting {
  label: string
  /** `many` takes several values after one flag, and `repeated` one value after each. */
  kind: 'one' | 'many' | 'repeated' | 'switch'
  /** Every spelling. Baton writes the first. */
  flags: string[]
  /** In place of a flag. */
  variable?: string
  /** Labels by value, where only these values exist. */
  choices?: Record<string, string>
  /** Other words for some of the choices. */
  aliases?: Record<string, string>
  /** The setting can forbid something, so dropping it could give a successor more permissions. */
  restricts?: boolean
  /** A value is a path, unless it is JSON. */
  isPath?: boolean
  /** Its value names something inside one profile's folder, so it cannot be carried to another profile. */
  withinProfile?: boolean
  /** False for a value that the agent cannot be started with. */
  accepts?(value: string, settings: LaunchSettings): boolean
}

/** The launch settings of one agent that a successor inherits. The key `addedFolders` means the same for all agents. */
export interface SettingsTable {
  settings: Record<string, LaunchSetting>
  /** Flags that stand for other settings. */
  shorthands?: Record<string, LaunchSettings>
  /** Whether this command line is that of a server for many sessions, and so says nothing about one. */
  isServer?(words: string[]): boolean
  /**
   * Reads the restrictions in the profile's and the project's settings files. A successor in another profile or agent
   * would not get them.
   */
  readFileRules?(machine: Machine, cwd: string): LaunchSettings
  /** Undefined where the agent's own settings files decide. */
  accessOf(settings: LaunchSettings): Access | undefined
  /** The nearest settings that allow no more than each level. */
  forAccess: Record<Access, LaunchSettings>
}

/**
 * Parses the settings out of a process's arguments. Some systems lose the quoting, and then words of a prompt can look
 * like flags. So after the first word that is no flag or value, only settings that restrict are accepted.
 */
export function parseLaunchSettings(table: SettingsTable, words: string[], exact: boolean): LaunchSettings {
  const found: LaunchSettings = {}
  const isValue = (at: number): boolean => words[at]?.startsWith('-') === false
  let inPrompt = false
  for (let at = 0; at < words.length && words[at] !== '--'; at++) {
    const [, flag, joined] = /^(-[^=]+)(?:=(.*))?$/s.exec(words[at] as string) ?? []
    if (!flag) {
      inPrompt = !exact
      continue
    }
    const [key, setting] = Object.entries(table.settings).find(([, { flags }]) => flags.includes(flag)) ?? []
    if (!key || !setting) {
      if (!inPrompt) Object.assign(found, table.shorthands?.[flag])
      if (joined === undefined && isValue(at + 1)) at++
      continue
    }
    const values = joined === undefined ? [] : [joined]
    if (setting.kind === 'switch') values.splice(0, 1, ...(joined === 'false' ? [] : ['on']))
    else if (joined === undefined) {
      while (isValue(at + 1) && (setting.kind === 'many' || values.length === 0)) values.push(words[++at] as string)
    }
    // An empty argument, which allows nothing, is lost with the quoting.
    if (!exact && setting.restricts && setting.kind === 'many' && values.length === 0) values.push('')
    const isList = setting.kind === 'many' || setting.kind === 'repeated'
    if (inPrompt && !(setting.restricts && (setting.kind === 'many' || setting.kind === 'switch'))) continue
    found[key] = isList ? [...(found[key] ?? []), ...values] : values
  }
  return found
}

/** Without the keys and values that the agent does not take, and in the table's order. */
export function validSettings({ settings: known }: SettingsTable, settings: LaunchSettings): LaunchSettings {
  const entries = Object.entries(known).map(([key, { choices, aliases, accepts }]) => {
    const values = (settings[key] ?? [])
      .map((value) => aliases?.[value] ?? value)
      .filter((value) => (!choices || Object.hasOwn(choices, value)) && (accepts?.(value, settings) ?? true))
    return { key, values: [...new Set(values)] }
  })
  return Object.fromEntries(entries.flatMap(({ key, values }) => (values.length > 0 ? [[key, values]] : [])))
}

/** The flags and variables that start a session with these settings. */
export function encodeLaunchSettings(
  table: SettingsTable,
  settings: LaunchSettings,
): { flags: string[]; env: Record<string, string> } {
  const flags: string[] = []
  const env: Record<string, string> = {}
  for (const [key, values] of Object.entries(validSettings(table, settings))) {
    const { kind, flags: spellings, variable } = table.settings[key] as LaunchSetting
    const flag = spellings[0] as string
    if (variable) env[variable] = values[0] as string
    else if (kind === 'switch') flags.push(flag)
    else flags.push(...values.flatMap((value) => (value === '' ? [flag, ''] : option(flag, value))))
  }
  return { flags, env }
}

/** One phrase for each setting, such as `Denied tools: Bash`. */
export function describeLaunchSettings(table: SettingsTable, settings: LaunchSettings): string[] {
  return Object.entries(validSettings(table, settings)).map(([key, values]) => {
    const { label, kind, choices } = table.settings[key] as LaunchSetting
    return kind === 'switch'
      ? label
      : `${label}: ${values.map((value) => choices?.[value] ?? (value || 'none')).join(', ')}`
  })
}
