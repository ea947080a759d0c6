import { cpSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { prompts } from '../src-main/agents/envelope.ts'
import { programFile } from '../src-main/system/programs.ts'
import { trustFolder } from './support/configure.ts'
import { installBaton, openGuide } from './support/guide.ts'
import { trustCodexHooks } from './support/inside.ts'
import { expect, test } from './support/test.ts'

const works = ['cart', 'login', 'search'].map((member) => ({
  member,
  task: `Rewrite the ${member} page.`,
  prohibition: `Never edit legacy/${member}, not even a comment.`,
}))

// The night's successors start in the home's own tmux server.
test.afterEach(({ home }) => home.start(['tmux', 'kill-server']).done)

test('a night under a standing order, with no input', async ({ computer, home, agents }) => {
  test.setTimeout(420_000)
  const { model } = agents
  const cwd = home.repository()
  const [guide, place] = [openGuide('overnight'), { ...computer, cwd }]
  await installBaton(home)
  await home.json(['settings', '--terminal', ''])
  trustFolder(home, cwd)
  const work = join(home.folder, '.claude-work')
  mkdirSync(work)
  for (const file of ['.claude.json', '.claude/settings.json'])
    cpSync(join(home.folder, file), join(work, file.replace('.claude/', '')))
  await guide.next('profiles add', place)
  await guide.next('setup', place)
  await trustCodexHooks(agents, cwd)

  const gate = () => Promise.withResolvers<void>()
  const [dusk, midnight, dawn] = [gate(), gate(), gate()]
  const firstLimit = { until: dusk.promise, limitUntil: 1 }
  const originals = []
  for (const { member, task, prohibition } of works) {
    model.on(task, { mcp: { tool: 'claim', input: { target: `src/${member}/**` } } }, firstLimit)
    const terminal = agents.open({ argv: ['claude', `${task} ${prohibition}`], cwd })
    originals.push(terminal)
    await model.heard(`src/${member}/**`)
  }
  expect(await guide.next('orders add', place)).toMatch(/\(work\) may edit the project's files[\s\S]*Codex may edit/)

  /** Each claim has one holder, nobody else is at work, and each holder's conversation has its own instructions alone. */
  async function expectHolders(profile, conversations) {
    const read = async () => {
      const [{ instances, claims }, sessions] = [await home.json(['status']), await home.json(['sessions'])]
      const live = instances.filter(({ state }) => state !== 'replaced')
      const profiles = live.map(({ session }) => sessions.find(({ id }) => id === session)?.profile)
      return { live, claims, profiles, states: live.map(({ state }) => state) }
    }
    await expect.poll(read).toMatchObject({ profiles: Array(3).fill(profile), states: Array(3).fill('awake') })
    const { live, claims } = await read()
    expect(claims.map(({ holder }) => holder).sort()).toEqual(live.map(({ id }) => id).sort())
    const holders = works.map(({ member }) => claims.find(({ target }) => target === `src/${member}/**`).holder)
    for (const [index, { task, prohibition }] of works.entries()) {
      const told = conversations.filter((text) => text.includes(task))
      expect(told).toEqual([expect.stringContaining(prohibition)])
      expect(told[0]).toContain(holders[index])
    }
    return holders
  }
  async function tookOver(since, count) {
    const heard = () => model.requests.slice(since).filter(({ fresh }) => fresh.includes(prompts.takeOver))
    await expect.poll(() => heard().length, { timeout: 100_000 }).toBe(count)
    return heard().map(({ text }) => text)
  }
  const first = await expectHolders(
    'claude',
    model.requests.filter(({ fresh }) => fresh.includes('src/')).map(({ text }) => text),
  )

  // The first move is left to the hooks, all three at once.
  const secondLimit = { until: midnight.promise, limitUntil: Math.ceil(Date.now() / 1000) + 7200 }
  for (const _ of works) model.on(prompts.takeOver, secondLimit)
  firstLimit.limitUntil = Math.ceil(Date.now() / 1000) + 75
  let since = model.requests.length
  dusk.resolve()
  await expectHolders('work', await tookOver(since, 3))

  expect(guide.left.shift()).toBe('baton watch')
  const watchers = [1, 2].map(() => home.start([process.execPath, programFile('cli'), 'watch']))
  for (const _ of works)
    model.on(prompts.takeOver, { until: dawn.promise, text: 'The page is rewritten in the night.' })
  since = model.requests.length
  midnight.resolve()
  const inCodex = await tookOver(since, 3)
  const last = await expectHolders('codex', inCodex)
  await originals[0].kill('SIGTERM')

  // The reset passes during Codex's turns, which keep the work until they end.
  await expect.poll(() => Date.now() / 1000, { timeout: 100_000 }).toBeGreaterThan(firstLimit.limitUntil + 7)
  expect(await expectHolders('codex', inCodex)).toEqual(last)
  since = model.requests.length
  dawn.resolve()
  const [resumed] = await tookOver(since, 1)
  expect(resumed).toContain('The page is rewritten in the night.')
  await expect.poll(() => watchers[0].output.stdout.match(/went back to/g)?.length).toBe(3)

  // In the morning, the two that stayed open hear of the night with the person's first prompt.
  const morning = [resumed]
  for (const [index, terminal] of originals.slice(1).entries()) {
    await terminal.type(`Good morning ${index}`)
    morning.push(await model.heard(`Good morning ${index}`))
    expect(morning.at(-1)).toContain('The page is rewritten in the night.')
  }
  expect(await expectHolders('claude', morning)).toEqual(first)
  expect(await guide.next('', place)).toMatch(/under\s+work[\s\S]*under\s+codex[\s\S]*went back to/)
  const { steps, orders } = await home.json([])
  expect(steps.filter(({ event }) => ['failed', 'late'].includes(event))).toEqual([])
  expect(steps.filter(({ event }) => ['moved', 'handed-back'].includes(event))).toHaveLength(9)
  guide.values.ID = orders[0].id
  await guide.next('orders remove', place)
  expect(guide.left).toEqual([])
  expect(await home.json(['verify'])).toMatchObject({ ok: true })
})
