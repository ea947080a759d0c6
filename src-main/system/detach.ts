import type { ChildProcess } from 'node:child_process'
import { findPowerShell } from './installed.ts'
import type { Machine } from './machine.ts'

/** Carries a command's arguments as JSON, where a Windows command line would change them. */
export const argumentsVariable = 'BATON_ARGUMENTS'

// Without a redirection, Start-Process goes through the shell, which passes no handles on.
const startScript =
  'Start-Process -WindowStyle Hidden -FilePath $env:BATON_RUNTIME -ArgumentList ([char]34 + $env:BATON_PROGRAM + [char]34)'

/**
 * Starts one of Baton's programs so that it outlives this process, and holds none of its pipes. On Windows a child
 * inherits every inheritable handle, and an agent waits until its hook's pipes are closed.
 */
export function spawnDetached(
  machine: Machine,
  program: string,
  args: string[],
  onError: (why: string) => void,
): ChildProcess | undefined {
  const { spawn, spawnSync } = process.getBuiltinModule('node:child_process')
  const env = { ...machine.env, ELECTRON_RUN_AS_NODE: '1' }
  if (machine.platform !== 'win32') {
    const child = spawn(process.execPath, [program, ...args], { env, detached: true, stdio: 'ignore' })
    child.on('error', ({ message }) => onError(message)).unref()
    return child
  }
  const { error, status } = spawnSync(
    findPowerShell(machine),
    ['-NoProfile', '-NonInteractive', '-Command', startScript],
    {
      env: {
        ...env,
        BATON_RUNTIME: process.execPath,
        BATON_PROGRAM: program,
        [argumentsVariable]: JSON.stringify(args),
      },
      stdio: 'ignore',
      windowsHide: true,
      timeout: 8000,
    },
  )
  if (status !== 0) onError(error?.message ?? `PowerShell ended with code ${status}`)
  return undefined
}
