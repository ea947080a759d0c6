import { execFileSync } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { checkpointIfDue } from '../checkpoints/due.ts'
import { dataFolder } from '../system/machine.ts'
import { listProblems } from '../system/problems.ts'
import { programFile } from '../system/programs.ts'
import { carry, filesUnder } from '../testing/share.ts'
import { testDevice, testDevices } from '../testing/sync.ts'
import { readLetter, writeLetter } from './format.ts'
import { codeOfSecret, identityOfSecret, newSecret, readCode, recipientOfCode, seal, unseal } from './keys.ts'
import { activeState, day } from './state.ts'
import { verifySync } from './verify.ts'

const stateOf = ({ baton }) => activeState(baton.store)
const headOf = (device, holder = device) => join(holder.target, 'baton-v1/heads', stateOf(device).outbox)
const objectsOf = (device, holder = device) =>
  filesUnder(join(holder.target, 'baton-v1/objects', stateOf(device).outbox))
const faultsOf = async (device) => (await device.run('sync status')).faults

async function sent(options = {}) {
  const [laptop, desk] = await testDevices(['laptop', 'desk'], options)
  const session = laptop.session('Add the discount')
  return { laptop, desk, session, ...{ id: (await laptop.run('sync push')).id } }
}

describe('pairing', () => {
  it('reads a code as people paste it, and refuses one with a typing mistake', async () => {
    const code = codeOfSecret(newSecret())
    expect(readCode(`\ufeff "${code.toUpperCase().replace(/.{20}/g, '$&\r\n')}" `)).toBe(code)
    const mistyped = fc.tuple(fc.nat(code.length - 1), fc.constantFrom(...'qpzry9x8'))
    fc.assert(
      fc.property(mistyped, ([at, letter]) => code[at] === letter || !readCode([...code].with(at, letter).join(''))),
      { seed: 7 },
    )
    const laptop = testDevice('laptop')
    await expect(laptop.run('device add', { code: code.slice(0, -1) })).rejects.toThrow('typing mistake')
    await expect(
      laptop.run('device add', await laptop.run('device show').then(({ code }) => ({ code }))),
    ).rejects.toThrow('own code')
    await expect(laptop.run('device add', { code }, { caller: { kind: 'agent' } })).rejects.toThrow('Only a person')
  })

  it('never lets BATON_DEVICE replace the key of a paired machine', async () => {
    const laptop = testDevice('laptop')
    const { variable } = await laptop.run('device create', { name: 'cloud' })
    laptop.home.env.BATON_DEVICE = variable.slice(0, -2)
    await expect(laptop.run('device show')).rejects.toThrow('cut short')
    laptop.home.env.BATON_DEVICE = variable
    await expect(laptop.run('device show')).rejects.toThrow('another device')
  })

  it('writes nothing but age files, which the age program opens', async () => {
    const { laptop, desk } = await sent()
    const identity = desk.home.write(join(desk.home.root, 'key'), identityOfSecret(stateOf(desk).secret))
    const env = { ...desk.home.env, PATH: process.env.PATH }
    const letter = JSON.parse(execFileSync('age', ['-d', '-i', identity, headOf(laptop)], { env, encoding: 'utf8' }))
    expect(letter).toMatchObject({ format: 1, from: stateOf(laptop).code })
    await desk.receive()
    const firstLines = filesUnder(laptop.target).map((file) => readFileSync(file, 'latin1').split('\n')[0])
    expect(new Set(firstLines)).toEqual(new Set(['age-encryption.org/v1']))
  })
})

describe('what cannot be trusted', () => {
  it('is ignored when it comes from a device that is not paired here', async () => {
    const [desk] = await testDevices(['desk'])
    const stranger = testDevice('stranger', { cloneOf: desk })
    await stranger.run('device add', { code: stateOf(desk).code })
    await stranger.run('sync use', { target: desk.target })
    stranger.session('Trust me')
    const { id } = await stranger.run('sync push')
    await expect(desk.receive({ id })).rejects.toThrow('No paired device offers')
    expect((await desk.status()).strangers).toEqual([(await stranger.run('device show')).id])
    await desk.run('device add', { code: stateOf(stranger).code })
    expect((await desk.receive()).checkpoint).toBe(id)
  })

  it('is ignored once its device is removed, which can then read nothing', async () => {
    const [laptop, desk, lost] = await testDevices(['laptop', 'desk', 'lost'])
    const session = laptop.session('Kept from it')
    await laptop.run('sync push')
    lost.session('From the lost one')
    await lost.run('sync push')
    await laptop.tend()
    const oldKey = stateOf(laptop).key
    await laptop.run('device remove', { device: 'lost' })
    await expect(laptop.receive()).rejects.toThrow('Nothing is waiting')
    await expect(lost.receive()).rejects.toThrow('not arrived')
    expect(await readLetter(stateOf(lost).secret, 'head', readFileSync(headOf(laptop)))).toBe('not-ours')
    for (const file of objectsOf(laptop)) expect(await unseal(oldKey, readFileSync(file))).toBe('not-ours')
    expect((await desk.receive({ from: 'laptop' })).session).toBe(session.id)
  })

  it.each([
    ['unsigned', ({ signature: _, ...letter }) => letter, 'unsigned or was altered'],
    [
      'altered',
      (letter) => ({ ...letter, body: letter.body.replace('"takes"', ' "takes"') }),
      'unsigned or was altered',
    ],
    ['of a newer format', (letter) => ({ ...letter, format: 2 }), 'Update Baton'],
  ])('is ignored and reported when %s', async (_, change, fault) => {
    const { laptop, desk } = await sent()
    const { secret, code } = stateOf(desk)
    const letter = JSON.parse(Buffer.from(await unseal(identityOfSecret(secret), readFileSync(headOf(laptop)))))
    writeFileSync(headOf(laptop), await seal([recipientOfCode(code)], Buffer.from(JSON.stringify(change(letter)))))
    await expect(desk.receive()).rejects.toThrow('Nothing is waiting')
    expect(await faultsOf(desk)).toEqual([expect.stringContaining(fault)])
    await laptop.tend()
    await desk.receive()
    expect(await faultsOf(desk)).toEqual([])
  })

  it('is ignored when a head is replayed, or a taken session is offered again', async () => {
    const { laptop, desk, session } = await sent()
    const copy = join(laptop.home.root, 'copy')
    cpSync(laptop.target, copy, { recursive: true })
    await desk.receive()
    await laptop.run('forget', { session: session.id })
    await desk.tend()
    cpSync(copy, laptop.target, { recursive: true })
    await expect(desk.receive()).rejects.toThrow('Nothing is waiting')
    expect(await faultsOf(desk)).toEqual([expect.stringContaining('older list from laptop')])
    await laptop.tend()
    expect(await faultsOf(desk)).toEqual([])
  })

  it('is not offered when a head that has expired is replayed to a device that never saw it', async () => {
    const { desk } = await sent()
    desk.home.clock.offset = 9 * day
    expect(await desk.run('sync list')).toEqual([])
  })

  it('is never read as another letter, whichever byte changes', async () => {
    const secret = newSecret()
    const take = { session: 's', turn: 1, outbox: '0'.repeat(32), name: 'desk' }
    const sealed = await writeLetter(secret, [], 'take', take)
    expect(await readLetter(secret, 'take', sealed)).toMatchObject({ content: take })
    expect(await readLetter(secret, 'head', sealed)).toBe('unsigned')
    await fc.assert(
      fc.asyncProperty(fc.nat(sealed.length - 1), fc.integer({ min: 1, max: 255 }), async (at, flip) => {
        expect(await readLetter(secret, 'take', sealed.with(at, sealed[at] ^ flip))).toBeTypeOf('string')
      }),
      { seed: 7, numRuns: 60 },
    )
  })
})

describe('a synced folder', () => {
  it('waits for files that arrive out of order, each half copied at first', async () => {
    const { laptop, desk, session } = await sent({ apart: true })
    await desk.run('sync on', { install: true })
    for (const file of [headOf(laptop), ...objectsOf(laptop)]) {
      const copy = file.replace(laptop.target, desk.target)
      if (!desk.baton.store.get('SELECT 1 FROM sync_takes')) {
        desk.home.write(copy, readFileSync(file).subarray(0, -9))
        await desk.tend()
      }
      if (file === headOf(laptop)) expect(await faultsOf(desk)).toEqual([expect.stringContaining('half copied')])
      cpSync(file, copy)
      await desk.tend()
      if (file === headOf(laptop)) expect(await faultsOf(desk)).toEqual(['What laptop sent has not all arrived yet.'])
    }
    expect(await desk.transcript(session.id)).toContain('Add the discount')
    expect(await faultsOf(desk)).toEqual([])
  })

  it('reads conflict copies by their content, and deletes none', async () => {
    const { laptop, desk } = await sent({ apart: true })
    carry(laptop, [desk])
    for (const [index, file] of [headOf(laptop, desk), ...objectsOf(laptop, desk)].entries()) {
      renameSync(file, index % 2 ? `${file} (1)` : `${file}.sync-conflict-20260101-000000-ABCDEFG`)
    }
    writeFileSync(join(desk.target, 'baton-v1/heads/desktop.ini'), '[.ShellClassInfo]')
    await desk.receive()
    expect(await faultsOf(desk)).toEqual([])
    const copy = `${objectsOf(laptop)[0]} (1)`
    writeFileSync(copy, 'not ours')
    laptop.home.clock.offset = 8 * day
    await laptop.tend()
    expect(objectsOf(laptop)).toEqual([copy])
  })

  it('installs nothing from a damaged object, and has it sent again', async () => {
    const { laptop, desk } = await sent()
    await desk.tend()
    const [first, ...rest] = objectsOf(laptop)
    for (const file of rest) cpSync(first, file)
    truncateSync(first, 300)
    await expect(desk.receive()).rejects.toThrow('half copied or damaged')
    expect(await desk.run('sessions')).toEqual([])
    await expect.poll(() => laptop.tend().then(() => desk.receive()), { timeout: 30_000 }).toHaveProperty('session')
  })

  it('sends again what was deleted from it', async () => {
    const { laptop, desk } = await sent()
    for (const file of filesUnder(laptop.target)) rmSync(file)
    await laptop.tend()
    await desk.receive()
  })

  it('queues while the mount is gone, writes nothing there, and recovers', async () => {
    const { laptop, desk, session } = await sent()
    await laptop.run('sync on')
    renameSync(laptop.target, `${laptop.target}-away`)
    mkdirSync(laptop.target)
    for (const words of ['Offline', 'Still offline']) {
      await checkpointIfDue(laptop.baton, session.prompt(words).id, 'stop')
      await laptop.tend()
    }
    expect(listProblems(laptop.baton.machine)).toMatchObject([{ message: expect.stringContaining('not mounted') }])
    expect((await laptop.status()).outgoing).toMatchObject([{ state: 'queued' }])
    expect(readdirSync(laptop.target)).toEqual([])
    renameSync(`${laptop.target}-away`, laptop.target)
    await laptop.tend()
    expect(listProblems(laptop.baton.machine)).toEqual([])
    await desk.receive()
    expect(await desk.transcript(session.id)).toContain('Still offline')
  })

  it('moves what is offered to a new store, and takes it out when sync stops', async () => {
    const { laptop, desk } = await sent()
    const target = join(laptop.home.root, 'another share')
    for (const device of [laptop, desk]) await device.run('sync use', { target })
    expect(filesUnder(laptop.target)).toEqual([])
    await desk.receive()
    const { outbox } = stateOf(laptop)
    expect(await laptop.run('sync stop')).toEqual({ cleared: true })
    expect(filesUnder(target).filter((file) => file.includes(outbox))).toEqual([])
  })
})

describe('several processes', () => {
  it('gives a copied data folder an outbox of its own', async () => {
    const { laptop, desk } = await sent()
    const clone = testDevice('clone', { cloneOf: laptop })
    laptop.baton.store.database.pragma('wal_checkpoint(TRUNCATE)')
    cpSync(dataFolder(laptop.baton.machine), dataFolder(clone.baton.machine), { recursive: true })
    for (const device of [clone, laptop]) {
      await device.run('sync push', { session: device.session(`From the ${device.name}`).id })
    }
    await clone.tend()
    expect(stateOf(clone).outbox).not.toBe(stateOf(laptop).outbox)
    for (let left = 3; left > 0; left--) await desk.receive()
  })

  it('lose nothing when they send at once and are killed on the way', async () => {
    const [laptop, desk] = await testDevices(['laptop', 'desk'])
    const output = crypto.getRandomValues(Buffer.alloc(60_000)).toString('hex')
    const session = laptop.session('Read the logs')
    for (let index = 0; index < 60; index++) session.command('cat log', { output: index + output })
    await laptop.run('sync push', { session: laptop.session('Small').id })
    for (const more of [1, 5]) {
      const enough = objectsOf(laptop).length + more
      const pushes = [1, 2].map(() =>
        laptop.home.start([process.execPath, programFile('cli'), 'sync', 'push', session.id]),
      )
      await expect.poll(() => objectsOf(laptop).length, { timeout: 60_000, interval: 5 }).toBeGreaterThanOrEqual(enough)
      for (const { child } of pushes) child.kill('SIGKILL')
      await Promise.all(pushes.map(({ done }) => done))
      expect(await verifySync(laptop.baton)).toEqual([])
      for (let index = 0; index < 60; index++) session.command('cat log', { output: more + output })
    }
    await laptop.tend()
    await desk.receive({ id: session.id })
    expect((await desk.transcript(session.id)).includes(`59${output}`)).toBe(true)
  })
})
