import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { expect, onTestFinished, test } from 'vitest'
import { allowedTools } from '../agents/hooks.ts'
import { operations } from '../api/operations.ts'
import { programFile } from '../system/programs.ts'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { assertThrowaway } from '../testing/home.ts'

/** The SDK's own client on the built server, started as Claude Code would or, with `known` off, as a stranger. */
async function connect({ known = true } = {}) {
  const { home, run } = testBaton()
  const cwd = home.repository()
  const session = claudeSession(home, { cwd }).prompt('Add coupon codes').reply('On it.')
  const env = { ...home.env, ...(known && { CLAUDE_CODE_SESSION_ID: session.id }) }
  assertThrowaway(env)
  const client = new Client({ name: 'test', version: '1' })
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [programFile('cli'), 'mcp'], cwd, env }),
  )
  onTestFinished(() => client.close())
  async function call(name, input = {}, _meta = undefined) {
    const { content, isError } = await client.callTool({ name, arguments: input, _meta })
    return `${isError ? 'Refused: ' : ''}${content[0].text}`
  }
  return { home, cwd, run, session, client, call }
}

test("each tool has every option of its command, and none is a person's", async () => {
  const { tools } = await (await connect()).client.listTools()
  const wanted =
    'whoami status claim release note send inbox acknowledge brief search handoff_commit checkpoint request_relief'
  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(wanted.split(' ')))
  for (const { name, inputSchema } of tools) {
    const [operation, ...others] = [...operations.values()].filter(({ tool }) => tool === name)
    expect(others).toEqual([])
    expect(operation.who).toBe('anyone')
    expect(Object.keys(inputSchema.properties)).toEqual(Object.keys(operation.input.shape))
  }
})

test('an agent works as its own session, and can only request a relief', async () => {
  const { run, session, call } = await connect()
  await call('claim', { target: 'src/**' })
  const { instances, claims } = await run('status')
  expect(instances).toMatchObject([{ id: claims[0].holder, session: session.id }])
  expect(await call('whoami')).toContain(instances[0].id)
  expect(await call('brief')).toContain('Add coupon codes')

  const { id } = await run('send', { to: instances[0].id, text: 'Mind the tax' })
  expect(await call('inbox')).toContain('Mind the tax')
  await call('acknowledge', { ids: [id] })
  expect(await call('inbox')).not.toContain('Mind the tax')

  await call('request_relief')
  const [relief] = await run('relief list')
  expect(await call('relief approve', { id: relief.id, yes: true })).toMatch(/^Refused: There is no tool/)
  expect(await run('relief list')).toMatchObject([{ state: 'requested' }])
})

test('a session that the call names outranks the one in the environment', async () => {
  const { home, cwd, run, call } = await connect()
  const other = claudeSession(home, { cwd }).prompt('Write the docs')
  await call('claim', { target: 'docs/**' }, { threadId: 'a-subagent', sessionId: other.id })
  expect((await run('status')).instances).toMatchObject([{ session: other.id }])
})

test('bad input and an unknown caller are refused in words, and the server goes on', async () => {
  const { session, call } = await connect({ known: false })
  expect(await call('claim', { target: 7 })).toMatch(/^Refused: .*target/s)
  expect(await call('brief')).toMatch(/^Refused: Name a session/)
  expect(await call('brief', { session: session.id })).toContain('Add coupon codes')
})

test('set-up offers to allow exactly the tools that change no files', () => {
  const tools = [...operations.values()].flatMap(({ tool, effect }) => (tool && effect !== 'overwrites' ? tool : []))
  expect(allowedTools).toEqual(tools.toSorted())
})
