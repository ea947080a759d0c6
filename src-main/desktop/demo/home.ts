import { mkdtempSync, realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { homeFolder, type Machine } from '../../system/machine.ts'

/** Only what programs need in order to run. Nothing that names one of the person's folders or keys comes along. */
const inherited = /^(PATH|PATHEXT|SYSTEMROOT|COMSPEC|LANG|TZ|TMPDIR|TEMP|TMP)$/i

export function machineAt(machine: Machine, home: string): Machine {
  const env = Object.fromEntries(Object.entries(machine.env).filter(([name]) => inherited.test(name)))
  return { ...machine, env: { ...env, HOME: home, USERPROFILE: home, GIT_CONFIG_NOSYSTEM: '1' } }
}

/** A throwaway home. The caller removes it. */
export function demoMachine(machine: Machine): Machine {
  return machineAt(machine, mkdtempSync(join(realpathSync(tmpdir()), 'baton-demo-')))
}

export const demoCapsule = (machine: Machine): string => join(homeFolder(machine), 'Downloads', 'order-emails.baton')
