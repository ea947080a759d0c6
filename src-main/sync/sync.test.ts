/** @module-tag programs */

import { randomBytes } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { checkpointIfDue } from '../checkpoints/due.ts'
import { listProblems } from '../system/problems.ts'
import { day } from '../system/time.ts'
import { makeRemote } from '../testing/git-host.ts'
import { startProxy, startS3 } from '../testing/s3.ts'
import { filesUnder } from '../testing/share.ts'
import { pair, testDevice, testDevices } from '../testing/sync.ts'
import { buildWaitingNotice } from './receiving/waiting.ts'
import { requireSyncState } from './tables/state.ts'
import { openTransport } from './transport/open.ts'
import { verifySync } from './verify.ts'

let s3: Awaited<ReturnType<typeof startS3>>
beforeAll(async () => {
  s3 = await startS3()
})
afterAll(() => s3?.remove())

/** The names of a device's objects in the store. */
async function objectsOf({ baton }) {
  const { target, outbox } = requireSyncState(baton.store)
  const transport = await openTransport(baton.machine, target)
  return (await transport.list(`objects/${outbox}`).finally(() => transport.close())).map(({ name }) => name)
}

const instanceStates = async (device) => (await device.run('status')).instances.map(({ state }) => state)

const gitKinds = ['a git remote', 'a git remote that takes only branches']

describe.each(['a folder', 'S3', ...gitKinds])('through %s', (kind) => {
  let remote: ReturnType<typeof makeRemote> | undefined
  function devices(...names) {
    if (gitKinds.includes(kind)) remote = makeRemote(testDevice('host').home, { branchesOnly: kind === gitKinds[1] })
    return testDevices(names, { s3: kind === 'S3' ? s3 : undefined, target: remote?.url })
  }

  it('hands a session over with its work and claims, fences the first copy, and hands it back', async () => {
    const [laptop, desk] = await devices('laptop', 'desk')
    const session = laptop.session('Add the marmalade discount')
    laptop.home.write(join(laptop.cwd, 'cart.js'), 'const quince = 1\n')
    const { instance } = await laptop.run('join', { member: 'coder', session: session.id })
    await laptop.run('claim', { target: 'cart.js', as: instance })
    await laptop.run('note add', { text: 'Round half up', as: instance })
    await laptop.run('sync on')
    await checkpointIfDue(laptop.baton, session.id, 'end')
    await laptop.maintain()
    await desk.maintain()
    expect(await desk.offers()).toMatchObject([{ from: 'laptop', standing: 'waiting', nativeId: session.id }])
    expect(buildWaitingNotice(desk.baton.store, desk.cwd)).toContain('from laptop is waiting')
    expect(buildWaitingNotice(desk.baton.store, desk.home.repository('other'))).toBeUndefined()
    const stored = filesUnder(remote?.path ?? (kind === 'S3' ? s3.data : laptop.target))
    for (const bytes of [remote?.contents() ?? '', ...stored.map((file) => file + readFileSync(file, 'latin1'))]) {
      expect(bytes).not.toMatch(new RegExp(`marmalade|quince|cart\\.js|${session.id}`))
    }

    await expect(desk.run('sync receive')).rejects.toThrow('fences the copy on laptop')
    const received = await desk.receive()
    expect(received.launch.argv).toContain(session.id)
    expect(await desk.transcript(session.id)).toContain('marmalade')
    expect(readFileSync(join(desk.cwd, 'cart.js'), 'utf8')).toBe('const quince = 1\n')
    await desk.run('relief approve', { id: received.relief, yes: true, launch: false })
    expect((await desk.run('status')).claims).toMatchObject([{ target: 'cart.js', holder: instance }])
    expect(buildWaitingNotice(desk.baton.store, desk.cwd)).toBeUndefined()

    await laptop.maintain()
    expect(await laptop.run('status')).toMatchObject({ instances: [{ state: 'replaced' }], claims: [] })
    expect((await laptop.status()).outgoing).toMatchObject([{ state: 'taken', device: 'desk' }])

    await desk.append(session.id, 'Now the gooseberry tax')
    await desk.run('sync push')
    await laptop.receive()
    expect(await laptop.transcript(session.id)).toContain('gooseberry')
    expect(await instanceStates(laptop)).not.toContain('replaced')
    await desk.maintain()
    expect(await instanceStates(desk)).toEqual(['replaced'])
    for (const { baton } of [laptop, desk]) {
      expect([...(await verifySync(baton)), ...listProblems(baton.machine)]).toEqual([])
    }
  })

  it('sends only what changed, and nothing for a device that is paired later', async () => {
    const [laptop] = await devices('laptop')
    const session = laptop.session('Read the logs').command('cat log', { output: randomBytes(1e6).toString('hex') })
    expect((await laptop.run('sync push')).bytesSent).toBeGreaterThan(1e6)
    session.prompt('And the newer ones')
    expect((await laptop.run('sync push')).bytesSent).toBeLessThan(500_000)
    const before = await objectsOf(laptop)
    const late = testDevice('late', { cloneOf: laptop, env: kind === 'S3' ? s3.env : {} })
    await pair(laptop, late)
    await late.run('sync use', { target: laptop.target })
    await late.receive()
    expect(await late.transcript(session.id)).toContain('newer ones')
    expect(await objectsOf(laptop)).toEqual(before)
  })

  it('expires checkpoints, and keeps the chunks that a newer one needs', async () => {
    const [laptop, desk] = await devices('laptop', 'desk')
    const session = laptop.session('Read the logs').command('cat log', { output: randomBytes(1e6).toString('hex') })
    await laptop.run('sync push')
    laptop.home.clock.offset = desk.home.clock.offset = 5 * day
    session.prompt('Five days on')
    const newer = await laptop.run('sync push')
    const before = await objectsOf(laptop)
    laptop.home.clock.offset = desk.home.clock.offset = 8 * day
    await laptop.maintain()
    await desk.maintain()
    expect((await objectsOf(laptop)).length).toBeLessThan(before.length)
    expect(await desk.offers(true)).toMatchObject([{ id: newer.id }])
    await desk.receive()
    expect(await desk.transcript(session.id)).toContain('Five days on')
    laptop.home.clock.offset = 13 * day
    await laptop.maintain()
    expect(await objectsOf(laptop)).toEqual([])
  })

  it('gives containers their key and their store in one variable, and clears up after them', async () => {
    const [laptop] = await devices('laptop')
    const { variable } = await laptop.run('device create', { name: 'cloud' })
    const env = { ...(kind === 'S3' && s3.env), BATON_DEVICE: variable }
    const containers = [1, 2].map(() => testDevice('cloud', { cloneOf: laptop, env }))
    for (const container of containers) {
      await container.run('maintain', { session: container.session('Work in the cloud').id, on: 'stop' })
    }
    expect(await laptop.run('sync list')).toMatchObject(Array(2).fill({ from: 'cloud', standing: 'waiting' }))
    await laptop.receive()
    laptop.home.clock.offset = 8 * day
    await laptop.maintain()
    await laptop.maintain()
    expect(await objectsOf(containers[0])).not.toEqual([])
    laptop.home.clock.offset = 11 * day
    await laptop.maintain()
    // A folder may be days behind, so nobody can tell that an outbox was abandoned.
    expect((await objectsOf(containers[0])).length > 0).toBe(kind === 'a folder')
  })

  it('takes a forgotten session out of the store', async () => {
    const [laptop, desk] = await devices('laptop', 'desk')
    const session = laptop.session('A mistake')
    await laptop.run('sync push')
    await laptop.run('sync on')
    await desk.maintain()
    await laptop.run('checkpoint', { session: session.prompt('And one not sent yet').id })
    await laptop.run('forget', { session: session.id, yes: true })
    expect(await objectsOf(laptop)).toEqual([])
    expect(await desk.run('sync list')).toEqual([])
  })
})

describe('on S3', () => {
  async function behindProxy(...names) {
    const proxy = await startProxy(s3.endpoint)
    onTestFinished(proxy.close)
    return { proxy, devices: await testDevices(names, { s3, env: proxy.env }) }
  }

  it('lets one of three takers win, though all ask at the same moment', async () => {
    const { proxy, devices } = await behindProxy('laptop', 'a', 'b', 'c')
    const [laptop, ...takers] = devices
    const session = laptop.session('Race for it')
    await laptop.run('sync push')
    const together = Promise.withResolvers()
    let arrived = 0
    proxy.interfere = ({ headers }) => {
      if (!headers['if-none-match']) return false
      if (++arrived === 3) together.resolve(false)
      return together.promise
    }
    const outcomes = await Promise.allSettled(takers.map((taker) => taker.receive()))
    const winner = takers[outcomes.findIndex(({ status }) => status === 'fulfilled')]
    expect(outcomes.flatMap(({ reason }) => reason?.message ?? [])).toEqual(
      Array(2).fill(expect.stringContaining(`taken by ${winner.name}`)),
    )
    for (const taker of takers) {
      expect((await taker.run('sessions')).map(({ id }) => id)).toEqual(taker === winner ? [session.id] : [])
    }
  })

  it('knows its own take when the answer to it was lost', async () => {
    const { proxy, devices } = await behindProxy('laptop', 'desk')
    const [laptop, desk] = devices
    const session = laptop.session('Lose the answer')
    await laptop.run('sync push')
    let lost = 0
    proxy.interfere = ({ headers }, response) => {
      if (headers['if-none-match'] && lost++ === 0) response.write = response.end = () => response.destroy()
    }
    expect((await desk.receive()).session).toBe(session.id)
    expect(lost).toBe(2)
  })

  it('promises no single winner on a server that ignores the condition', async () => {
    const { proxy, devices } = await behindProxy('laptop')
    const [laptop] = devices
    expect((await laptop.status()).oneWinner).toBe(true)
    proxy.interfere = ({ headers }, response) => headers['if-none-match'] && response.writeHead(501).end()
    expect((await laptop.run('sync use', { target: laptop.target })).oneWinner).toBe(false)
  })

  it('polls with one request', async () => {
    const { proxy, devices } = await behindProxy('laptop', 'desk')
    const [laptop, desk] = devices
    const session = laptop.session('One')
    for (const word of ['Two', 'Three']) await laptop.run('sync push', { session: session.prompt(word).id })
    for (const device of [desk, laptop]) await device.maintain()
    proxy.requests.length = 0
    const written = () => devices.map(({ baton }) => baton.store.get('SELECT total_changes() AS rows'))
    const before = written()
    for (const device of devices) await device.maintain()
    expect(proxy.requests).toEqual(Array(2).fill(expect.stringMatching(/^GET .*heads/)))
    expect(written()).toEqual(before)
  })

  it('reports wrong credentials, queues, and recovers', async () => {
    const [laptop, desk] = await testDevices(['laptop', 'desk'], { s3 })
    laptop.session('Wait for the keys')
    laptop.home.env.AWS_SECRET_ACCESS_KEY = 'dummy-wrong'
    await expect(laptop.run('sync push')).rejects.toThrow(/refused the credentials.*queued/)
    expect(listProblems(laptop.baton.machine)).toMatchObject([{ message: expect.stringContaining('credentials') }])
    expect((await laptop.status()).outgoing).toMatchObject([{ state: 'queued' }])
    Object.assign(laptop.home.env, s3.env)
    await laptop.maintain()
    expect(listProblems(laptop.baton.machine)).toEqual([])
    expect(await desk.run('sync list')).toMatchObject([{ standing: 'waiting' }])
  })

  it("orders sessions by the store's clock when a sender's is a day off", async () => {
    const [fast, slow, desk] = await testDevices(['fast', 'slow', 'desk'], { s3 })
    fast.home.clock.offset = day
    slow.home.clock.offset = -day
    fast.session('Earlier')
    await fast.run('sync push')
    // The store's clock counts whole seconds.
    await setTimeout(2000)
    const later = slow.session('Later')
    await slow.run('sync push')
    expect((await desk.receive()).session).toBe(later.id)
    expect((await desk.status()).faults.join()).toMatch(
      /(?=.*fast is about 24 hours ahead)(?=.*slow is about 24 hours behind)/,
    )
    expect((await slow.run('sync status')).faults).toEqual([expect.stringContaining("24 hours behind the store's")])
    fast.home.clock.offset = slow.home.clock.offset = 0
    for (const device of [fast, slow, slow, desk]) await device.run('sync status')
    expect([...(await slow.status()).faults, ...(await desk.status()).faults]).toEqual([])
  })

  it('loses nothing when the server is killed in the middle of an upload', async () => {
    const { proxy, devices } = await behindProxy('laptop', 'desk')
    const [laptop, desk] = devices
    laptop.session('Write the drafts')
    const drafts = laptop.drafts(30)
    let puts = 0
    proxy.interfere = ({ method }) => void (method === 'PUT' && ++puts === 10 && s3.kill())
    await expect(laptop.run('sync push')).rejects.toThrow(/cannot be reached.*queued/)
    await s3.start()
    await laptop.maintain()
    await desk.receive()
    expect(readdirSync(join(desk.cwd, 'drafts')).sort()).toEqual(drafts)
    expect((await laptop.status()).faults).toEqual([])
  })
})
