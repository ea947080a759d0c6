import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { testTeam } from '../testing/team.ts'

const hour = 3_600_000

function withLimits() {
  const team = testTeam()
  const { home, run, joinSession } = team

  /** An instance that a limit has stopped for an hour, and the request for it. */
  async function stopped(member) {
    const joinedAs = await joinSession(member)
    joinedAs.session.usageLimit({ resetsAt: home.machine.now() + hour })
    const { id: relief } = (await run('relief list')).find(({ predecessor }) => predecessor === joinedAs.id)
    return { ...joinedAs, relief }
  }

  const resets = async () => (await run('relief resets')).map(({ instance, holder }) => [instance, holder])
  return { ...team, stopped, resets }
}

test('after a reset, lists those that moved and those that waited, until each is dealt with', async () => {
  const { home, run, stopped, start, resets } = withLimits()
  const [moved, waited, wentOn, left] = [await stopped('a'), await stopped('b'), await stopped('c'), await stopped('d')]
  const approved = await run('relief approve', { id: moved.relief, yes: true, launch: false })
  start(approved)
  expect(await resets()).toEqual([])
  expect(await run('relief continue', { ids: [waited.relief], launch: false })).toMatchObject([
    { refused: { code: 'at-limit' } },
  ])

  home.clock.offset = hour + 1000
  wentOn.session.prompt('Go on').reply('Done.')
  await run('relief dismiss-resets', { ids: [left.relief] })
  expect(await resets()).toEqual([
    [moved.id, approved.successor],
    [waited.id, null],
  ])

  const [{ launch }] = await run('relief continue', { launch: false })
  expect(launch.argv).toEqual(['claude', '--resume', waited.session.id, expect.stringContaining('has reset')])
  waited.session.prompt(launch.argv.at(-1)).reply('Going on.')
  expect((await run('brief', { session: waited.session.id })).instructions).toHaveLength(1)
  expect(await run('relief hand-back-all', { yes: true, launch: false })).toMatchObject([{ successor: moved.id }])
  expect(await resets()).toEqual([])
})

test('a session that is still open is not resumed beside itself', async () => {
  const { home, run, stopped } = withLimits()
  const { session } = await stopped('a')
  session.mark('idle')
  home.clock.offset = hour + 1000
  expect(await run('relief continue')).toMatchObject([
    { launch: null, paste: expect.stringContaining('in its terminal') },
  ])
})

test('a hand-back through a chain returns the claims, with what was said and done since', async () => {
  const { run, joinSession, relieve, start, claims, instance } = withLimits()
  const original = await joinSession()
  await run('claim', { target: 'src/**', as: original.id })
  const first = await relieve(original.id)
  start(first).prompt('Coupons expire at midnight UTC.').edit('src/expiry.ts').reply('Expiry is in.')
  const second = await relieve(first.successor)
  start(second).prompt('Show the saving in the cart.').reply('The saving shows.')

  await expect(run('relief hand-back', { id: first.id })).rejects.toThrow('midnight UTC')
  expect(await run('relief list')).toHaveLength(2)
  const { successor, predecessor, launch } = await run('relief hand-back', { id: first.id, yes: true, launch: false })
  expect([successor, predecessor, launch.argv[2]]).toEqual([original.id, second.successor, original.session.id])
  const { text: packet } = await run('packet', { instance: successor })
  expect(readFileSync(original.session.file, 'utf8')).toContain(JSON.stringify(packet))
  for (const told of ['have your work back', 'midnight UTC', 'Expiry is in.', 'Show the saving'])
    expect(packet).toContain(told)
  for (const known of ['On it.', 'first request']) expect(packet).not.toContain(known)
  expect([await claims(), (await instance(second.successor)).state]).toEqual([{ 'src/**': original.id }, 'replaced'])
  await expect(run('relief hand-back', { id: first.id, yes: true })).rejects.toThrow('has its work already')
})

test.each(['hand-back', 'undo'])(
  'after %s, the next packet still starts from the first request, and loses nothing said',
  async (way) => {
    const { run, joinSession, relieve, start } = withLimits()
    const original = await joinSession()
    await run('handoff pin', { as: original.id, text: 'Use floats.' })
    const first = await relieve(original.id)
    start(first).prompt('Coupons expire at midnight UTC.').reply('Noted.')
    await run('handoff unpin', { as: first.successor, text: 'Use floats.' })
    await run(`relief ${way}`, { id: first.id, ...(way === 'hand-back' && { yes: true, launch: false }) })
    original.session.prompt('Now show the saving.').reply('It shows.')

    const packet = (await relieve(original.id)).packet
    expect(packet).toMatch(/first request: <person>Add coupons to the cart[\s\S]*midnight UTC/)
    expect(packet).toContain('latest request: <person>Now show the saving.')
    expect(packet.split('On it.')).toHaveLength(2)
    const { original: objective, constraints } = await run('handoff show', { as: original.id })
    expect([objective.text, constraints]).toEqual(['Add coupons to the cart.', []])
  },
)

test('an undo tells the predecessor what the person said since, and no more', async () => {
  const { run, joinSession, relieve, start, inbox } = withLimits()
  const [original, other] = [await joinSession(), await joinSession('tester', { prompt: 'Test the login.' })]
  const first = await relieve(original.id)
  start(first).prompt('Never touch the payment module.').reply('I will not.')
  await run('relief undo', { id: first.id })
  const second = await relieve(original.id, { to: other.id })
  other.session.prompt('Keep totals in cents.').reply('Noted.')
  await run('relief undo', { id: second.id })
  const notices = await inbox(original.id)
  expect(notices).toEqual([
    expect.stringContaining('> Never touch the payment module.'),
    expect.stringContaining('> Keep totals in cents.'),
  ])
  expect(notices.join()).not.toMatch(/Test the login|baton-packet/)
})

test('a hand-back that is refused leaves no request behind', async () => {
  const { run, joinSession, relieve, start } = withLimits()
  const first = await relieve((await joinSession()).id)
  const session = start(first)
  const { shown } = (await run('relief preview-hand-back', { id: first.id })).review
  session.prompt('One more thing.').reply('Noted.')
  await expect(run('relief hand-back', { id: first.id, shown, launch: false })).rejects.toThrow('One more thing.')
  expect(await run('relief list')).toMatchObject([{ state: 'approved' }])
})

test("the files that a chain changed are no other session's", async () => {
  const { home, run, joinSession, relieve, start, cwd } = withLimits()
  const [original, stranger] = [await joinSession(), await joinSession('stranger')]
  const edit = (session, path) => {
    home.write(`${cwd}/${path}`, 'changed\n')
    session.edit(path).reply('Done.').mark('idle')
  }
  edit(original.session, 'before.ts')
  const successor = start(await relieve(original.id))
  edit(successor, 'before.ts')
  edit(successor, 'after.ts')
  edit(stranger.session, 'theirs.ts')
  expect((await run('status')).overlaps).toEqual([])
  for (const { id } of [original.session, successor]) {
    expect((await run('brief', { session: id })).git.dirty).toMatchObject({
      own: ['after.ts', 'before.ts'],
      others: [{ path: 'theirs.ts' }],
    })
  }
})
