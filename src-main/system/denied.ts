import { opendirSync } from 'node:fs'
import { codeOf, messageOf } from './errors.ts'
import { pathWithin } from './files.ts'
import { homeFolder, type Machine, pathsOf } from './machine.ts'

/** macOS closes these to an app until the person allows it, each by a switch of its own. */
const guardedOnMac = ['Documents', 'Desktop', 'Downloads']

function whatToAllow(machine: Machine, folder: string): string {
  if (machine.platform === 'win32')
    return 'Give your account access to it, or allow Baton under Controlled folder access in Windows Security.'
  if (machine.platform !== 'darwin') return 'Give your account permission to read it.'
  const isUnder = (name: string): boolean =>
    pathWithin(pathsOf(machine).join(homeFolder(machine), name), folder) !== undefined
  const guarded = guardedOnMac.find(isUnder)
  const setting = guarded ? `the ${guarded} folder under Files & Folders` : 'Full Disk Access'
  return `In System Settings, Privacy & Security, allow ${setting} for Baton and for the terminal that runs it.`
}

/** If this folder is closed to Baton, a sentence that says so and what to allow. */
export function checkDenied(machine: Machine, folder: string): string | undefined {
  try {
    opendirSync(folder).closeSync()
    return undefined
  } catch (error) {
    const denied = codeOf(error) === 'EPERM' || codeOf(error) === 'EACCES'
    return denied ? `Baton may not read ${folder}. ${whatToAllow(machine, folder)}` : undefined
  }
}

/** Why work in a folder failed. Git and others report a denied folder in many ways, so the folder itself is tried. */
export function explainFailure(machine: Machine, folder: string, error: unknown): string {
  return checkDenied(machine, folder) ?? messageOf(error)
}
