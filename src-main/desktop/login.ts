import { rmSync } from 'node:fs'
import { app } from 'electron'
import { autostartFile } from '../system/autostart.ts'
import { writeFileAtomic } from '../system/files.ts'
import type { Machine } from '../system/machine.ts'
import { moveToApplications, runsFromTemporaryPath } from '../system/programs.ts'
import { autostartEntry, loginFault } from './launch.ts'

/** What starts this app again. An AppImage runs from a mount that is gone by then. */
export function ownCommand({ env }: Machine): [string, ...string[]] {
  const sandbox = app.commandLine.hasSwitch('no-sandbox') ? ['--no-sandbox'] : []
  return [env.APPIMAGE || process.execPath, ...(app.isPackaged ? [] : [app.getAppPath()]), ...sandbox]
}

export function setStartAtLogin(machine: Machine, start: boolean): void {
  const [path, ...rest] = ownCommand(machine)
  const args = [...rest, '--hidden']
  if (machine.platform !== 'linux') {
    if (start && runsFromTemporaryPath(machine)) throw new Error(`Baton cannot start at login. ${moveToApplications}`)
    const current = app.getLoginItemSettings({ path, args }).openAtLogin
    if (current !== start) app.setLoginItemSettings({ openAtLogin: start, path, args })
    // Neither system reports a refusal, so the setting is read back.
    const fault = start && loginFault(machine.platform, app.getLoginItemSettings({ path, args }))
    if (fault) throw new Error(fault)
    return
  }
  const file = autostartFile(machine)
  if (start) writeFileAtomic(file, autostartEntry([path, ...args]))
  else rmSync(file, { force: true })
}
