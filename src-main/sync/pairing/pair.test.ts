import { readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Refusal } from '../../system/errors.ts'
import { startS3 } from '../../testing/s3.ts'
import { filesUnder } from '../../testing/share.ts'
import { readableWith, stateOf, testDevice } from '../../testing/sync.ts'
import { digest, readPairingCode } from './code.ts'
import { PairingMessages } from './messages.ts'

/** Devices that share a store and are not paired. */
async function strangers(count = 2) {
  const laptop = testDevice('laptop')
  const devices = [laptop, ...Array.from({ length: count - 1 }, () => testDevice('other', { cloneOf: laptop }))]
  const target = join(laptop.home.root, 'share')
  for (const device of devices) await device.run('sync use', { target })
  const messages = () => filesUnder(join(target, 'baton-v1')).filter((file) => file.includes('/pairing/'))
  return { devices, target, messages }
}

/** Runs `device add` as a person who gives this answer to every question. */
function start(device, input = {}, { agrees = true, ...call } = {}) {
  const asked = []
  const { promise: code, resolve } = Promise.withResolvers()
  async function confirm(question) {
    asked.push(question)
    if (!(await agrees)) throw new Refusal('declined', 'No.')
  }
  const progress = (now) => now.code && resolve(now.code)
  const done = device.run('device add', input, { confirm, progress, ...call }).catch((error) => error)
  return { code, asked, done, number: () => asked[0]?.split('\n')[0] }
}

const pairedWith = async (device) => (await device.status()).devices

test('one code and one number pair two devices, and the project that both have is turned on', async () => {
  const { devices, messages } = await strangers()
  const [laptop, desk] = devices
  const { id } = laptop.session('Add the discount')
  await laptop.run('checkpoint', { session: id })
  const blog = laptop.home.repository('blog', { 'post.md': 'Only here' })
  const inviter = start(laptop, {}, { cwd: blog })
  // No agent has worked in its clone, which lies where the laptop's does.
  const clone = join(desk.home.folder, 'shop')
  desk.home.git(desk.home.folder, 'clone', '-q', laptop.cwd, clone)
  const joiner = start(desk, { code: (await inviter.code).toUpperCase() }, { cwd: desk.home.folder })
  expect(await inviter.done).toMatchObject({ teammate: false, shared: [{ folder: laptop.cwd }], turnedOn: ['shop'] })
  expect(await joiner.done).toMatchObject({ teammate: false, shared: [{ folder: clone }], turnedOn: ['shop'] })
  expect(inviter.number()).toMatch(/^\d{3} \d{3}$/)
  expect([joiner.number(), messages()]).toEqual([inviter.number(), []])
  expect(await desk.run('sync list')).toMatchObject([{ nativeId: id, standing: 'waiting' }])
})

test('the code brings the store to a machine that has none, unless that folder is not there', async () => {
  const laptop = testDevice('laptop')
  const desk = testDevice('desk')
  await laptop.run('sync use', { target: '~/My Sync' })
  const inviter = start(laptop)
  const code = await inviter.code
  expect(code).toMatch(/^pair1(-\w{4}){8}@~\/My Sync$/)
  expect(await start(desk, { code }).done).toMatchObject({ code: 'sync-off' })
  await desk.home.start(['ln', '-s', join(laptop.home.folder, 'My Sync'), 'My Sync']).done
  expect(await start(desk, { code }).done).toMatchObject({ code: stateOf(laptop).code })
  expect(await inviter.done).toMatchObject({ code: stateOf(desk).code })
})

test('two devices pair through a git remote, which keeps none of their messages', async () => {
  const [laptop, desk] = [testDevice('laptop'), testDevice('desk')]
  const { root, git } = laptop.home
  git(root, 'init', '-q', '--bare', 'store.git')
  await laptop.run('sync use', { target: `git+file://${root}/store.git` })
  const inviter = start(laptop)
  expect(await start(desk, { code: await inviter.code }).done).toMatchObject({ code: stateOf(laptop).code })
  expect(await inviter.done).toMatchObject({ code: stateOf(desk).code })
  expect(git(join(root, 'store.git'), 'for-each-ref')).not.toContain('pairing')
})

test("two devices pair through S3, whose server's address the code leaves out", { tags: ['programs'] }, async () => {
  const s3 = await startS3()
  onTestFinished(s3.remove)
  const target = s3.newUrl()
  const [laptop, desk] = ['laptop', 'desk'].map((name) => testDevice(name, { env: s3.env }))
  for (const device of [laptop, desk]) await device.run('sync use', { target })
  const inviter = start(laptop)
  expect(await inviter.code).not.toContain('@')
  expect(await start(desk, { code: await inviter.code }).done).toMatchObject({ code: stateOf(laptop).code })
  expect(await inviter.done).toMatchObject({ code: stateOf(desk).code })
})

test.each(['inviter', 'joiner'])('a no from the %s pairs neither', async (who) => {
  const { devices } = await strangers()
  const inviter = start(devices[0], {}, { agrees: who !== 'inviter' })
  const joiner = start(devices[1], { code: await inviter.code }, { agrees: who !== 'joiner' })
  const codes = [(await inviter.done).code, (await joiner.done).code]
  expect(codes).toEqual(who === 'inviter' ? ['declined', 'refused-there'] : ['refused-there', 'declined'])
  expect(await Promise.all(devices.map(pairedWith))).toEqual([[], []])
})

test('either side makes it a teammate, who learns of no project', async () => {
  const { devices } = await strangers()
  const inviter = start(devices[0])
  const joiner = start(devices[1], { code: await inviter.code, teammate: true })
  for (const { done, asked } of [inviter, joiner]) {
    expect(await done).toMatchObject({ teammate: true, shared: [] })
    expect(asked).toEqual([expect.stringContaining('As a teammate')])
  }
})

test('whoever can only write to the store reads nothing, and causes no question', async () => {
  const { devices, target, messages } = await strangers(3)
  const [laptop, desk, third] = devices
  const stop = new AbortController()
  const invitation = start(laptop, {}, { signal: stop.signal })
  const code = await invitation.code
  stop.abort()
  await invitation.done
  const joiner = start(desk, { code })
  await vi.waitFor(() => expect(messages()).toHaveLength(1), 10_000)
  expect(await readableWith(target, stateOf(third).secret)).not.toContain(stateOf(desk).code)
  // Its own message comes back under the answer's name.
  const [hello] = messages()
  const name = digest('name', readPairingCode(code).code, 'hello', 'true').toString('hex', 0, 16)
  writeFileSync(join(dirname(hello), name), readFileSync(hello))
  expect([(await joiner.done).code, joiner.asked, await pairedWith(desk)]).toEqual(['code-used', [], []])

  const late = start(desk, { code })
  writeFileSync(join(dirname(hello), name), 'rubbish')
  await vi.waitFor(() => expect(messages()).toHaveLength(2), 10_000)
  const clock = setInterval(() => (desk.home.clock.offset += 60_000), 20)
  await late.done.finally(() => clearInterval(clock))
  expect([(await late.done).code, late.asked, await pairedWith(desk)]).toEqual(['no-answer', [], []])
})

test('someone who has seen the code cannot answer to it, and by joining first leaves the second device without a number', async () => {
  const { devices } = await strangers(3)
  const [laptop, desk, third] = devices
  const { promise: agrees, resolve: answer } = Promise.withResolvers()
  const inviter = start(laptop, {}, { agrees })
  const code = await inviter.code
  const first = start(third, { code })
  await vi.waitFor(() => expect(first.asked).toHaveLength(1), 10_000)
  const hello = { step: 'hello', name: 'laptop', nonce: '0'.repeat(64), teammate: false, answers: stateOf(desk).code }
  await new PairingMessages(third.baton.store, readPairingCode(code).code, true, {}).say(hello)
  const joiner = start(desk, { code })
  expect([(await joiner.done).code, joiner.asked]).toEqual(['code-used', []])
  // The person sees no number on the desk, and says no.
  answer(false)
  await Promise.all([inviter.done, first.done])
  expect(await Promise.all(devices.map(pairedWith))).toEqual([[], [], []])
})

test('a mistyped code is refused at once, and so is a shell that cannot ask', async () => {
  const { devices } = await strangers(1)
  const code = 'pair1-qqqq-qqqq-qqqq-qqqq-qqqq-qqqq-qqqq-qqqq'
  expect(await start(devices[0], { code }).done).toMatchObject({ code: 'bad-code' })
  expect(await start(devices[0], {}, { print() {} }).done).toMatchObject({ code: 'usage' })
})
