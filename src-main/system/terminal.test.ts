import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { makeHome } from '../testing/home.ts'
import { providePowerShell } from '../testing/powershell.ts'
import { quote } from './shell.ts'
import { openTerminal, terminalsFor } from './terminal.ts'

function setUp() {
  const home = makeHome()
  onTestFinished(home.remove)
  const mark = join(home.folder, 'ran')
  const request = {
    line: `echo "it's here" > ${quote('linux', mark)}`,
    title: "coder#eyq5 '$(id)",
    scriptFile: join(home.folder, "Sam's data", 'launch'),
  }
  return {
    home,
    open: (env, setting = '') =>
      openTerminal({ ...home.machine, platform: 'linux', env: { ...home.env, ...env } }, request, setting),
    ran: () => vi.waitFor(() => expect(readFileSync(mark, 'utf8')).toBe("it's here\n"), 10_000),
    program: (name, body) => chmodSync(home.write(join(home.folder, 'bin', name), `#!/bin/sh\n${body}\n`), 0o700),
    desktop: { DISPLAY: ':9', PATH: join(home.folder, 'bin') },
  }
}

test.each(['sh {script}', 'sh "{script}"', 'sh'])("the person's own command `%s` runs the line", async (setting) => {
  const { open, ran } = setUp()
  expect(await open({}, setting)).toEqual({ opened: true, terminal: setting })
  await ran()
})

test('inside tmux it opens a window there', { tags: 'programs' }, async () => {
  const { home, open, ran } = setUp()
  const socket = join(home.root, 'tmux')
  const tmux = (...args) => home.start(['tmux', '-S', socket, ...args]).done
  await tmux('new-session', '-d')
  onTestFinished(async () => void (await tmux('kill-server')))
  expect(await open({ TMUX: `${socket},0,0` })).toEqual({ opened: true, terminal: 'tmux' })
  await ran()
  expect((await tmux('list-windows', '-F', '#W')).stdout).toContain('coder eyq5')
})

test('with nobody there and no display it starts tmux, and runs a script once', { tags: 'programs' }, async () => {
  const { home } = setUp()
  onTestFinished(async () => void (await home.start(['tmux', 'kill-server']).done))
  const log = home.write(join(home.folder, 'log'), '')
  for (const name of ['a', 'a', 'b']) {
    const scriptFile = join(home.folder, name)
    const request = { line: `echo ${name} >> ${log}`, title: name, scriptFile, once: `${scriptFile}.started` }
    expect(await openTerminal({ ...home.machine, platform: 'linux' }, request, '')).toMatchObject({ opened: true })
  }
  const windows = async () => (await home.start(['tmux', 'list-windows', '-t', 'baton', '-F', '#W']).done).stdout
  await expect.poll(windows, { timeout: 10_000 }).toBe('a\nb\n')
  await expect.poll(() => readFileSync(log, 'utf8').split('\n').sort(), { timeout: 10_000 }).toEqual(['', 'a', 'b'])
})

test('PowerShell runs such a script once too', { tags: 'programs' }, async () => {
  const { home } = setUp()
  const run = providePowerShell(home)
  const scriptFile = join(home.folder, 'launch')
  const request = { line: 'Write-Output begun', title: 'a', scriptFile, once: join(home.folder, "Sam's.started") }
  await openTerminal({ ...home.machine, platform: 'win32' }, request, 'exit #')
  expect((await run(`& '${scriptFile}.ps1'`)).stdout).toContain('begun')
  expect((await run(`& '${scriptFile}.ps1'`)).stdout).toBe('')
})

test('on a Linux desktop it goes on to the first terminal that works', async () => {
  const { open, ran, program, desktop } = setUp()
  program('gnome-terminal', 'exit 3')
  expect(await open(desktop)).toEqual({ opened: false, reason: 'gnome-terminal did not open: it ended with code 3.' })
  program('xterm', '[ "$1" = -e ] && exec "$2"')
  expect(await open(desktop)).toEqual({ opened: true, terminal: 'xterm' })
  await ran()
})

test('says why nothing opened', async () => {
  const { open, desktop } = setUp()
  expect((await open(desktop, 'none')).reason).toMatch(/setting is `none`/)
  expect((await open({})).reason).toMatch(/no display/)
  expect((await open(desktop)).reason).toMatch(/No terminal program/)
})

test('macOS and Windows use their own terminals', () => {
  const first = (platform, env, script) => terminalsFor({ platform, env }, script, 'coder', '')[0]?.argv
  expect(first('darwin', {}, '/a.command')).toEqual(['open', '-a', 'Terminal', '/a.command'])
  expect(first('darwin', { TERM_PROGRAM: 'iTerm.app' }, '/a.command')).toContain('iTerm')
  expect(first('darwin', { SSH_CONNECTION: 'x' }, '/a.command')).toBeUndefined()
  expect(first('win32', {}, "C:\\Sam's\\a.ps1").at(-1)).toBe(
    `Start-Process 'C:\\Windows\\System32\\WindowsPowerShell\\v1.0\\powershell.exe' '-NoExit -ExecutionPolicy Bypass -File "C:\\Sam''s\\a.ps1"'`,
  )
})
