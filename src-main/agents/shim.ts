import { existsSync, readFileSync } from 'node:fs'
import { unlessMissing, writeFileAtomic } from '../system/files.ts'
import { dataFolder, type Machine, pathsOf } from '../system/machine.ts'
import { programFile } from '../system/programs.ts'
import { commandLine, quote } from '../system/shell.ts'
import type { Command } from './hooks.ts'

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

export function shimFile(machine: Machine): string {
  return pathsOf(machine).join(dataFolder(machine), 'bin', machine.platform === 'win32' ? 'baton.cmd' : 'baton')
}

export function shimCommand(machine: Machine, ...args: string[]): Command {
  const shim = shimFile(machine)
  if (machine.platform !== 'win32')
    return { argv: [shim, ...args], line: commandLine(machine.platform, [shim, ...args]) }
  // Only cmd runs a .cmd file, and this line means the same to cmd and to PowerShell.
  return { argv: ['cmd', '/d', '/c', 'call', shim, ...args], line: `cmd /d /c call "${shim}" ${args.join(' ')}` }
}

/** The data folder is written in, since an agent may start the shim with another environment than the person's. */
export function shimText(machine: Machine, { runtime, cli, hook } = thisInstallation()): string {
  if (machine.platform === 'win32') {
    const literal = (text: string): string => text.replaceAll('%', '%%')
    return [
      '@echo off',
      'setlocal DisableDelayedExpansion',
      // cmd reads this file in the console's code page, and a user's name may lie outside it.
      ...(/[^ -~]/.test(dataFolder(machine) + runtime + cli) ? ['chcp 65001 >nul'] : []),
      `set "BATON_HOME=${literal(dataFolder(machine))}"`,
      'set ELECTRON_RUN_AS_NODE=1',
      `set "program=${literal(cli)}"`,
      `if "%~1"=="hook" set "program=${literal(hook)}"`,
      `if "%~1"=="hook" if not exist "${literal(onDisk(hook))}" exit /b 0`,
      `"${literal(runtime)}" "%program%" %*`,
      '',
    ].join('\r\n')
  }
  const word = (text: string): string => quote(machine.platform, text)
  return [
    '#!/bin/sh',
    `export BATON_HOME=${word(dataFolder(machine))} ELECTRON_RUN_AS_NODE=1`,
    `[ "$1" = hook ] || exec ${word(runtime)} ${word(cli)} "$@"`,
    '# If Baton was removed, the agent goes on without it.',
    `[ -x ${word(runtime)} ] && [ -e ${word(onDisk(hook))} ] || exit 0`,
    `exec ${word(runtime)} ${word(hook)} "$@"`,
    '',
  ].join('\n')
}

const recordOf = (machine: Machine): string => pathsOf(machine).join(dataFolder(machine), 'setup', 'installation.json')

export function writeShim(machine: Machine, installation = thisInstallation()): void {
  writeFileAtomic(shimFile(machine), shimText(machine, installation), 0o700)
  writeFileAtomic(recordOf(machine), JSON.stringify(installation))
}

/** A packet names the shim, also for a person who never ran set-up. */
export function ensureShim(machine: Machine): void {
  if (missingFromShim(machine)) writeShim(machine)
}

/** Points a shim that exists at this copy of Baton, which may have been moved or upgraded since set-up. */
export function refreshShim(machine: Machine): void {
  const text = unlessMissing(() => readFileSync(shimFile(machine), 'utf8'))
  if (text !== undefined && text !== shimText(machine)) writeShim(machine)
}

/** The shim, or a program that it starts, if that is gone. */
export function missingFromShim(machine: Machine): string | undefined {
  const record = unlessMissing(() => JSON.parse(readFileSync(recordOf(machine), 'utf8')) as Installation)
  const programs = Object.values(record ?? {}).map(onDisk)
  return [shimFile(machine), ...programs].find((file) => !existsSync(file))
}

/** Baton's command as an agent types it in its shell, where Baton is not on the `PATH`. */
export const agentCommand = (machine: Machine): string => commandLine(machine.platform, [shimFile(machine)])
