import { closeSync, openSync, readFileSync, readSync, statSync } from 'node:fs'
import { codeOf } from './errors.ts'
import { findPowerShell } from './installed.ts'
import { Lookup } from './lookups.ts'
import type { Machine } from './machine.ts'

/** A pid alone is reused; with its start it names one process. */
export interface ProcessId {
  pid: number
  /** Clock ticks since boot on Linux, epoch milliseconds elsewhere. */
  start: string
}

/** A process that ran at some time. Its start is left out where only another program could tell it. */
export interface ProcessSeen {
  pid: number
  start?: string
  at?: number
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

const byPid = (rows: ProcessRow[]): Map<number, ProcessRow> => new Map(rows.map((row) => [row.pid, row]))

const windowsProcesses = new Lookup(
  (_pids: number[], machine) => [findPowerShell(machine), '-NoProfile', '-NonInteractive', '-Command', windowsListing],
  (text) => byPid(parseWindowsListing(text)),
)
const unixProcesses = new Lookup(
  () => ['ps', '-A', '-o', 'pid=,ppid=,state=,lstart='],
  (text) => byPid(parsePs(text)),
)
const openFiles = new Lookup((files: string[]) => ['lsof', '-w', '-F', 'pn', '--', ...files], parseLsof)

const processesOf = ({ platform }: Machine): Lookup<number, ProcessRow> =>
  platform === 'win32' ? windowsProcesses : unixProcesses

function readProc(path: string): string | undefined {
  try {
    return readFileSync(`/proc/${path}`, 'latin1')
  } catch {
    return undefined
  }
}

/** Outside Linux the first look at a living pid starts a program. `wait` does so at once, even in the window. */
function findProcess(machine: Machine, pid: number, wait?: true): ProcessRow | undefined {
  if (machine.platform === 'linux') return parseProcStat(readProc(`${pid}/stat`) ?? '')
  if (pidExists(pid)) return processesOf(machine).ask(machine, [pid], wait).get(pid)
  processesOf(machine).forget(pid)
  return undefined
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
  return findProcess(machine, pid, true)?.start
}

/** Notes a process that runs now, without starting a program. */
export function processSeen(machine: Machine, pid: number): ProcessSeen {
  return { pid, at: machine.now(), start: machine.platform === 'linux' ? processStart(machine, pid) : undefined }
}

/** A pid is not taken again this soon, so a process that was just seen needs no look-up. */
const justSeenMs = 60_000

/** `ps` gives a start to the second. */
const startSlackMs = 2000

let isInSandbox: boolean | undefined

/** Agents' sandboxes on Linux have a process table of their own, in which every process outside seems to have ended. */
function areProcessesHidden(): boolean {
  isInSandbox ??= /^[^\0]*(?:bwrap|codex-linux-sandbox)\0/.test(readProc('1/cmdline') ?? '')
  return isInSandbox
}

export function isAlive(machine: Machine, { pid, start, at }: ProcessSeen): boolean {
  if (machine.platform === 'linux') {
    if (areProcessesHidden()) return true
    const found = findProcess(machine, pid)
    return found !== undefined && (start ?? found.start) === found.start
  }
  if (at !== undefined && Math.abs(machine.now() - at) < justSeenMs) return pidExists(pid)
  // What is remembered of this pid may be of a process that had it before.
  if (start !== undefined) processesOf(machine).forget(pid, Math.min(Number(start), machine.now()))
  const found = findProcess(machine, pid)
  // A sandbox can forbid listing processes, and that is no sign of death.
  if (!found) return pidExists(pid)
  if (start !== undefined) return found.start === start
  // A process that took the pid over started after the other was seen.
  return at === undefined || Number(found.start) <= at + startSlackMs
}

/** The parent of a process, then its parent, and so on. */
export function processAncestors(machine: Machine, pid = process.pid): ProcessId[] {
  const ancestors: ProcessId[] = []
  for (let child = findProcess(machine, pid, true); child; ) {
    const parent = findProcess(machine, child.parent, true)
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

/** Whether a lock is held, and by which process where that can be seen. */
export type Lock = { held: true; pid?: number } | { held: false }

/** Windows refuses a read of a locked file. A read that passes proves nothing, since a lock may cover only a part. */
function isLockedOnWindows(file: string): boolean {
  try {
    const descriptor = openSync(file, 'r')
    try {
      readSync(descriptor, Buffer.alloc(1))
    } finally {
      closeSync(descriptor)
    }
    return false
  } catch (error) {
    return codeOf(error) === 'EBUSY'
  }
}

function readLocksWithLsof(machine: Machine, files: string[]): Map<string, Lock> {
  for (const file of files) {
    const changedAt = statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0
    openFiles.forget(file, Math.min(Math.floor(changedAt), machine.now()))
  }
  const locks = new Map<string, Lock>()
  for (const [file, pid] of openFiles.ask(machine, files)) {
    // Another process may have taken over from a holder that died.
    if (pid !== undefined && !pidExists(pid)) openFiles.forget(file)
    locks.set(file, pid !== undefined && pidExists(pid) ? { held: true, pid } : { held: false })
  }
  return locks
}

/** How these lock files (real paths) stand, never taking a lock. One of which nothing can be known is left out. */
export function readLocks(machine: Machine, files: string[]): Map<string, Lock> {
  if (machine.platform === 'win32')
    return new Map(files.filter(isLockedOnWindows).map((file) => [file, { held: true }]))
  if (machine.platform !== 'linux') return readLocksWithLsof(machine, files)
  const locks = files.length > 0 && !areProcessesHidden() ? readProc('locks') : undefined
  if (locks === undefined) return new Map()
  const byInode = parseProcLocks(locks)
  return new Map(
    files.map((file) => {
      const pid = byInode.get(String(statSync(file, { bigint: true, throwIfNoEntry: false })?.ino))
      return [file, pid === undefined ? { held: false } : { held: true, pid }]
    }),
  )
}
