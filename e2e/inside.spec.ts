import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { prompts } from '../src-main/agents/envelope.ts'
import { programFile } from '../src-main/system/programs.ts'
import { trustCodexHooks, turn } from './support/inside.ts'
import { test as base, expect } from './support/test.ts'

const commands = { 'claude-code': 'claude', codex: 'codex' }
const request = 'Add coupon codes to the cart'
const mcp = (tool, input = {}) => ({ mcp: { tool, input } })

const test = base.extend({
  /** A project on a computer where set-up has run. */
  cwd: async ({ home }, use) => {
    await home.json(['setup', '--yes'])
    await use(home.repository('shop', { 'src/cart.js': 'export const cart = []\n' }))
  },
  /** Starts an agent in a terminal, where it claims src/** through MCP. */
  startHolder: ({ home, agents, cwd }, use) =>
    use(async (agent, ...steps) => {
      agents.model.on(request, mcp('claim', { target: 'src/**' }), ...steps, { text: 'The files are mine.' })
      const { terminal } = await agents.launch({ argv: [commands[agent], request], cwd })
      await terminal.waitFor('The files are mine.')
      return { terminal, instance: await holderOf(home) }
    }),
})

async function holderOf(home) {
  const { claims } = await home.json(['status'])
  expect(claims.map(({ target }) => target)).toEqual(['src/**'])
  return claims[0].holder
}

async function relieve(home, instance, ...flags) {
  const { id } = await home.json(['relief', 'request', instance])
  return { id, ...(await home.json(['relief', 'approve', id, '--yes', '--no-launch', ...flags])) }
}

test.afterEach(async ({ home }) => {
  const { checks } = JSON.parse((await home.cli(['doctor', '--json'])).stdout)
  expect(checks.filter(({ level }) => level === 'problem')).toEqual([])
})

for (const agent of Object.keys(commands)) {
  test(`${agent} at its usage limit raises a request`, async ({ agents, home, cwd, startHolder }) => {
    await trustCodexHooks(agents, cwd)
    const { terminal, instance } = await startHolder(agent)
    // Codex runs no hook at a limit, so something must be watching.
    if (agent === 'codex') home.start([process.execPath, programFile('cli'), 'watch'])
    const limitUntil = Math.floor(Date.now() / 1000) + 3600
    agents.model.on('Keep going', { limitUntil })
    await terminal.type('Keep going')
    await terminal.waitFor('usage limit')
    await expect
      .poll(() => home.json(['relief', 'list', '--no-refresh']))
      .toMatchObject([{ predecessor: instance, state: 'requested', cause: 'usage-limit' }])
  })
}

test('a replaced Claude Code does not go on when its limit resets, and one that was not replaced does', async ({
  agents,
  home,
  startHolder,
}) => {
  // No scripted limit makes Claude Code wait for the reset, so its prompt is typed here, word for word.
  const waking =
    'Your claude.ai usage limit has reset. Continue the task you were working on when the limit was reached; do not repeat work that is already complete.'
  const { terminal, instance } = await startHolder('claude-code')
  await turn(agents, terminal, waking)
  await relieve(home, instance)
  const before = agents.model.requests.length
  await terminal.type(waking)
  await terminal.waitFor('does not go on by itself', { lostKey: 'Enter' })
  expect(agents.model.requests).toHaveLength(before)
  // It puts a refused prompt back into its input.
  terminal.press('C-c')
  expect(await turn(agents, terminal, 'What did you do?')).toContain('was replaced')
})

test('the work goes from Claude Code to Codex and back', async ({ agents, home, cwd, startHolder }) => {
  await trustCodexHooks(agents, cwd)
  let { instance } = await startHolder('claude-code')
  for (const agent of ['codex', 'claude-code']) {
    const { successor, launch } = await relieve(home, instance, '--agent', agent)
    const file = join(cwd, `src/by-${agent}.js`)
    agents.model.on(prompts.takeOver, { write: { file, content: 'mine\n' } }, mcp('whoami'), {
      text: `${successor} has it.`,
    })
    const { terminal, heard } = await agents.launch(launch)
    expect(heard).toContain(request)
    expect(heard).toContain('src/**')
    await terminal.waitFor(`${successor} has it.`)
    expect(agents.model.requests.at(-1)).toMatchObject({ agent, fresh: expect.stringContaining(successor) })
    expect(existsSync(file)).toBe(true)
    expect(await holderOf(home)).toBe(successor)
    instance = successor
  }
})

test('a Codex subagent edits and calls tools as its session', async ({ agents, home, cwd }) => {
  await trustCodexHooks(agents, cwd)
  const collaborate = (name, input) => ({ tool: { namespace: 'collaboration', name, input } })
  agents.model.on(
    request,
    mcp('claim', { target: 'src/**' }),
    collaborate('spawn_agent', { task_name: 'coupons', message: 'Write the coupon file', fork_turns: 'none' }),
    collaborate('wait_agent', { timeout_ms: 120_000 }),
  )
  agents.model.on('the coupon file', { write: { file: 'src/coupon.js', content: 'new\n' } }, mcp('whoami'))
  await agents.run('codex', request, { cwd })
  await agents.model.heard(`This is ${await holderOf(home)}`)
  expect(existsSync(join(cwd, 'src/coupon.js'))).toBe(true)
})

test('after /clear the same terminal is the successor', async ({ agents, home, cwd, startHolder }) => {
  const { terminal, instance } = await startHolder('claude-code')
  const { successor } = await relieve(home, instance, '--same-terminal')
  await terminal.type('/clear')
  await terminal.waitFor(`this session is ${successor}`)
  const write = { write: { file: join(cwd, 'src/coupon.js'), content: 'new\n' } }
  const heard = await turn(agents, terminal, 'Carry on', write, mcp('claim', { target: 'task:SHOP-1' }))
  expect(heard).toMatch(new RegExp(`<baton-packet[^]*${request}`))
  expect(existsSync(write.write.file)).toBe(true)
  // The MCP server was not restarted, and still knows who calls.
  expect((await home.json(['status'])).claims.map(({ holder }) => holder)).toEqual([successor, successor])

  await terminal.type('/compact')
  await terminal.waitFor('Compacted')
  await turn(agents, terminal, 'Where were we?')
  expect(agents.model.requests.at(-1).text).not.toContain('task:SHOP-1')
  expect(agents.model.requests.at(-1).text).toMatch(new RegExp(`<baton-packet[^]*${request}`))
})

test('a /clear with no relief is not blocked by its own claims', async ({ agents, home, cwd, startHolder }) => {
  const { terminal, instance } = await startHolder('claude-code')
  await terminal.type('/clear')
  await terminal.waitFor(`${instance} left 1 claim`)
  const write = { write: { file: join(cwd, 'src/coupon.js'), content: 'new\n' } }
  await turn(agents, terminal, 'Something else', write)
  expect(existsSync(write.write.file)).toBe(true)
  expect(await home.json(['relief', 'list', '--no-refresh'])).toMatchObject([
    { predecessor: instance, state: 'requested' },
  ])
})

test('near compaction the agent is asked once for its handoff, with the next prompt', async ({
  agents,
  home,
  startHolder,
}) => {
  const { terminal } = await startHolder('claude-code')
  agents.model.on('Read it all', { text: 'That was a lot.', tokens: 340_000 })
  await terminal.type('Read it all')
  await expect.poll(() => home.json(['relief', 'list', '--no-refresh'])).toMatchObject([{ cause: 'context' }])
  expect(agents.model.requests.at(-1).fresh).toContain('Read it all')
  expect(await turn(agents, terminal, 'Next step')).toContain('write your handoff')
  expect(await turn(agents, terminal, 'And the next')).not.toContain('write your handoff')
})

test('doctor sees when Codex trusts the hooks', async ({ agents, home, cwd }) => {
  const codex = async () => (await home.json(['doctor'])).checks.find(({ name }) => name === 'Codex')
  expect((await codex()).message).toContain('trust the hooks')
  await trustCodexHooks(agents, cwd)
  expect((await codex()).level).toBe('ok')
})
