import { randomBytes } from 'node:crypto'
import { expect, test } from 'vitest'
import { listChunkFiles } from '../chunks/sweep.ts'
import { writeSettings } from '../store/settings.ts'
import { listProblems } from '../system/problems.ts'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { manifestWith } from '../testing/work.ts'
import { checkpointIfDue } from './due.ts'
import { listCheckpoints, pinCheckpoint, storeSnapshot } from './records.ts'
import { thinned, tidyIfDue } from './retention.ts'
import { verifyCheckpoints } from './verify.ts'

const hour = 3_600_000
const day = 24 * hour

/** A checkpoint of 100 KB that does not compress. */
async function keep(store, session, takenAt) {
  const files = [{ role: 'transcript', path: 'transcript/a.jsonl', bytes: 100_000 }]
  const snapshot = { manifest: manifestWith({ session, takenAt, files }), read: () => [randomBytes(100_000)] }
  return (await storeSnapshot(store, snapshot, { origin: null })).id
}

const idsIn = (store) =>
  listCheckpoints(store)
    .map(({ id }) => id)
    .sort()

test('thins to the last ten, one an hour for a day, one a day for a month, and one older', () => {
  const now = 100 * day - 1
  const all = Array.from({ length: 60 * 24 * 6 }, (_, n) => ({
    takenAt: now - (n * hour) / 6,
    reason: 'stop',
    origin: null,
  }))
  const gone = new Set(thinned(all, now))
  const ages = all.filter((one) => !gone.has(one)).map(({ takenAt }) => now - takenAt)
  expect(ages.filter((age) => age < 2 * hour)).toHaveLength(10)
  expect(ages.filter((age) => age >= 2 * hour && age < day)).toHaveLength(22)
  expect(ages.filter((age) => age >= day && age < 30 * day)).toHaveLength(29)
  expect(ages.filter((age) => age >= 30 * day)).toHaveLength(1)
})

test("a session's last checkpoint and pinned ones outlive any age", async () => {
  const { home, baton } = testBaton()
  const ids = []
  for (const n of [0, 1, 2]) ids.push(await keep(baton.store, 'a', Date.now() + n))
  pinCheckpoint(baton.store, ids[0], true)
  home.clock.offset = 400 * day
  await tidyIfDue(baton.store)
  expect(idsIn(baton.store)).toEqual([ids[0], ids[2]].sort())
  expect(await verifyCheckpoints(baton)).toEqual([])
})

test('the cap takes the oldest first, and says so when all that is left must stay', async () => {
  const { home, baton } = testBaton()
  const { store } = baton
  const only = await keep(store, 'a', Date.now() - 9)
  const ids = []
  for (const n of [0, 1, 2, 3]) ids.push(await keep(store, 'b', Date.now() + n))
  pinCheckpoint(store, ids[0], true)
  writeSettings(store, { checkpointCapBytes: 450_000 })
  await tidyIfDue(store)
  expect(idsIn(store)).toEqual([only, ids[0], ids[2], ids[3]].sort())
  expect([...listChunkFiles(home.machine).values()].reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThan(450_000)
  expect(listProblems(home.machine)).toEqual([])
  home.clock.offset += hour
  writeSettings(store, { checkpointCapBytes: 1 })
  await tidyIfDue(store)
  expect(idsIn(store)).toEqual([only, ids[0], ids[3]].sort())
  expect(listProblems(home.machine)[0].message).toContain('over their cap')
})

test("the cap spares an open relief's checkpoints", async () => {
  const { home, baton, run } = testBaton()
  const session = claudeSession(home, { cwd: home.repository() }).prompt('Start')
  const { instance } = await run('join', { member: 'coder', session: session.id })
  const relief = await run('relief request', { instance })
  writeSettings(baton.store, { checkpointCapBytes: 1 })
  for (const text of ['One', 'Two', 'Three']) await checkpointIfDue(baton, session.reply(text).id, 'stop')
  expect(idsIn(baton.store).length).toBeGreaterThanOrEqual(3)
  await run('relief reject', { id: relief.id })
  home.clock.offset += hour
  await tidyIfDue(baton.store)
  expect(idsIn(baton.store)).toHaveLength(1)
})
