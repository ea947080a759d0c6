import { readFileSync } from 'node:fs'
import { findPowerShell } from './installed.ts'
import type { Machine } from './machine.ts'

/** A process's arguments, its program first. Unless `exact`, the system lost their quoting and these are its words. */
export interface ProcessArguments {
  words: string[]
  exact: boolean
}

/** Windows keeps one string, in which a quote groups words and backslashes matter only before a quote. */
export function splitWindowsCommandLine(line: string): string[] {
  const words = line.match(/(?:\\[\\"]|"(?:\\[\\"]|[^"])*"|[^\s"])+/g) ?? []
  return words.map((word) =>
    word.replace(/(\\*)"/g, (_, slashes: string) => '\\'.repeat(slashes.length >> 1) + (slashes.length % 2 ? '"' : '')),
  )
}

function runQuietly({ env }: Machine, program: string, args: string[]): Promise<string> {
  // Loaded late: on Linux no hook needs it.
  const { execFile } = process.getBuiltinModule('node:child_process')
  return new Promise((resolve) => {
    execFile(program, args, { env, timeout: 5000, windowsHide: true }, (error, stdout) =>
      resolve(error ? '' : stdout.trim()),
    )
  })
}

/** Undefined if the process is gone, or cannot be looked at. */
export async function readProcessArguments(machine: Machine, pid: number): Promise<ProcessArguments | undefined> {
  if (machine.platform === 'linux') {
    try {
      const text = readFileSync(`/proc/${pid}/cmdline`, 'utf8')
      // A program that sets its own title leaves one word and padding.
      const retitled = /^[^\0]*\0{2,}$/.test(text)
      return text === '' || retitled ? undefined : { words: text.slice(0, -1).split('\0'), exact: true }
    } catch {
      return undefined
    }
  }
  if (machine.platform === 'win32') {
    const query = `[Console]::OutputEncoding = [Text.Encoding]::UTF8; (Get-CimInstance Win32_Process -Filter 'ProcessId = ${pid}').CommandLine`
    const line = await runQuietly(machine, findPowerShell(machine), [
      '-NoProfile',
      '-NonInteractive',
      '-Command',
      query,
    ])
    return line ? { words: splitWindowsCommandLine(line), exact: true } : undefined
  }
  const line = await runQuietly(machine, 'ps', ['-ww', '-o', 'args=', '-p', String(pid)])
  // Brackets hold a tool rule together, and braces hold JSON.
  return line ? { words: line.match(/\{.*?\}(?= --|$)|(?:\([^()]*\)|\S)+/gs) ?? [], exact: false } : undefined
}
