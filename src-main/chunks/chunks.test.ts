import { randomBytes } from 'node:crypto'
import { statSync, writeFileSync } from 'node:fs'
import { zstdCompressSync } from 'node:zlib'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { applyCap, tidyIfDue } from '../checkpoints/retention.ts'
import { withLock } from '../store/lock.ts'
import { testBaton } from '../testing/baton.ts'
import { Chunks, chunksLock, withChunks } from './chunks.ts'
import { chunkBytes } from './cut.ts'
import { holdChunks } from './holds.ts'

test('the same bytes give the same chunks however they arrive, and read back whole', async () => {
  const chunks = new Chunks(testBaton().home.machine)
  const bytes = randomBytes(2 * chunkBytes + 5)
  const whole = await chunks.put([bytes])
  const written = chunks.bytesWritten
  const cuts = fc.array(fc.oneof(fc.nat(bytes.length), fc.constant(chunkBytes)), { maxLength: 5 })
  const property = fc.asyncProperty(cuts, async (at) => {
    const ends = [...at.toSorted((a, b) => a - b), bytes.length]
    expect(await chunks.put(ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end)))).toEqual(whole)
  })
  await fc.assert(property, { seed: 1, numRuns: 20 })
  expect(chunks.readAll(whole).equals(bytes)).toBe(true)
  expect(chunks.bytesWritten).toBe(written)
  expect(statSync(chunks.fileOf(whole[0])).mode & 0o777).toBe(0o600)
})

test('an item inserted into a long JSON list leaves most of its chunks as they were', async () => {
  const chunks = new Chunks(testBaton().home.machine)
  const items = Array.from({ length: 10_000 }, (_, n) => ({ command: `npm test -- café-${n}` }))
  const before = await chunks.putJson(JSON.stringify(items))
  const text = JSON.stringify([{ command: 'first' }, ...items])
  const after = await chunks.putJson(text)
  expect(before.length).toBeGreaterThan(10)
  expect(after.slice(2)).toEqual(before.slice(2))
  expect(chunks.readAll(after).toString()).toBe(text)
})

test('refuses a chunk that is not what it claims to be, arriving or stored', async () => {
  const chunks = new Chunks(testBaton().home.machine)
  const [chunk] = await chunks.put([Buffer.from('right')])
  for (const packed of [
    zstdCompressSync('wrong'),
    zstdCompressSync(Buffer.alloc(10 * chunkBytes)),
    Buffer.from('no'),
  ]) {
    await expect(chunks.putPacked(chunk, packed)).rejects.toThrow('is damaged')
    writeFileSync(chunks.fileOf(chunk), packed)
    expect(() => chunks.readAll([chunk])).toThrow('is damaged')
  }
})

test('a sweep waits for work in progress, then deletes only what nothing needs', async () => {
  const { store, machine } = testBaton().baton
  let swept: Promise<number>
  const [kept, stray] = await withChunks(machine, async (chunks) => {
    const stored = [await chunks.put([Buffer.from('kept')]), await chunks.put([Buffer.from('stray')])]
    swept = withLock(chunksLock(machine), 'exclusive', () => applyCap(store))
    await withChunks(machine, () => tidyIfDue(store))
    holdChunks(store, 'test', 'session', stored[0])
    return stored.flat()
  })
  await swept
  expect([kept, stray].map((chunk) => new Chunks(machine).has(chunk))).toEqual([true, false])
})

test('another process holds off a sweep until it is killed', async () => {
  const { home, baton } = testBaton()
  const chunks = new Chunks(home.machine)
  const [chunk] = await chunks.put([Buffer.from('downloading')])
  const script = `const { tryLock } = await import(process.argv[1])
    globalThis.release = tryLock(process.argv[2], 'shared'); console.log('held'); setInterval(() => {}, 1000)`
  const lock = new URL('../store/lock.ts', import.meta.url).href
  const holder = home.start([process.execPath, '--input-type=module', '-e', script, lock, chunksLock(home.machine)])
  await expect.poll(() => holder.output.stdout, { timeout: 20_000 }).toContain('held')
  await tidyIfDue(baton.store)
  expect(chunks.has(chunk)).toBe(true)
  holder.child.kill('SIGKILL')
  await holder.done
  await tidyIfDue(baton.store)
  expect(chunks.has(chunk)).toBe(false)
})
