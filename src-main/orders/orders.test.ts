import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { prompts } from '../agents/envelope.ts'
import { openBaton } from '../catalog/baton.ts'
import { runMaintenance } from '../maintenance/watch.ts'
import { hour, minute } from '../system/time.ts'
import { findKnownSession, markArrived } from '../team/sessions.ts'
import { nightHome } from '../testing/night.ts'
import { testTeam } from '../testing/team.ts'

async function night(...order) {
  const team = testTeam()
  const { home, baton, run, cwd } = team
  const stage = nightHome(home)
  await run('profiles add', { agent: 'claude-code', folder: stage.workFolder, name: 'work' })
  await run('settings', { terminal: stage.terminal })
  const give = (terms = {}) => run('orders add', { targets: ['work', 'codex'], cwd, yes: true, ...terms })
  const given = order.length > 0 ? await give(order[0]) : undefined

  async function round(runner = baton, event = 'watch') {
    await runner.catalog.refresh()
    await runMaintenance(runner, runner.catalog.list(), event)
  }
  /** An instance with a claim, in the middle of a turn. */
  async function atWork(member = 'coder', options = {}) {
    const joined = await team.joinSession(member, options)
    await run('claim', { target: `task:${member}`, as: joined.id })
    joined.session.prompt('Never touch legacy/. Go on.').edit('src/cart.ts')
    return joined
  }
  const steps = () => run('orders steps')
  const events = async () => (await steps()).map(({ event }) => event)
  // No process stands behind these sessions, so their leases run out as the clock moves.
  async function holder(member = 'coder') {
    const { claims, lapsed } = await run('status')
    return [...claims, ...lapsed].find(({ target }) => target === `task:${member}`).holder
  }
  /** Plays the agent that holds the work, which was just started. */
  async function begin(member = 'coder') {
    home.clock.offset += 1000
    return stage.sessionOf(baton.store, await holder(member)).prompt(prompts.takeOver)
  }
  const inHours = (hours) => home.machine.now() + hours * hour
  const limit = (session, hours) => session.usageLimit(session.mark ? { resetsAt: inHours(hours) } : inHours(hours))
  return { ...team, ...stage, given, give, round, atWork, steps, events, holder, begin, limit }
}

test('a night: on to the first target with room, on again at its limit, and back between turns', async () => {
  const { home, run, round, atWork, events, holder, begin, limit, started } = await night({ handBack: true })
  const original = await atWork()
  limit(original.session, 3)
  await round()
  expect(started()).toEqual([expect.stringMatching(/^claude \S+claude-work --resume /)])
  const standIn = await begin()
  expect(readFileSync(standIn.file, 'utf8')).toMatch(/Never touch legacy[\s\S]*continue at once/)

  limit(standIn, 1)
  await round()
  expect(started()[1]).toMatch(/^codex /)
  const last = await begin()
  const inCodex = await holder()
  // The stand-in's reset passes first, and then the original's, during a turn.
  home.clock.offset += 2 * hour
  last.reply('Half done.')
  await round()
  home.clock.offset += 2 * hour
  last.prompt('Round down.')
  await round()
  expect(await holder()).toBe(inCodex)

  last.reply('Done.')
  await round()
  await round()
  expect(await holder()).toBe(original.id)
  expect(started().slice(2)).toEqual([expect.stringContaining(`--resume ${original.session.id}`)])
  expect(readFileSync(original.session.file, 'utf8')).toContain('Round down.')
  expect((await events()).join(' ')).toBe('moved started began moved started began handed-back started')
  expect(await run('relief resets')).toEqual([])
  expect(await run('verify')).toMatchObject({ ok: true })
})

test('hands nothing back unless the order says so, or after the order is removed', async () => {
  const { home, run, give, round, atWork, holder, begin, limit } = await night({})
  const a = await atWork('a')
  limit(a.session, 1)
  await round()
  const { id } = await give({ handBack: true })
  const b = await atWork('b')
  limit(b.session, 1)
  await round()
  for (const member of 'ab') (await begin(member)).reply('Done.')
  await run('orders remove', { id })
  home.clock.offset += 2 * hour
  await round()
  expect(await holder('a')).not.toBe(a.id)
  expect(await holder('b')).not.toBe(b.id)
  expect(await run('relief resets')).toHaveLength(2)
})

test('covers only a limit that cuts work off, here, in its project and its time', async () => {
  const { home, baton, run, give, round, atWork, joinSession, events, limit } = await night()
  limit((await atWork('earlier')).session, 5)
  await round()
  home.clock.offset += 1000
  await give({ for: '1h' })
  limit((await joinSession('finished')).session, 5)
  limit((await atWork('elsewhere', { folder: home.repository('other') })).session, 5)
  ;(await atWork('crashed')).session.mark('killed')
  const [asking, arrived, late] = [await atWork('asking'), await atWork('arrived'), await atWork('late')]
  await run('relief request', { instance: asking.id }, asking.asAgent)
  limit(asking.session, 5)
  markArrived(baton.store, findKnownSession(baton.store, arrived.session.id))
  limit(arrived.session, 5)
  await round()
  home.clock.offset += hour
  limit(late.session, 4)
  await round()
  expect(await events()).toEqual([])
  expect((await run('relief list')).map(({ state }) => state)).toEqual(Array(7).fill('requested'))
  expect(await run('orders')).toEqual([])
})

test('only a person gives an order, after seeing its access and what it cannot do', async () => {
  const { run, give, atWork, cwd } = await night()
  const { asAgent } = await atWork()
  await expect(run('orders add', { targets: ['work'], yes: true }, asAgent)).rejects.toThrow('Only a person')
  const asked = give({ targets: ['work', 'gemini-cli'], yes: false })
  await expect(asked).rejects.toThrow(/\(work\) would stop to ask before[\s\S]*Gemini CLI waits for a keypress/)
  await expect(give({ access: 'edit', yes: false })).rejects.toThrow(/Codex may edit the project's files/)
  for (const [terms, why] of [
    [{ targets: ['nobody'] }, 'no profile "nobody"'],
    [{ targets: ['fresh'] }, 'same usage limit'],
    [{ targets: ['work', 'WORK'] }, 'named twice'],
    [{ for: 'soon' }, 'no duration'],
    [{ cwd: join(cwd, 'missing') }, 'does not exist'],
  ])
    await expect(give(terms)).rejects.toThrow(why)
  expect(await run('orders')).toEqual([])
})

test('gives more access only where the order says so, whatever a review remembered', async () => {
  const { give, round, atWork, relieve, limit, started } = await night({})
  await relieve((await atWork('reviewed')).id, { access: 'all', forProject: true })
  limit((await atWork('a')).session, 1)
  await round()
  await give({ access: 'edit' })
  limit((await atWork('b')).session, 1)
  await round()
  expect(started().map((line) => /--permission-mode[ =](\w+)/.exec(line)?.[1])).toEqual([
    expect.stringMatching(/^(default|manual)$/),
    'acceptEdits',
  ])
})

test.each([
  ['the holder, which has ended', [5, 1], false, 'continued', /claude-work --resume .*has reset/],
  ['the holder, which is open', [5, 1], true, 'continued', /claude-work --resume .*take over/],
  ['the original, which has ended', [1, 5], false, 'handed-back', /^claude +--resume .*take over/],
  ['the original, which is open', [1, 5], true, 'handed-back', /^claude +--resume .*take over/],
])('when all are limited it waits, and goes on at the reset of %s', async (_, [first, second], open, event, line) => {
  const { home, round, atWork, events, holder, begin, limit, started } = await night({
    targets: ['work', 'claude-code'],
    handBack: true,
  })
  const original = await atWork()
  limit(original.session, first)
  await round()
  const standIn = await begin()
  limit(standIn, second)
  if (open) for (const session of [original.session, standIn]) session.mark('idle')
  await round()
  await round()
  expect((await events()).slice(3)).toEqual(['waiting'])
  const waited = await holder()

  home.clock.offset += hour + 3 * minute
  await round()
  await round()
  expect((await events()).slice(3)).toEqual(['waiting', event, 'started'])
  expect(started().slice(1)).toEqual([expect.stringMatching(line)])
  expect([original.id, waited].includes(await holder())).toBe(!open)
})

test('stops after twelve hops in a day', async () => {
  const { home, round, atWork, steps, begin, limit } = await night({ targets: ['work', 'claude-code'] })
  let { session } = await atWork()
  for (let hop = 0; hop <= 12; hop++) {
    limit(session, 0.1)
    await round()
    if (hop < 12) session = await begin()
    home.clock.offset += 0.2 * hour
  }
  const all = await steps()
  expect(all.filter(({ event }) => event === 'moved')).toHaveLength(12)
  expect(all.find(({ event }) => event === 'failed').text).toContain('12 times in a day')
}, 120_000)

test('several runners start one successor, even if one of them forgets that it did', async () => {
  const { home, baton, round, atWork, events, limit, started } = await night({})
  const others = [openBaton(home.machine), openBaton(home.machine)]
  onTestFinished(() => Promise.all(others.map((other) => other.close())))
  limit((await atWork()).session, 1)
  await Promise.all([round(), round(others[0]), round(others[1], 'stop')])
  baton.store.run("UPDATE order_steps SET progress = 'due' WHERE event = 'moved'")
  await round()
  expect(started()).toHaveLength(1)
  expect(await events()).toEqual(['moved', 'started'])
})

test("a hook passes none of its agent's variables on", async () => {
  const { home, round, atWork, limit, bin } = await night({})
  const seen = join(home.root, 'environment')
  chmodSync(home.write(join(bin, 'claude'), `#!/bin/sh\nenv > ${seen}\n`), 0o755)
  Object.assign(home.env, { CLAUDECODE: '1', ANTHROPIC_AUTH_TOKEN: 'dummy-of-the-limited-account' })
  limit((await atWork()).session, 1)
  await round(undefined, 'stop')
  expect(readFileSync(seen, 'utf8')).toContain('CLAUDE_CONFIG_DIR')
  expect(readFileSync(seen, 'utf8')).not.toMatch(/CLAUDECODE|AUTH_TOKEN/)
})

test('reports a successor that has not begun, and leaves an undone relief alone', async () => {
  const { home, run, round, atWork, steps, events, holder, limit, started } = await night({ handBack: true })
  const original = await atWork()
  limit(original.session, 1)
  await round()
  home.clock.offset += minute
  await round()
  expect(await events()).toEqual(['moved', 'started'])
  home.clock.offset += minute
  await round()
  expect(await events()).toEqual(['moved', 'started', 'late'])

  await run('relief undo', { id: (await steps())[0].relief })
  await round()
  home.clock.offset += 2 * hour
  await round()
  expect([await holder(), started().length]).toEqual([original.id, 1])
})

test('passes over a target that is gone, and says why', async () => {
  const { run, round, atWork, steps, limit } = await night({})
  await run('profiles remove', { name: 'work' })
  limit((await atWork()).session, 1)
  await round()
  expect((await steps()).slice(0, 2)).toMatchObject([
    { event: 'failed', text: expect.stringContaining('no profile "work"') },
    { event: 'moved', text: expect.stringContaining('under codex') },
  ])
})

test('reports a copy that the other account refuses, and approves nothing for it', async () => {
  const { round, atWork, steps, begin, limit, started } = await night({})
  limit((await atWork()).session, 1)
  await round()
  ;(await begin()).apiError('API Error: 400 invalid signature in thinking block', 'invalid_request')
  await round()
  expect((await steps()).at(-1)).toMatchObject({ event: 'failed', text: expect.stringContaining('was refused') })
  expect(started()).toHaveLength(1)
})
