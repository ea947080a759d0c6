import { join } from 'node:path'

/** Source files and built files both lie two folders below it. */
export const packageRoot: string = join(import.meta.dirname, '..', '..')

export const builtFile = (name: string): string => join(packageRoot, 'out', 'main', name)

/** The built file of a program that runs as a process or thread of its own. */
export function programFile(name: 'cli' | 'hook' | 'indexer' | 'core'): string {
  return builtFile(`${name}.cjs`)
}
