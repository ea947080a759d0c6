import { chmodSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { Git } from '../git/git.ts'
import { makeHome } from '../testing/home.ts'
import { askGit } from './git.ts'
import { findPowerShell } from './installed.ts'

function setUp() {
  const home = makeHome()
  onTestFinished(home.remove)
  const ran = join(home.root, 'ran')
  const plant = (file) => chmodSync(home.write(file, `#!/bin/sh\n: > ${ran}\n`), 0o755)
  return { home, cwd: home.repository(), ran, plant }
}

test('a program in the project is never taken for git or PowerShell', async () => {
  const { home, cwd, ran, plant } = setUp()
  plant(join(cwd, 'git'))
  // An empty or relative entry means the working folder, where Windows always looks.
  home.env.PATH = `:.:${home.env.PATH}`
  expect(askGit(home.machine, cwd, 'branch', '--show-current')).toBe('main')
  expect(await new Git(home.machine, cwd).run(['branch', '--show-current'])).toBe('main\n')
  expect(existsSync(ran)).toBe(false)
  expect(findPowerShell({ ...home.machine, env: { HOME: home.folder, SystemRoot: 'D:\\Win' } })).toBe(
    'D:\\Win\\System32\\WindowsPowerShell\\v1.0\\powershell.exe',
  )
})

test("a short question runs no monitor of the repository's", () => {
  const { home, cwd, ran, plant } = setUp()
  plant(join(home.root, 'monitor'))
  home.git(cwd, 'config', 'core.fsmonitor', join(home.root, 'monitor'))
  expect(askGit(home.machine, cwd, 'status', '--porcelain')).toBe('')
  expect(existsSync(ran)).toBe(false)
})

test('a partial clone fetches nothing unasked', async () => {
  const { home, cwd } = setUp()
  home.git(cwd, 'config', 'uploadpack.allowFilter', 'true')
  home.git(home.folder, 'clone', '-q', '--no-checkout', '--filter=blob:none', `file://${cwd}`, 'partial')
  const git = new Git(home.machine, join(home.folder, 'partial'))
  expect(git.ask('show', 'HEAD:README.md')).toBeUndefined()
  await expect(git.run(['show', 'HEAD:README.md'])).rejects.toThrow('git show failed')

  home.git(cwd, 'commit', '-qm', 'Later', '--allow-empty')
  await git.run(['fetch', '-q'])
  expect(git.has(home.git(cwd, 'rev-parse', 'HEAD'))).toBe(true)
})
