import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { shimFile } from '../src-main/agents/shim.ts'
import { claudeSession } from '../src-main/testing/claude-session.ts'
import { trustCodexHooks, turn } from './support/inside.ts'
import { expect, test } from './support/test.ts'

test("in Codex's sandbox the tools need no approval, commands read, and the rest name their tool", async ({
  home,
  agents,
}) => {
  await home.json(['setup', '--yes'])
  const cwd = home.repository()
  await trustCodexHooks(agents, cwd)
  const other = claudeSession(home, { cwd }).prompt('Price the okapi.').edit('price.js').reply('Priced.').mark('idle')
  const { instance } = await home.json(['join', 'writer', '--session', other.id], { cwd })
  await home.json(['claim', 'docs/**', '--as', instance], { cwd })
  await home.json(['relief', 'request', instance])
  await home.json(['index'])
  other.prompt('Now the zebra.').reply('Done.')

  const { terminal } = await agents.launch({ argv: ['codex', 'Hello'], cwd })
  await terminal.waitFor('OK.')
  const tool = (name, input = {}) => ({ mcp: { tool: name, input } })
  await turn(
    agents,
    terminal,
    'Use the tools',
    tool('status'),
    tool('claim', { target: 'src/**' }),
    tool('note', { text: 'Cents' }),
  )
  const me = (await home.json(['status'])).claims.find(({ target }) => target === 'src/**').holder
  await home.json(['send', me, 'The API moved'])

  const shown = {
    'search zebra': 'Now the zebra.',
    [`brief ${other.id}`]: 'Price the okapi.',
    [`show ${other.id}`]: 'Done.',
    sessions: /idle .*Price the okapi/,
    status: 'docs/**',
    whoami: `This is ${me}`,
    inbox: 'The API moved',
    'note list': 'Cents',
    'handoff draft': 'objective',
    [`packet '${instance}'`]: 'Price the okapi.',
    checkpoints: 'exit 0',
    'claim lib': /MCP tool "claim".*exit 1/s,
    'ack packet': /MCP tool "acknowledge".*exit 1/s,
  }
  const output = (index) => join(home.env.TMPDIR, `output-${index}`)
  const lines = Object.keys(shown).map(
    (command, index) => `(${shimFile(home.machine)} ${command}; echo "exit $?") > ${output(index)} 2>&1`,
  )
  const script = home.write(join(cwd, 'look.sh'), `${lines.join('\n')}\necho > ${output('end')}\n`)
  await turn(agents, terminal, 'Use the shell', { run: `sh ${script}` })
  await expect(() => readFileSync(output('end'))).toPass()
  for (const [index, [command, expected]] of Object.entries(shown).entries()) {
    const text = readFileSync(output(index), 'utf8')
    expect.soft(text, command).toMatch(typeof expected === 'string' ? new RegExp(RegExp.escape(expected)) : expected)
    if (!/^(claim|ack)/.test(command)) expect.soft(text, command).toContain('exit 0')
  }
})

test('trust that was given under a Codex profile counts', async ({ home, agents }) => {
  await home.json(['setup', '--yes'])
  home.write(join(home.folder, '.codex/work.config.toml'), '')
  const level = async () =>
    JSON.parse((await home.cli(['doctor', '--json'])).stdout).checks.find(({ name }) => name === 'Codex').level
  expect(await level()).toBe('todo')
  await trustCodexHooks(agents, home.repository(), ['--profile', 'work'])
  expect(readFileSync(join(home.folder, '.codex/work.config.toml'), 'utf8')).toContain('trusted_hash')
  expect(await level()).toBe('ok')
})
