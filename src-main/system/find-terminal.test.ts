/** @module-tag programs */

import { execFileSync } from 'node:child_process'
import { chmodSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { makeHome } from '../testing/home.ts'
import { goToTerminal } from './find-terminal.ts'

/** Real tmux servers, whose sockets lie in the throwaway home. */
function setUp() {
  const home = makeHome()
  const env = { ...home.env, TERM: 'xterm', SHELL: '/bin/sh' }
  const outside = join(home.root, 'outside.sock')
  const run = (...args) => execFileSync('tmux', ['-u', '-f', '/dev/null', ...args], { env, encoding: 'utf8' }).trim()
  const tmux = (...args) => run('-L', 'work', ...args)
  const servers = [['-L', 'work']]
  onTestFinished(() => {
    for (const server of servers) run(...server, 'kill-server')
    home.remove()
  })
  const agent = home.write(join(home.root, 'agent'), '#!/bin/sh\nread line\n')
  chmodSync(agent, 0o700)
  const cwd = join(home.folder, 'my shop')
  mkdirSync(cwd)
  tmux('new-session', '-d', '-s', 'other', 'cat')
  tmux('new-session', '-d', '-s', 'my shop', '-c', cwd, 'cat')
  const start = () =>
    Number(tmux('new-window', '-d', '-P', '-F', '#{pane_pid}', '-t', 'my shop:', '-c', cwd, `exec ${agent}`))

  /** A terminal that is no tmux as far as Baton can see, since its socket lies elsewhere. */
  function inOutsideTerminal(command) {
    servers.push(['-S', outside])
    return Number(run('-S', outside, 'new-session', '-d', '-P', '-F', '#{pane_pid}', command))
  }
  const go = (pid) => goToTerminal(home.machine, { pid, command: 'agent', cwd })
  return { tmux, start, inOutsideTerminal, go }
}

test("switches the person's terminal to the agent's pane, or gives the line that attaches one", async () => {
  const { tmux, start, inOutsideTerminal, go } = setUp()
  const [first, second] = [start(), start()]
  expect(await go(first)).toEqual({
    shown: false,
    place: 'tmux, in my shop:1.0',
    line: expect.stringMatching(/attach/),
  })

  inOutsideTerminal('TMUX= tmux -L work attach -t other')
  const onScreen = () => tmux('list-clients', '-F', '#{session_name} #{pane_pid}')
  await expect.poll(onScreen, { timeout: 10_000 }).toContain('other')
  expect(await go(second)).toEqual({ shown: true, place: 'tmux, in my shop:2.0', line: null })
  expect(onScreen()).toBe(`my shop ${second}`)
})

test('finds an agent without a process of its own by its folder, and does not guess between two', async () => {
  const { start, go } = setUp()
  expect((await go(null)).place).toBeNull()
  start()
  await expect.poll(async () => (await go(null)).place, { timeout: 10_000 }).toBe('tmux, in my shop:1.0')
  start()
  await expect
    .poll(async () => (await go(null)).place, { timeout: 10_000 })
    .toBe('tmux, in one of my shop:1.0, my shop:2.0')
})

test('in any other terminal, it says where the agent runs', async () => {
  const { inOutsideTerminal, go } = setUp()
  const pid = inOutsideTerminal('exec cat')
  await expect.poll(async () => (await go(pid)).place, { timeout: 10_000 }).toMatch(/^tmux, on (pts\/|ttys)\d+$/)
})
