import { statSync } from 'node:fs'
import { delimiter, isAbsolute, join, win32 } from 'node:path'
import type { Machine } from './machine.ts'

/**
 * A program's absolute path. Given a bare name, Windows looks in the child's working folder first, as does any system
 * with a relative folder on its PATH, and a project may hold a program of that name.
 */
export function findProgram(machine: Machine, name: string): string | undefined {
  const { env, platform } = machine
  // A window that was started from the desktop lacks the PATH of the person's shell, so the usual folders count too.
  const usual = ['.local/bin', '.npm-global/bin', '.bun/bin', '.volta/bin'].map((path) =>
    join(env.HOME ?? env.USERPROFILE ?? '', path),
  )
  const system = platform === 'darwin' ? ['/opt/homebrew/bin', '/usr/local/bin'] : []
  const listed = (env.PATH ?? env.Path ?? '/usr/bin:/bin').replaceAll('"', '').split(delimiter)
  const endings = process.platform === 'win32' ? ['.exe', '.cmd', '.ps1'] : ['']
  return [...listed, ...usual, ...system]
    .filter((folder) => isAbsolute(folder))
    .flatMap((folder) => endings.map((ending) => join(folder, name + ending)))
    .find(isFile)
}

function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false
  } catch {
    // A PATH may name a folder that cannot be read, or a file.
    return false
  }
}

export const findPowerShell = (machine: Machine): string =>
  findProgram(machine, process.platform === 'win32' ? 'powershell' : 'powershell.exe') ??
  win32.join(machine.env.SystemRoot ?? 'C:\\Windows', 'System32/WindowsPowerShell/v1.0/powershell.exe')
