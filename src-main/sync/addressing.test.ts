import { cpSync, existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { checkpointIfDue } from '../checkpoints/due.ts'
import { appFolders } from '../sidebar/app-store.ts'
import { day } from '../system/time.ts'
import { claudeSession, markProcess } from '../testing/claude-session.ts'
import { carry, filesUnder } from '../testing/share.ts'
import { pair, testDevice, testDevices } from '../testing/sync.ts'

const standings = async (device) => (await device.run('sync list', { all: true })).map(({ standing }) => standing)
const isFenced = async (device) => (await device.run('status')).instances.some(({ state }) => state === 'replaced')

describe('without an id', () => {
  it('takes the newest for this project, from an own device, that nobody has taken', async () => {
    const [laptop, desk, other] = await testDevices(['laptop', 'desk', 'other'])
    const mate = testDevice('mate', { cloneOf: laptop })
    await pair(mate, desk, { teammate: true })
    await mate.run('sync use', { target: desk.target })
    const push = (device, { id }) => device.run('sync push', { session: id })
    const older = await push(laptop, laptop.session('Older'))
    const newer = await push(laptop, laptop.session('Newer'))
    const taken = await push(laptop, laptop.session('Taken'))
    await other.receive()
    const blog = await push(laptop, claudeSession(laptop.home, { cwd: laptop.home.repository('blog') }).prompt('Write'))
    const mates = await mate.run('sync push', { session: mate.session("A teammate's").id, to: 'desk' })

    await expect(desk.receive({ from: 'other' })).rejects.toThrow('Nothing is waiting for shop from other')
    expect((await desk.receive()).checkpoint).toBe(newer.id)
    expect((await desk.receive({ from: 'laptop' })).checkpoint).toBe(older.id)
    await expect(desk.receive()).rejects.toThrow('shows 5 others')
    expect((await desk.receive({ id: mates.id })).from).toBe('mate')
    const cwd = join(desk.home.folder, 'elsewhere')
    desk.home.git(desk.home.folder, 'clone', '-q', join(laptop.home.folder, 'blog'), cwd)
    expect(await desk.receive({ id: blog.session, cwd })).toMatchObject({ checkpoint: blog.id, cwd })
    await expect(desk.receive({ id: taken.id })).rejects.toThrow('taken by other')
    await desk.receive({ id: taken.id, force: true })
    await other.maintain()
    expect(await isFenced(other)).toBe(true)
  })

  it("orders a session's checkpoints by ancestry, whatever the clocks say", async () => {
    const [laptop, desk, third] = await testDevices(['laptop', 'desk', 'third'])
    laptop.home.clock.offset = day
    const session = laptop.session('First')
    await laptop.run('sync push')
    laptop.home.clock.offset = 0
    session.prompt('Second')
    const second = await laptop.run('sync push')
    desk.home.clock.offset = -day
    expect(await standings(desk)).toEqual(['waiting', 'older'])
    expect((await desk.status()).faults).toContainEqual(expect.stringContaining('laptop is about 24 hours ahead'))
    expect((await desk.receive()).checkpoint).toBe(second.id)
    await desk.append(session.id, 'Third')
    const last = await desk.run('sync push')
    expect((await third.receive()).checkpoint).toBe(last.id)
    desk.home.clock.offset = 0
    expect((await desk.run('sync status')).faults).toEqual([])
  })

  it('waits for one to arrive, and gives up when the time is over', async () => {
    const [laptop, desk] = await testDevices(['laptop', 'desk'])
    await expect(desk.receive({ wait: 0.1 })).rejects.toThrow('Nothing is waiting')
    const receiving = desk.receive({ wait: 60 })
    const session = laptop.session('Late')
    await laptop.run('sync push')
    expect((await receiving).session).toBe(session.id)
  })

  it('matches a folder outside git by its name', async () => {
    const [laptop, desk] = await testDevices(['laptop', 'desk'])
    const [from, to] = [laptop, desk].map(({ home }) => join(home.write(join(home.folder, 'notes/a.md'), 'a'), '..'))
    claudeSession(laptop.home, { cwd: from }).prompt('Tidy the notes')
    await laptop.run('sync push', {}, { cwd: from })
    expect((await desk.run('sync receive', { yes: true }, { cwd: to })).cwd).toBe(to)

    const { id } = claudeSession(laptop.home, { cwd: join(laptop.home.folder, 'gone') }).prompt('Elsewhere')
    await laptop.run('sync push', { session: id })
    const byId = (cwd) => desk.run('sync receive', { id, yes: true }, { cwd })
    await expect(byId(desk.home.folder)).rejects.toMatchObject({ code: 'no-folder' })
    expect((await byId(to)).cwd).toBe(to)
  })

  it('takes what is pushed after the session was taken here, once, but no mere ending', async () => {
    const [laptop, desk] = await testDevices(['laptop', 'desk'])
    const session = laptop.session('First')
    await laptop.run('sync push')
    await desk.receive()
    session.prompt('One more thing')
    await laptop.run('sync push')
    expect(await desk.receive()).toMatchObject({ relation: 'ahead' })
    await checkpointIfDue(laptop.baton, session.id, 'end')
    await laptop.maintain()
    await expect(desk.receive()).rejects.toThrow('Nothing is waiting')
  })
})

it('keeps a handover for the device that it is addressed to, which acknowledges it', async () => {
  const [laptop, desk, other] = await testDevices(['laptop', 'desk', 'other'])
  const session = laptop.session('For the desk')
  await laptop.run('checkpoint', { session: session.id })
  await laptop.run('sync on')
  expect(await standings(other)).toEqual(['waiting'])
  await laptop.run('sync push', { to: 'desk' })
  await checkpointIfDue(laptop.baton, session.prompt('One more thing').id, 'end')
  await laptop.maintain()
  expect(await standings(other)).toEqual([])
  await expect(other.receive()).rejects.toThrow('Nothing is waiting')
  expect((await laptop.run('sync status')).outgoing).toMatchObject([{ state: 'sent', device: 'desk' }])
  await desk.maintain()
  expect((await laptop.run('sync status')).outgoing).toMatchObject([{ state: 'acknowledged', device: 'desk' }])
  await desk.receive()
  expect(await desk.transcript(session.id)).toContain('One more thing')
})

it('sends by itself only for a project that is turned on', async () => {
  const [laptop, desk] = await testDevices(['laptop', 'desk'])
  const session = laptop.session('Private')
  const checkpoint = async () => {
    await checkpointIfDue(laptop.baton, session.prompt('More').id, 'stop')
    await laptop.maintain()
  }
  await checkpoint()
  expect(await standings(desk)).toEqual([])
  await laptop.run('sync on')
  expect(await standings(desk)).toEqual(['waiting'])
  await laptop.run('sync off')
  await checkpoint()
  expect(await standings(desk)).toEqual(['waiting'])
})

it('installs by itself once the session has ended, leaves work and relief waiting, and does not send it back', async () => {
  const [laptop, desk] = await testDevices(['laptop', 'desk'])
  for (const device of [laptop, desk]) await device.run('sync on', { install: true })
  const [app] = appFolders(desk.baton.machine)
  cpSync(join(import.meta.dirname, '../sidebar/fixtures/Claude'), app, { recursive: true })
  await desk.run('settings', { sidebar: 'yes' })
  const session = laptop.session('Add the discount')
  laptop.home.write(join(laptop.cwd, 'cart.js'), 'draft')
  await laptop.run('join', { member: 'coder', session: session.id })
  const after = async (device, event) => {
    await checkpointIfDue(device.baton, session.id, event)
    for (const one of [device, desk, laptop]) await one.maintain()
  }
  const running = markProcess(laptop.home, session, 'idle')
  await after(laptop, 'stop')
  expect(await desk.run('sessions')).toEqual([])
  rmSync(running)
  await after(laptop, 'end')
  expect(await desk.transcript(session.id)).toContain('Add the discount')
  expect(filesUnder(app)).toContainEqual(expect.stringContaining(`local_${session.id}.json`))
  expect(await desk.run('relief list')).toMatchObject([{ state: 'requested' }])
  expect(existsSync(join(desk.cwd, 'cart.js'))).toBe(false)
  await after(desk, 'end')
  expect(await standings(laptop)).toEqual([])
  expect(await isFenced(laptop)).toBe(true)
  expect(await desk.offers()).toMatchObject([{ standing: 'work-waiting' }])
  await desk.receive()
  expect(existsSync(join(desk.cwd, 'cart.js'))).toBe(true)
  expect(await desk.offers()).toMatchObject([{ standing: 'here' }])
})

it.each(['sync keep', 'relief undo'])('takes a session back with `%s` when nothing came back', async (way) => {
  const [laptop, desk] = await testDevices(['laptop', 'desk'])
  const session = laptop.session('Mine after all')
  const { instance } = await laptop.run('join', { member: 'coder', session: session.id })
  await laptop.run('claim', { target: 'cart.js', as: instance })
  await laptop.run('sync push')
  await desk.receive()
  await laptop.maintain()
  expect((await laptop.status()).away).toEqual([{ session: session.id, heldBy: ['desk'], doubleTake: false }])
  if (way === 'sync keep') await laptop.run(way, { session: session.id })
  else await laptop.run(way, { id: laptop.baton.store.get("SELECT id FROM reliefs WHERE cause = 'taken'").id })
  for (const device of [laptop, desk]) await device.maintain()
  expect([await isFenced(laptop), await isFenced(desk)]).toEqual([false, true])
  expect((await laptop.run('status')).claims).toMatchObject([{ target: 'cart.js' }])
})

it('finds a double take on a folder, keeps both lines, and lets the person choose', async () => {
  const devices = await testDevices(['laptop', 'desk', 'other'], { apart: true })
  const [laptop, desk, other] = devices
  async function settle() {
    for (const device of devices)
      carry(
        device,
        devices.filter((one) => one !== device),
      )
    for (const device of devices) await device.maintain()
  }
  const session = laptop.session('Contested')
  await laptop.run('sync push')
  await settle()
  for (const taker of [desk, other]) {
    await taker.receive()
    await taker.append(session.id, `The line of ${taker.name}`)
    await taker.run('sync push')
  }
  await settle()
  expect((await desk.status()).faults).toEqual([expect.stringMatching(/taken twice, by .*other/)])
  expect(await standings(laptop)).toEqual(['double-take', 'double-take'])
  await expect(laptop.receive()).rejects.toThrow('Nothing is waiting')

  await desk.run('sync keep', { session: session.id })
  await settle()
  for (const device of devices) expect((await device.status()).faults).toEqual([])
  expect(await Promise.all(devices.map(isFenced))).toEqual([true, false, true])
  const line = (await desk.offers()).find(({ from }) => from === 'other')
  const copy = await desk.receive({ id: line.id })
  expect(copy.relation).toBe('diverged')
  expect(await desk.transcript(copy.session)).toContain('The line of other')
  expect(await desk.transcript(session.id)).toContain('The line of desk')
})
