import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { prompts } from '../src-main/agents/envelope.ts'
import { shimFile } from '../src-main/agents/shim.ts'
import { turn } from './support/inside.ts'
import { expect, test } from './support/window.ts'

test('the app ships with only the fuses that it needs', ({ packagedApp }) => {
  expect(packagedApp.fuses).toEqual(['RunAsNode', 'EnableEmbeddedAsarIntegrityValidation', 'OnlyLoadAppFromAsar'])
})

test('set up from the app, hooks and MCP run with no Node', async ({ home, agents, launch, packagedApp }) => {
  // Whatever looks for Node finds one that fails.
  const noNode = join(home.root, 'no-node')
  mkdirSync(noNode)
  symlinkSync('/bin/false', join(noNode, 'node'))
  home.env.PATH = `${noNode}:${home.env.PATH}`
  const cwd = home.repository()
  await home.json(['settings', '--terminal', 'none'])
  const window = await launch()
  const { page } = window
  await window.go('Settings')
  await page.getByRole('button', { name: 'Set up Claude Code' }).click()
  await expect(page.getByRole('button', { name: 'Remove from Claude Code' })).toBeVisible()
  const shim = shimFile(home.machine)
  expect(readFileSync(shim, 'utf8')).toContain(packagedApp.program)
  const baton = async (...args) => JSON.parse((await home.start([shim, ...args, '--json']).done).stdout)

  agents.model.on('coupon', { mcp: { tool: 'claim', input: { target: 'src/**' } } }, { text: 'The files are mine.' })
  const { terminal } = await agents.launch({ argv: ['claude', 'Add coupon codes'], cwd })
  await terminal.waitFor('The files are mine.')
  await baton('relief', 'request', (await baton('status')).claims[0].holder)
  await window.go('Reliefs')
  await page.getByRole('button', { name: 'Approve', exact: true }).click()
  await page.getByRole('button', { name: 'Copy launch line' }).click()
  await expect(page.getByRole('button', { name: 'Copied' })).toBeVisible()

  const file = join(cwd, 'src/coupon.js')
  agents.model.on(prompts.takeOver, { write: { file, content: 'successor\n' } }, { text: 'I have it.' })
  const successor = await agents.launch({ argv: ['/bin/sh', '-c', await window.clipboard()], cwd })
  expect(successor.heard).toContain('Add coupon codes')
  await successor.terminal.waitFor('I have it.')
  const late = join(cwd, 'late.js')
  await turn(agents, terminal, 'One more change', { write: { file: late, content: 'predecessor\n' } })
  expect(agents.model.requests.at(-1).fresh).toContain('was replaced')
  expect([existsSync(file), existsSync(late)]).toEqual([true, false])
  expect(await baton('doctor')).toMatchObject({ ok: true })
})
