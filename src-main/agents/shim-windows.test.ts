/** @module-tag programs */

import { chmodSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { spawnDetached } from '../system/detach.ts'
import { dataFolder } from '../system/machine.ts'
import { programFile } from '../system/programs.ts'
import { launchLine, quote } from '../system/shell.ts'
import { providePowerShell } from '../testing/powershell.ts'
import { testTeam } from '../testing/team.ts'
import { powerShellShim, wordForBothShells } from './shim-windows.ts'

// Real PowerShell, though not on Windows and not in its version 5.1.

const awkward = `it's "quoted" $(exit 9) %PATH% & \`é\` ’ \\" 漢字 ends\\\nsecond line`

function setUp() {
  const team = testTeam()
  return { ...team, powerShell: providePowerShell(team.home) }
}

test('the PowerShell shim passes text whole, with stdin and the exit code, and leaves the shell as it was', async () => {
  const { home, run, joinSession, powerShell } = setUp()
  const { id } = await joinSession()
  const paths = { data: dataFolder(home.machine), runtime: process.execPath, cli: programFile('cli') }
  const shim = home.write(join(home.folder, "Sam O'Neil", 'baton.ps1'), powerShellShim(paths))
  const baton = wordForBothShells(shim.replace(/\.ps1$/, ''))
  const lines = [
    `${baton} note add ${quote('win32', awkward)} --as '${id}'`,
    `${baton} note add 1.10 --as '${id}'`,
    "$ExecutionContext.SessionState.LanguageMode = 'ConstrainedLanguage'",
    `${baton} note add a,b --as '${id}'`,
    `(${baton} status --json | ConvertFrom-Json).instances[0].notes`,
    `'{"objective":"é"}' | ${baton} hook codex`,
    `${baton} no-such-command`,
    '"code $LASTEXITCODE [$env:ELECTRON_RUN_AS_NODE$env:BATON_ARGUMENTS$env:BATON_HOME]"',
  ]
  const { stdout, stderr } = await powerShell(lines.join('\n'))
  expect(stderr).not.toContain('baton.ps1')
  expect(stdout).toMatch(/\n3\ncode 2 \[\]\n$/)
  expect((await run('note list', { as: id })).map(({ text }) => text).sort()).toEqual(['1.10', 'a,b', awkward])
  expect((await run('problems')).map(({ message }) => message).join()).toContain('no text at "hook_event_name"')
})

test('one command runs in PowerShell and in bash, whatever the person is called', async () => {
  const { home, powerShell } = setUp()
  const words = ['sam', 'Sam Lee', "O'Neil", 'Zoë (work) & $co'].map((name) => {
    chmodSync(home.write(join(home.folder, name, 'baton'), '#!/bin/sh\necho "$1"\n'), 0o700)
    return wordForBothShells(join(home.folder, name, 'baton'))
  })
  const script = words.map((word, index) => `${word} ${index}`).join('\n')
  expect((await powerShell(script)).stdout).toBe('0\n1\n2\n3\n')
  expect((await home.start(['bash', '-c', script]).done).stdout).toBe('0\n1\n2\n3\n')
  expect(wordForBothShells('C:\\Users\\Sam Lee\\.baton\\bin\\baton')).toBe("C:/Users/'Sam Lee'/.baton/bin/baton")
})

test('a launch line gives the agent its folder, variables, and arguments as they are', async () => {
  const { home, powerShell } = setUp()
  const cwd = join(home.folder, "it's [a] $folder ’")
  home.write(join(cwd, 'README.md'), '')
  const report = home.write(
    join(home.root, 'report.cjs'),
    'console.log(JSON.stringify([process.cwd(), process.env.NAME, ...process.argv.slice(2)]))',
  )
  const args = ['opus[1m]', '{"a":"b c"}', 'C:\\my shop\\', '', '--', 'x="y"']
  const launch = { argv: ['node', report, ...args], cwd, env: { NAME: awkward } }
  const { stdout } = await powerShell(launchLine('win32', launch))
  expect(JSON.parse(stdout)).toEqual([cwd, awkward, ...args])
})

test("a hook's slow work is started through PowerShell, which does not wait for it", async () => {
  const { home } = setUp()
  const [go, done] = ['go', 'done'].map((name) => join(home.root, name))
  const program = home.write(
    join(home.folder, 'Sam Lee', 'cli.cjs'),
    `const fs = require('fs')
    const timer = setInterval(() => {
      if (!fs.existsSync(${JSON.stringify(go)}) && fs.existsSync(__filename)) return
      clearInterval(timer)
      fs.writeFileSync(${JSON.stringify(done)}, process.env.BATON_ARGUMENTS)
    }, 50)`,
  )
  spawnDetached({ ...home.machine, platform: 'win32' }, program, ['maintain', awkward], expect.unreachable)
  home.write(go, '')
  await expect
    .poll(() => existsSync(done) && readFileSync(done, 'utf8'), { timeout: 20_000 })
    .toBe(JSON.stringify(['maintain', awkward]))
})
