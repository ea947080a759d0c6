import { cpSync, existsSync, readFileSync, rmSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { Refusal } from '../system/errors.ts'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { filesOf } from '../testing/work.ts'
import { appFolders, shelfAt } from './app-store.ts'
import { registerReceived } from './received.ts'

const uuid = (role, n) => `${role.repeat(8)}-0000-4000-8000-${String(n).padStart(12, '0')}`

function withApp() {
  const test = testBaton()
  const { home } = test
  const app = appFolders(home.machine)[0]
  cpSync(join(import.meta.dirname, 'fixtures', 'Claude'), app, { recursive: true })
  const shelf = join(app, 'claude-code-sessions', uuid('a', 1), uuid('b', 1))
  const cwd = home.repository('blog')
  return {
    ...{ ...test, app, shelf, cwd },
    session: (id?, folder = cwd) =>
      claudeSession(home, { cwd: folder, id }).prompt('Write').title('Café ☕').reply('Done'),
    recordOf: ({ id }) => join(shelf, `local_${id}.json`),
    register: (...sessions) => test.run('sidebar register', { sessions: sessions.map(({ id }) => id), yes: true }),
    unregister: (...sessions) => test.run('sidebar unregister', { sessions: sessions.map(({ id }) => id), yes: true }),
  }
}

test("adds one record, with no grants, under the signed-in account's organisation in use", async () => {
  const { home, run, text, app, cwd, session, recordOf, register } = withApp()
  const worktree = join(home.folder, 'blog-draft')
  home.git(cwd, 'worktree', 'add', '-q', worktree)
  const [one, before] = [session(undefined, worktree), filesOf(app)]
  await expect(run('sidebar register', { sessions: [one.id] })).rejects.toThrow(recordOf(one))
  expect(filesOf(app)).toEqual(before)

  expect(await text('sidebar register', { sessions: [one.id], yes: true })).toMatch(
    /restart.*claude --desktop --resume/s,
  )
  const written = readFileSync(recordOf(one), 'utf8')
  expect(written).toBe(JSON.stringify(JSON.parse(written)))
  expect(JSON.parse(written)).toMatchObject({
    ...{ sessionId: `local_${one.id}`, cliSessionId: one.id, cwd: worktree, originCwd: cwd, title: 'Café ☕' },
    ...{ isArchived: false, permissionMode: 'default', remoteMcpServersConfig: [], sessionPermissionUpdates: [] },
  })
  expect(statSync(recordOf(one)).mode & 0o777).toBe(0o600)
  expect(await register(one)).toMatchObject({ changed: false, reason: 'already-listed' })
  await run('sidebar undo')
  expect(filesOf(app)).toEqual(before)
})

test('of many, adds only those that are neither listed, archived nor deleted', async () => {
  const { session, register } = withApp()
  const { sessions } = await register(...[1, 4, 5, 7, 8, 11].map((n) => session(uuid('c', n))))
  expect(sessions.map(({ reason }) => reason)).toEqual([
    'already-listed',
    'already-listed',
    'already-listed',
    'deleted',
    'registered',
    'registered',
  ])
})

test("unregistering a whole list removes only Baton's own rows, however old", async () => {
  const { home, run, app, session, register } = withApp()
  const [theirs, ours] = [session(uuid('c', 1)), session()]
  const before = filesOf(app)
  await register(ours)
  home.clock.offset = 20 * 86_400_000
  const all = { sessions: [theirs.id, ours.id], ownOnly: true, yes: true }
  expect((await run('sidebar unregister', all)).sessions.map(({ reason }) => reason)).toEqual([
    'made-by-app',
    'unregistered',
  ])
  expect(filesOf(app)).toEqual(before)
  await expect(run('sidebar unregister', { sessions: [theirs.id] })).rejects.toThrow('which the app made')
})

test('unregister removes the records alone, transcript or not, and undo brings back their bytes', async () => {
  const { run, app, session, unregister } = withApp()
  const one = session(uuid('c', 1))
  const [before, transcripts] = [filesOf(app), filesOf(dirname(one.file))]
  const { undo } = await unregister(one, { id: uuid('c', 2) })
  const left = Object.entries(before).filter(([path]) => ![1, 2].some((n) => path.includes(uuid('d', n))))
  expect([filesOf(app), filesOf(dirname(one.file))]).toEqual([Object.fromEntries(left), transcripts])
  expect(await unregister(one)).toMatchObject({ changed: false, reason: 'not-listed' })
  await run('sidebar undo', { change: undo })
  expect(filesOf(app)).toEqual(before)
})

test('asks for the folder where no account is known to be signed in, and never makes one', async () => {
  const { home, run, app, shelf, session, recordOf, register } = withApp()
  const one = session()
  home.write(join(app, 'config.json'), `\ufeff{"lastKnownAccountUuid":"${uuid('a', 9)}"}\r\n`)
  expect(await register(one)).toMatchObject({ changed: false, reason: 'no-account' })
  rmSync(join(app, 'config.json'))
  expect(await register(one)).toMatchObject({ reason: 'unclear', choices: expect.arrayContaining([shelf]) })
  await run('sidebar register', { sessions: [one.id], folder: shelf, yes: true })
  expect(existsSync(recordOf(one))).toBe(true)
})

test('unregisters where the account is unclear, and a row of its own after a switch', async () => {
  const { home, run, app, session, recordOf, register, unregister } = withApp()
  const [first, second] = [session(), session()]
  await register(first, second)
  rmSync(join(app, 'config.json'))
  expect(await run('sidebar status')).toMatchObject({ folder: null, listed: expect.arrayContaining([first.id]) })
  expect(await unregister(first, session(uuid('c', 1)))).toMatchObject({
    sessions: [{ reason: 'unregistered' }, { reason: 'unregistered' }],
    choices: [],
  })
  home.write(join(app, 'config.json'), JSON.stringify({ lastKnownAccountUuid: uuid('a', 2) }))
  await unregister(second)
  expect([first, second].map((one) => existsSync(recordOf(one)))).toEqual([false, false])
})

test('after a switch, shows under the new account what the old one listed, with its titles', async () => {
  const { home, run, app, shelf, session } = withApp()
  const rows = shelfAt(shelf).rows
  const [kept, archived] = [false, true].map((is) => rows.find((row) => row.archived === is && row.session))
  for (const id of [kept.session, archived.session, undefined]) session(id)
  home.write(join(app, 'config.json'), JSON.stringify({ lastKnownAccountUuid: uuid('a', 2) }))
  const before = filesOf(app)
  const { folder, count } = await run('sidebar left-behind')
  expect([folder, count]).toEqual([expect.stringContaining(uuid('a', 2)), 1])
  await run('sidebar register', { otherAccounts: true, yes: true })
  expect(shelfAt(folder).rows).toContainEqual(expect.objectContaining({ session: kept.session, title: kept.title }))
  expect((await run('sidebar left-behind')).count).toBe(0)
  await run('sidebar undo')
  expect(filesOf(app)).toEqual(before)
})

test('without the app, skips quietly and asks nothing', async () => {
  const { baton, run, app, session, register } = withApp()
  rmSync(app, { recursive: true })
  const one = session()
  expect(await register(one)).toMatchObject({ changed: false, reason: 'no-app' })
  await registerReceived(baton, { id: one.id, agent: 'claude-code' })
  expect([await run('sidebar question'), existsSync(app)]).toEqual([{ waiting: 0 }, false])
})

test.each([true, false])('asks once about received sessions, and keeps the answer %s', async (yes) => {
  const { baton, run, session, recordOf } = withApp()
  const sessions = [session(), session(), session()]
  let asked = 0
  async function confirm() {
    asked++
    if (!yes) throw new Refusal('declined', 'No.')
  }
  const receive = ({ id }, ask?) => registerReceived(baton, { id, agent: 'claude-code' }, ask)
  await receive(sessions[0])
  expect([await run('sidebar question'), existsSync(recordOf(sessions[0]))]).toEqual([{ waiting: 1 }, false])
  for (const later of sessions.slice(1)) await receive(later, confirm)
  expect([asked, await run('sidebar question')]).toEqual([1, { waiting: 0 }])
  expect(sessions.map((one) => existsSync(recordOf(one)))).toEqual([yes, yes, yes])
})

test("looks in each platform's folders, on Windows the packaged app's first", () => {
  const folders = (platform, env) => appFolders({ platform, env }, () => ['Other_1', 'Claude_pzs8sxrjxfjjc'])
  expect(folders('darwin', { HOME: '/Users/sam' })[0]).toBe('/Users/sam/Library/Application Support/Claude')
  expect(folders('linux', { HOME: '/home/sam', XDG_CONFIG_HOME: '/c' })).toEqual(['/c/Claude', '/c/Claude-3p'])
  expect(folders('win32', { USERPROFILE: 'C:\\sam' }).filter((folder) => folder.endsWith('Claude'))).toEqual([
    'C:\\sam\\AppData\\Local\\Packages\\Claude_pzs8sxrjxfjjc\\LocalCache\\Roaming\\Claude',
    'C:\\sam\\AppData\\Roaming\\Claude',
  ])
})
