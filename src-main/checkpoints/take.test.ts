import { randomBytes } from 'node:crypto'
import { appendFileSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { claudeCode } from '../agents/claude-code/index.ts'
import { Chunks, chunksFolder, chunksLock } from '../chunks/chunks.ts'
import { listChunkFiles } from '../chunks/sweep.ts'
import { watch } from '../maintenance/watch.ts'
import { listProblems } from '../system/problems.ts'
import { programFile } from '../system/programs.ts'
import { testBaton } from '../testing/baton.ts'
import { claudeSession, markProcess } from '../testing/claude-session.ts'
import { installSamples } from '../testing/samples.ts'
import { readLastBrief } from './documents.ts'
import { checkpointIfDue, periodMs } from './due.ts'
import { listCheckpoints, readManifest, withCheckpoint } from './records.ts'
import { readDocument, readWhole } from './snapshot.ts'
import { verifyCheckpoints } from './verify.ts'

async function watchOnce(baton) {
  await baton.catalog.refresh()
  for (const session of baton.catalog.list()) await checkpointIfDue(baton, session, 'watch')
}

function atWork() {
  const test = testBaton()
  const { home, baton } = test
  // The first launch comes before the session's first record, whatever the grain of the file system's clock.
  home.clock.offset = -1000
  listCheckpoints(baton.store)
  home.clock.offset = 0
  const cwd = home.repository()
  const session = claudeSession(home, { cwd }).prompt('Add coupons').edit('cart.js').reply('Done')
  home.write(join(cwd, 'cart.js'), 'coupons')
  const stored = (id, path = `transcript/${session.id}.jsonl`) =>
    withCheckpoint(baton, id, (snapshot) => readWhole(snapshot, path))
  return {
    ...{ ...test, cwd, session, stored },
    take: () => test.run('checkpoint', { session: session.id }),
    /** The reasons of the checkpoints that there are after a watcher has looked, oldest first. */
    async look() {
      await watchOnce(baton)
      return listCheckpoints(baton.store)
        .map(({ reason }) => reason)
        .reverse()
    },
  }
}

const noise = (bytes) => `${JSON.stringify({ type: 'progress', data: randomBytes(bytes * 0.75).toString('base64') })}\n`

test('holds the transcript, memory, holdings and work, and adds nothing while nothing changes', async () => {
  const { home, baton, run, cwd, session, take, stored } = atWork()
  home.write(claudeCode.memoryFile(home.machine, cwd), 'Money is in cents')
  home.write(join(cwd, '.env'), 'KEY=1')
  const { instance } = await run('join', { member: 'coder', session: session.id })
  await run('claim', { target: 'cart.js', as: instance }, { cwd })
  const first = await take()
  expect(first).toMatchObject({ session: session.id, instance, omitted: [{ path: '.env' }] })
  expect(await stored(first.id)).toEqual(readFileSync(session.file))
  expect(String(await stored(first.id, 'memory/MEMORY.md'))).toBe('Money is in cents')
  expect(String(await stored(first.id, 'work/cart.js'))).toBe('coupons')
  const holdings = await withCheckpoint(baton, first.id, (snapshot) => readDocument(snapshot, 'seat'))
  expect(holdings.claims).toMatchObject([{ target: 'cart.js' }])

  expect(await take()).toMatchObject({ id: first.id, unchanged: true, bytesWritten: 0 })
  home.write(join(cwd, 'cart.js'), 'COUPONS')
  expect(String(await stored((await take()).id, 'work/cart.js'))).toBe('COUPONS')
  rmSync(session.file)
  expect((await readLastBrief(baton.store, listCheckpoints(baton.store)[0].session)).instructions[0].text).toBe(
    'Add coupons',
  )
})

test('a long transcript costs what was appended, and any rewrite is still noticed', async () => {
  const { home, baton, session, take, stored } = atWork()
  markProcess(home, session, 'busy')
  for (let n = 0; n < 17; n++) appendFileSync(session.file, noise(2 ** 20))
  await take()
  appendFileSync(session.file, noise(100_000))
  home.clock.offset = 10_000
  const onStop = () => checkpointIfDue(baton, session.id, 'stop')
  const appended = await onStop()
  expect(appended.bytesWritten).toBeLessThan(600_000)
  expect(appended.bytesRead).toBeLessThan(4 * 2 ** 20)
  expect((await onStop()).bytesRead).toBe(0)

  const matches = async ({ id }) => (await stored(id)).equals(readFileSync(session.file))
  const rewrite = (change) => writeFileSync(session.file, change(readFileSync(session.file)))
  expect(await matches(appended)).toBe(true)
  rewrite((bytes) => bytes.fill('A', 9e6, 9e6 + 10))
  expect(await matches(await onStop())).toBe(true)
  rewrite((bytes) => Buffer.concat([bytes.subarray(0, 5e6), Buffer.from('longer'), bytes.subarray(5e6)]))
  expect(await matches(await onStop())).toBe(true)
  rewrite((bytes) => Buffer.concat([bytes.fill('B', 7e6, 7e6 + 10), Buffer.from(noise(1000))]))
  await onStop()
  expect(await matches(await take())).toBe(true)
  truncateSync(session.file, statSync(session.file).size - 500_000)
  expect(await matches(await onStop())).toBe(true)
})

test.each(['codex', 'gemini-cli', 'opencode'])(
  'keeps each recorded session of %s, and it reads back',
  async (agent) => {
    const { home, baton, run } = testBaton()
    installSamples(home, agent)
    const sessions = await run('sessions', { all: true })
    for (const { id } of sessions) await run('checkpoint', { session: id })
    expect(sessions.length).toBeGreaterThan(0)
    expect(listCheckpoints(baton.store)).toHaveLength(sessions.length)
    expect(await verifyCheckpoints(baton)).toEqual([])
  },
)

test('two takers at once leave one checkpoint', async () => {
  const { take } = atWork()
  const [one, other] = await Promise.all([take(), take()])
  expect(one.id).toBe(other.id)
})

test('a broken repository costs the work, not the conversation, and says so', async () => {
  const { home, cwd, session, take, stored } = atWork()
  writeFileSync(join(cwd, '.git', 'index'), 'broken')
  const { id, omitted } = await take()
  expect(await stored(id)).toEqual(readFileSync(session.file))
  expect(omitted).toEqual([{ path: cwd, why: expect.stringContaining('index file smaller than expected') }])
  expect(listProblems(home.machine)[0].message).toContain('index')
})

describe('with nobody asking', () => {
  test('follows a session through a long turn, idle and a kill', async () => {
    const { home, cwd, session, look } = atWork()
    let mark = markProcess(home, session, 'busy')
    session.prompt('Go on').command('npm run slow', { pending: true })
    expect(await look()).toEqual(['periodic'])
    home.write(join(cwd, 'generated.js'), 'by the command')
    expect(await look()).toEqual(['periodic'])
    home.clock.offset += periodMs
    expect(await look()).toEqual(['periodic', 'periodic'])
    session.reply('Done')
    for (const status of ['idle', 'idle', 'killed', 'killed']) {
      rmSync(mark)
      mark = markProcess(home, session, status)
      await look()
    }
    expect(await look()).toEqual(['periodic', 'periodic', 'idle', 'killed'])
  })

  test("a hook's report that arrives after the kill counts as the kill", async () => {
    const { home, baton, session, look } = atWork()
    markProcess(home, session, 'killed')
    await checkpointIfDue(baton, session.id, 'turn')
    expect(await look()).toEqual(['killed'])
  })

  test('takes none of a session that had stopped before the first launch', async () => {
    const { home, baton } = testBaton()
    claudeSession(home, { cwd: home.repository() }).prompt('Old work').reply('Done')
    home.clock.offset = 60_000
    await watchOnce(baton)
    expect([baton.catalog.list().length, listCheckpoints(baton.store)]).toEqual([1, []])
  })

  test('takes one of a session that was at work before the first launch, and still is', async () => {
    const { home, baton } = testBaton()
    const session = claudeSession(home, { cwd: home.repository() }).prompt('Build').command('make', { pending: true })
    markProcess(home, session, 'busy')
    home.clock.offset = 60_000
    await watchOnce(baton)
    expect(listCheckpoints(baton.store)).toHaveLength(1)
  })

  test('a watcher tries again where it failed, although the session changes no more', async () => {
    const { home, baton } = atWork()
    home.write(chunksFolder(home.machine), 'a file in the way')
    const watcher = watch(baton, () => {})
    try {
      await expect.poll(() => listProblems(home.machine), { timeout: 30_000 }).toHaveLength(1)
      rmSync(chunksFolder(home.machine))
      home.clock.offset = periodMs
      await expect.poll(() => listCheckpoints(baton.store), { timeout: 30_000 }).toHaveLength(1)
    } finally {
      await watcher.close()
    }
  })

  test('a failure shows as a problem until a checkpoint succeeds', async () => {
    const { home, baton, session } = atWork()
    markProcess(home, session, 'busy')
    home.write(chunksFolder(home.machine), 'a file in the way')
    expect(await checkpointIfDue(baton, session.id, 'stop')).toBeUndefined()
    expect(listProblems(home.machine)[0].message).toContain('A checkpoint failed')
    rmSync(chunksFolder(home.machine))
    expect(await checkpointIfDue(baton, session.id, 'compact')).toMatchObject({ reason: 'compact' })
    expect(listProblems(home.machine)).toEqual([])
  })
})

test('verify names a damaged checkpoint, and the next one of the same bytes mends it', async () => {
  const { home, baton, take } = atWork()
  const { id } = await take()
  expect(await verifyCheckpoints(baton)).toEqual([])
  const [chunk] = readManifest(baton.store, id).files.find(({ path }) => path === 'work/cart.js').chunks
  writeFileSync(new Chunks(home.machine).fileOf(chunk), 'rot')
  expect(await verifyCheckpoints(baton)).toEqual([expect.stringMatching(`${id}.*work/cart.js is damaged`)])
  await take()
  expect(await verifyCheckpoints(baton)).toEqual([])
})

test('one that is asked for relies on no damaged chunk, and outlasts the automatic one that it repeats', async () => {
  const { home, baton, take, look } = atWork()
  home.clock.offset = 10_000
  await look()
  const [automatic] = listCheckpoints(baton.store)
  for (const { chunks } of readManifest(baton.store, automatic.id).files)
    writeFileSync(new Chunks(home.machine).fileOf(chunks[0]), 'rot')
  expect(await take()).toMatchObject({ reason: 'manual', unchanged: false })
  expect(await verifyCheckpoints(baton)).toEqual([])
})

test('junk in a lock file stops nothing', async () => {
  const { home, baton, take } = atWork()
  home.write(chunksLock(home.machine), 'junk')
  await take()
  expect(await verifyCheckpoints(baton)).toEqual([])
})

test('a process killed while it writes chunks leaves a store that verifies', async () => {
  const { home, baton, session, take, stored } = atWork()
  await take()
  for (let n = 0; n < 12; n++) appendFileSync(session.file, noise(2 ** 20))
  const before = listChunkFiles(home.machine).size
  const { child, done } = home.start([process.execPath, programFile('cli'), 'checkpoint', session.id])
  await expect
    .poll(() => listChunkFiles(home.machine).size, { interval: 1, timeout: 30_000 })
    .toBeGreaterThan(before + 2)
  child.kill('SIGKILL')
  await done
  expect(await verifyCheckpoints(baton)).toEqual([])
  expect((await stored((await take()).id)).equals(readFileSync(session.file))).toBe(true)
})

test('forget removes every byte of a session, and none that another needs', async () => {
  const { home, baton, run, cwd, session, take, look } = atWork()
  const other = claudeSession(home, { cwd }).prompt('Other work').reply('Done')
  await run('checkpoint', { session: other.id })
  const needed = [...listChunkFiles(home.machine).keys()]
  await take()
  expect(await run('forget', { session: session.id, yes: true })).toMatchObject({ checkpoints: 1 })
  expect([...listChunkFiles(home.machine).keys()]).toEqual(needed)
  await look()
  expect(await run('checkpoints', { session: session.id })).toEqual([])
  expect(await run('search', { phrase: 'Add coupons' })).toEqual([])
  expect(await verifyCheckpoints(baton)).toEqual([])
  expect(statSync(session.file).size).toBeGreaterThan(0)
})

test('shows its uncommitted work as a patch', async () => {
  const { home, run, cwd, session, take } = atWork()
  home.write(join(cwd, 'café menu.txt'), 'tea\n')
  rmSync(join(cwd, 'README.md'))
  const { diff } = await run('checkpoints show', { checkpoint: (await take()).id })
  expect(diff.patch.match(/^diff .*/gm)).toEqual(
    ['README.md', 'café menu.txt', 'cart.js'].map((path) => `diff --git a/${path} b/${path}`),
  )
  expect(diff.patch).toContain('-# shop')
  expect(await run('uncommitted', { session: session.id })).toEqual(diff)
})

test("gives back the project's own agent settings, which only an import must leave out", async () => {
  const { home, run, cwd, take } = atWork()
  const file = home.write(join(cwd, '.claude', 'commands', 'ship.md'), 'Ship it')
  const { id } = await take()
  rmSync(join(cwd, '.claude'), { recursive: true })
  await run('restore', { checkpoint: id, yes: true })
  expect(readFileSync(file, 'utf8')).toBe('Ship it')
})

test('a session of which only hooks could tell the end is not taken for ended, which would hand it over', async () => {
  const { home, baton } = atWork()
  installSamples(home, 'gemini-cli')
  await baton.catalog.refresh()
  const session = baton.catalog.list().find(({ agent, ending }) => agent === 'gemini-cli' && ending.kind === 'answered')
  expect(session).toMatchObject({ status: 'ended', liveness: 'unknown' })
  const taken = await checkpointIfDue(baton, { ...session, updatedAt: new Date().toISOString() }, 'watch')
  expect(taken).toMatchObject({ reason: 'idle' })
})
