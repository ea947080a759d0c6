import { join } from 'node:path'
import { homeFolder, type Machine } from './machine.ts'

/** The entry that starts the window at login, on Linux. */
export const autostartFile = (machine: Machine): string =>
  join(machine.env.XDG_CONFIG_HOME || join(homeFolder(machine), '.config'), 'autostart', 'baton.desktop')
