import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { assertThrowaway } from '../../src-main/testing/home.ts'

const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`

/** Runs a launch in a real terminal: a tmux server of its own, on a socket inside the throwaway home. */
export function openTerminal(home, { argv, cwd, env: additions = {} }) {
  const env = { ...home.env, TERM: 'xterm-256color', ...additions }
  assertThrowaway(env)
  const name = join(home.root, randomUUID().slice(0, 8))
  const tmux = (...args) =>
    execFileSync('tmux', ['-u', '-S', `${name}.sock`, '-f', `${name}.conf`, ...args], {
      env,
      encoding: 'utf8',
    }).trimEnd()
  home.write(`${name}.conf`, 'set -g remain-on-exit on\nset -g status off\n')
  // A packet is longer than the longest command that tmux takes.
  home.write(`${name}.sh`, `exec ${argv.map(quote).join(' ')}\n`)
  tmux('new-session', '-d', '-x', '160', '-y', '50', '-c', cwd, '/bin/sh', `${name}.sh`)
  const pid = Number(tmux('display', '-p', '#{pane_pid}'))
  const screen = () => tmux('capture-pane', '-p', '-J', '-S', '-200')
  const ended = () => tmux('display', '-p', '#{pane_dead}') === '1'
  const press = (key: string) => tmux('send-keys', key)

  /** A busy agent may drop a key. Name it as `lostKey` to press it again while nothing happens, until it `isTaken`. */
  async function waitUntil(holds, failure, { lostKey = '', isTaken = () => false } = {}) {
    let pressedAt = Date.now()
    function pressAgain() {
      if (!lostKey || isTaken() || Date.now() - pressedAt < 5000) return false
      press(lostKey)
      pressedAt = Date.now()
      return false
    }
    try {
      await expect.poll(async () => (await holds()) || pressAgain(), { timeout: 120_000 }).toBe(true)
    } catch {
      throw new Error(`${failure}. The screen:\n${screen()}`)
    }
  }

  function waitFor(shown: string | RegExp, options?) {
    const holds = () => (typeof shown === 'string' ? screen().includes(shown) : shown.test(screen()))
    return waitUntil(holds, `"${shown}" was never shown`, options)
  }

  async function kill(signal = 'SIGKILL') {
    if (!ended()) process.kill(-pid, signal)
    await expect.poll(ended).toBe(true)
  }

  return {
    pid,
    screen,
    ended,
    waitFor,
    waitUntil,
    /** A key by its tmux name: `Enter`, `Escape`, `C-c`. */
    press,
    /** Types one line and sends it. */
    async type(line: string) {
      const times = () => screen().split(line.slice(-30)).length
      const before = times()
      // As a bracketed paste, since an agent may take the Enter that follows fast typing for a new line.
      tmux('set-buffer', '--', line)
      tmux('paste-buffer', '-p')
      await waitUntil(() => times() > before, `"${line}" was never shown`)
      press('Enter')
    },
    /** Signals the agent and all that it started in this terminal, and waits for it to end. */
    kill,
    async close() {
      await kill()
      tmux('kill-server')
    },
  }
}
