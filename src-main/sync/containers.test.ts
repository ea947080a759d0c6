import { readFileSync } from 'node:fs'
import { request } from 'node:http'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished } from 'vitest'
import { node22 } from '../../scripts/provide.mjs'
import { programFile } from '../system/programs.ts'
import { startHttps } from '../testing/git-host.ts'
import { startS3, startTinyproxy } from '../testing/s3.ts'
import { faultsOf, readableWith, stateOf, testDevice, testDevices } from '../testing/sync.ts'
import { updateState } from './tables/state.ts'
import { readVariable } from './variable.ts'

const asAgent = (session) => ({ caller: { kind: 'agent', agent: 'claude-code', session } })

async function withContainer(options = {}) {
  const [laptop, desk] = await testDevices(['laptop', 'desk'], options)
  const { variable, code } = await laptop.run('device create', { name: 'cloud' })
  function start(env = {}) {
    const device = testDevice('cloud', { cloneOf: laptop, env: { ...options.env, ...env, BATON_DEVICE: variable } })
    return { ...device, stop: ({ id }) => device.run('maintain', { session: id, on: 'stop' }, asAgent(id)) }
  }
  return { laptop, desk, variable, code, start }
}

/** Runs the hook at the end of a turn, and gives what it shows the person. */
async function runStopHook({ home, cwd }, { id, file }, node = process.execPath) {
  const input = JSON.stringify({ hook_event_name: 'Stop', session_id: id, transcript_path: file, cwd })
  const { code, stdout, stderr } = await home.start([node, programFile('cli'), 'hook', 'claude-code'], { input }).done
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' })
  return stdout && JSON.parse(stdout).systemMessage
}

describe("a container's key", () => {
  it('opens what was pushed to it, and not what any machine or container sent', async () => {
    const { laptop, variable, start } = await withContainer()
    await laptop.run('sync push', { session: laptop.session('marmalade').id })
    await laptop.run('sync push', { session: laptop.session('gooseberry').id, to: 'cloud' })
    const [first, second] = [start(), start()]
    await first.stop(first.session('quince'))
    expect(await second.run('sync list')).toMatchObject([{ title: 'gooseberry' }])
    const readable = await readableWith(laptop.target, readVariable(variable).secret)
    expect(new Set(readable.match(/marmalade|gooseberry|quince/g))).toEqual(new Set(['gooseberry']))

    const { session } = await second.receive()
    expect(await second.transcript(session)).toContain('gooseberry')
    expect((await laptop.run('sync status')).away).toMatchObject([{ session }])
    const { serial } = stateOf(first)
    for (const _ of [1, 2]) expect(await faultsOf(first)).toEqual([])
    expect(stateOf(first).serial).toBeLessThanOrEqual(serial + 1)
  })

  it('stays that limited when its code is added by hand, here or on another machine', async () => {
    const { laptop, desk, variable, code } = await withContainer()
    for (const device of [laptop, desk]) {
      await device.run('device add', { code, teammate: false })
      await device.run('sync push', { session: device.session('marmalade').id })
    }
    expect(await readableWith(laptop.target, readVariable(variable).secret)).not.toContain('marmalade')
  })

  it('never replaces the key or the store of a machine', async () => {
    const { laptop, variable } = await withContainer()
    const [unpaired] = await testDevices(['unpaired'])
    for (const { home, run } of [laptop, unpaired]) {
      home.env.BATON_DEVICE = variable
      await expect(run('device show')).rejects.toThrow('another device')
    }
    const fresh = testDevice('fresh')
    for (const cut of [
      variable.slice(0, -2),
      variable.slice(1),
      variable.split(',', 2).join(),
      variable.slice(0, 40),
    ]) {
      fresh.home.env.BATON_DEVICE = cut
      await expect(fresh.run('device show')).rejects.toThrow('cut short')
    }
  })
})

describe("a container's sessions", () => {
  it('wait on every machine, are never installed unasked, and it hears when one is taken', async () => {
    const { laptop, desk, start } = await withContainer()
    const cloud = start()
    cloud.home.git(cloud.cwd, 'remote', 'set-url', 'origin', 'http://proxy@127.0.0.1:4000/git/me/shop')
    desk.home.git(desk.cwd, 'remote', 'set-url', 'origin', 'git@host.invalid:me/shop.git')
    cloud.home.write(join(cloud.cwd, 'cart.js'), 'draft')
    const session = cloud.session('In the cloud')
    await cloud.stop(session)
    expect(await desk.run('sync list')).toMatchObject([{ from: 'cloud', standing: 'waiting', teammate: false }])
    await cloud.run('sync push', {}, asAgent(session.id))
    await laptop.run('sync on', { install: true })
    await laptop.maintain()
    expect(await laptop.offers()).toMatchObject([{ handedOver: true, standing: 'waiting' }])

    expect((await desk.receive()).session).toBe(session.id)
    expect(readFileSync(join(desk.cwd, 'cart.js'), 'utf8')).toBe('draft')
    expect(await runStopHook(cloud, session.prompt('One more').reply('Done.'))).toContain('was taken by')
  })

  it('are offered nowhere once it is removed where it was created', async () => {
    const { laptop, desk, start } = await withContainer()
    const cloud = start()
    await cloud.stop(cloud.session('In the cloud'))
    await desk.maintain()
    await expect(desk.run('device remove', { device: 'cloud' })).rejects.toThrow('created on laptop')
    await laptop.run('device remove', { device: 'cloud' })
    for (const device of [laptop, desk]) expect(await device.run('sync list')).toEqual([])
    await laptop.run('device create', { name: 'next' })
    expect((await desk.run('sync status')).devices).toMatchObject([{ name: 'laptop' }, { name: 'next' }])
    await desk.run('device remove', { device: 'laptop' })
    expect((await desk.status()).devices).toEqual([])
  })

  it('are said not to be sent, at the end of the turn, and stop when sync does', async () => {
    const { laptop, variable, start } = await withContainer()
    const cloud = start()
    const session = cloud.session('In the cloud')
    cloud.home.env.BATON_DEVICE = variable.slice(0, -2)
    expect(await runStopHook(cloud, session)).toContain('This turn was not sent')
    cloud.home.env.BATON_DEVICE = variable
    await expect(cloud.run('sync off')).rejects.toThrow('sends all its sessions')
    await cloud.run('sync stop')
    await cloud.stop(session)
    expect(await laptop.run('sync list')).toEqual([])

    const { variable: astray } = await laptop.run('device create', {
      name: 'astray',
      store: join(cloud.home.root, 'no'),
    })
    cloud.home.env.BATON_DEVICE = astray
    expect(await runStopHook(cloud, session.prompt('More').reply('Done.'))).toMatch(/^Baton: .*is not mounted/)
  })
})

describe('device create', () => {
  it('needs a store', async () => {
    await expect(testDevice('laptop').run('device create', { name: 'cloud' })).rejects.toThrow('no store yet')
  })

  it.each([
    ['ssh://git@host.invalid/me/sync.git', undefined, 'https://host.invalid/me/sync.git'],
    ['ssh://me@devbox/~/sync.git', undefined, 'ssh://me@devbox/~/sync.git'],
    ['ssh://git@work/me/sync.git', 'git+https://host.invalid/me/sync', 'https://host.invalid/me/sync'],
  ])('gives the store %s, with --store %s, as %s', async (url, store, given) => {
    // A test home's ssh refuses to run, so nothing is reached.
    const [laptop] = await testDevices(['laptop'])
    updateState(laptop.baton.store, { target: { kind: 'git', url } })
    const { variable } = await laptop.run('device create', { name: 'cloud', store })
    expect(readVariable(variable).store.target).toEqual({ kind: 'git', url: given })
  })
})

it('reaches S3 through the proxy variables, on Node 22', { tags: 'programs' }, async () => {
  const s3 = await startS3()
  onTestFinished(s3.remove)
  const { laptop, variable, start } = await withContainer({ s3, env: s3.env })
  expect(Buffer.from(variable.split(',')[0].slice(12), 'base64url').toString()).not.toContain('dummy')
  const proxy = await startTinyproxy(laptop.home)
  async function send(cloud) {
    const before = proxy.asked().length
    const session = cloud.session('Behind a proxy')
    expect(await runStopHook(cloud, session, node22)).toBe('')
    expect(await laptop.run('sync list')).toContainEqual(expect.objectContaining({ nativeId: session.id }))
    return proxy.asked().slice(before)
  }
  expect(await send(start({ http_proxy: proxy.address }))).toContainEqual(expect.stringMatching(/^PUT http.*heads/))
  expect(await send(start({ http_proxy: proxy.address, NO_PROXY: '127.0.0.1' }))).toEqual([])

  const secure = await startHttps(laptop.home, (incoming, response) => {
    const { method, url: path, headers } = incoming
    const pass = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))
    incoming.pipe(request(s3.endpoint, { method, path, headers }, pass))
  })
  onTestFinished(secure.close)
  const cloud = start({ HTTPS_PROXY: `http://${proxy.address}`, NODE_EXTRA_CA_CERTS: secure.certificate })
  await cloud.run('device show')
  updateState(cloud.baton.store, { target: { ...stateOf(cloud).target, endpoint: secure.origin } })
  expect(await send(cloud)).toContain(`CONNECT ${new URL(secure.origin).host}`)
})
