import { execFile } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { realPath, unlessMissing } from './files.ts'
import type { Machine } from './machine.ts'
import { processAncestors } from './processes.ts'
import { commandLine } from './shell.ts'

/** An agent's process, as far as it is known. */
export interface AgentProcess {
  pid: number | null
  /** The program's name, and the folder that it runs in. */
  command: string
  cwd: string
}

export interface TerminalLocation {
  /** Whether a terminal now shows it. */
  shown: boolean
  /** Such as `tmux, in shop:2.0`, or `iTerm, on ttys004`. Null if no terminal of its own was found. */
  place: string | null
  /** A command that attaches to its tmux session, where no terminal is attached. */
  line: string | null
}

interface Pane {
  socket: string
  id: string
  tty: string
  session: string
  name: string
  cwd: string
}

/** Empty where the program is missing or fails. */
function ask({ env }: Machine, program: string, ...args: string[]): Promise<string> {
  return new Promise((resolve) => execFile(program, args, { env, timeout: 5000 }, (_error, stdout) => resolve(stdout)))
}

/** The server that Baton runs in, and those that tmux keeps in its usual folder. */
function listSockets({ env }: Machine): string[] {
  const folder = join(env.TMUX_TMPDIR || '/tmp', `tmux-${process.getuid?.()}`)
  const usual = (unlessMissing(() => readdirSync(folder)) ?? []).map((name) => join(folder, name))
  return [...new Set([...(env.TMUX ? [env.TMUX.replace(/(,-?\d+){2}$/, '')] : []), ...usual].map(realPath))]
}

async function listPanes(machine: Machine): Promise<Pane[]> {
  // tmux keeps colons out of a session's name.
  const format =
    '#{pane_id} #{pane_tty} #{session_id} #{session_name}:#{window_index}.#{pane_index} #{pane_current_path}'
  const panes: Pane[] = []
  for (const socket of listSockets(machine)) {
    const text = await ask(machine, 'tmux', '-u', '-S', socket, 'list-panes', '-a', '-F', format)
    for (const match of text.matchAll(/^(%\d+) \/dev\/(\S+) (\$\d+) ([^:\n]*:\d+\.\d+) (.*)$/gm)) {
      const [, id = '', tty = '', session = '', name = '', cwd = ''] = match
      panes.push({ socket, id, tty, session, name, cwd })
    }
  }
  return panes
}

async function listProcesses(
  machine: Machine,
  ...which: string[]
): Promise<{ pid: number; tty: string; line: string }[]> {
  const text = await ask(machine, 'ps', '-ww', '-o', 'pid=', '-o', 'tty=', '-o', 'args=', ...which)
  return [...text.matchAll(/^ *(\d+) +(\S+) +(.*)$/gm)].map(([, pid, tty = '', line = '']) => ({
    pid: Number(pid),
    tty: /^\?+$/.test(tty) ? '' : tty,
    line,
  }))
}

/** Some agents work in a background service, which has no terminal. Their window runs in the session's folder. */
async function findByFolder(machine: Machine, panes: Pane[], { command, cwd }: AgentProcess): Promise<Pane[]> {
  const near = panes.filter((pane) => realPath(pane.cwd) === realPath(cwd))
  if (near.length === 0) return []
  const processes = await listProcesses(machine, '-t', [...new Set(near.map(({ tty }) => tty))].join(','))
  // The second word is the program where Node runs it.
  const runsIt = (line: string): boolean => line.split(' ', 2).some((word) => basename(word, '.js') === command)
  return near.filter(({ tty }) => processes.some((one) => one.tty === tty && runsIt(one.line)))
}

async function showPane(machine: Machine, { socket, id, session, name }: Pane): Promise<TerminalLocation> {
  const tmux = (...args: string[]): Promise<string> => ask(machine, 'tmux', '-S', socket, ...args)
  await tmux('select-window', '-t', id, ';', 'select-pane', '-t', id)
  const clients = (await tmux('list-clients', '-F', '#{client_activity} #{session_id} #{client_name}'))
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(' '))
    .sort(([a], [b]) => Number(b) - Number(a))
  const latest = clients[0]?.[2]
  if (latest && !clients.some(([, attached]) => attached === session))
    await tmux('switch-client', '-c', latest, '-t', id)
  const line = latest ? null : commandLine(machine.platform, ['tmux', '-S', socket, 'attach', '-t', id])
  return { shown: latest !== undefined, place: `tmux, in ${name}`, line }
}

/** The program that owns a terminal is the nearest ancestor that does not run in it. */
async function nameTerminal(machine: Machine, pid: number, tty: string): Promise<string | null> {
  const pids = processAncestors(machine, pid).map((ancestor) => ancestor.pid)
  const rows = pids.length > 0 ? await listProcesses(machine, '-p', pids.join(',')) : []
  const lines = pids.flatMap((one) => rows.find((row) => row.pid === one && row.tty !== tty)?.line ?? [])
  const app = lines.map((line) => /([^/]+)\.app\//.exec(line)?.[1]).find(Boolean)
  const program = app ?? basename(lines[0]?.split(' ')[0] ?? '').replace(/:$/, '')
  return program ? `${program}, on ${tty}` : tty
}

/** Brings an agent's tmux pane forward. Anywhere else it only says where the agent runs. */
export async function goToTerminal(machine: Machine, sought: AgentProcess): Promise<TerminalLocation> {
  const unseen = { shown: false, place: null, line: null }
  if (machine.platform === 'win32') return unseen
  const { pid } = sought
  const tty = pid ? (await listProcesses(machine, '-p', String(pid)))[0]?.tty : undefined
  const panes = await listPanes(machine)
  const found = tty ? panes.filter((pane) => pane.tty === tty) : await findByFolder(machine, panes, sought)
  const [pane] = found
  // A window that is linked into several sessions is listed once for each.
  if (pane && found.every((other) => other.tty === pane.tty)) return showPane(machine, pane)
  if (pane) return { ...unseen, place: `tmux, in one of ${found.map(({ name }) => name).join(', ')}` }
  return { ...unseen, place: pid && tty ? await nameTerminal(machine, pid, tty) : null }
}
