import { expect, test } from 'vitest'
import { claudeSession } from '../testing/claude-session.ts'
import { testTeam } from '../testing/team.ts'

test('joining an existing member must say sibling or replaces, and joining twice changes nothing', async () => {
  const { run, joinSession, instance } = testTeam()
  const first = await joinSession()
  await expect(joinSession()).rejects.toThrow(/--sibling.*--replaces/)
  const sibling = await joinSession('coder', { sibling: true })
  expect([(await instance(first.id)).lead, (await instance(sibling.id)).lead]).toEqual([true, false])
  expect((await run('join', { member: 'coder', session: first.session.file })).instance).toBe(first.id)
})

test("`join --replaces` is a relief for a person, and only a request in an agent's shell", async () => {
  const { run, joinSession, home, cwd, claims } = testTeam()
  const old = await joinSession()
  await run('claim', { target: 'src', as: old.id })
  const session = claudeSession(home, { cwd }).prompt('Take over.').id
  const input = { member: 'coder', replaces: old.id }
  const asked = await run('join', input, { caller: { kind: 'agent', agent: 'claude-code', session } })
  expect(await claims()).toEqual({ src: old.id })
  expect(await run('join', { ...input, session })).toEqual({ ...asked, approved: true })
  expect(await claims()).toEqual({ src: asked.instance })
})

test("the lead cannot rest, and takes the member's messages along when it moves", async () => {
  const { run, joinSession, inbox } = testTeam()
  const [a, b] = [await joinSession(), await joinSession('coder', { sibling: true })]
  await run('send', { to: 'coder', text: 'For the member' })
  await run('send', { to: a.id, text: 'For you' })
  await expect(run('rest', { as: a.id })).rejects.toThrow('cannot rest')
  await run('lead', { instance: b.id })
  await run('rest', { as: a.id })
  await expect(run('lead', { instance: a.id })).rejects.toThrow('resting')
  expect([await inbox(a.id), await inbox(b.id)]).toEqual([['For you'], ['For the member']])
})

test("an agent's bare `ack` leaves a message that it has not been shown", async () => {
  const { run, joinSession, inbox } = testTeam()
  const coder = await joinSession()
  await run('send', { to: coder.id, text: 'Seen' })
  await run('inbox', {}, coder.asAgent)
  await run('send', { to: coder.id, text: 'Unseen' })
  await run('ack', {}, coder.asAgent)
  expect(await inbox(coder.id)).toEqual(['Unseen'])
})

test('a note or message past 256 KB is refused with its size', async () => {
  const { run, joinSession } = testTeam()
  const { id } = await joinSession()
  const text = 'é'.repeat(131_073)
  await expect(run('note add', { text, as: id })).rejects.toThrow('262146 bytes')
  await expect(run('send', { text, to: id })).rejects.toThrow('262146 bytes')
})

test('the status line says what is done, how much context is left and whether to start fresh', async () => {
  const { home, text, joinSession } = testTeam()
  home.env.CLAUDE_CODE_AUTO_COMPACT_WINDOW = '400000'
  const { session } = await joinSession()
  session
    .todos([
      { text: 'a', status: 'completed' },
      { text: 'b', status: 'pending' },
    ])
    .reply('Ok', { contextTokens: 37_000 })
  expect(await text('status', { session: session.id, line: true })).toBe(
    '1 done, 1 to do · 90% context left · no need to start fresh',
  )
  session.reply('Ok', { contextTokens: 351_500 })
  expect(await text('status', { session: session.id, line: true })).toContain('4% context left · start fresh now')
})
