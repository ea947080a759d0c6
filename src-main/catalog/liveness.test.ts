import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { utimesSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { writeHookReport } from '../agents/hook-reports.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { codexSession } from '../testing/codex-session.ts'
import { testTeam } from '../testing/team.ts'

const minute = 60_000

function setUp() {
  const team = testTeam()
  const { home, run, cwd } = team
  const row = async ({ id }) => (await run('sessions')).find((session) => session.id === id)
  const report = ({ id }, happening, pid?) =>
    writeHookReport(home.machine, 'codex', { ...happening, session: { id, file: null, cwd } }, pid)
  return { ...team, row, report }
}

test('hooks tell working, waiting, idle, killed and ended apart for an agent that keeps no mark', async () => {
  const { home, cwd, row, report } = setUp()
  const agent = spawn('cat', { env: home.env })
  onTestFinished(() => void agent.kill())
  const session = codexSession(home, { cwd }).prompt('Add coupons.')
  report(session, { kind: 'prompt' }, agent.pid)
  expect(await row(session)).toMatchObject({ status: 'live', liveness: 'busy', pid: agent.pid })

  report(session, { kind: 'waiting', waitingFor: 'permission prompt' }, agent.pid)
  expect(await row(session)).toMatchObject({ status: 'idle', waitingFor: 'permission prompt' })
  home.clock.offset = 1000
  session.command('npm test')
  expect(await row(session)).toMatchObject({ status: 'live', waitingFor: null })

  report(session.reply('Done.'), { kind: 'stop' }, agent.pid)
  home.clock.offset = 600 * minute
  expect(await row(session)).toMatchObject({ status: 'idle', liveness: 'idle', stalled: false })

  agent.kill('SIGKILL')
  await once(agent, 'exit')
  expect(await row(session)).toMatchObject({ status: 'killed', pid: null })
  report(session, { kind: 'end' }, agent.pid)
  expect(await row(session)).toMatchObject({ status: 'ended', liveness: 'stopped' })
  home.clock.offset += minute
  expect(await row(session.prompt('Resumed with no hooks.'))).toMatchObject({ status: 'live' })
})

test('a turn that has been silent for long is stalled, until it can only have been abandoned', async () => {
  const { home, cwd, row } = setUp()
  const unseen = codexSession(home, { cwd }).prompt('Add coupons.')
  const seen = claudeSession(home, { cwd }).prompt('Add coupons.').mark('busy')
  const delegating = claudeSession(home, { cwd }).prompt('Search.').mark('busy')
  const subagent = delegating.subagent('Find the cart')
  const stalled = async () => Promise.all([unseen, seen, delegating].map(async (one) => (await row(one)).stalled))
  home.clock.offset = 4 * minute
  expect(await stalled()).toEqual([false, false, false])
  subagent.command('ls')
  home.clock.offset = 6 * minute
  expect(await stalled()).toEqual([true, true, false])
  home.clock.offset = 7 * 60 * minute
  expect(await stalled()).toEqual([false, true, true])
})

test("Claude Code's registry says what it waits for", async () => {
  const { home, cwd, row } = setUp()
  const session = claudeSession(home, { cwd }).prompt('Deploy.').mark('waiting', 'permission prompt')
  expect(await row(session)).toMatchObject({ status: 'idle', waitingFor: 'permission prompt' })
})

test('a session works, and keeps its claims, while its modification time stands still', async () => {
  const { home, cwd, row, run, claims } = setUp()
  home.clock.offset = -60 * minute
  const session = codexSession(home, { cwd }).prompt('Add coupons.')
  const { instance } = await run('join', { member: 'coder', session: session.id })
  await run('claim', { target: 'src', as: instance })
  const opened = new Date(home.machine.now())
  home.clock.offset = 0
  session.command('cat big.log', { output: `{"timestamp":"2001-01-01T00:00:00Z"}${'x'.repeat(100_000)}` })
  utimesSync(session.file, opened, opened)

  const { status, updatedAt } = await row(session)
  expect([status, Date.now() - Date.parse(updatedAt) < minute]).toEqual(['live', true])
  expect(await claims()).toEqual({ src: instance })
})

test('a copied file with old records is no sign of life', async () => {
  const { home, cwd, row } = setUp()
  home.clock.offset = -24 * 60 * minute
  const session = codexSession(home, { cwd }).prompt('Add coupons.')
  home.clock.offset = 0
  expect(await row(session)).toMatchObject({ status: 'ended', stalled: false })
})

test('a limit that names no reset stops counting after five hours', async () => {
  const { home, cwd, row } = setUp()
  const session = claudeSession(home, { cwd }).prompt('Add coupons.').usageLimit()
  home.clock.offset = 299 * minute
  expect((await row(session)).status).toBe('rate-limited')
  home.clock.offset = 301 * minute
  expect((await row(session)).status).toBe('ended')
})

test('a session that was killed, resumed and ended is no longer killed', async () => {
  const { home, cwd, row, report } = setUp()
  function kill(session, statusUpdatedAt) {
    const gone = { pid: process.pid, procStart: '1', startedAt: 0, status: 'busy', statusUpdatedAt }
    home.write(session.markFile, JSON.stringify({ ...gone, cwd, sessionId: session.id }))
    return session
  }
  const all = [1, 2, 3].map(() => kill(claudeSession(home, { cwd }).prompt('Add coupons.'), Date.now() - 1000))
  const [hooked, answered, closed] = all
  const statuses = async () => Promise.all(all.map(async (session) => (await row(session)).status))
  home.clock.offset = minute
  answered.command('npm test')
  expect(await statuses()).toEqual(['killed', 'killed', 'killed'])
  report(hooked, { kind: 'end' })
  answered.prompt('Go on.').reply('Done.')
  closed.raw({ type: 'cost-state' })
  expect(await statuses()).toEqual(['ended', 'ended', 'ended'])
  expect((await row(kill(closed, home.machine.now() + 1000))).status).toBe('killed')
})

test('a Codex session that was stopped mid-turn elsewhere does not arrive as live', async () => {
  const [there, here] = [setUp(), setUp()]
  const output = join(there.home.root, 'coupons.baton')
  const { id } = codexSession(there.home, { cwd: there.cwd }).prompt('Add coupons.')
  await there.run('export', { session: id, output, yes: true })
  const { session } = await here.run('import', { file: output, cwd: here.cwd, yes: true })
  expect(await here.row({ id: session })).toMatchObject({ status: 'ended', liveness: 'stopped', stalled: false })
})
