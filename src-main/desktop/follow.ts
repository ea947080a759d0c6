import { nativeTheme } from 'electron'
import type { Settings } from '../store/settings.ts'
import { coalesce } from '../system/coalesce.ts'
import { messageOf } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'
import type { Attention } from './attention.ts'
import type { CoreProcess } from './core-process.ts'
import { setStartAtLogin } from './login.ts'
import { waitingAgents } from './waiting.ts'

/** A snooze ends without any change to report. */
const tickMs = 60_000
const restMs = 250

/** Keeps the theme, the login item and the tray in step with the store. Returns the function to call on a change. */
export function followStore(machine: Machine, core: CoreProcess, attention: Attention, demo: boolean): () => void {
  let startAtLogin: boolean | undefined
  const startedAt = machine.now()

  function apply(settings: Settings): void {
    if (nativeTheme.themeSource !== settings.theme) nativeTheme.themeSource = settings.theme
    // A second Baton on another data folder must not take away the first one's login item.
    const changed = settings.startAtLogin !== (startAtLogin ?? false)
    startAtLogin = settings.startAtLogin
    if (demo || !changed) return
    try {
      setStartAtLogin(machine, startAtLogin)
      clearProblem(machine, 'start at login')
    } catch (error) {
      recordProblem(machine, 'start at login', messageOf(error))
    }
  }

  async function read(): Promise<void> {
    const settings = await core.call('settings', {})
    apply(settings)
    const reliefs = await core.call('relief list', { refresh: false, limit: 0 })
    const { rows } = await core.call('board', { cached: true })
    const resets = await core.call('relief resets', { refresh: false })
    attention.show([
      ...[
        ...Map.groupBy(resets, ({ profileLabel, resetAt }) => `${profileLabel}:${Math.round(resetAt / 600_000)}`),
      ].map(([id, [first]]) => ({
        id,
        title: `The usage limit of ${first?.profileLabel} has reset`,
        why: 'Continue those that waited, or hand back those that moved.',
        // Opens the inbox's row for resets.
        relief: 'resets',
        notifies: true,
      })),
      ...reliefs
        .filter(
          ({ state, snoozedUntil, whenIdle }) =>
            state === 'requested' && !whenIdle && (snoozedUntil ?? 0) <= machine.now(),
        )
        .map(({ id, predecessor, project, why }) => ({
          id,
          title: `${predecessor} in ${project}`,
          why,
          relief: id,
          notifies: true,
        })),
      ...waitingAgents(rows, settings.notify, startedAt),
    ])
  }

  const { request } = coalesce(async () => {
    // A failure is ignored here, because the window and `doctor` already report an unreadable store.
    await read().catch(() => {})
    await new Promise((resolve) => setTimeout(resolve, restMs))
  })
  setInterval(request, tickMs)
  request()
  return request
}
