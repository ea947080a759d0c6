import { execFileSync } from 'node:child_process'
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { day } from '../system/time.ts'
import { filesUnder } from '../testing/share.ts'
import { faultsOf, headOf, objectsOf, outboxesOf, sent, stateOf, testDevice, testDevices } from '../testing/sync.ts'
import { openSigned, sealSigned } from './format.ts'
import { codeOfSecret, identityOfSecret, newSecret, readCode, recipientOfCode, seal, unseal } from './keys.ts'

describe('pairing', () => {
  it('reads a code as people paste it, and refuses one with a typing mistake', async () => {
    const code = codeOfSecret(newSecret())
    expect(readCode(`\ufeff "${code.toUpperCase().replace(/.{20}/g, '$&\r\n')}" `)).toBe(code)
    const mistyped = fc.tuple(fc.nat(code.length - 1), fc.constantFrom(...'qpzry9x8'))
    await fc.assert(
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

  it('writes nothing but age files, which the age program opens', { tags: 'programs' }, async () => {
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
    await laptop.maintain()
    const oldKey = outboxesOf(laptop)[0].key
    await laptop.run('device remove', { device: 'lost' })
    await expect(laptop.receive()).rejects.toThrow('Nothing is waiting')
    await expect(lost.receive()).rejects.toThrow('Nothing is waiting')
    expect(await openSigned(stateOf(lost).secret, 'head', readFileSync(headOf(laptop)))).toBe('not-ours')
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
    await laptop.maintain()
    await desk.receive()
    expect(await faultsOf(desk)).toEqual([])
  })

  it('is ignored when a head is replayed, or a taken session is offered again', async () => {
    const { laptop, desk, session } = await sent()
    const copy = join(laptop.home.root, 'copy')
    cpSync(laptop.target, copy, { recursive: true })
    await desk.receive()
    await laptop.run('forget', { session: session.id, yes: true })
    await desk.maintain()
    cpSync(copy, laptop.target, { recursive: true })
    await expect(desk.receive()).rejects.toThrow('Nothing is waiting')
    expect(await faultsOf(desk)).toEqual([expect.stringContaining('older list from laptop')])
    await laptop.maintain()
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
    const sealed = await sealSigned(secret, [], 'take', take)
    expect(await openSigned(secret, 'take', sealed)).toMatchObject({ content: take })
    expect(await openSigned(secret, 'head', sealed)).toBe('unsigned')
    await fc.assert(
      fc.asyncProperty(fc.nat(sealed.length - 1), fc.integer({ min: 1, max: 255 }), async (at, flip) => {
        expect(await openSigned(secret, 'take', sealed.with(at, sealed[at] ^ flip))).toBeTypeOf('string')
      }),
      { seed: 7, numRuns: 60 },
    )
  })
})
