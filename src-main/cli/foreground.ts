import { spawnSync } from 'node:child_process'
import type { Launch } from '../agents/agent.ts'
import { Refusal } from '../system/errors.ts'
import { findPowerShell, findProgram } from '../system/installed.ts'
import type { Machine } from '../system/machine.ts'
import { launchLine } from '../system/shell.ts'

/** Runs an agent in this terminal until it ends, and returns its exit code. */
export function runInForeground(machine: Machine, launch: Launch): number {
  const line = launchLine(machine.platform, launch)
  const [name = '', ...args] = launch.argv
  const found = findProgram(machine, name) ?? name
  // Only a shell starts the `.cmd` file that npm installs on Windows.
  const [program, ...words] =
    machine.platform === 'win32' ? [findPowerShell(machine), '-NoProfile', '-Command', line] : [found, ...args]
  // The packaged command line is Electron run as Node, which every Electron app started from the agent would copy.
  const { ELECTRON_RUN_AS_NODE: _, ...inherited } = machine.env
  // Ctrl+C is the agent's to answer.
  process.on('SIGINT', () => {})
  const { status, error } = spawnSync(program as string, words, {
    cwd: launch.cwd,
    env: { ...inherited, ...launch.env },
    stdio: 'inherit',
  })
  if (error) throw new Refusal('not-started', `${name} did not start (${error.message}). To start it, run:\n${line}`)
  return status ?? 1
}
