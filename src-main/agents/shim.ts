import { existsSync, readFileSync } from 'node:fs'
import { Refusal } from '../system/errors.ts'
import { unlessMissing, writeFileAtomic } from '../system/files.ts'
import { dataFolder, type Machine, pathsOf } from '../system/machine.ts'
import { moveToApplications, programFile, runsFromTemporaryPath } from '../system/programs.ts'
import { commandLine, quote } from '../system/shell.ts'
import type { ShimCommand } from './hooks.ts'
import { batchShim, powerShellShim, withForwardSlashes, wordForBothShells } from './shim-windows.ts'

// Agents' settings name only the shim, so Baton can move or be upgraded without touching them or losing Codex's trust.

/** The copy of Baton that a shim starts. `runtime` is Node or, in the app, Electron run as Node. */
export interface Installation {
  runtime: string
  cli: string
  hook: string
}

const thisInstallation = (): Installation => ({
  runtime: process.execPath,
  cli: programFile('cli'),
  hook: programFile('hook'),
})

/** Only Electron can look inside the app's archive, so the archive stands for what it holds. */
const onDisk = (file: string): string => file.replace(/(?<=\.asar)[\\/].*/, '')

const inBin = (machine: Machine, name: string): string => pathsOf(machine).join(dataFolder(machine), 'bin', name)

/** The shim as agents' settings name it. */
export function shimFile(machine: Machine): string {
  return inBin(machine, machine.platform === 'win32' ? 'baton.cmd' : 'baton')
}

export function shimCommand(machine: Machine, ...args: string[]): ShimCommand {
  const shim = shimFile(machine)
  if (machine.platform !== 'win32')
    return { argv: [shim, ...args], line: commandLine(machine.platform, [shim, ...args]) }
  // Only cmd runs a .cmd file, and this line means the same to cmd and to PowerShell.
  return { argv: ['cmd', '/d', '/c', 'call', shim, ...args], line: `cmd /d /c call "${shim}" ${args.join(' ')}` }
}

function shellShim({ data, runtime, cli, hook }: Installation & { data: string }): string {
  const word = (text: string): string => quote('linux', text)
  return [
    '#!/bin/sh',
    `export BATON_HOME=${word(data)} ELECTRON_RUN_AS_NODE=1`,
    `[ "$1" = hook ] || exec ${word(runtime)} ${word(cli)} "$@"`,
    '# If Baton was removed, the agent goes on without it.',
    `[ -x ${word(runtime)} ] && [ -e ${word(onDisk(hook))} ] || exit 0`,
    `exec ${word(runtime)} ${word(hook)} "$@"`,
    '',
  ].join('\n')
}

/**
 * The scripts in `bin`, by name. The data folder is written into each, since an agent may start one with another
 * environment than the person's.
 */
export function shimTexts(machine: Machine, installation = thisInstallation()): Record<string, string> {
  const paths = { ...installation, data: dataFolder(machine) }
  if (machine.platform !== 'win32') return { baton: shellShim(paths) }
  const [data = '', runtime = '', cli = '', hook = ''] = [paths.data, paths.runtime, paths.cli, paths.hook].map(
    withForwardSlashes,
  )
  return {
    'baton.cmd': batchShim(paths, onDisk(paths.hook)),
    'baton.ps1': powerShellShim(paths),
    baton: shellShim({ data, runtime, cli, hook }),
  }
}

const recordOf = (machine: Machine): string => pathsOf(machine).join(dataFolder(machine), 'setup', 'installation.json')

export function writeShim(machine: Machine, installation = thisInstallation()): void {
  if (runsFromTemporaryPath(machine, installation.runtime)) throw new Refusal('not-installed', moveToApplications)
  for (const [name, text] of Object.entries(shimTexts(machine, installation)))
    writeFileAtomic(inBin(machine, name), text, 0o700)
  writeFileAtomic(recordOf(machine), JSON.stringify(installation))
}

/** A packet names the shim, also for a person who never ran set-up. */
export function ensureShim(machine: Machine): void {
  const isWhole = Object.keys(shimTexts(machine)).every((name) => existsSync(inBin(machine, name)))
  if ((!isWhole || findMissingFromShim(machine)) && !runsFromTemporaryPath(machine)) writeShim(machine)
}

/** Whether there is a shim that starts another copy of Baton than this one, as after a move or an upgrade. */
export function isShimOutOfDate(machine: Machine, installation = thisInstallation()): boolean {
  if (!existsSync(shimFile(machine)) || runsFromTemporaryPath(machine, installation.runtime)) return false
  return Object.entries(shimTexts(machine, installation)).some(
    ([name, text]) => unlessMissing(() => readFileSync(inBin(machine, name), 'utf8')) !== text,
  )
}

/** The shim, or a program that it starts, if that is gone. */
export function findMissingFromShim(machine: Machine): string | undefined {
  const record = unlessMissing(() => JSON.parse(readFileSync(recordOf(machine), 'utf8')) as Installation)
  const programs = Object.values(record ?? {}).map(onDisk)
  return [shimFile(machine), ...programs].find((file) => !existsSync(file))
}

/** Baton's command as an agent types it in its shell, where Baton is not on the `PATH`. */
export function agentCommand(machine: Machine): string {
  const shim = inBin(machine, 'baton')
  return machine.platform === 'win32' ? wordForBothShells(shim) : quote(machine.platform, shim)
}

/** The same as a sentence for the skill. */
export function commandAdvice(machine: Machine): string {
  const usual = `Where \`baton\` is not on the PATH, run \`${agentCommand(machine)}\`.`
  if (machine.platform !== 'win32') return usual
  const batch = commandLine('win32', [inBin(machine, 'baton.cmd')])
  return `${usual} If PowerShell may not run scripts, run \`${batch}\`, and keep each argument on one line.`
}
