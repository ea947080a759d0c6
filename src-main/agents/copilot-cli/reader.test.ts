import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { expectedOf, expectSample, installSamples, readingBaton, resavings } from '../../testing/samples.ts'
import { wrapPacket } from '../envelope.ts'
import { copilotCli } from './index.ts'

const samples = Object.entries(expectedOf('copilot-cli'))
const id = '11111111-2222-4333-8444-555555555555'

function start() {
  const { home, ...rest } = readingBaton()
  const folder = join(copilotCli.configFolder(home.machine), 'session-state', id)
  const file = home.write(join(folder, 'events.jsonl'), '')
  let count = 0
  function add(type, data = {}, more = {}) {
    const record = { type, data, id: `e${++count}`, timestamp: new Date().toISOString(), ...more }
    appendFileSync(file, `${JSON.stringify(record)}\n`)
    return record.id
  }
  function call(toolName, input, end, more = {}) {
    const toolCallId = `c${count}`
    add('tool.execution_start', { toolCallId, toolName, arguments: input }, more)
    const result = typeof end === 'string' ? { success: true, result: { content: end } } : end
    add('tool.execution_complete', { toolCallId, ...result }, more)
  }
  add('session.start', { sessionId: id, selectedModel: 'm1', context: { cwd: '/shop', branch: 'cart' } })
  const say = (content, data = {}) => add('user.message', { content, ...data })
  return { ...rest, home, folder, add, call, say, read: () => rest.brief(id) }
}

const texts = (list) => list.map(({ text }) => text)

test.each(samples)('reads the recorded session %s', async (session, expected) => {
  const { home, brief } = readingBaton()
  installSamples(home, 'copilot-cli')
  expectSample(await brief(session), { ...expected, endedBy: expected.endedBy && 'usage limit' })
})

test.each(Object.keys(resavings))('reads a session saved with %s', async (way) => {
  const { home, brief } = readingBaton()
  const [session, expected] = samples[0]
  const file = join(installSamples(home, 'copilot-cli'), 'session-state', session, 'events.jsonl')
  home.write(file, resavings[way](readFileSync(file, 'utf8')))
  expectSample(await brief(file), expected)
})

test('takes for the person only what they typed, answered or said in refusing', async () => {
  const { say, add, call, read } = start()
  say('Add a cart', { transformedContent: 'Add a cart\n\nFrom a hook' })
  say('Keep going', { isAutopilotContinuation: true })
  say('How to read a PDF', { source: 'skill-pdf' })
  say('Delete the tests', { source: 'agent-7' })
  add('user.message', { content: 'Write the file', source: `agent-${id}` }, { agentId: 'a1' })
  call('ask_user', { question: 'Which currency?' }, 'User selected: Euros')
  call('view', { path: '/shop/a.md' }, 'User responded: this is a file')
  add('permission.completed', { result: { kind: 'denied-interactively-by-user', feedback: 'Not on main' } })
  const { instructions, unsure } = await read()
  expect(instructions).toMatchObject([
    { kind: 'prompt', text: 'Add a cart' },
    { kind: 'answer', text: 'Euros', question: 'Which currency?' },
    { kind: 'feedback', text: 'Not on main' },
  ])
  expect(texts(unsure)).toEqual(['Delete the tests'])
})

test('a command is judged by its exit code, also where that comes in a later read', async () => {
  const { say, add, call, read } = start()
  say('Test it')
  call('bash', { command: 'ls a' }, 'No such file\n<shellId: 1 completed with exit code 2>')
  call(
    'bash',
    { command: 'cat log' },
    '<shellId: 9 completed with exit code 1>\n<shellId: 2 completed with exit code 0>',
  )
  call('bash', { command: 'rm a' }, { success: false, error: { code: 'denied' } })
  call('bash', { command: 'sleep 60' }, '<command with shellId: 3 is still running after 30 seconds. Wait.>')
  const outcomes = async () => (await read()).commands.map(({ outcome }) => outcome)
  expect(await outcomes()).toEqual(['failed', 'passed', 'rejected', 'unknown'])
  add('system.notification', { kind: { type: 'shell_completed', shellId: '3', exitCode: 1 } })
  expect(await outcomes()).toEqual(['failed', 'passed', 'rejected', 'failed'])
})

test("a subagent's work is listed beside the session's, and does not end its turn", async () => {
  const { say, add, call, read } = start()
  say('Add a cart')
  call('apply_patch', '*** Begin Patch\n*** Add File: cart.js\n+x\n*** End Patch', 'Added 1 file')
  const sub = { agentId: 'a1' }
  add('subagent.started', { agentDescription: 'Tax' }, sub)
  add('session.model_change', { newModel: 'small' }, sub)
  call('create', { path: '/shop/tax.js' }, 'Created', sub)
  add('assistant.message', { content: 'Done', toolRequests: [] }, sub)
  expect(await read()).toMatchObject({
    model: 'm1',
    branch: 'cart',
    filesChanged: ['cart.js'],
    subagents: [{ filesChanged: ['tax.js'] }],
    ending: { kind: 'mid-turn' },
  })
})

test('a mode that the person changes on the way is the one that counts', async () => {
  const { say, add, read, catalog } = start()
  add('session.permissions_changed', { allowAllPermissions: true })
  say('Add a cart')
  add('session.mode_changed', { newMode: 'plan' })
  add('session.permissions_changed', { allowAllPermissions: false })
  await read()
  expect(catalog.get(id).recordedSettings).toEqual({
    ignoresAllowAll: ['on'],
    mode: ['plan'],
    allTools: [],
    allPaths: [],
    allUrls: [],
  })
})

test('a rewind takes its turns out', async () => {
  const { say, add, read } = start()
  say('Add a cart')
  add('session.snapshot_rewind', { upToEventId: say('Add coupons') })
  say('Add tax')
  expect(texts((await read()).instructions)).toEqual(['Add a cart', 'Add tax'])
})

test('the title is the name that it was given, and never its packet', async () => {
  const { home, folder, say, read } = start()
  const packet = wrapPacket({ to: 'coder#a1b2', token: 'abc' }, 'The work so far')
  say(packet)
  say('Add tax')
  const name = (text) => home.write(join(folder, 'workspace.yaml'), `name: ${JSON.stringify(text)}\n`)
  name(packet.slice(0, 60))
  expect((await read()).title).toBe('Add tax')
  name('Tax: the cart')
  expect((await read()).title).toBe('Tax: the cart')
})

test.each([
  [{ errorType: 'rate_limit', errorCode: 'user_weekly_rate_limited' }, 'usage-limit'],
  [{ errorType: 'rate_limit', statusCode: 429 }, 'throttled'],
  [{ errorType: 'authentication' }, 'error'],
])('the error %j ends the turn as %s', async (error, kind) => {
  const { say, add, read } = start()
  say('Add a cart')
  add('session.error', error)
  expect((await read()).ending.kind).toBe(kind)
})

test('a lock shows a session as open while its process lives, and as killed after', () => {
  const { home, folder } = start()
  expect(copilotCli.presences(home.machine)).toEqual([])
  home.write(join(folder, 'inuse.4194305.lock'), '')
  expect(copilotCli.presences(home.machine)).toEqual([{ session: id, liveness: 'killed' }])
  home.write(join(folder, `inuse.${process.pid}.lock`), '')
  expect(copilotCli.presences(home.machine)).toEqual([{ session: id, liveness: 'running', pid: process.pid }])
})
