import {
  appendFileSync,
  copyFileSync,
  globSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { dataFolder } from '../system/machine.ts'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { catalogFile } from './editors.ts'
import { consultedFolder } from './outside.ts'
import { watchCatalog } from './watching/watch.ts'

function start() {
  const context = testBaton()
  const session = (prompt = 'Go.', options = {}) =>
    claudeSession(context.home, { cwd: '/work/shop', ...options }).prompt(prompt)
  return {
    ...context,
    session,
    titles: async (input?) => (await context.run('sessions', input)).map(({ title }) => title),
  }
}

const age = (file, seconds) => utimesSync(file, Date.now() / 1000 - seconds, Date.now() / 1000 - seconds)

describe('the index', () => {
  test('reads nothing twice', async () => {
    const { run, session } = start()
    const { file, ...rest } = session()
    expect(await run('index')).toMatchObject({ sessions: 1, bytesRead: statSync(file).size })
    expect(await run('index')).toMatchObject({ sessions: 1, bytesRead: 0 })
    const before = statSync(file).size
    session('More.', { id: rest.id })
    expect(await run('index')).toMatchObject({ sessions: 1, bytesRead: statSync(file).size - before })
  })

  test('follows a transcript that is rewritten, moved or deleted', async () => {
    const { run, session, titles } = start()
    const { file, id } = session('First words.')
    await run('index')
    writeFileSync(file, readFileSync(file, 'utf8').replace('First words.', 'Some other words.'))
    expect(await titles()).toEqual(['Some other words.'])
    expect(await run('search', { phrase: 'First words' })).toEqual([])
    renameSync(dirname(file), `${dirname(file)}-renamed`)
    const [moved] = await run('sessions')
    expect(moved).toMatchObject({ id, cwd: '/work/shop', file: expect.stringContaining('-renamed') })
    rmSync(moved.file)
    expect(await titles()).toEqual([])
  })

  test('names a file that is no transcript, waits for one that is half written, and lists the rest', async () => {
    const { home, run, session } = start()
    const folder = dirname(session().file)
    const junk = home.write(join(folder, 'junk.jsonl'), 'not json\n')
    home.write(join(folder, 'empty.jsonl'), '')
    home.write(join(folder, 'half.jsonl'), '{"type":"us')
    expect(await run('index')).toMatchObject({
      sessions: 1,
      unreadable: [{ file: junk, message: expect.stringContaining('JSON') }],
    })
  })

  test('lists a session once, whatever copies a sync tool leaves', async () => {
    const { run, session } = start()
    const { file, id } = session()
    const copy = file.replace('.jsonl', '.sync-conflict-20260101.jsonl')
    for (const name of [copy, file.replace('.jsonl', ' (1).jsonl')]) copyFileSync(file, name)
    expect(await run('sessions')).toMatchObject([{ id, file }])
    rmSync(file)
    expect(await run('sessions')).toMatchObject([{ id }])
  })

  test.each([
    ['is no database', (file) => writeFileSync(file, 'junk'.repeat(5000))],
    ['is cut short', (file) => writeFileSync(file, readFileSync(file).subarray(0, 40_000))],
    ['has pages of zeros', (file) => writeFileSync(file, readFileSync(file).fill(0, 16_384))],
  ])('is built anew when it %s', async (_name, damage) => {
    const { home, baton, run, session } = start()
    const { id } = session('Find the needle.')
    for (const [name, input] of Object.entries({
      sessions: {},
      brief: { session: id },
      search: { phrase: 'needle' },
    })) {
      await run('index')
      baton.catalog.close()
      damage(catalogFile(home.machine))
      expect(JSON.stringify(await run(name, input))).toContain('Find the needle.')
    }
  })

  test('is the same when threads and several processes build it at once', async () => {
    const { home, session } = start()
    const sessions = ['alpha', 'beta', 'gamma'].map((word) =>
      session(`Say ${word}.`).command('cat', { output: 'x'.repeat(3e6) }),
    )
    const results = await Promise.all([
      home.json(['index']),
      home.json(['index']),
      home.json(['brief', sessions[0].id]),
    ])
    expect(results).toMatchObject([{ sessions: 3 }, { sessions: 3 }, { instructions: [{ text: 'Say alpha.' }] }])
    expect(await home.json(['search', 'Say'])).toHaveLength(3)
    expect(statSync(catalogFile(home.machine)).mode & 0o777).toBe(0o600)
  })

  test('forgets a session without a trace, until it is worked in again', async () => {
    const { home, baton, run, session, titles } = start()
    const forgotten = session('The zanzibar plan.')
    session('Another.')
    await run('index')
    baton.catalog.forget(forgotten.id)
    expect(await titles()).toEqual(['Another.'])
    for (const file of globSync(join(dataFolder(home.machine), 'catalog*')))
      expect(readFileSync(file).includes('zanzibar')).toBe(false)
    age(forgotten.reply('Back.').file, -5)
    expect(await titles()).toContain('The zanzibar plan.')
  })
})

describe('the list', () => {
  test('tells statuses apart, and puts running sessions first', async () => {
    const { run, session } = start()
    age(session('live').mark('busy').file, 1000)
    age(session('idle').reply('OK').mark('idle').file, 2000)
    age(session('ended').reply('OK').file, 10)
    age(session('killed').mark('killed').file, 20)
    age(session('rate-limited').usageLimit().mark('idle').file, 30)
    age(session('ended').usageLimit({ resetsAt: Date.now() - 5000 }).file, 40)
    const sessions = await run('sessions')
    expect(sessions.map(({ status }) => status)).toEqual(['live', 'idle', 'ended', 'killed', 'rate-limited', 'ended'])
    expect(sessions.filter(({ status, title }) => status !== title)).toEqual([])
    expect(await run('sessions', { limit: 3 })).toEqual(sessions.slice(0, 3))
  })

  test('leaves out hidden folders, as search does', async () => {
    const { run, session, titles } = start()
    session('Plugin work.', { cwd: '/work/plugin/cache' })
    session('Own work.', { cwd: '/work/plugin-two' })
    await run('settings', { hiddenFolders: ['/work/plugin'] })
    expect(await titles()).toEqual(['Own work.'])
    expect(await run('search', { phrase: 'work' })).toHaveLength(1)
    expect(await titles({ all: true })).toHaveLength(2)
    expect(await titles({ folder: '/work/plugin' })).toEqual(['Plugin work.'])
  })

  test('has consulted sessions, which can be searched', async () => {
    const { home, run, session } = start()
    const { file, id } = session('From a colleague.')
    mkdirSync(join(consultedFolder(home.machine), 'one'), { recursive: true })
    renameSync(file, join(consultedFolder(home.machine), 'one', `${id}.jsonl`))
    expect(await run('sessions')).toMatchObject([{ id, consulted: true }])
    expect(await run('search', { phrase: 'colleague' })).toMatchObject([{ session: id }])
  })
})

describe('a session is found', () => {
  test('by id, start of an id or path, without reading any other', async () => {
    const { home, baton, session } = start()
    const { id, file } = session('Wanted.', { id: 'aaaa1111-0000-4000-8000-000000000000' })
    const other = session('Other.', { id: 'aaaa2222-0000-4000-8000-000000000000' })
    symlinkSync(dirname(file), join(home.folder, 'link'))
    for (const name of [id, 'aaaa1', file, `link/${id}.jsonl`]) {
      expect(await baton.catalog.find(name, home.folder)).toMatchObject({ id, file })
    }
    expect(await baton.catalog.refresh()).toMatchObject({ bytesRead: statSync(other.file).size })
    await expect(baton.catalog.find('aaaa', '/')).rejects.toThrow('names 2 sessions')
    for (const name of ['bbbb', './gone.jsonl'])
      await expect(baton.catalog.find(name, '/')).rejects.toMatchObject({ code: 'no-session' })
  })

  test('outside any store, which does not put it in the list', async () => {
    const { home, run, session, titles } = start()
    const { file, id } = session('Elsewhere.')
    renameSync(file, join(home.folder, 'saved.txt'))
    expect(await run('brief', { session: 'saved.txt' })).toMatchObject({ id, title: 'Elsewhere.' })
    expect(await titles()).toEqual([])
  })

  test.each([
    ['', 'it is empty'],
    ['Dear diary\n', 'none of its lines is a JSON record'],
    ['[{"type":"user"}]\n', 'it is one JSON array'],
    ['{"name":"package"}\n', 'its records are not those of Claude Code'],
  ])('or the file %j is refused with its cause', async (content, cause) => {
    const { home, run } = start()
    await expect(run('brief', { session: home.write(join(home.folder, 'x.jsonl'), content) })).rejects.toThrow(cause)
  })
})

test('a brief parts dirty paths by who changed them', async () => {
  const { home, run, session } = start()
  const cwd = home.repository('shop', { 'gone.ts': '', 'src/mine.ts': '' })
  for (const path of ['src/mine.ts', 'their file.ts', 'by shell.ts', 'long ago.ts'])
    home.write(join(cwd, path), 'changed')
  rmSync(join(cwd, 'gone.ts'))
  symlinkSync(cwd, `${cwd}-link`)
  const mine = session('Mine.', { cwd: `${cwd}-link` }).edit('src/mine.ts')
  const theirs = session('Theirs.', { cwd }).edit('their file.ts')
  age(session('Old.', { cwd }).edit('long ago.ts').file, 3600)
  expect((await run('brief', { session: mine.id })).git).toEqual({
    branch: 'main',
    head: home.git(cwd, 'rev-parse', 'HEAD'),
    dirty: {
      own: ['src/mine.ts'],
      others: [{ path: 'their file.ts', session: theirs.id }],
      unknown: ['gone.ts', 'by shell.ts', 'long ago.ts'],
    },
  })
})

test('the watcher tells of a new turn, a new project and a change of status, well before its next rescan', async () => {
  const { home, baton, session } = start()
  mkdirSync(join(home.folder, 'dotfiles', 'projects'), { recursive: true })
  mkdirSync(join(home.folder, '.claude'))
  symlinkSync(join(home.folder, 'dotfiles', 'projects'), join(home.folder, '.claude', 'projects'))
  const first = session().mark('busy')
  const told = []
  const watcher = watchCatalog(baton, (changed) => told.push(...changed))
  onTestFinished(watcher.close)
  const tells = async (id, change) => {
    told.length = 0
    change()
    await vi.waitFor(() => expect(told).toContain(id), { timeout: 25_000 })
  }
  await tells(first.id, () => {})
  await tells(first.id, () => appendFileSync(first.title('Named').file, '\n'))
  expect(baton.catalog.get(first.id).title).toBe('Named')
  await tells('second', () => session('New.', { id: 'second', cwd: '/work/new' }))
  await tells('second', () => session('More.', { id: 'second', cwd: '/work/new' }))
  await tells(first.id, () => first.mark('ended'))
})
