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
  /** Every spelling. Baton writes the first. With none, the agent's own launch code applies the setting. */
  flags: string[]
  /** Stands before the value, where several settings share a flag. */
  prefix?: string
  /** Labels by value, where only these values exist. The strictest is first. */
  choices?: Record<string, string>
  /** Other words for some of the choices. */
  aliases?: Record<string, string>
  /**
   * What its values do to permissions. `limits` forbids all but its values, and `ranks` goes by the order of `choices`.
   * Where this is absent, any change may allow more.
   */
  effect?: 'forbids' | 'allows' | 'limits' | 'ranks' | 'none'
  /** A value is a path, unless it is JSON. */
  isPath?: boolean
  /** Its value names something inside one profile's folder, so it cannot be carried to another profile. */
  withinProfile?: boolean
  /** False for a value that the agent cannot be started with. */
  accepts?(value: string, settings: LaunchSettings): boolean
}

/** The launch settings of one agent. The keys `addedFolders` and `ignoredRules` mean the same for all agents. */
export interface SettingsTable {
  settings: Record<string, LaunchSetting>
  /** Flags that stand for other settings. */
  shorthands?: Record<string, LaunchSettings>
  /** Flags that restrict nothing. Baton takes any other flag that it does not know for a restriction. */
  harmlessFlags: string
  /** Whether this command line is that of a server for many sessions, and so says nothing about one. */
  isServer?(words: string[]): boolean
  /** Its transcript shows all that its command line could restrict. */
  recordsPermissions?: true
  /** The person can change its mode during a session, and nothing records that. */
  hidesMode?: true
  /** Undefined where the agent's own settings files decide. */
  accessOf(settings: LaunchSettings): Access | undefined
  /** The nearest settings that allow no more than each level. */
  forAccess: Record<Access, LaunchSettings>
}

export const ignoredRules: LaunchSetting = {
  label: 'Asks despite its own rules',
  kind: 'many',
  flags: [],
  effect: 'forbids',
}

/** Whether a successor that lacked this setting might be able to do more. */
export const restricts = ({ effect }: LaunchSetting): boolean => !effect || effect === 'forbids' || effect === 'limits'

/**
 * Parses the settings out of a process's arguments, and lists under `unknownFlags` those that it does not know. Some
 * systems lose the quoting, and then words of a prompt can look like flags. So after the first word that is no flag or
 * value, only settings that restrict are accepted.
 */
export function parseLaunchSettings(table: SettingsTable, words: string[], exact: boolean): LaunchSettings {
  const found: LaunchSettings = {}
  const harmless = table.harmlessFlags.split(/\s+/)
  const isValue = (at: number): boolean => words[at]?.startsWith('-') === false
  let inPrompt = false
  for (let at = 0; at < words.length && words[at] !== '--'; at++) {
    const [, flag, joined] = /^(-[^=]+)(?:=(.*))?$/s.exec(words[at] as string) ?? []
    if (!flag) {
      inPrompt = !exact
      continue
    }
    const first = joined ?? words[at + 1] ?? ''
    const [key, setting] =
      Object.entries(table.settings).find(
        ([, { flags, prefix = '' }]) => flags.includes(flag) && first.startsWith(prefix),
      ) ?? []
    if (!key || !setting) {
      const shorthand = table.shorthands?.[flag]
      if (!inPrompt) Object.assign(found, shorthand)
      if (!shorthand && !harmless.includes(flag)) found.unknownFlags = [...(found.unknownFlags ?? []), flag]
      if (joined === undefined && isValue(at + 1)) at++
      continue
    }
    const values = joined === undefined ? [] : [joined]
    if (setting.kind === 'switch') values.splice(0, 1, ...(joined === 'false' ? [] : ['on']))
    else if (joined === undefined) {
      while (isValue(at + 1) && (setting.kind === 'many' || values.length === 0)) values.push(words[++at] as string)
    }
    // An empty argument, which allows nothing, is lost with the quoting.
    if (!exact && setting.effect === 'limits' && values.length === 0) values.push('')
    if (inPrompt && setting.effect !== 'forbids' && setting.effect !== 'limits') continue
    const { kind, prefix } = setting
    const plain = prefix ? values.map((value) => value.slice(prefix.length).replace(/^"(.*)"$/, '$1')) : values
    found[key] = kind === 'many' || kind === 'repeated' ? [...(found[key] ?? []), ...plain] : plain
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

/** The flags that start a session with these settings. */
export function encodeLaunchSettings(table: SettingsTable, settings: LaunchSettings = {}): string[] {
  return Object.entries(validSettings(table, settings)).flatMap(([key, values]) => {
    const { kind, flags, prefix = '' } = table.settings[key] as LaunchSetting
    const [flag] = flags
    if (!flag) return []
    if (kind === 'switch') return [flag]
    return values.flatMap((value) => (value === '' ? [flag, ''] : option(flag, prefix + value)))
  })
}

/** False only where it is certain that `now` allows nothing that `before` does not. */
export function mayAllowMore(table: SettingsTable, now: LaunchSettings, before: LaunchSettings): boolean {
  const includesAll = (list: string[], others: string[]): boolean => others.every((value) => list.includes(value))
  return Object.entries(table.settings).some(([key, { effect, choices }]) => {
    const [has, had] = [now[key] ?? [], before[key] ?? []]
    if (effect === 'none' || (includesAll(has, had) && includesAll(had, has))) return false
    if (effect === 'allows') return !includesAll(had, has)
    if (effect === 'limits') return had.length > 0 && (has.length === 0 || !includesAll(had, has))
    if (effect === 'forbids') return !includesAll(has, had)
    if (effect !== 'ranks') return true
    // With no value the agent's own settings decide, which may be the strictest or the loosest.
    const order = Object.keys(choices ?? {})
    return !has[0] || order.indexOf(has[0]) > Math.max(0, order.indexOf(had[0] ?? ''))
  })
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
