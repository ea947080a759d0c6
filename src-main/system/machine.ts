import { existsSync } from 'node:fs'
import { posix, win32 } from 'node:path'
import { Refusal } from './errors.ts'

export type Env = Readonly<Record<string, string | undefined>>

/**
 * Everything that Baton takes from its environment. Only the entry points read `process`, so a test can never reach a
 * real home.
 */
export interface Machine {
  env: Env
  platform: NodeJS.Platform
  /** Epoch milliseconds, like every time that Baton stores. */
  now(): number
  /** Baton's data cannot be written from this process, which then works on copies of the databases in memory. */
  dataIsReadOnly?: boolean
}

export function thisMachine(): Machine {
  return { env: process.env, platform: process.platform, now: Date.now }
}

/** How the variable that `device create` prints begins. */
export const containerMark = 'baton-store-'

/** A container's sessions are all sent, since it may be gone after any turn. */
export const isContainer = ({ env }: Machine): boolean => env.BATON_DEVICE?.includes(containerMark) ?? false

export function pathsOf({ platform }: Pick<Machine, 'platform'>): typeof posix {
  return platform === 'win32' ? win32 : posix
}

export function homeFolder({ env, platform }: Machine): string {
  const variable = platform === 'win32' ? 'USERPROFILE' : 'HOME'
  const home = env[variable]
  if (!home)
    throw new Refusal('no-home', `${variable} is not set, so Baton cannot find its data or the agents' stores.`)
  return home
}

/** A path that was quoted, or typed in the window, has met no shell that would expand its `~`. */
export const expandHome = (machine: Machine, path: string): string =>
  path.replace(/^~(?=$|[\\/])/, () => homeFolder(machine))

export function typedPath(machine: Machine, cwd: string, path: string): string {
  return pathsOf(machine).resolve(cwd, expandHome(machine, path))
}

/**
 * Windows redirects what programs under the Claude desktop app write to AppData, so the data lies outside it. Release
 * 0.1.0 kept it there, and that folder is used until the person moves it.
 */
function findWindowsDataFolder(machine: Machine): string {
  if (machine.env.BATON_HOME) return win32.resolve(machine.env.BATON_HOME)
  const home = homeFolder(machine)
  const earlier = win32.join(machine.env.LOCALAPPDATA || win32.join(home, 'AppData', 'Local'), 'Baton')
  const current = win32.join(home, '.baton')
  return !existsSync(current) && existsSync(win32.join(earlier, 'team.db')) ? earlier : current
}

export function dataFolder(machine: Machine): string {
  const { env, platform } = machine
  const { join, resolve } = pathsOf(machine)
  if (platform === 'win32') return findWindowsDataFolder(machine)
  if (env.BATON_HOME) return resolve(env.BATON_HOME)
  if (platform === 'darwin') return join(homeFolder(machine), 'Library', 'Application Support', 'Baton')
  return join(env.XDG_DATA_HOME || join(homeFolder(machine), '.local', 'share'), 'baton')
}
