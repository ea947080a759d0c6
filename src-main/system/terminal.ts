import { spawn } from 'node:child_process'
import { codeOf, messageOf } from './errors.ts'
import { writeFileAtomic } from './files.ts'
import { findPowerShell } from './installed.ts'
import type { Machine } from './machine.ts'
import { quote } from './shell.ts'

export interface TerminalRequest {
  /** From `launchLine`. */
  line: string
  title: string
  /** Where to write the script that the terminal runs. The platform's extension is added. */
  scriptFile: string
  /**
   * For a launch with nobody there. The script makes this folder, and does nothing if it exists. Where no window can
   * open, the script runs in a detached tmux.
   */
  once?: string
}

export type TerminalResult = { opened: true; terminal: string } | { opened: false; reason: string }

interface Terminal {
  name: string
  argv: [string, ...string[]]
}

/** Each with what comes before the script. The desktop's own choice is first. */
const linuxTerminals: [string, ...string[]][] = [
  ['xdg-terminal-exec'],
  ['x-terminal-emulator', '-e'],
  ['ptyxis', '--'],
  ['gnome-terminal', '--'],
  ['konsole', '-e'],
  ['xfce4-terminal', '-x'],
  ['ghostty', '-e'],
  ['kitty'],
  ['alacritty', '-e'],
  ['wezterm', 'start', '--'],
  ['foot'],
  ['xterm', '-e'],
]

/** Runs the line in the person's own shell, whose start-up files put the agents on the path, and leaves it open. */
function terminalScript(platform: NodeJS.Platform, { line, title, once }: TerminalRequest): string {
  const plainTitle = quote(platform, title.replace(/\p{Cc}/gu, ' '))
  // Without the byte order mark, Windows PowerShell reads a script in the local code page.
  if (platform === 'win32') {
    const guard = once && `if (-not (New-Item -ItemType Directory ${quote(platform, once)} -EA Ignore)) { exit }\r\n`
    return `\ufeff${guard ?? ''}$Host.UI.RawUI.WindowTitle = Write-Output ${plainTitle}\r\n${line}\r\n`
  }
  return [
    '#!/bin/sh',
    ...(once ? [`mkdir -m 700 ${quote(platform, once)} 2>/dev/null || exit 0`] : []),
    String.raw`printf '\033]0;%s\007' ${plainTitle}`,
    '[ -n "$SHELL" ] || export SHELL=/bin/sh',
    'case "$SHELL" in */bash | */zsh | */fish) shell=$SHELL ;; *) shell=/bin/sh ;; esac',
    `exec "$shell" -i -c ${quote(platform, `${line}; exec "$SHELL"`)}`,
    '',
  ].join('\n')
}

function ownTerminal(machine: Machine, setting: string, script: string): Terminal {
  const { platform } = machine
  const template = setting.includes('{script}') ? setting : `${setting} {script}`
  // The path arrives quoted, so quotes that the person put around it go.
  const command = template.replace(/(["']?)\{script\}\1/g, () => quote(platform, script))
  const argv: Terminal['argv'] =
    platform === 'win32' ? [findPowerShell(machine), '-NoProfile', '-Command', command] : ['/bin/sh', '-c', command]
  return { name: setting, argv }
}

/** A window in the tmux session `baton`, which the second command makes where the first finds none. */
function detachedTmux(window: string, script: string): Terminal[] {
  const name = 'tmux (`tmux attach -t baton`)'
  const run = ['-n', window, '/bin/sh', script]
  return [
    { name, argv: ['tmux', 'new-window', '-d', '-t', '=baton:', ...run] },
    { name, argv: ['tmux', 'new-session', '-d', '-s', 'baton', ...run] },
  ]
}

/** The terminals to try, best first. */
export function terminalsFor(
  machine: Machine,
  script: string,
  title: string,
  setting: string,
  unattended = false,
): Terminal[] {
  const { env, platform } = machine
  if (setting.trim()) return [ownTerminal(machine, setting.trim(), script)]
  if (platform === 'win32') {
    const args = quote(platform, `-NoExit -ExecutionPolicy Bypass -File "${script}"`)
    const powerShell = findPowerShell(machine)
    const command = `Start-Process ${quote(platform, powerShell)} ${args}`
    return [{ name: 'PowerShell', argv: [powerShell, '-NoProfile', '-Command', command] }]
  }
  // tmux expands formats in a name, and those can run commands.
  const name = title.replace(/[^\p{L}\p{N} _-]+/gu, ' ')
  const tmux: Terminal[] = env.TMUX
    ? [{ name: 'tmux', argv: ['tmux', 'new-window', ...(unattended ? ['-d'] : []), '-n', name, '/bin/sh', script] }]
    : []
  const detached = unattended ? detachedTmux(name, script) : []
  if (platform === 'darwin') {
    if (env.SSH_CONNECTION) return [...tmux, ...detached]
    const app = env.TERM_PROGRAM === 'iTerm.app' ? 'iTerm' : 'Terminal'
    return [...tmux, { name: app, argv: ['open', '-a', app, script] }, ...detached]
  }
  if (!env.DISPLAY && !env.WAYLAND_DISPLAY) return [...tmux, ...detached]
  const preferred = env.TERMINAL
  const known = linuxTerminals.find(([program]) => program === preferred)
  const programs: Terminal['argv'][] = preferred ? [known ?? [preferred, '-e'], ...linuxTerminals] : linuxTerminals
  return [...tmux, ...programs.map((argv): Terminal => ({ name: argv[0], argv: [...argv, script] })), ...detached]
}

/** Some terminals hand over and exit, others stay for as long as their window. One that fails does so at once. */
const patience = 1500

function start({ env, platform }: Machine, [program, ...args]: Terminal['argv']): Promise<void> {
  // The packaged command line is Electron run as Node, which every Electron app started from there would copy.
  const { ELECTRON_RUN_AS_NODE: _, ...inherited } = env
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, {
      env: inherited,
      detached: platform !== 'win32',
      stdio: 'ignore',
      windowsHide: true,
    })
    const timer = setTimeout(resolve, patience)
    const settle = (error?: Error): void => {
      clearTimeout(timer)
      if (error) reject(error)
      else resolve()
    }
    child.on('error', settle)
    child.on('exit', (code, signal) =>
      settle(code === 0 ? undefined : new Error(`it ended with ${signal ?? `code ${code}`}`)),
    )
    child.unref()
  })
}

/** Opens a terminal that runs the line. `setting` is the person's own command for that, `none`, or empty. Never throws. */
export async function openTerminal(
  machine: Machine,
  request: TerminalRequest,
  setting: string,
): Promise<TerminalResult> {
  if (setting.trim() === 'none') return { opened: false, reason: 'The terminal setting is `none`.' }
  const { platform } = machine
  const script = request.scriptFile + (platform === 'win32' ? '.ps1' : platform === 'darwin' ? '.command' : '.sh')
  const terminals = terminalsFor(machine, script, request.title, setting, request.once !== undefined)
  if (terminals.length === 0) return { opened: false, reason: 'There is no display here to open a terminal on.' }
  try {
    writeFileAtomic(script, terminalScript(platform, request), 0o700)
  } catch (error) {
    return { opened: false, reason: `The terminal's script could not be written: ${messageOf(error)}` }
  }
  let reason: string | undefined
  for (const { name, argv } of terminals) {
    try {
      await start(machine, argv)
      return { opened: true, terminal: name }
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') reason ??= `${name} did not open: ${messageOf(error)}.`
    }
  }
  return { opened: false, reason: reason ?? 'No terminal program was found. Name yours in the terminal setting.' }
}
