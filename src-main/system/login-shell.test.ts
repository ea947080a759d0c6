import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { makeHome } from '../testing/home.ts'
import { listProblems } from './problems.ts'

/** In a process of its own, since the library starts the shell with its process's environment. */
async function startedAsOnMac(profile, env = {}) {
  const home = makeHome()
  onTestFinished(home.remove)
  home.write(join(home.folder, '.bash_profile'), profile)
  const code = `import { withLoginEnvironment } from '${import.meta.resolve('./login-shell.ts')}'
    console.log(JSON.stringify(withLoginEnvironment({ platform: 'darwin', env: process.env, now: Date.now }).env))`
  const argv = [process.execPath, '--input-type=module', '-e', code]
  const { stdout } = await home.start(argv, { env: { SHELL: '/bin/bash', ...env } }).done
  return { home, env: JSON.parse(stdout), problems: listProblems({ ...home.machine, platform: 'darwin' }) }
}

const profile = 'echo Welcome\nexport PATH=/opt/homebrew/bin:$PATH CLAUDE_CONFIG_DIR=$HOME/work\n'

test("an app started from Finder takes the login shell's variables", async () => {
  const { home, env } = await startedAsOnMac(profile)
  expect(env).toMatchObject({
    CLAUDE_CONFIG_DIR: `${home.folder}/work`,
    PATH: expect.stringMatching(/^\/opt\/homebrew/),
  })
  expect(env.SHLVL).toBeUndefined()
})

test("one started from a terminal keeps that terminal's", async () => {
  expect((await startedAsOnMac(profile, { TERM: 'xterm' })).env.CLAUDE_CONFIG_DIR).toBeUndefined()
})

test('a shell that fails is named, and the app starts', async () => {
  const { home, env, problems } = await startedAsOnMac('exit 3\n')
  expect([env.HOME, problems]).toMatchObject([home.folder, [{ message: expect.stringContaining('exit code 3') }]])
})
