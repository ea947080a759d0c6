import { nativeTheme } from 'electron'
import { listNews, rowTitle } from '../board/waiting.ts'
import type { Settings } from '../store/settings.ts'
import { coalesce } from '../system/coalesce.ts'
import { messageOf } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'
import type { Attention } from './attention.ts'
import type { CoreProcess } from './core-process.ts'
import { setStartAtLogin } from './login.ts'

/** A snooze ends and a limit resets without any change to report. */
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
    const settings = await core.query('settings', {})
    apply(settings)
    const { rows } = await core.query('board', { cached: true })
    attention.show(
      rows
        .filter(({ needsPerson }) => needsPerson)
        .map((row) => ({
          title: rowTitle(row),
          relief: row.waits[0]?.relief ?? null,
          news: listNews(row, settings.notify, startedAt),
        })),
    )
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
