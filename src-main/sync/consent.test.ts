import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, vi } from 'vitest'
import { checkpointIfDue } from '../checkpoints/due.ts'
import { day } from '../system/time.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { filesUnder } from '../testing/share.ts'
import { outboxesOf, pair, readableWith, stateOf, testDevice, testDevices } from '../testing/sync.ts'
import { hold } from './receiving/takes.ts'
import { listAddressees, markShared } from './tables/sent.ts'
import { saveTake } from './tables/turns.ts'

const titles = async (device) => (await device.run('sync list', { all: true })).map(({ title }) => title)
const isFenced = async (device) => (await device.run('status')).instances.some(({ state }) => state === 'replaced')
const readableBy = (device, ...keys) => readableWith(device.target, stateOf(device).secret, keys)

async function withTeammate() {
  const [laptop, desk] = await testDevices(['laptop', 'desk'])
  const mate = { ...testDevice('mate', { cloneOf: laptop }), target: laptop.target }
  await pair(laptop, mate, { teammate: true })
  await mate.run('sync use', { target: mate.target })
  return { laptop, desk, mate }
}

async function goOn(device, session, words, event = 'stop') {
  await checkpointIfDue(device.baton, session.prompt(words).id, event)
  await device.maintain()
}

async function whileOffline(device, work) {
  renameSync(device.target, `${device.target}-away`)
  await work()
  renameSync(`${device.target}-away`, device.target)
  await device.maintain()
}

describe("a teammate's key", () => {
  it('opens nothing in the store but what was addressed to it', async () => {
    const { laptop, desk, mate } = await withTeammate()
    await laptop.run('sync on')
    const [automatic, forDesk, forMate] = ['marmalade', 'quince', 'gooseberry'].map(laptop.session)
    await goOn(laptop, automatic, 'More')
    await laptop.run('sync push', { session: forDesk.id, to: 'desk' })
    await laptop.run('sync push', { session: forMate.id, to: 'mate' })
    const fromDesk = desk.session('damson')
    await desk.run('sync push', { to: 'laptop' })
    await desk.receive({ id: forDesk.id })
    await laptop.receive({ id: fromDesk.id })

    const readable = await readableBy(mate)
    expect(readable).toContain('gooseberry')
    const ids = [automatic, forDesk, fromDesk].map(({ id }) => id)
    expect(readable).not.toMatch(new RegExp(['marmalade', 'quince', 'damson', ...ids].join('|')))
    expect(await readableBy(desk)).toMatch(/(?=.*marmalade)(?=.*quince)(?=.*gooseberry)/s)
    expect(await titles(mate)).toEqual(['gooseberry'])
  })

  it('opens nothing new once a device of your own becomes a teammate, and stays one when renamed', async () => {
    const [laptop, desk] = await testDevices(['laptop', 'desk'])
    laptop.session('marmalade')
    await laptop.run('sync push')
    expect(await titles(desk)).toEqual(['marmalade'])
    const [{ key }] = outboxesOf(laptop)
    await laptop.run('device add', { code: stateOf(desk).code, teammate: true })
    await laptop.run('device add', { code: stateOf(desk).code, name: 'theirs' })
    expect(await laptop.text('sync push', { session: laptop.session('quince').id })).toContain('none can take it')
    expect(await readableBy(desk, key)).not.toMatch(/marmalade|quince/)
    expect(await titles(desk)).toEqual([])
  })

  it('fences what was addressed to it, and hands it back', async () => {
    const { laptop, mate } = await withTeammate()
    const session = laptop.session('Over to you')
    const { id } = await laptop.run('sync push', { to: 'mate' })
    await mate.receive({ id })
    expect((await laptop.run('sync status')).outgoing).toMatchObject([{ state: 'taken', device: 'mate' }])
    expect(await isFenced(laptop)).toBe(true)
    await mate.append(session.id, 'And back')
    await laptop.receive({ id: (await mate.run('sync push', { to: 'laptop' })).id })
    await mate.maintain()
    expect([await isFenced(laptop), await isFenced(mate)]).toEqual([false, true])
    expect(await laptop.transcript(session.id)).toContain('And back')
  })

  it('cannot fence any other session, even knowing its id', async () => {
    const { laptop, mate } = await withTeammate()
    laptop.session('Mine')
    await laptop.run('sync push')
    const [{ session }] = await laptop.run('checkpoints')
    const take = { session, turn: 1, outbox: stateOf(mate).outbox, name: 'mate' }
    saveTake(mate.baton.store, take, 'won')
    markShared(mate.baton.store, session, stateOf(laptop).code)
    hold(mate.baton.store, take)
    await mate.maintain()
    expect(await readableBy(laptop)).toContain('"turn\\":1')
    expect((await laptop.run('sync status')).away).toEqual([])
    expect(await isFenced(laptop)).toBe(false)
  })

  it.each(['device remove', 'sync stop', 'expiry'])('finds nothing left for it after %s', async (way) => {
    const { laptop, mate } = await withTeammate()
    laptop.session('gooseberry')
    await laptop.run('sync push', { to: 'mate' })
    expect(await titles(mate)).toEqual(['gooseberry'])
    const { outbox } = outboxesOf(laptop)[1]
    if (way === 'expiry') laptop.home.clock.offset = 8 * day
    else await laptop.run(way, way === 'device remove' ? { device: 'mate' } : {})
    await laptop.maintain()
    expect(filesUnder(laptop.target).filter((file) => file.includes(outbox))).toHaveLength(way === 'expiry' ? 1 : 0)
    expect(await titles(mate)).toEqual([])
  })

  it('has what was lost from its outbox sent again', async () => {
    const { laptop, mate } = await withTeammate()
    const session = laptop.session('gooseberry')
    const { id } = await laptop.run('sync push', { to: 'mate' })
    const { outbox } = outboxesOf(laptop)[1]
    for (const file of filesUnder(laptop.target)) if (file.includes(outbox)) rmSync(file)
    await laptop.maintain()
    await mate.receive({ id })
    expect(await mate.transcript(session.id)).toContain('gooseberry')
  })
})

describe('one push', () => {
  it('sends no later turn, and nothing to any other device', async () => {
    const [laptop, desk, other] = await testDevices(['laptop', 'desk', 'other'])
    const session = laptop.session('marmalade')
    await laptop.run('sync push', { to: 'desk' })
    await goOn(laptop, session, 'quince', 'end')
    expect(await readableBy(desk)).toContain('marmalade')
    expect(await readableBy(desk)).not.toContain('quince')
    expect(await readableBy(other)).not.toContain('marmalade')
    await expect(other.receive({ id: session.id, force: true })).rejects.toThrow('No paired device offers')
  })

  it('to a teammate leaves later turns to your own devices, which do not install them', async () => {
    const { laptop, desk, mate } = await withTeammate()
    for (const device of [laptop, desk]) await device.run('sync on', { install: true })
    const session = laptop.session('marmalade')
    const { id } = await laptop.run('sync push', { to: 'mate' })
    await goOn(laptop, session, 'quince', 'end')
    await desk.maintain()
    expect(await readableBy(desk)).toContain('quince')
    expect(await readableBy(mate)).not.toContain('quince')
    expect(await desk.run('sessions')).toEqual([])
    expect((await mate.receive({ id })).session).toBe(session.id)
  })

  it('to a teammate asks about secrets first, and queues nothing until then', async () => {
    const { laptop, mate } = await withTeammate()
    laptop.session('Migrate').command('mysql -u root -phunter22 shop')
    await laptop.run('sync push', { to: 'desk' })
    await expect(laptop.run('sync push', { to: 'mate' })).rejects.toThrow(/password in a command.*mate is a teammate/s)
    await laptop.maintain()
    expect(await readableBy(mate)).not.toContain('hunter22')
    expect(await laptop.text('sync push', { to: 'mate', yes: true })).toMatch(/^Sent .*likely secret/s)
    expect(await readableBy(mate)).toContain('hunter22')
  })

  it("by an agent takes only its own session or a turned-on checkout's, and never goes to a teammate", async () => {
    const { laptop, desk } = await withTeammate()
    const cwd = laptop.home.repository('diary')
    const foreign = claudeSession(laptop.home, { cwd }).prompt('Private')
    const [own, beside] = ['Own', 'Beside'].map(laptop.session)
    const push = (input, call = {}) =>
      laptop.run('sync push', input, { caller: { kind: 'agent', session: own.id }, ...call })
    await expect(push({ session: beside.id })).rejects.toThrow('Only a person')
    await expect(push({ to: 'mate', yes: true })).rejects.toThrow('Only a person')
    await push({})
    await laptop.run('sync on')
    await push({ session: beside.id })
    await expect(push({ session: foreign.id, to: 'desk' })).rejects.toThrow('Only a person')
    await expect(push({}, { caller: { kind: 'agent' }, cwd })).rejects.toThrow('Only a person')
    expect((await titles(desk)).sort()).toEqual(['Beside', 'Own'])
  })
})

describe('turning a checkout on', () => {
  it('sends its worktrees, but no other clone, nor a repository that takes its place', async () => {
    const [laptop, desk] = await testDevices(['laptop', 'desk'])
    const { home } = laptop
    const [clone, tree] = ['clone', 'tree'].map((name) => join(home.folder, name))
    home.git(home.folder, 'clone', '-q', laptop.cwd, clone)
    home.git(laptop.cwd, 'worktree', 'add', '-q', tree)
    // Baton meets the clone first, so that is the project's folder.
    await laptop.run('join', { member: 'coder', session: claudeSession(home, { cwd: clone }).prompt('Hello').id })
    await laptop.run('sync on')
    for (const cwd of [clone, tree])
      await goOn(laptop, claudeSession(home, { cwd }), `In ${cwd === tree ? 'tree' : 'clone'}`)
    rmSync(laptop.cwd, { recursive: true })
    await goOn(laptop, claudeSession(home, { cwd: home.repository('shop', { other: 'project' }) }), 'In its place')
    expect(await titles(desk)).toEqual(['In tree'])
  })

  it('does not install a copy without the remote into the project that it was copied from', async () => {
    const [laptop, desk] = await testDevices(['laptop', 'desk'])
    const cwd = join(laptop.home.folder, 'client')
    laptop.home.git(laptop.home.folder, 'clone', '-q', laptop.cwd, cwd)
    desk.home.git(desk.cwd, 'remote', 'set-url', 'origin', 'https://example.com/acme/shop.git')
    const { id } = claudeSession(laptop.home, { cwd }).prompt('For the client')
    await laptop.run('sync push', { session: id })
    await expect(desk.receive()).rejects.toThrow('Nothing is waiting')
    rmSync(cwd, { recursive: true })
    await expect(desk.receive({ id })).rejects.toMatchObject({ code: 'no-folder' })
  })
})

it('withdraws the queue of a checkout that is turned off, and no other', async () => {
  const [laptop, desk] = await testDevices(['laptop', 'desk'])
  await laptop.run('sync on')
  const blog = claudeSession(laptop.home, { cwd: laptop.home.repository('blog') }).prompt('Blog')
  await whileOffline(laptop, async () => {
    await goOn(laptop, laptop.session('Automatic'), 'More')
    for (const { id } of [laptop.session('Pushed'), blog]) {
      await expect(laptop.run('sync push', { session: id, to: 'desk' })).rejects.toThrow('queued')
    }
    expect(await laptop.text('sync off')).toContain('Withdrew 2 checkpoints')
  })
  expect(await titles(desk)).toEqual(['Blog'])
})

it('leaves no checkpoint after a dry run or a refusal, which `restore` would install without the fence', async () => {
  const [laptop, desk] = await testDevices(['laptop', 'desk'])
  laptop.session('Mine')
  const { id } = await laptop.run('sync push')
  await desk.run('sync receive', { dryRun: true })
  await expect(desk.run('sync receive')).rejects.toMatchObject({ code: 'unconfirmed' })
  await expect(desk.run('restore', { checkpoint: id, yes: true })).rejects.toMatchObject({ code: 'no-checkpoint' })
  await desk.receive()
  expect(await desk.run('checkpoints')).toMatchObject([{ id, origin: 'laptop' }])
})

it('finds its addressees at each poll without reading every offer', () => {
  const { store } = testDevice('laptop').baton
  const asked = vi.spyOn(store, 'all')
  listAddressees(store)
  expect(store.all(`EXPLAIN QUERY PLAN ${asked.mock.calls[0][0]}`)).toMatchObject([
    { detail: expect.stringContaining('sync_sent_addressed') },
  ])
})

describe('choosing a store', () => {
  it.each(['origin', 'devbox:baton', 'me@devbox:sync/baton', 'git@example.com:acme/shop.git', 'ssh://devbox/baton'])(
    'refuses %s, and makes no folder',
    async (target) => {
      const laptop = testDevice('laptop')
      await expect(laptop.run('sync use', { target }, { cwd: laptop.home.folder })).rejects.toThrow('is not a folder')
      expect(existsSync(join(laptop.home.folder, target))).toBe(false)
    },
  )

  it('refuses a folder in a project, unless git ignores it', async () => {
    const laptop = testDevice('laptop')
    await expect(laptop.run('sync use', { target: './share' })).rejects.toThrow('inside the project')
    mkdirSync(join(laptop.cwd, 'share'))
    await expect(laptop.run('sync use', { target: 'share' })).rejects.toThrow('inside the project')
    laptop.home.write(join(laptop.cwd, '.gitignore'), 'share/\n')
    expect((await laptop.run('sync use', { target: 'share' })).target).toBe(join(laptop.cwd, 'share'))
  })
})
