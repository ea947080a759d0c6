import type { AgentId } from '../agents/agent.ts'
import { agents } from '../agents/index.ts'
import type { LaunchSettings } from '../agents/launch-settings.ts'
import { readSettings, writeSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { settingsText } from './successor-settings.ts'

/** Launch settings that the person saved under a name. */
export interface Preset {
  name: string
  agent: AgentId
  settings: LaunchSettings
}

export const listPresets = (store: Store): Preset[] => readSettings(store).presets as Preset[]

export function getPreset(store: Store, name: string): Preset {
  const preset = listPresets(store).find((one) => one.name === name)
  if (!preset) throw new Refusal('no-preset', `There is no preset "${name}". \`baton presets\` lists them.`)
  return preset
}

export function savePreset(store: Store, preset: Preset): void {
  store.write(() => {
    writeSettings(store, { presets: [...listPresets(store).filter(({ name }) => name !== preset.name), preset] })
  })
}

export function removePreset(store: Store, name: string): Preset {
  return store.write(() => {
    const preset = getPreset(store, name)
    writeSettings(store, { presets: listPresets(store).filter((one) => one.name !== name) })
    return preset
  })
}

export const presetLine = (preset: Preset): string =>
  `${preset.name}  ${agents[preset.agent].name}: ${settingsText(preset) || 'its defaults'}`
