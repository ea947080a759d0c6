import { readFileSync, statSync } from 'node:fs'
import { codeOf } from './errors.ts'
import type { Machine } from './machine.ts'

/** A pid alone is reused; with its start it names one process. */
export interface ProcessId {
  pid: number
  /** Clock ticks since boot on Linux, epoch milliseconds elsewhere. */
  start: string
}

export interface ProcessRow extends ProcessId {
  parent: number
}

/** `/proc/<pid>/stat`. A zombie has ended, so it gives undefined. */
export function parseProcStat(text: string): ProcessRow | undefined {
  // The program's name comes second, and may itself hold spaces and brackets.
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ')
  const [state, parent] = fields
  const start = fields[19]
  return start && state !== 'Z' ? { pid: Number.parseInt(text, 10), parent: Number(parent), start } : undefined
}

/** Lines of `ps -o pid=,ppid=,state=,lstart=` in UTC. */
export function parsePs(text: string): ProcessRow[] {
  return [...text.matchAll(/^ *(\d+) +(\d+) +[^Z\s]\S* +(.+)$/gm)].map(([, pid, parent, date]) => ({
    pid: Number(pid),
    parent: Number(parent),
    start: String(Date.parse(`${date} UTC`)),
  }))
}

const windowsListing =
  'Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object { ' +
  "'{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds() }"

export function parseWindowsListing(text: string): ProcessRow[] {
  return [...text.matchAll(/^(\d+) (\d+) (\d+)\r?$/gm)].map(([, pid, parent, start = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    start,
  }))
}

function output({ env }: Machine, command: string, args: string[]): string | undefined {
  // Loaded late: on Linux no hook needs it.
  const { spawnSync } = process.getBuiltinModule('node:child_process')
  const options = { env: { ...env, LC_ALL: 'C', TZ: 'UTC' }, timeout: 5000, windowsHide: true }
  const { error, stdout } = spawnSync(command, args, { ...options, encoding: 'utf8' })
  return error ? undefined : stdout
}

function readProc(path: string): string | undefined {
  try {
    return readFileSync(`/proc/${path}`, 'latin1')
  } catch {
    return undefined
  }
}

/** Looks processes up by pid. Outside Linux that starts one program, at the first look-up, so keep it for a batch. */
export function processTable(machine: Machine): (pid: number) => ProcessRow | undefined {
  if (machine.platform === 'linux') return (pid) => parseProcStat(readProc(`${pid}/stat`) ?? '')
  const list = (): ProcessRow[] =>
    machine.platform === 'win32'
      ? parseWindowsListing(output(machine, 'powershell.exe', ['-NoProfile', '-Command', windowsListing]) ?? '')
      : parsePs(output(machine, 'ps', ['-A', '-o', 'pid=,ppid=,state=,lstart=']) ?? '')
  let rows: ProcessRow[] | undefined
  return (pid) => {
    if (!pidExists(pid)) return undefined
    rows ??= list()
    return rows.find((row) => row.pid === pid)
  }
}

export function pidExists(pid: number): boolean {
  if (!Number.isInteger(pid) || pid <= 0) return false
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) === 'EPERM'
  }
}

/** Undefined if no such process runs. */
export function processStart(machine: Machine, pid: number): string | undefined {
  return processTable(machine)(pid)?.start
}

export function isAlive(machine: Machine, { pid, start }: ProcessId): boolean {
  const found = processStart(machine, pid)
  // A sandbox can forbid listing processes, and that is no sign of death.
  return found === undefined ? machine.platform !== 'linux' && pidExists(pid) : found === start
}

/** The parent of a process, then its parent, and so on. */
export function processAncestors(machine: Machine, pid = process.pid): ProcessId[] {
  const find = processTable(machine)
  const ancestors: ProcessId[] = []
  for (let child = find(pid); child; ) {
    const parent = find(child.parent)
    // Windows keeps a dead parent's pid, which a younger process may have taken.
    if (!parent || Number(parent.start) > Number(child.start) || ancestors.some(({ pid }) => pid === parent.pid)) break
    ancestors.push({ pid: parent.pid, start: parent.start })
    child = parent
  }
  return ancestors
}

/** `/proc/locks`: the pid that holds each lock, by inode. The device is left out: btrfs and overlays show another. */
export function parseProcLocks(text: string): Map<string, number> {
  const held = text.matchAll(/^\d+: FLOCK +\w+ +\w+ +(\d+) +\w+:\w+:(\d+) /gm)
  return new Map([...held].map(([, pid, inode = '']) => [inode, Number(pid)]))
}

/** `lsof -F pn`: the pid that has each file open. */
export function parseLsof(text: string): Map<string, number> {
  const holders = new Map<string, number>()
  let pid = 0
  for (const line of text.split('\n')) {
    if (line.startsWith('p')) pid = Number(line.slice(1))
    if (line.startsWith('n')) holders.set(line.slice(1), pid)
  }
  return holders
}

/** The pid that holds each of these lock files (real paths), never taking a lock. Undefined if that cannot be known. */
export function lockHolders(machine: Machine, files: string[]): Map<string, number> | undefined {
  if (machine.platform === 'win32') return undefined
  if (machine.platform !== 'linux') {
    const open = output(machine, 'lsof', ['-w', '-F', 'pn', '--', ...files])
    return open === undefined ? undefined : parseLsof(open)
  }
  const locks = readProc('locks')
  if (locks === undefined) return undefined
  const byInode = parseProcLocks(locks)
  return new Map(
    files.flatMap((file) => {
      const pid = byInode.get(String(statSync(file, { bigint: true, throwIfNoEntry: false })?.ino))
      return pid === undefined ? [] : [[file, pid]]
    }),
  )
}
