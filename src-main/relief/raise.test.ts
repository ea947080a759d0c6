import { utimesSync } from 'node:fs'
import { expect, test } from 'vitest'
import { claudeSession, markProcess } from '../testing/claude-session.ts'
import { testTeam } from '../testing/team.ts'
import { handlePrompt } from './turns.ts'

const hour = 3_600_000
const states = async (run) => (await run('relief list')).map(({ cause, state }) => `${cause} ${state}`)

test('a usage limit raises one grouped request for each session, withdrawn when it resets', async () => {
  const { run, home, cwd } = testTeam()
  await run('index')
  const resetsAt = Date.now() + hour
  for (const prompt of ['One', 'Two']) claudeSession(home, { cwd }).prompt(prompt).usageLimit({ resetsAt })
  await run('relief list')
  const [a, b, ...more] = await run('relief list')
  expect(more).toEqual([])
  expect([a.cause, a.state, a.group]).toEqual(['usage-limit', 'requested', b.group])
  expect(Math.abs(a.resetsAt - resetsAt)).toBeLessThan(60_000)
  home.clock.offset = 2 * hour
  expect(await states(run)).toEqual(['usage-limit withdrawn', 'usage-limit withdrawn'])
})

test('headless runs, and sessions that stopped before the first launch, raise nothing', async () => {
  const { run, home, cwd } = testTeam()
  const resetsAt = Date.now() + hour
  const { file } = claudeSession(home, { cwd }).prompt('Old').usageLimit({ resetsAt })
  utimesSync(file, new Date(Date.now() - hour), new Date(Date.now() - hour))
  await run('status')
  claudeSession(home, { cwd, headless: true }).prompt('Script').usageLimit({ resetsAt })
  expect(await states(run)).toEqual([])
})

test('a full context asks once for a handoff and raises a request, which compaction withdraws and a rejection ends', async () => {
  const { home, baton, run, joinSession } = testTeam()
  home.env.CLAUDE_CODE_AUTO_COMPACT_WINDOW = '400000'
  await run('status')
  const { session, hookSession } = await joinSession()
  const turn = () => handlePrompt(baton.store, hookSession, 'Go on').context
  session.reply('Ok', { contextTokens: 340_000 })
  expect(await states(run)).toEqual(['context requested'])
  expect([turn(), turn()]).toEqual([expect.stringContaining('write your handoff'), undefined])
  session.compact().reply('Ok', { contextTokens: 30_000 })
  expect(await states(run)).toEqual(['context withdrawn'])
  session.reply('Ok', { contextTokens: 340_000 })
  await run('relief reject', { id: (await run('relief list'))[0].id })
  session.reply('Ok', { contextTokens: 350_000 })
  expect(await states(run)).toEqual(['context rejected', 'context withdrawn'])
})

test('a death raises a request only where claims or work are left, until the session runs again', async () => {
  const { run, joinSession, home } = testTeam()
  const [holder, empty] = [await joinSession(), await joinSession('other')]
  await run('claim', { target: 'src', as: holder.id })
  for (const { session } of [holder, empty]) markProcess(home, session, 'killed')
  expect(await run('relief list')).toMatchObject([{ cause: 'died', predecessor: holder.id, state: 'requested' }])
  markProcess(home, holder.session, 'idle')
  expect(await states(run)).toEqual(['died withdrawn'])
})

test('a session whose hook reports a limit raises a request, though Baton had never run before', async () => {
  const { run, home, cwd } = testTeam()
  const { id, file } = claudeSession(home, { cwd })
    .prompt('One')
    .usageLimit({ resetsAt: Date.now() + hour })
  utimesSync(file, new Date(Date.now() - 5000), new Date(Date.now() - 5000))
  await run('maintain', { session: id, on: 'stop' })
  expect(await states(run)).toEqual(['usage-limit requested'])
})
