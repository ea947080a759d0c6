import { existsSync } from 'node:fs'
import { homeFolder, type Machine, pathsOf } from './machine.ts'

/** A window that was started from the desktop lacks the PATH of the person's shell, so the usual folders count too. */
export function isInstalled(machine: Machine, program: string): boolean {
  const { env, platform } = machine
  const { join, delimiter } = pathsOf(machine)
  const usual = ['.local/bin', '.npm-global/bin', '.bun/bin', '.volta/bin'].map((path) =>
    join(homeFolder(machine), path),
  )
  const system = platform === 'darwin' ? ['/opt/homebrew/bin', '/usr/local/bin'] : []
  const folders = [...(env.PATH ?? env.Path ?? '').split(delimiter).filter(Boolean), ...usual, ...system]
  const endings = platform === 'win32' ? ['.exe', '.cmd', '.ps1'] : ['']
  return folders.some((folder) => endings.some((ending) => existsSync(join(folder, program + ending))))
}
