import { spawn } from 'node:child_process'
import { mkdtempSync, realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { homeFolder, type Machine } from '../../system/machine.ts'

/** Only what programs need in order to run. Nothing that names one of the person's folders or keys comes along. */
const inherited = /^(PATH|PATHEXT|SYSTEMROOT|COMSPEC|LANG|TZ|TMPDIR|TEMP|TMP)$/i

export function machineAt(machine: Machine, home: string): Machine {
  const env = Object.fromEntries(Object.entries(machine.env).filter(([name]) => inherited.test(name)))
  return { ...machine, env: { ...env, HOME: home, USERPROFILE: home, TMUX_TMPDIR: home, GIT_CONFIG_NOSYSTEM: '1' } }
}

/** Waits for its input to close, which it does however the app ends. */
const sweeper = `process.stdin.resume().on('close', () => setTimeout(() =>
  require('fs').rmSync(process.argv[1], { recursive: true, force: true, maxRetries: 10 }), 1000))`

/** A throwaway home. Chromium writes there after the app's last event, so another process removes it. */
export function demoMachine(machine: Machine): Machine {
  const home = mkdtempSync(join(realpathSync(tmpdir()), 'baton-demo-'))
  const demo = machineAt(machine, home)
  spawn(process.execPath, ['-e', sweeper, home], {
    env: { ...demo.env, ELECTRON_RUN_AS_NODE: '1' },
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
    windowsHide: true,
  }).unref()
  return demo
}

export const demoCapsule = (machine: Machine): string => join(homeFolder(machine), 'Downloads', 'order-emails.baton')
