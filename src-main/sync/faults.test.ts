import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { checkpointIfDue } from '../checkpoints/due.ts'
import { readManifest } from '../checkpoints/records.ts'
import { Chunks } from '../chunks/chunks.ts'
import { dataFolder } from '../system/machine.ts'
import { listProblems } from '../system/problems.ts'
import { programFile } from '../system/programs.ts'
import { day } from '../system/time.ts'
import { carry, filesUnder } from '../testing/share.ts'
import { faultsOf, headOf, objectsOf, sent, stateOf, testDevice, testDevices } from '../testing/sync.ts'
import { verifySync } from './verify.ts'

describe('a synced folder', () => {
  it('waits for files that arrive out of order, each half copied at first', async () => {
    const { laptop, desk, session } = await sent({ apart: true })
    await desk.run('sync on', { install: true })
    for (const file of [headOf(laptop), ...objectsOf(laptop)]) {
      const copy = file.replace(laptop.target, desk.target)
      desk.home.write(copy, readFileSync(file).subarray(0, -9))
      await desk.maintain()
      if (file === headOf(laptop)) expect(await faultsOf(desk)).toEqual([expect.stringContaining('half copied')])
      cpSync(file, copy)
      await desk.maintain()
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
    await laptop.maintain()
    expect(objectsOf(laptop)).toEqual([copy])
  })

  it('installs nothing from a damaged object, and has it sent again', async () => {
    const { laptop, desk } = await sent()
    await desk.maintain()
    const [first, ...rest] = objectsOf(laptop)
    for (const file of rest) cpSync(first, file)
    truncateSync(first, 300)
    await expect(desk.receive()).rejects.toThrow('half copied or damaged')
    expect(await desk.run('sessions')).toEqual([])
    await expect.poll(() => laptop.maintain().then(() => desk.receive()), { timeout: 30_000 }).toHaveProperty('session')
  })

  it('sends again what was deleted from it', async () => {
    const { laptop, desk } = await sent()
    for (const file of filesUnder(laptop.target)) rmSync(file)
    await laptop.maintain()
    await desk.receive()
  })

  it('queues while the mount is gone, writes nothing there, and recovers', async () => {
    const { laptop, desk, session } = await sent()
    await laptop.run('sync on')
    renameSync(laptop.target, `${laptop.target}-away`)
    mkdirSync(laptop.target)
    for (const words of ['Offline', 'Still offline']) {
      await checkpointIfDue(laptop.baton, session.prompt(words).id, 'stop')
      await laptop.maintain()
    }
    expect(listProblems(laptop.baton.machine)).toMatchObject([{ message: expect.stringContaining('not mounted') }])
    expect((await laptop.status()).outgoing).toMatchObject([{ state: 'queued' }])
    expect(readdirSync(laptop.target)).toEqual([])
    renameSync(`${laptop.target}-away`, laptop.target)
    await laptop.maintain()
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
    await clone.maintain()
    expect(stateOf(clone).outbox).not.toBe(stateOf(laptop).outbox)
    for (let left = 3; left > 0; left--) await desk.receive()
    const titles = (await desk.run('sessions')).map(({ title }) => title)
    expect(titles).toEqual(expect.arrayContaining(['From the clone', 'From the laptop']))
  })

  it('lose nothing when they send at once and are killed on the way', async () => {
    const { laptop, desk, session } = await sent()
    const drafts = laptop.drafts(120)
    const enough = objectsOf(laptop).length + 10
    const pushes = [1, 2].map(() =>
      laptop.home.start([process.execPath, programFile('cli'), 'sync', 'push', session.id]),
    )
    await expect.poll(() => objectsOf(laptop).length, { timeout: 90_000, interval: 5 }).toBeGreaterThan(enough)
    for (const { child } of pushes) child.kill('SIGKILL')
    await Promise.all(pushes.map(({ done }) => done))
    expect(await verifySync(laptop.baton)).toEqual([])
    await laptop.maintain()
    await desk.receive()
    expect(readdirSync(join(desk.cwd, 'drafts')).sort()).toEqual(drafts)
  })
})

describe("this machine's own side", () => {
  it('withdraws a checkpoint that was thinned out, but never the newest that it sent', async () => {
    const { laptop, desk, session } = await sent()
    const { id } = await laptop.run('sync push', { session: session.prompt('More').id })
    laptop.baton.store.run('DELETE FROM checkpoints')
    laptop.home.clock.offset = 2 * day
    await laptop.maintain()
    expect(await desk.run('sync list', { all: true })).toMatchObject([{ id }])
    await desk.receive()
    expect(await desk.transcript(session.id)).toContain('More')
  })

  it('names a damaged chunk, and goes on sending the other sessions', async () => {
    const [laptop, desk] = await testDevices(['laptop', 'desk'])
    const damaged = await laptop.run('checkpoint', { session: laptop.session('Damaged').id })
    const whole = await laptop.run('checkpoint', { session: laptop.session('Whole').id })
    const { files } = readManifest(laptop.baton.store, damaged.id)
    const [chunk] = files.find(({ role }) => role === 'transcript').chunks
    writeFileSync(new Chunks(laptop.baton.machine).fileOf(chunk), 'rot')
    await laptop.run('sync on')
    expect(await desk.run('sync list')).toMatchObject([{ id: whole.id }])
    expect(await faultsOf(laptop)).toEqual([expect.stringMatching(/could not be sent: .* is damaged/)])
    expect(await verifySync(laptop.baton)).toEqual([expect.stringContaining(damaged.id)])
  })

  it('learns of a take though the project was deleted', async () => {
    const { laptop, desk } = await sent()
    await desk.receive()
    rmSync(laptop.cwd, { recursive: true })
    await laptop.maintain()
    expect(await laptop.status()).toMatchObject({ faults: [], away: [{ heldBy: ['desk'] }] })
  })
})
