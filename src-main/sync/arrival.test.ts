import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { markProcess } from '../testing/claude-session.ts'
import { testDevices } from '../testing/sync.ts'

const claimsOf = async (device) => (await device.run('status')).claims.map(({ target }) => target)

async function claimed() {
  const [laptop, desk] = await testDevices(['laptop', 'desk'])
  const session = laptop.session('Add the discount').edit('cart.js').reply('Edited.')
  laptop.home.write(join(laptop.cwd, 'cart.js'), 'discount\n')
  const { instance } = await laptop.run('join', { member: 'coder', session: session.id })
  await laptop.run('claim', { target: 'cart.js', as: instance })
  await laptop.run('note add', { text: 'Round down.', as: instance })
  return { laptop, desk, id: session.id, instance }
}

test('one question fetches, installs, approves and resumes, there and back', async () => {
  const { laptop, desk, id, instance } = await claimed()
  // A pushed commit that the desk has not fetched.
  laptop.home.git(laptop.cwd, 'commit', '-qm', 'Later', '--allow-empty')
  laptop.home.git(laptop.cwd, 'remote', 'add', 'origin', laptop.cwd)
  laptop.home.git(laptop.cwd, 'fetch', '-q')
  for (const [from, to] of [
    [laptop, desk],
    [desk, laptop],
  ]) {
    await from.run('sync push')
    const [asked, started] = [[], []]
    const call = { confirm: async (text) => asked.push(text), runHere: (launch) => started.push(launch) }
    expect(await to.run('sync receive', {}, call)).toMatchObject({ relief: null, outcome: { pending: null } })
    expect(asked).toEqual([expect.stringMatching(new RegExp(`${instance} goes on here.*cart.js.*then resumed`, 's'))])
    expect(started).toMatchObject([{ cwd: to.cwd, argv: expect.arrayContaining(['--resume', id]) }])
    await from.maintain()
    expect([await claimsOf(from), await claimsOf(to)]).toEqual([[], ['cart.js']])
    expect(readFileSync(join(to.cwd, 'cart.js'), 'utf8')).toBe('discount\n')
    await to.append(id, 'Go on')
  }
})

test('a session that installed itself gets its work, its approval and its launch in one step', async () => {
  const { laptop, desk, instance } = await claimed()
  await desk.run('sync on', { install: true })
  await laptop.run('sync push')
  await desk.maintain()
  const [{ id, standing }] = await desk.run('sync arrivals')
  expect([standing, await claimsOf(desk)]).toEqual(['work-waiting', []])
  expect(await desk.receive({ id, resume: true, launch: false })).toMatchObject({
    approved: { instance, claims: ['cart.js'] },
    launch: { cwd: desk.cwd },
  })
  expect([readFileSync(join(desk.cwd, 'cart.js'), 'utf8'), await desk.run('sync arrivals')]).toEqual(['discount\n', []])
})

test('one undo takes back the install and its approval', async () => {
  const { laptop, desk } = await claimed()
  await laptop.run('sync push')
  await desk.receive({ resume: true, launch: false })
  expect(await claimsOf(desk)).toEqual(['cart.js'])
  await desk.run('imports undo')
  expect([await claimsOf(desk), await desk.run('sessions')]).toEqual([[], []])
})

test('--yes alone approves nothing, and what was never approved comes back with the session', async () => {
  const { laptop, desk, id, instance } = await claimed()
  await laptop.run('sync push')
  expect(await desk.receive()).toMatchObject({ relief: expect.any(String) })
  expect(await claimsOf(desk)).toEqual([])
  expect((await desk.run('resume', { session: id, launch: false })).warning).toContain('approve its arrival')
  await desk.append(id, 'Go on')
  await desk.run('sync push')
  expect(await laptop.receive({ resume: true, launch: false })).toMatchObject({
    holdings: { notes: 1 },
    approved: { instance, claims: ['cart.js'] },
  })
})

test('a pushed session goes before one that was sent later by itself, until it is taken', async () => {
  const [laptop, desk] = await testDevices(['laptop', 'desk'])
  await laptop.run('sync on')
  const [pushed, other, last] = ['Pushed', 'Other', 'Last'].map(laptop.session)
  await laptop.run('sync push', { session: pushed.id })
  pushed.prompt('One more turn').reply('Done.')
  for (const { id } of [pushed, other, last]) {
    await laptop.run('checkpoint', { session: id })
    await laptop.maintain()
  }
  await desk.run('sync list')
  const inbox = async () => (await desk.run('sync arrivals')).map(({ nativeId }) => nativeId)
  expect(await inbox()).toEqual([pushed.id, last.id])
  for (const { id } of await desk.run('sync arrivals')) await desk.run('sync dismiss', { id })
  expect(await inbox()).toEqual([])
  await laptop.run('sync push', { session: pushed.id })
  await desk.run('sync list')
  expect(await inbox()).toEqual([pushed.id])
  expect((await desk.receive()).session).toBe(pushed.id)
  expect(await desk.transcript(pushed.id)).toContain('One more turn')
  expect((await desk.receive()).session).toBe(last.id)
})

test('a replaced session waits for nobody, unless that is undone or a person pushes it', async () => {
  const { laptop, desk, id } = await claimed()
  await laptop.run('sync on')
  await laptop.run('sync push')
  async function standing() {
    await laptop.maintain()
    return (await desk.run('sync list')).find(({ nativeId }) => nativeId === id).standing
  }
  const pass = () => laptop.run('pass', { session: id, to: 'fresh', yes: true, launch: false })
  const relief = await pass()
  expect([await standing(), await desk.run('sync arrivals')]).toEqual(['replaced', []])
  await expect(desk.receive()).rejects.toMatchObject({ code: 'nothing-waiting' })
  await laptop.run('relief undo', { id: relief.id })
  expect(await standing()).toBe('waiting')
  await pass()
  await laptop.append(id, 'Still typing here')
  expect((await laptop.run('sync push')).session).not.toBe(id)
  await laptop.run('sync push', { session: id })
  expect(await standing()).toBe('waiting')
})

test('work comes back to its checkout, although the session that it left is still open there', async () => {
  const { laptop, desk, id } = await claimed()
  await laptop.run('sync push')
  await desk.receive({ resume: true, launch: false })
  markProcess(laptop.home, { id, cwd: laptop.cwd }, 'idle')
  const { launch } = await desk.run('pass', { session: id, to: 'fresh', yes: true, launch: false })
  const successor = launch.argv[launch.argv.indexOf('--resume') + 1]
  await desk.append(successor, 'Add tax')
  desk.home.write(join(desk.cwd, 'cart.js'), 'discount\ntax\n')
  await desk.run('sync push', { session: successor })
  expect(await laptop.receive()).toMatchObject({ cwd: laptop.cwd, outcome: { elsewhere: [] } })
  expect(readFileSync(join(laptop.cwd, 'cart.js'), 'utf8')).toBe('discount\ntax\n')
})

test('"nothing is waiting" names a device that does not send the project', async () => {
  const [laptop, desk] = await testDevices(['laptop', 'desk'])
  await expect(desk.receive()).rejects.toThrow('laptop does not send shop by itself')
  expect((await desk.status()).notSending).toEqual(['laptop'])
  await laptop.run('sync on')
  await expect(desk.receive()).rejects.toThrow(/^Nothing is waiting for shop\.$/)
})
