import type { Baton } from '../../catalog/baton.ts'
import { getInstance, type Instance } from '../../team/instances.ts'
import type { SuccessorChoice } from '../../team/relief-types.ts'
import { findInstanceProfile, type Successor } from '../successor/successor.ts'
import type { Warning } from '../warning.ts'
import { readInstanceSettings, type SessionSettings } from './session-settings.ts'
import { inheritSettings, isLooser, settingsText } from './successor-settings.ts'

/** Warns wherever a successor could do more than its predecessor. */
export async function findSettingsWarnings(
  baton: Baton,
  instance: Instance,
  before: SessionSettings,
  successor: Successor,
  choice: SuccessorChoice,
): Promise<Warning[]> {
  const { store } = baton
  const had = `${instance.id} (${settingsText(before)})`
  if (successor.route === 'running') {
    const own = await readInstanceSettings(baton, getInstance(store, successor.id))
    const message = `${successor.id} keeps its own settings (${settingsText(own) || 'unknown'}), which may allow more than those of ${had}.`
    return isLooser(own, before) ? [{ code: 'looser', message }] : []
  }
  if (successor.route !== 'new') return []
  const inherited = inheritSettings(
    store.machine,
    before,
    { profile: findInstanceProfile(store, instance), cwd: instance.cwd },
    successor,
  )
  const isOwnChoice = Boolean(choice.preset ?? choice.set?.length)
  if (!isOwnChoice || JSON.stringify(inherited.settings) === JSON.stringify(successor.settings))
    return inherited.warnings
  const message = `With the settings that you chose, the successor may do more than ${had}.`
  return [
    ...inherited.warnings.filter(({ code }) => code === 'settings-left-out'),
    ...(isLooser(successor, before) ? [{ code: 'looser', message }] : []),
  ]
}
