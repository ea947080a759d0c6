import { agents } from '../agents/index.ts'
import { type Access, type LaunchSettings, mayAllowMore, validSettings } from '../agents/launch-settings.ts'
import { readSettings, writeSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { UsageError } from '../system/errors.ts'
import type { Instance } from '../team/instances.ts'
import type { SuccessorChoice } from '../team/relief-types.ts'
import { parseAssignments } from './assignments.ts'
import { getPreset } from './presets.ts'
import { type SessionSettings, withAbsolutePaths } from './session-settings.ts'
import { inheritSettings, type LaunchPlace, settingsText } from './successor-settings.ts'
import type { Warning } from './warning.ts'

export interface ChosenSettings {
  /** The settings that a new session starts with. Empty for one that is there already, which keeps its own. */
  settings: LaunchSettings
  /** The level that the person chose, now or for the project. */
  access: Access | null
  warnings: Warning[]
}

export const findProjectAccess = (store: Store, project: string): Access | undefined =>
  readSettings(store).projectAccess[project] as Access | undefined

export function rememberAccess(store: Store, project: string, { access, forProject }: SuccessorChoice): void {
  if (!forProject || !access) return
  const projectAccess = { ...readSettings(store).projectAccess, [project]: access === 'inherited' ? undefined : access }
  writeSettings(store, { projectAccess })
}

/** The inherited settings, or those of a level or preset that the person chose, with their single changes. */
export async function chooseSettings(
  store: Store,
  { id, project }: Instance,
  before: SessionSettings,
  [source, target]: [LaunchPlace, LaunchPlace],
  choice: SuccessorChoice,
): Promise<ChosenSettings> {
  const { agent } = target.profile
  const preset = choice.preset ? getPreset(store, choice.preset) : undefined
  if (preset && preset.agent !== agent) {
    throw new UsageError(`${preset.name} is a preset for ${agents[preset.agent].name}, not for ${agents[agent].name}.`)
  }
  if (preset && choice.access) throw new UsageError('Choose --preset or --access, not both.')
  if (choice.forProject && !choice.access) throw new UsageError('--for-project needs --access.')
  const changes = parseAssignments(agent, choice.set ?? [])
  const inherited = await inheritSettings(store.machine, before, source, target)
  const table = agents[agent].launchSettings
  if (!table) return { settings: {}, access: null, warnings: inherited.warnings }

  // A project's level stands in only where Baton would have to pick one, and never for a session that may only plan.
  const onlyPlans = agents[before.agent].launchSettings?.accessOf(before.settings) === 'read'
  const remembered =
    inherited.isRepeated || preset || onlyPlans || before.arrived ? undefined : findProjectAccess(store, project)
  const access = choice.access === 'inherited' ? undefined : (choice.access ?? remembered)
  const base = access ? await inheritSettings(store.machine, before, source, target, { chose: access }) : inherited
  const settings = validSettings(table, {
    ...(preset?.settings ?? base.settings),
    ...withAbsolutePaths(table, changes, target.cwd),
  })
  if (!mayAllowMore(table, settings, inherited.settings)) {
    const isInherited = JSON.stringify(settings) === JSON.stringify(inherited.settings)
    const warnings = inherited.warnings.filter(({ code }) => isInherited || code !== 'settings-nearest')
    return { settings, access: access ?? null, warnings }
  }
  const whose = access && !choice.access ? 'the access that you chose for this project' : 'the settings that you chose'
  const message = `With ${whose}, the successor may do more than ${id} (${settingsText(before) || 'unknown'}).`
  const leftOut = base.warnings.filter(({ code }) => code === 'settings-left-out')
  return { settings, access: access ?? null, warnings: [...leftOut, { code: 'looser', message }] }
}

/** For a successor that is there already, and so keeps its own settings. */
export function compareSettings(
  successor: string,
  own: SessionSettings,
  before: SessionSettings,
  isSameProfile: boolean,
): Warning[] {
  const table = agents[own.agent].launchSettings
  const isKnown = isSameProfile && own.unknownFlags !== null && before.unknownFlags?.length === 0
  if (table && isKnown && !table.hidesMode && !mayAllowMore(table, own.settings, before.settings)) return []
  const message = `${successor} keeps its own settings (${settingsText(own) || 'unknown'}), which may allow more than its predecessor's (${settingsText(before) || 'unknown'}).`
  return [{ code: 'looser', message }]
}
