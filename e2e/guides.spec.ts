import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { prompts } from '../src-main/agents/envelope.ts'
import { dataFolder } from '../src-main/system/machine.ts'
import { claudeSession } from '../src-main/testing/claude-session.ts'
import { makeRemote, startGitHost } from '../src-main/testing/git-host.ts'
import { startSshd } from '../src-main/testing/sshd.ts'
import { trustFolder } from './support/configure.ts'
import { installBaton, openGuide, startOpened } from './support/guide.ts'
import { turn } from './support/inside.ts'
import { expect, test } from './support/test.ts'

// Each test types every command of one guide in docs/guides, as it stands there.

const task = 'Add coupons, and keep a phrase that you remember'

async function placeOf(computer, cwd = computer.home.repository()) {
  await installBaton(computer.home)
  return { ...computer, cwd }
}

/** A real Claude Code that has written one file. */
async function startWork({ home, agents, cwd }) {
  const write = { file: join(cwd, 'coupons.js'), content: 'export {}\n' }
  agents.model.on(task, { write }, { text: 'Coupons are started.' })
  const terminal = agents.open({ argv: ['claude', task], cwd })
  await terminal.waitFor('Coupons are started.')
  await expect.poll(async () => (await home.cli(['search', 'Coupons are started'])).stdout).toContain('are started.')
  const [{ id, file }] = await home.json(['sessions'])
  return { terminal, id, file, written: write.file }
}

async function quit(terminal) {
  await terminal.type('/exit')
  await expect.poll(terminal.ended).toBe(true)
}

/** The guide's next line resumes the session, which remembers its task. */
async function expectResumed(guide, place, command = 'resume') {
  const terminal = await guide.start(command, place, 'Coupons are started.')
  await turn(place.agents, terminal, 'Where were we?')
  expect(place.agents.model.requests.at(-1).text).toContain(task)
}

async function stopAtLimit(place, seconds) {
  const { terminal } = await startWork(place)
  const limitUntil = Math.ceil(Date.now() / 1000) + seconds
  place.agents.model.on('Go on', { limitUntil })
  await terminal.type('Go on')
  await expect.poll(async () => (await place.home.json(['sessions']))[0].status).toBe('rate-limited')
  return { terminal, limitUntil }
}

test('I hit a usage limit', async ({ newComputer }) => {
  const [guide, alone] = [openGuide('usage-limit'), await placeOf(await newComputer())]
  await stopAtLimit(alone, 3600)
  await guide.start('pass', alone, 'OK.')
  expect(await alone.agents.model.heard(prompts.takeOver, { agent: 'codex' })).toContain(task)

  const place = await placeOf(await newComputer())
  const { terminal, limitUntil } = await stopAtLimit(place, 45)
  await guide.next('relief approve-all', place)
  const successor = startOpened(place)
  await successor.waitFor('OK.')
  await turn(place.agents, successor, 'Round every discount down')

  await expect.poll(() => Date.now() / 1000).toBeGreaterThan(limitUntil)
  await quit(terminal)
  expect(await guide.next('relief resets', place)).toContain('claude#')
  await guide.next('relief hand-back-all', place)
  startOpened(place)
  expect(await place.agents.model.heard(prompts.takeOver, { agent: 'claude-code' })).toContain(
    'Round every discount down',
  )
  await guide.next('relief continue', place)
  expect(guide.left).toEqual([])
})

test('my context is full', async ({ computer }) => {
  const [guide, place] = [openGuide('context-full'), await placeOf(computer)]
  await startWork(place)
  await guide.start('pass', place, 'OK.')
  expect(await place.agents.model.heard(prompts.takeOver)).toContain(task)
  expect(guide.left).toEqual([])
})

/** Types the guide's next line at `place`, takes a turn with the agent that it starts at `where`, and quits that. */
async function visit(guide, command, place, where) {
  const [prompt, reply] = [`Where are we after ${command}?`, `Here after ${command}.`]
  const { model } = where.agents
  model.on(prompt, { text: reply })
  const terminal = await guide.start(command, place, 'Coupons are started.')
  const since = model.requests.length
  await terminal.type(prompt)
  await terminal.waitFor(reply, { lostKey: 'Enter', isTaken: () => model.requests.length > since })
  await terminal.type('/exit')
  await terminal.finish()
  return model.heard(prompt)
}

test('go on at another machine', async ({ newComputer }) => {
  const guide = openGuide('another-machine')
  const first = await placeOf(await newComputer())
  async function another() {
    const computer = await newComputer()
    computer.home.git(computer.home.folder, 'clone', '-q', first.cwd, 'store')
    return placeOf(computer, join(computer.home.folder, 'store'))
  }
  const { terminal, id } = await startWork(first)
  await quit(terminal)
  guide.values.SESSION = id

  const host = await another()
  const [sshd, forge] = [await startSshd(host.home), await startGitHost(first.home)]
  try {
    sshd.admit(first.home, 'devbox')
    trustFolder(host.home, host.cwd)
    const heard = await visit(guide, 'pass', first, host)
    for (const words of [task, 'this session has moved']) expect(heard).toContain(words)
    expect(existsSync(join(host.cwd, 'coupons.js'))).toBe(true)
    expect(await visit(guide, 'take', first, first)).toContain('Here after pass.')

    const [third, cloud] = [await another(), await another()]
    for (const { home } of [first, third, cloud]) Object.assign(home.env, forge.env)
    guide.values.STORE = forge.urlOf(makeRemote(first.home))
    await guide.next('sync use', first)
    const inviter = await guide.start('device add', first, 'pair1')
    guide.values.CODE = /device add (.+)/.exec(inviter.screen())[1]
    await Promise.all([guide.next('device add', third), inviter.finish()])
    expect((await first.home.json(['sync', 'status'])).projects).toHaveLength(1)
    await guide.next('sync push', first)
    await expectResumed(guide, third, 'sync receive')
    expect(existsSync(join(third.cwd, 'coupons.js'))).toBe(true)

    // container.spec.ts has the hook send a real turn.
    cloud.home.env.BATON_DEVICE = /^BATON_DEVICE=(\S+)/m.exec(await guide.next('device create', first))[1]
    const inCloud = claudeSession(cloud.home, { cwd: cloud.cwd }).prompt('Add gift cards').reply('Gift cards are in.')
    await cloud.home.json(['sync', 'push', inCloud.id])
    await guide.start('sync receive', first, 'asks for no reply')
    expect((await first.home.json(['brief', inCloud.id])).cwd).toBe(first.cwd)
  } finally {
    forge.close()
    await sshd.remove()
  }

  const second = await another()
  await guide.next('sessions', first)
  await guide.next('export', first)
  cpSync(join(first.cwd, 'work.baton'), join(second.cwd, 'work.baton'))
  await expectResumed(guide, second, 'import')
  expect(existsSync(join(second.cwd, 'coupons.js'))).toBe(true)
  expect(guide.left).toEqual([])
})

test('run several agents in one repository', async ({ computer }) => {
  const [guide, place] = [openGuide('several-agents'), await placeOf(computer)]
  const { agents, cwd } = place
  await guide.next('setup', place)
  const { terminal, id } = await startWork(place)
  guide.values.SESSION = id
  for (const command of ['sessions', 'join', 'claim']) await guide.next(command, place)
  expect(await guide.next('status', place)).toContain('src/cart')
  expect(await guide.next('board', place)).toContain('coder#')

  const file = join(cwd, 'src/cart/total.js')
  async function editAsAnother(prompt) {
    agents.model.on(prompt, { write: { file, content: 'export {}\n' } }, { text: 'Done.' })
    await agents.run('claude-code', prompt, { cwd })
    return existsSync(file)
  }
  expect(await editAsAnother('Write the total')).toBe(false)
  expect(agents.model.requests.at(-1).fresh).toContain('coder#')
  await guide.next('send', place)
  expect(await turn(agents, terminal, 'Any news?')).toContain('Please release the cart')
  await guide.next('release', place)
  expect(await editAsAnother('Try the total again')).toBe(true)
  expect(guide.left).toEqual([])
})

test('get a deleted session back', async ({ computer }) => {
  const [guide, place] = [openGuide('deleted-session'), await placeOf(computer)]
  const { terminal, id, file, written } = await startWork(place)
  await quit(terminal)
  guide.values.SESSION = id
  await guide.next('keep', place)
  guide.values.CHECKPOINT = (await place.home.json(['checkpoint', id])).id
  for (const lost of [file, written]) rmSync(lost)

  expect(await guide.next('search', place)).toContain(id.slice(0, 8))
  await expectResumed(guide, place)
  expect(await guide.next('checkpoints', place)).toContain(guide.values.CHECKPOINT)
  await guide.next('restore', place)
  expect(readFileSync(written, 'utf8')).toBe('export {}\n')
  expect(guide.left).toEqual([])
})

test('remove Baton', async ({ computer }) => {
  const [guide, place] = [openGuide('remove'), await placeOf(computer)]
  const settings = () => readFileSync(join(place.home.folder, '.claude/settings.json'), 'utf8')
  const before = settings()
  await place.home.json(['setup', '--yes'])
  await guide.next('sync stop', place)
  expect(await guide.next('leave', place)).toContain(dataFolder(place.home.machine))
  rmSync(dataFolder(place.home.machine), { recursive: true })
  await startWork(place)
  expect(settings()).toBe(before)
  expect(guide.left).toEqual([])
})
