import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { makeHome } from '../testing/home.ts'
import { launchLine } from './shell.ts'

const awkward = `it's "$(touch pwned)" \`id\` \\' \\\\ !x * ~ ’ ; é\nnext`
const report = 'console.log(JSON.stringify([process.cwd(), process.env.NAME, ...process.argv.slice(1)]))'

test.each(['sh', 'bash'])('%s gets folder, variables, arguments and prompt as they are', async (shell) => {
  const home = makeHome()
  onTestFinished(home.remove)
  const cwd = join(home.folder, awkward)
  const prompt = `<packet a="b">\n${awkward}\n</packet>`
  const file = home.write(join(cwd, 'prompt'), prompt)
  const launch = { argv: ['node', '-e', report, awkward, '', '=a', prompt], cwd, env: { NAME: awkward } }

  for (const line of [launchLine('linux', launch), launchLine('linux', launch, file)]) {
    const { stdout } = await home.start([shell, '-c', line]).done
    expect(JSON.parse(stdout)).toEqual([cwd, awkward, awkward, '', '=a', prompt])
  }
  expect(launchLine('linux', launch, file)).not.toContain('<packet')
})

test('a plain launch reads plainly', () => {
  const launch = { argv: ['claude', '--model', 'opus[1m]', 'packet'], cwd: '/home/sam/shop', env: {} }
  expect(launchLine('darwin', launch, '/data/p.md')).toBe(
    `cd /home/sam/shop && claude --model 'opus[1m]' "$(cat /data/p.md)"`,
  )
})

test('PowerShell gets literal strings, and quotes escaped for the program', () => {
  const launch = { argv: ['codex', '--model', 'gpt-5.5', 'packet'], cwd: "C:\\Sam's ’$x", env: { CODEX_HOME: 'work' } }
  expect(launchLine('win32', launch, 'C:\\p.md')).toBe(
    "& { Set-Location -LiteralPath 'C:\\Sam''s ’’$x' -ErrorAction Stop; $PSNativeCommandArgumentPassing = 'Legacy'; " +
      "$env:CODEX_HOME = 'work'; codex --model 'gpt-5.5' " +
      String.raw`([IO.File]::ReadAllText('C:\p.md') -replace '(\\*)"', '$1$1\"') }`,
  )
})
