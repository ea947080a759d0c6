import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/test.ts'

const interactive = {
  'claude-code': ['claude'],
  codex: ['codex'],
  'gemini-cli': ['gemini', '-i'],
  opencode: ['opencode', '--prompt'],
}

for (const [agent, argv] of Object.entries(interactive)) {
  test(`${agent} follows the scripted model, headless`, async ({ home, agents }) => {
    const cwd = home.repository()
    const file = join(cwd, 'cart.js')
    agents.model.on(
      'add a cart',
      { write: { file, content: 'cart\n' } },
      { run: 'echo sum $((6 * 7))' },
      { text: 'Done.' },
    )
    const { session } = await agents.run(agent, 'Please add a cart', { cwd })
    expect(readFileSync(file, 'utf8')).toBe('cart\n')
    await agents.model.heard('sum 42')
    await agents.run(agent, 'And again', { cwd, resume: session })
    expect(await agents.model.heard('And again')).toContain('Please add a cart')
  })
  test(`${agent} follows the scripted model, in a terminal`, async ({ home, agents }) => {
    const cwd = home.repository()
    agents.model.on('add a cart', { text: 'Cart added.' })
    const { terminal, heard } = await agents.launch({ argv: [...argv, 'Please add a cart'], cwd })
    expect(heard).toContain('Please add a cart')
    await terminal.waitFor('Cart added.')
    agents.model.on('And again', { text: 'Added again.' })
    await terminal.type('And again')
    await terminal.waitFor('Added again.', { lostKey: 'Enter' })
    await agents.model.heard('And again')
  })
}

test('no agent starts outside a throwaway home', async ({ home, agents }) => {
  const env = { CLAUDE_CONFIG_DIR: '/home/sam/.claude' }
  await expect(agents.run('claude-code', 'Hello', { cwd: home.folder, env })).rejects.toThrow('Refusing to run')
  expect(() => agents.open({ argv: ['claude'], cwd: home.folder, env })).toThrow('Refusing to run')
})
