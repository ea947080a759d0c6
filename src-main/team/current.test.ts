import { expect, test } from 'vitest'
import { claudeSession } from '../testing/claude-session.ts'
import { codexSession } from '../testing/codex-session.ts'
import { testTeam } from '../testing/team.ts'
import { addInstance, getInstance } from './instances.ts'

const day = 24 * 60 * 60_000

test('status shows what is at work, and the past on request or to a program', async () => {
  const { home, baton, run, text, cwd, joinSession, relieve } = testTeam()
  home.clock.offset = -30 * day
  const [open, ended] = [await joinSession('open'), await joinSession('ended')]
  open.session.mark('idle')
  const unhooked = codexSession(home, { cwd }).prompt('Add coupons.')
  const writer = (await run('join', { member: 'writer', session: unhooked.id })).instance
  await run('claim', { target: 'src', as: writer })
  const { id: relief, successor } = await relieve(ended.id)
  home.clock.offset = -day
  const like = getInstance(baton.store, open.id)
  baton.store.write(() => {
    for (let n = 0; n < 50; n++) addInstance(baton.store, { ...like, id: `past#${n}`, member: 'past', session: null })
  })
  home.clock.offset = 0
  unhooked.reply('Done.')

  const ids = async (...args) => (await run('status', ...args)).instances.map(({ id }) => id)
  expect((await ids()).filter((id) => !id.startsWith('past'))).toEqual([open.id, writer, successor])
  expect(await text('status')).toMatch(/claims src .*31 earlier instances left out/s)
  expect(await text('status', { line: true })).toBe('3 at work · 1 claim')
  expect(await ids({ around: successor })).toContain(ended.id)
  expect(await ids({ all: true })).toHaveLength(54)
  expect(await ids({}, { json: true })).toHaveLength(54)

  const { id: waiting } = await run('relief request', { instance: open.id })
  const reliefs = async (input) => (await run('relief list', { limit: 0, ...input })).map(({ id }) => id)
  expect(await reliefs({})).toEqual([waiting])
  for (const around of [relief, successor]) expect(await reliefs({ around })).toEqual([waiting, relief])
})

test("a successor has its predecessor's title, and is not called after another agent", async () => {
  const { home, run, cwd, relieve, start, instance } = testTeam()
  const first = claudeSession(home, { cwd }).prompt('Add coupons.').title('Coupons').reply('On it.')
  const { id } = await run('relief request', { instance: first.id })
  const { successor } = await run('relief approve', { id, agent: 'codex', yes: true, launch: false })
  expect(await instance(successor)).toMatchObject({ id: expect.stringMatching(/^codex#/), title: 'Coupons' })

  const second = start({ successor }).prompt('Go on.').reply('Done.')
  expect((await relieve(successor, { agent: 'claude-code' })).successor).toMatch(/^claude#/)
  expect((await run('sessions')).map(({ id, title, replacedBy }) => [id, title, replacedBy])).toEqual([
    [expect.any(String), 'Coupons', null],
    [second.id, 'Coupons', expect.stringMatching(/^claude#/)],
    [first.id, 'Coupons', successor],
  ])
})
