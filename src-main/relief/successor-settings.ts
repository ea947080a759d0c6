import { existsSync } from 'node:fs'
import { agents } from '../agents/index.ts'
import {
  type Access,
  accessLevels,
  describeLaunchSettings,
  type LaunchSettings,
  restricts,
  type SettingsTable,
  validSettings,
} from '../agents/launch-settings.ts'
import type { FileRules } from '../agents/permissions.ts'
import { inProfile, type Profile } from '../agents/profiles.ts'
import type { Machine } from '../system/machine.ts'
import { redact } from '../system/secrets/redact.ts'
import { clip } from '../system/text.ts'
import { isJson, type SessionSettings } from './session-settings.ts'
import type { Warning } from './warning.ts'

/** Where a session is, or would be. */
export interface LaunchPlace {
  profile: Profile
  cwd: string
}

export interface Inherited {
  settings: LaunchSettings
  warnings: Warning[]
  /** Whether these are simply the predecessor's own settings. */
  isRepeated: boolean
}

/** A reason that the settings cannot simply be repeated, and the most that a successor may then have. */
type Doubt = [reason: string, most: Access]

const strictest = (levels: Access[]): Access => accessLevels.find((level) => levels.includes(level)) ?? 'all'

const listed = (items: string[]): string => redact(clip(items.join(', '), 300))

const filter = (settings: LaunchSettings, keeps: (key: string, value: string) => unknown): LaunchSettings =>
  Object.fromEntries(
    Object.entries(settings).map(([key, values]) => [key, values.filter((value) => keeps(key, value))]),
  )

/** For people to read: an MCP config or an override may hold a key. */
export function settingsText({ agent, settings }: Pick<SessionSettings, 'agent' | 'settings'>): string {
  const table = agents[agent].launchSettings
  return table ? redact(describeLaunchSettings(table, settings).join('; ')) : ''
}

async function readRules(
  machine: Machine,
  { profile, cwd }: LaunchPlace,
  settings: LaunchSettings,
): Promise<FileRules> {
  const permissions = await agents[profile.agent].permissions?.()
  return permissions?.readRules(inProfile(machine, profile), cwd, settings) ?? { forbids: {}, allows: [] }
}

/** The settings that mean the same in the other place. Another agent takes only the folders. */
function canCarry(table: SettingsTable, from: Profile, to: Profile): (key: string, value: string) => boolean {
  return (key, value) => {
    const setting = table.settings[key]
    if (!setting || (from.agent !== to.agent && key !== 'addedFolders')) return false
    if (setting.withinProfile && from.folder !== to.folder) return false
    // The agent would refuse to start.
    return !setting.isPath || isJson(value) || existsSync(value)
  }
}

function doubtsAbout({ agent, settings, unknownFlags, arrived }: SessionSettings, isNew: boolean): Doubt[] {
  const { name, launchSettings: table } = agents[agent]
  const access = table?.accessOf(settings)
  const doubts: (Doubt | false | undefined)[] = [
    unknownFlags !== null &&
      unknownFlags.length > 0 && [`Baton does not know what ${listed(unknownFlags)} does`, 'ask'],
    table?.hidesMode && (isNew || access !== undefined) && [`${name} does not record a change of mode`, 'ask'],
    isNew &&
      unknownFlags === null &&
      (arrived || !access) && [
        arrived ? 'settings from elsewhere are never applied' : 'its permission mode is unknown',
        'ask',
      ],
    unknownFlags === null &&
      access === 'all' &&
      (isNew || Object.keys(settings).length > 0) && [
        'Baton never saw its command line, which may have had rules',
        'edit',
      ],
  ]
  return doubts.filter((doubt) => Array.isArray(doubt))
}

/**
 * The settings for a session in `target`. In the same agent that is what it ran with, if Baton knows all of it and can
 * carry all that restricts. Otherwise it is a level of access that asks, unless the person `chose` one. `isNew` is false
 * for the session itself, which goes on as its own settings files decide wherever nothing is known.
 */
export async function inheritSettings(
  machine: Machine,
  before: SessionSettings,
  source: LaunchPlace,
  target: LaunchPlace,
  { isNew = true, chose }: { isNew?: boolean; chose?: Access } = {},
): Promise<Inherited> {
  const [from, to] = [source.profile, target.profile]
  const isSameAgent = from.agent === to.agent
  const ownTable = agents[from.agent].launchSettings
  const { name, launchSettings: table } = agents[to.agent]
  if (!table) {
    const message = `Baton cannot pass permissions to ${name}. It starts with its defaults, which may allow more.`
    return { settings: {}, warnings: [{ code: 'settings-unknown', message }], isRepeated: false }
  }
  const had = await readRules(machine, source, before.settings)
  const has = await readRules(machine, target, isSameAgent ? before.settings : {})
  const lacking = filter(had.forbids, (key, rule) => !isSameAgent || !has.forbids[key]?.includes(rule))
  const wanted = { ...before.settings }
  for (const [key, rules] of Object.entries(lacking)) wanted[key] = [...(wanted[key] ?? []), ...rules]
  const carries = canCarry(table, from, to)
  const carried = filter(wanted, carries)
  const { other = [], ignoredRules: _, ...left } = filter(wanted, (key, value) => !carries(key, value))
  const leftText = (keeps: (restricting: boolean) => boolean): string => {
    const settings = filter(left, (key) => ownTable?.settings[key] && keeps(restricts(ownTable.settings[key])))
    return settingsText({ agent: from.agent, settings })
  }

  const lost = [leftText((restricting) => restricting), ...other].filter(Boolean)
  const doubts = doubtsAbout(before, isNew)
  if (lost.length > 0) doubts.push([`these restrictions cannot be carried: ${listed(lost)}`, 'ask'])
  const access = ownTable?.accessOf(before.settings)
  if (!isSameAgent && !access && doubts.length === 0) doubts.push(['its own settings decided what it could do', 'ask'])
  const most = strictest([isSameAgent ? 'all' : 'edit', ...doubts.map(([, level]) => level)])
  const isRepeated =
    !chose &&
    isSameAgent &&
    doubts.every(([, level]) => access && strictest([access, level]) === access) &&
    lost.length === 0
  const level = chose ?? (isRepeated ? access : strictest([access ?? 'ask', most]))

  // The successor's own settings files may allow what the predecessor had to ask for.
  const sharesRules =
    isSameAgent && lost.length === 0 && !before.unknownFlags?.length && chose !== 'read' && chose !== 'ask'
  const extra = has.allows.filter(
    ({ text }) => level !== 'all' && !(sharesRules && had.allows.some((one) => one.text === text)),
  )
  // Another agent could edit and run code by other means, so at that level the person's narrow rules stay.
  const ignored = extra.filter(({ isBroad, isFixed }) => !isFixed && (isBroad || level !== 'edit' || isRepeated))
  const staying = extra.filter((rule) => !ignored.includes(rule)).map(({ text }) => text)
  const ignoredRules = [...(chose ? [] : (carried.ignoredRules ?? [])), ...ignored.map(({ text }) => text)]
  const settings = validSettings(table, {
    ...carried,
    ...(!sharesRules && { allowedTools: [] }),
    ...(!isRepeated && level && table.forAccess[level]),
    ignoredRules,
  })

  const ranWith = settingsText(before)
  const reasons = doubts.flatMap(([reason, limit]) =>
    limit === level && (isSameAgent || limit === 'ask') ? reason : [],
  )
  const why = reasons.length > 0 ? ` It gets no more, since ${reasons.join('; and ')}.` : ''
  const gets = `${name} starts with ${settingsText({ agent: to.agent, settings }) || 'its defaults'}`
  const leftOut = isSameAgent && leftText((restricting) => !restricting)
  const warnings = {
    'settings-nearest': !isRepeated && !chose && `${ranWith && `It ran with ${ranWith}. `}${gets}.${why}`,
    'settings-left-out': leftOut && `Left out, since it is gone or belongs to another profile: ${leftOut}.`,
    'settings-unknown':
      isRepeated &&
      isNew &&
      before.unknownFlags === null &&
      'Baton never saw its command line, so any rules given there are unknown.',
    'settings-allow': staying.length > 0 && `${name}'s own settings also let it do these unasked: ${listed(staying)}.`,
  }
  return {
    settings,
    isRepeated,
    warnings: Object.entries(warnings).flatMap(([code, message]) =>
      message ? { code, message, remark: code === 'settings-nearest' && lost.length === 0 } : [],
    ),
  }
}
