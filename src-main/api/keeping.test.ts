import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { zstdCompressSync } from 'node:zlib'
import Database from 'better-sqlite3'
import { expect, test } from 'vitest'
import { catalogFile } from '../catalog/editors.ts'
import { scratchFolder } from '../chunks/chunks.ts'
import { dataFolder } from '../system/machine.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { installSamples } from '../testing/samples.ts'
import { testTeam } from '../testing/team.ts'

function oldSession(home, cwd, days) {
  home.clock.offset = -days * 86_400_000
  const session = claudeSession(home, { cwd }).prompt('Price the okapi.').edit('price.js').reply('Priced.')
  utimesSync(session.file, new Date(home.machine.now()), new Date(home.machine.now()))
  home.clock.offset = 0
  return session
}

test('a session that its agent deleted stays listed and searchable, and resuming restores it', async () => {
  const { home, baton, run, cwd } = testTeam()
  const { id, file } = oldSession(home, cwd, 20)
  const [before] = await run('sessions')
  const bytes = readFileSync(file)
  home.write(join(cwd, 'today.txt'), 'not its work')
  expect(await run('keep', { yes: true })).toMatchObject({ sessions: 1, failed: [] })
  expect(await run('checkpoints')).toMatchObject([{ changedFiles: 0 }])
  rmSync(file)

  expect(await run('brief', { session: id.slice(0, 8) })).toMatchObject({ kept: true, filesChanged: ['price.js'] })
  baton.catalog.close()
  rmSync(catalogFile(home.machine))
  const [kept, ...others] = await run('sessions')
  expect([kept.id, kept.kept, kept.updatedAt.slice(0, 10), others]).toEqual([
    id,
    true,
    before.updatedAt.slice(0, 10),
    [],
  ])
  expect(await run('search', { phrase: 'okapi' })).toMatchObject([{ session: id }])
  expect(JSON.stringify(await run('search', { phrase: 'price.js', session: id }))).toContain('price.js')
  expect(await run('export', { session: id, output: join(home.folder, 'a.baton') })).toMatchObject({ session: id })

  expect((await run('resume', { session: id, launch: false })).launch.argv).toContain(id)
  expect(readFileSync(file)).toEqual(bytes)
  expect(await run('sessions')).toMatchObject([{ id, kept: false, consulted: false }])
})

test.each(['codex', 'gemini-cli', 'opencode', 'copilot-cli'])(
  'a kept session of %s reads as it did, and is restored',
  async (agent) => {
    const { home, run, cwd } = testTeam()
    const folder = installSamples(home, agent)
    const briefs = async () => {
      const ids = (await run('sessions')).map(({ id }) => id).sort()
      const all = []
      for (const session of ids) {
        const { id, cwd, instructions, filesChanged, subagents } = await run('brief', { session })
        all.push({ id, cwd, instructions, filesChanged, subagents: subagents.map(({ filesChanged }) => filesChanged) })
      }
      return all
    }
    const before = await briefs()
    home.clock.offset = 86_400_000
    await run('keep', { yes: true })
    if (agent === 'opencode') new Database(join(folder, 'opencode.db')).exec('DELETE FROM session').close()
    else rmSync(folder, { recursive: true })
    expect(await briefs()).toEqual(before)
    expect((await run('sessions')).map(({ kept }) => kept)).toEqual(before.map(() => true))

    await run('resume', { session: before[0].id, cwd, launch: false })
    const [restored, ...others] = (await run('sessions')).filter(({ kept }) => !kept)
    expect([(await run('brief', { session: restored.id })).instructions.length, others]).toEqual([
      before[0].instructions.length,
      [],
    ])
    expect(await run('sessions')).toHaveLength(before.length)
  },
)

test("a kept session in Gemini CLI's older format, one indented JSON file, stays listed", async () => {
  const { home, run, cwd } = testTeam()
  const sessionId = 'a1b2c3d4-0000-4000-8000-000000000001'
  const timestamp = new Date().toISOString()
  const messages = [
    { id: '1', timestamp, type: 'user', content: 'Price the okapi.' },
    { id: '2', timestamp, type: 'gemini', content: 'Priced.' },
  ]
  home.write(join(home.folder, '.gemini/tmp/shop/.project_root'), cwd)
  const file = home.write(
    join(home.folder, '.gemini/tmp/shop/chats/session-2026-01-01T10-00-a1b2c3d4.json'),
    JSON.stringify({ sessionId, projectHash: 'f00d', startTime: timestamp, messages }, null, 2),
  )
  await run('checkpoint', { session: sessionId })
  rmSync(file)
  expect(await run('sessions')).toMatchObject([{ id: sessionId, kept: true, cwd }])
  expect((await run('brief', { session: sessionId })).instructions).toMatchObject([{ text: 'Price the okapi.' }])
})

test("release 0.2.0's unpacked copies go, torn index or not, unless one is the only copy", async () => {
  const { home, run, cwd } = testTeam()
  const kept = join(dataFolder(home.machine), 'kept')
  const sessions = [oldSession(home, cwd, 1), oldSession(home, cwd, 2)]
  const { id: checkpoint } = await run('checkpoint', { session: sessions[0].id })
  for (const [at, { id, file }] of sessions.entries()) {
    const folder = join(kept, `${id}@${at === 0 ? checkpoint : 'lostwithdb00'}`)
    home.write(join(folder, `${id}.jsonl.zst`), zstdCompressSync(readFileSync(file)))
    home.write(join(folder, 'transcripts.json'), '[{"agent":"claude-')
    rmSync(file)
  }
  expect(Object.fromEntries((await run('sessions')).map(({ id, kept }) => [id, kept]))).toEqual({
    [sessions[0].id]: true,
    [sessions[1].id]: false,
  })
  for (const { id } of sessions) expect((await run('brief', { session: id })).filesChanged).toEqual(['price.js'])
  expect(existsSync(kept)).toBe(false)
  expect(readdirSync(scratchFolder(home.machine))).toEqual([])
})

test('history is offered once, and again when its agent is about to delete some', async () => {
  const { home, run, cwd } = testTeam()
  const { file } = oldSession(home, cwd, 10)
  await run('index')
  expect(await run('keep-offer')).toMatchObject({ sessions: 1, bytes: readFileSync(file).length, expiring: 0 })
  await run('keep-offer', { decline: true })
  home.clock.offset = 8 * 86_400_000
  expect(await run('keep-offer')).toBeNull()
  home.clock.offset = 14 * 86_400_000
  expect(await run('keep-offer')).toMatchObject({ expiring: 1 })
  const level = async () => (await run('doctor')).checks.find(({ name }) => name === 'History').level
  expect(await level()).toBe('todo')
  home.write(join(home.folder, '.claude/settings.json'), '{"cleanupPeriodDays": 365}')
  expect([await run('keep-offer'), await level()]).toEqual([null, 'ok'])
})

test('a project that moved is pointed to its new folder once, for all its sessions and their claims', async () => {
  const { home, run, cwd, joinSession } = testTeam()
  const coder = await joinSession()
  await run('claim', { target: 'src/**', as: coder.id })
  mkdirSync(join(cwd, 'web'))
  const inner = oldSession(home, join(cwd, 'web'), 1)
  const moved = join(home.folder, 'store')
  renameSync(cwd, moved)
  await expect(run('resume', { session: inner.id, launch: false })).rejects.toMatchObject({ code: 'no-folder' })

  const pointed = await run('relocate', { from: join(cwd, 'web'), to: join(moved, 'web'), yes: true })
  expect(pointed).toEqual({ from: cwd, to: moved, sessions: 2, repairs: [] })
  expect((await run('resume', { session: inner.id, launch: false })).launch.cwd).toBe(join(moved, 'web'))
  expect(await run('brief', { session: inner.id })).toMatchObject({ filesChanged: ['price.js'], folderIsGone: false })
  expect(await run('status')).toMatchObject({ instances: [{ cwd: moved }], claims: [{ worktree: moved }] })
  expect(existsSync(cwd)).toBe(false)

  const newcomer = oldSession(home, home.repository(), 0)
  expect((await run('brief', { session: newcomer.id })).cwd).toBe(cwd)
})

test('relocate moves only the project that was named, after a preview, and can be undone', async () => {
  const { home, run, joinSession } = testTeam()
  const [shop, blog] = ['shop', 'blog'].map((name) => home.repository(`code/${name}`))
  const coder = await joinSession('coder', { folder: shop })
  await run('claim', { target: 'src/**', as: coder.id })
  const other = oldSession(home, blog, 1)
  renameSync(join(home.folder, 'code'), join(home.folder, 'work'))
  const move = { from: shop, to: join(home.folder, 'work/shop') }
  const native = oldSession(home, move.to, 0)
  await run('join', { member: 'writer', session: native.id })
  const places = async () => ({
    sessions: await Promise.all(
      [coder.session, other, native].map(async ({ id }) => (await run('brief', { session: id })).cwd),
    ),
    instances: (await run('status')).instances.map(({ cwd }) => cwd),
    claims: (await run('status')).claims.map(({ worktree }) => worktree),
  })
  const before = await places()

  await expect(run('relocate', move)).rejects.toThrow(`1 session: ${shop} → ${move.to}`)
  expect(await places()).toEqual(before)
  expect(await run('relocate', { ...move, yes: true })).toMatchObject({ ...move, sessions: 1 })
  expect(await places()).toEqual({
    sessions: [move.to, blog, move.to],
    instances: [move.to, move.to],
    claims: [move.to],
  })
  await run('relocate undo')
  expect(await places()).toEqual(before)
  await expect(run('relocate undo')).rejects.toMatchObject({ code: 'nothing-to-undo' })
})

test("relocate names the command that repairs a moved project's worktrees", async () => {
  const { home, run, cwd } = testTeam()
  const [moved, outside] = ['store', 'fix'].map((name) => join(home.folder, name))
  for (const path of ['trees/feat', outside]) home.git(cwd, 'worktree', 'add', '-q', path)
  oldSession(home, join(cwd, 'trees/feat'), 1)
  renameSync(cwd, moved)
  const { repairs } = await run('relocate', { from: cwd, to: moved, yes: true })
  await home.start(['sh', '-c', repairs.join('\n')]).done
  for (const tree of [join(moved, 'trees/feat'), outside]) expect(home.git(tree, 'status', '--short')).toBe('')
})
