// The commands that are killed. A scene gives a function that sets up the next round, and a round gives:
//   device, args   what to run
//   intact()       throws if anything acknowledged earlier is lost, or the work is half visible
//   complete(json) throws unless the command's work is all there
//   refusal        what a second run may say instead of succeeding, where the first one had done the work
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { withCheckpoint } from '../../src-main/checkpoints/records.ts'
import { filesIn } from '../../src-main/testing/capsule.ts'
import { night } from './night.mjs'

const sorted = (items, field) => items.map((item) => item[field]).sort()
const treeOf = ({ home, cwd }) => [filesIn(cwd, /^\.git\//), home.git(cwd, 'status', '--porcelain')]

/** One more turn: a long output, and changed, new and staged files. Gives its prompt. */
function work(device, session, random) {
  const prompt = `Do task ${random.text(8)}.`
  session.prompt(prompt).command('npm test', { output: random.text(80_000) })
  session.edit('src/cart.js').reply('Done.')
  if (random.below(4) === 0) device.home.git(device.cwd, 'commit', '-qam', prompt, '--allow-empty')
  for (const path of ['src/cart.js', 'src/staged.js', `new/${random.below(3)}.js`]) device.write(path, random.text(400))
  device.home.git(device.cwd, 'add', 'src/staged.js')
  return prompt
}

async function joinAs(device, session, member) {
  const { instance } = await device.run('join', member, '--session', session.id)
  await device.run('claim', `task:${member}`, '--as', instance)
  await device.run('note', 'add', 'Coupons do not stack.', '--as', instance)
  return instance
}

async function approve(device, _other, random) {
  const given = []
  const first = device.session().prompt('Add coupons.')
  await device.run('join', 'coder', '--session', first.id)
  async function holder() {
    const { instances, claims } = await device.run('status')
    const [one, ...others] = instances.filter(({ state }) => state !== 'replaced')
    assert.deepEqual([one.lead, others], [true, []])
    assert.deepEqual(
      claims.map(({ target, holder }) => `${target} ${holder}`).sort(),
      given.map((text) => `${text} ${one.id}`).sort(),
    )
    assert.deepEqual(sorted(await device.run('note', 'list', '--as', one.id), 'text'), given.toSorted())
    assert.deepEqual(sorted(await device.run('inbox', '--as', one.id), 'text'), given.toSorted())
    return one
  }
  return async () => {
    const old = await holder()
    work(device, device.session(old.session), random)
    const text = `task:${given.length}`
    for (const command of [['claim'], ['note', 'add'], ['send', old.id]])
      await device.run(...command, text, '--as', old.id)
    given.push(text)
    const { id } = await device.run('relief', 'request', old.id)
    return {
      device,
      args: ['relief', 'approve', id, '--yes', '--no-launch'],
      refusal: /already approved/,
      intact: holder,
      async complete() {
        assert.notEqual((await holder()).id, old.id)
        const { launch } = await device.run('relief', 'launch', id, '--no-launch')
        const { file } = (await device.run('sessions')).find((session) => session.id === launch.argv[2])
        const { text: packet } = await device.run('packet', (await holder()).id)
        assert.ok(readFileSync(file, 'utf8').includes(JSON.stringify(packet)))
      },
    }
  }
}

async function checkpoint(device, _other, random) {
  const session = device.session().prompt('Add coupons.')
  await joinAs(device, session, 'coder')
  const acknowledged = []
  async function intact() {
    const listed = sorted(await device.run('checkpoints'), 'id')
    for (const id of acknowledged) assert.ok(listed.includes(id), `checkpoint ${id} is lost`)
  }
  async function holdsTheFiles({ manifest, read }) {
    const transcript = manifest.files.find(({ role }) => role === 'transcript').path
    const files = { [transcript]: session.file, 'work/src/cart.js': join(device.cwd, 'src/cart.js') }
    for (const [path, file] of Object.entries(files))
      assert.ok((await buffer(read(path))).equals(readFileSync(file)), path)
  }
  return async () => {
    work(device, session, random)
    const complete = ({ id }) => {
      acknowledged.push(id)
      return device.open((baton) => withCheckpoint(baton, id, holdsTheFiles))
    }
    return { device, args: ['checkpoint', session.id], intact, complete }
  }
}

/** Sessions that go from `a` to `b`, and the prompts of each that `b` has acknowledged. */
function traveller(a, b, random) {
  const arrived = new Map()
  return {
    async intact() {
      for (const [id, prompts] of arrived)
        assert.deepEqual((await b.instructions(id)).slice(0, prompts.length), prompts)
    },
    /** Works on in `session`, or in a new one. `b` is left with no uncommitted work that the next would meet. */
    async leave(session) {
      const leaving = session ?? a.session()
      work(a, leaving, random)
      if (!session) await joinAs(a, leaving, `coder-${arrived.size}`)
      b.home.git(b.cwd, 'reset', '-q', '--hard')
      b.home.git(b.cwd, 'clean', '-qfd')
      return leaving
    },
    async arrive({ id }) {
      arrived.set(id, await a.instructions(id))
      assert.deepEqual(await b.instructions(id), arrived.get(id))
      assert.deepEqual(treeOf(b), treeOf(a))
      const waiting = (await b.run('relief', 'list', '--no-refresh')).filter(({ state }) => state === 'requested')
      assert.equal(waiting.length, arrived.size, 'each instance waits as one relief')
    },
  }
}

async function importing(a, b, random) {
  const { leave, intact, arrive } = traveller(a, b, random)
  let session
  let exported = 0
  return async () => {
    // Half of the imports fast-forward a session that is there already.
    session = await leave(random.below(2) === 0 ? session : undefined)
    const { file } = await a.run('export', session.id, '-o', join(a.home.root, `${exported++}.baton`), '--yes')
    return { device: b, args: ['import', file, '--cwd', b.cwd, '--yes'], intact, complete: () => arrive(session) }
  }
}

async function push(a, b, random) {
  const { leave, intact, arrive } = traveller(a, b, random)
  return async () => {
    const session = await leave()
    return {
      device: a,
      args: ['sync', 'push', session.id],
      async intact() {
        assert.deepEqual((await b.run('sync', 'status')).faults, [])
        await intact()
      },
      async complete({ id }) {
        await b.run('sync', 'receive', id, '--yes')
        await arrive(session)
      },
    }
  }
}

async function receive(a, b, random) {
  const { leave, intact, arrive } = traveller(a, b, random)
  return async () => {
    const session = await leave()
    await a.run('sync', 'push', session.id)
    return {
      device: b,
      args: ['sync', 'receive', '--yes'],
      refusal: /Nothing is waiting/,
      intact,
      async complete() {
        await arrive(session)
        await a.run('sync', 'status')
        const copy = (await a.run('status')).instances.find((instance) => instance.session === session.id)
        assert.equal(copy.state, 'replaced', "the sender's copy is fenced")
      },
    }
  }
}

/** A checkpoint, and more work on top of it. Gives both trees. */
async function movedOn(device, session, random) {
  work(device, session, random)
  const [{ id }, then] = [await device.run('checkpoint', session.id), treeOf(device)]
  for (const path of ['src/cart.js', 'src/staged.js', `later/${random.below(3)}.js`])
    device.write(path, random.text(400))
  device.home.git(device.cwd, 'add', 'src/cart.js')
  return { id, then, now: treeOf(device) }
}

/** No file may hold anything but what it held at one of the two times. */
function holdsOneOf(device, ...trees) {
  for (const [path, hash] of Object.entries(filesIn(device.cwd, /^\.git\/|\.baton-.*\.tmp$/))) {
    assert.ok(
      trees.some(([files]) => files[path] === hash),
      path,
    )
  }
}

async function restore(device, _other, random) {
  const session = device.session().prompt('Add coupons.')
  return async () => {
    const { id, then, now } = await movedOn(device, session, random)
    return {
      device,
      args: ['restore', id, '--all', '--yes'],
      intact: () => holdsOneOf(device, then, now),
      async complete() {
        assert.deepEqual(treeOf(device), then)
        await device.run('restore', 'undo', id)
        assert.deepEqual(treeOf(device), now)
      },
    }
  }
}

async function undo(device, _other, random) {
  const session = device.session().prompt('Add coupons.')
  return async () => {
    const { id, then, now } = await movedOn(device, session, random)
    await device.run('restore', id, '--all', '--yes')
    return {
      device,
      args: ['restore', 'undo', id],
      refusal: /no such restore/,
      intact: () => holdsOneOf(device, then, now),
      complete: () => assert.deepEqual(treeOf(device), now),
    }
  }
}

export const scenes = {
  approve,
  night,
  checkpoint,
  import: importing,
  'sync push': push,
  'sync receive': receive,
  restore,
  'restore undo': undo,
}
