import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { makeHome } from '../testing/home.ts'
import { launchLine } from './shell.ts'

const awkward = `it's "$(touch pwned)" \`id\` \\' \\\\ !x * ~ ’ ; é\nnext`
const report = 'console.log(JSON.stringify([process.cwd(), process.env.NAME, ...process.argv.slice(1)]))'

test.each(['sh', 'bash'])('%s gets folder, variables and arguments as they are', async (shell) => {
  const home = makeHome()
  onTestFinished(home.remove)
  const cwd = join(home.folder, awkward)
  home.write(join(cwd, 'README.md'), '')
  const launch = { argv: ['node', '-e', report, awkward, '', '=a'], cwd, env: { NAME: awkward } }
  const { stdout } = await home.start([shell, '-c', launchLine('linux', launch)]).done
  expect(JSON.parse(stdout)).toEqual([cwd, awkward, awkward, '', '=a'])
})

test('a plain launch reads plainly', () => {
  const launch = { argv: ['claude', '--model', 'opus[1m]'], cwd: '/home/sam/shop', env: {} }
  expect(launchLine('darwin', launch)).toBe(`cd /home/sam/shop && claude --model 'opus[1m]'`)
})

test('PowerShell gets literal strings, and quotes escaped for the program', () => {
  const launch = { argv: ['codex', '--model', 'gpt-5.5', 'a="b"'], cwd: "C:\\Sam's ’$x", env: { CODEX_HOME: 'work' } }
  expect(launchLine('win32', launch)).toBe(
    "& { Set-Location -LiteralPath 'C:\\Sam''s ’’$x' -ErrorAction Stop; $PSNativeCommandArgumentPassing = 'Legacy'; " +
      "$env:CODEX_HOME = 'work'; codex --model 'gpt-5.5' " +
      String.raw`('a="b"' -replace '(\\*)"', '$1$1\"') }`,
  )
})
