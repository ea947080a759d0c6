import { type SpawnSyncReturns, spawn, spawnSync } from 'node:child_process'
import { Refusal } from './errors.ts'
import { findProgram } from './installed.ts'
import type { Env, Machine } from './machine.ts'
import { holdsHome, nearestCheckout } from './worktree.ts'

interface GitCommand {
  program: string
  args: string[]
  options: { cwd: string; env: Env; windowsHide: true }
}

/** Every run of git starts here. Git then runs no hook or monitor of the repository's, and only `fetch` and `push` go online. */
export function gitCommand(machine: Machine, cwd: string, args: string[]): GitCommand {
  const program = findProgram(machine, 'git')
  if (!program) throw new Refusal('git-failed', 'git is not installed, or not on the PATH.')
  // Baton may itself run inside a git hook, whose variables would point git at another repository or index.
  const inherited = Object.entries(machine.env).filter(
    ([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)$/.test(name),
  )
  const env = {
    ...Object.fromEntries(inherited),
    // Without optional locks, `git status` never rewrites the person's index.
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
    LC_ALL: 'C',
    // A partial clone fetches any object that it lacks. Older versions of git know only the second variable.
    ...(args[0] !== 'fetch' && args[0] !== 'push' && { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' }),
  }
  const guards = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false']
  return { program, args: [...guards, ...args], options: { cwd, env, windowsHide: true } }
}

export function runGitSync(machine: Machine, cwd: string, args: string[]): SpawnSyncReturns<string> {
  const command = gitCommand(machine, cwd, args)
  return spawnSync(command.program, command.args, { ...command.options, encoding: 'utf8', maxBuffer: 1 << 28 })
}

/** With `--progress`, git that is silent for this long has hung. */
const silenceMs = 120_000

/** Turns off the dialogs of git, ssh and credential helpers, whatever command the person has set for each. */
const noQuestions = { GIT_ASKPASS: '', SSH_ASKPASS: '', SSH_ASKPASS_REQUIRE: 'never', GCM_INTERACTIVE: 'never' }

/** Fetches or pushes in a bare repository with nobody there to answer. `output` is the end of git's messages. */
export function runGitUnattended(
  machine: Machine,
  repository: string,
  args: string[],
  signal?: AbortSignal,
): Promise<{ ok: boolean; output: string }> {
  signal?.throwIfAborted()
  const command = gitCommand(machine, repository, args)
  const env = { ...command.options.env, ...noQuestions, GIT_DIR: repository }
  // In a session of its own, ssh has no terminal on which to ask for a passphrase.
  const detached = machine.platform !== 'win32'
  const child = spawn(command.program, command.args, {
    ...{ ...command.options, env, detached },
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  let output = ''
  function stop(): void {
    if (child.pid && child.exitCode === null && !child.signalCode) process.kill(detached ? -child.pid : child.pid)
    child.stderr.destroy()
  }
  const silence = setTimeout(() => {
    output += `\nNo answer in ${silenceMs / 1000} seconds.`
    stop()
  }, silenceMs)
  signal?.addEventListener('abort', stop)
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    output = (output + text).slice(-20_000)
    silence.refresh()
  })
  // An ssh that stays behind to share its connection may keep the pipe open.
  child.on('exit', () => setTimeout(stop, 1000).unref())
  return new Promise<{ ok: boolean; output: string }>((resolve, reject) => {
    child.on('error', (error) => reject(new Refusal('git-failed', `git could not be started (${error.message}).`)))
    child.on('close', (code) => (signal?.aborted ? reject(signal.reason) : resolve({ ok: code === 0, output })))
  }).finally(() => {
    clearTimeout(silence)
    signal?.removeEventListener('abort', stop)
  })
}

/** The oldest git that Baton is tested with. */
export const oldestGit = '2.30'

/**
 * What a read-only git command prints, without its last newline; undefined if git, the project or the answer is
 * missing.
 */
export function askGit(machine: Machine, folder: string, ...args: string[]): string | undefined {
  const checkout = nearestCheckout(folder)
  if ((checkout && holdsHome(machine, checkout.worktree)) || !findProgram(machine, 'git')) return undefined
  const { status, stdout } = runGitSync(machine, folder, args)
  return status === 0 ? stdout.replace(/\n$/, '') : undefined
}
