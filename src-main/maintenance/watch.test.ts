import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { checkDenied } from '../system/denied.ts'
import { listProblems } from '../system/problems.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { codexSession } from '../testing/codex-session.ts'
import { testTeam } from '../testing/team.ts'
import { runMaintenance, watch } from './watch.ts'

const faults = vi.hoisted(() => ({ denied: '', deaf: false }))

vi.mock('node:fs', async (original) => {
  const fs = await original()
  const guarded = ['statSync', 'lstatSync', 'opendirSync', 'readdirSync', 'openSync', 'readFileSync'].map((name) => [
    name,
    (path, ...rest) => {
      if (faults.denied && String(path).startsWith(faults.denied))
        throw Object.assign(new Error(`EPERM: operation not permitted, '${path}'`), { code: 'EPERM' })
      return fs[name](path, ...rest)
    },
  ])
  return { ...fs, ...Object.fromEntries(guarded) }
})

vi.mock('../catalog/watching/folders.ts', async (original) => {
  const { FolderWatchers } = await original()
  class Deafened extends FolderWatchers {
    constructor(machine, onEvent) {
      super(machine, (...event) => faults.deaf || onEvent(...event))
    }
  }
  return { FolderWatchers: Deafened }
})

function setUp() {
  const team = testTeam()
  onTestFinished(() => void Object.assign(faults, { denied: '', deaf: false }))
  async function startWatching() {
    const watcher = watch(team.baton, () => {})
    onTestFinished(() => watcher.close())
    await expect.poll(() => team.baton.catalog.isWatched, { timeout: 10_000 }).toBe(true)
    // The second scan starts the folders' watchers.
    await setTimeout(1000)
  }
  return { ...team, startWatching }
}

test('a denied folder stops the work for its own sessions only, says what to allow, and is tried again', async () => {
  const { home, baton, run, cwd } = setUp()
  await run('index')
  const closed = home.repository('Documents/notes')
  const open = claudeSession(home, { cwd }).prompt('Add coupons.').usageLimit()
  const denied = claudeSession(home, { cwd: closed }).prompt('Sort my notes.').usageLimit().mark('busy')
  const requested = async () => (await run('relief list', { refresh: false })).map(({ session }) => session)
  faults.denied = join(home.folder, 'Documents')
  await baton.catalog.refresh()
  await runMaintenance(baton, baton.catalog.list(), 'watch')

  expect(await requested()).toEqual([open.id])
  expect(await run('checkpoints', { session: open.id })).toHaveLength(1)
  expect(listProblems(home.machine).map(({ message }) => message)).toContainEqual(
    expect.stringMatching(/No relief could be requested for “Sort my notes.”: Baton may not read .*notes\./),
  )
  expect((await run('status')).instances).toHaveLength(1)
  expect((await run('doctor')).checks.find(({ name }) => name === 'Folders')).toMatchObject({ level: 'problem' })
  expect(checkDenied({ ...home.machine, platform: 'darwin' }, closed)).toContain(
    'allow the Documents folder under Files & Folders',
  )

  faults.denied = ''
  home.clock.offset = 3 * 60_000
  await runMaintenance(baton, baton.catalog.list(), 'watch')
  expect(await requested()).toEqual([denied.id, open.id])
  expect(listProblems(home.machine)).toEqual([])
})

test("a denied profile does not hide another agent's sessions", async () => {
  const { home, run, cwd } = setUp()
  const { id } = codexSession(home, { cwd }).prompt('Add coupons.')
  faults.denied = join(home.folder, '.claude')
  mkdirSync(faults.denied)
  expect(await run('sessions')).toMatchObject([{ id, status: 'live' }])
})

test('what is appended to an open file is seen without any folder event', async () => {
  const { home, baton, cwd, startWatching } = setUp()
  const session = codexSession(home, { cwd }).prompt('Add coupons.')
  faults.deaf = true
  await startWatching()
  session.reply('Done.')
  await expect.poll(() => baton.catalog.get(session.id)?.ending.kind, { timeout: 5000 }).toBe('answered')
})

test('a successor that has not started costs no scan, and is found when it does', async () => {
  const { home, baton, run, joinSession, relieve, start, instance, startWatching } = setUp()
  mkdirSync(join(home.folder, '.codex', 'sessions'), { recursive: true })
  const { successor } = await relieve((await joinSession()).id, { agent: 'codex' })
  await startWatching()
  const refresh = vi.spyOn(baton.catalog, 'refresh')
  await run('status')
  await setTimeout(3200)
  expect(refresh).not.toHaveBeenCalled()

  start({ successor })
  await expect.poll(async () => (await instance(successor)).state, { timeout: 10_000 }).toBe('awake')
})
