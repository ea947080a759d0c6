import { accessSync, constants } from 'node:fs'
import { join } from 'node:path'
import { codeOf } from './errors.ts'
import type { Machine } from './machine.ts'

/** Source files and built files both lie two folders below it. */
export const packageRoot: string = join(import.meta.dirname, '..', '..')

const builtFile = (name: string): string => join(packageRoot, 'out', 'main', name)

/** The built file of a program that runs as a process or thread of its own. */
export function programFile(name: 'cli' | 'hook' | 'indexer' | 'scanner' | 'core'): string {
  return builtFile(`${name}.cjs`)
}

/**
 * Whether a Mac app runs from its disk image, or from the random place to which Gatekeeper moves a download. Both paths
 * vanish, so no hook or login item may name them.
 */
export function runsFromTemporaryPath({ platform }: Machine, runtime = process.execPath): boolean {
  if (platform !== 'darwin') return false
  if (runtime.includes('/AppTranslocation/')) return true
  try {
    if (runtime.startsWith('/Volumes/')) accessSync(runtime, constants.W_OK)
    return false
  } catch (error) {
    return codeOf(error) === 'EROFS'
  }
}

export const moveToApplications =
  'Baton is running from its disk image or download, which will not stay where it is. Move it to Applications, and start it from there.'
