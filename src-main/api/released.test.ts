import { execFileSync } from 'node:child_process'
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { describe, expect, test } from 'vitest'
import { dataFolder } from '../system/machine.ts'
import { testBaton } from '../testing/baton.ts'
import { filesIn } from '../testing/capsule.ts'
import { readableWith } from '../testing/sync.ts'

// Each folder holds what one release stored. They are never made again.
const releases = join(import.meta.dirname, 'fixtures')
const texts = (list) => list.map(({ text }) => text)

/** The same instance is in each fixture. Its next packet draws on every part of it. */
async function expectWholeInstance(run, relief, cwd) {
  const { successor } = await run('relief approve', { id: relief, cwd, yes: true, launch: false })
  const { claims } = await run('status')
  expect(claims.map(({ target, holder }) => [target, holder]).sort()).toEqual([
    ['src/cart.ts', successor],
    ['task:SHOP-1', successor],
  ])
  expect(texts(await run('note list', { as: successor }))).toEqual(['Totals round down.'])
  expect(texts(await run('inbox', { as: successor }))).toEqual(['Is the date in UTC?'])
  const { text } = await run('packet', { instance: successor })
  expect(text).toContain('Pinned constraint: <person>Never touch prices.json.</person>')
  for (const part of ['Add coupons to the cart.', 'Coupons expire.', 'Add the expiry date.'])
    expect(text).toContain(part)
  expect(await run('verify')).toEqual({ ok: true, faults: [] })
}

async function expectWholeSession(run, session, cwd) {
  expect(texts((await run('brief', { session })).instructions)).toEqual(['Coupons expire.'])
  expect(readFileSync(join(cwd, 'src/coupon.ts'), 'utf8')).toBe('export const coupons = []\n')
  await expectWholeInstance(run, (await run('relief list'))[0].id, cwd)
}

function emptyRepository(home) {
  const cwd = join(home.folder, 'shop')
  home.write(join(cwd, '.gitignore'), '')
  home.git(cwd, 'init', '-q')
  return cwd
}

/** A relief names its successor's profile, which lay in the home where the data was made. */
function copyData(home, release) {
  cpSync(join(releases, release, 'data'), dataFolder(home.machine), { recursive: true })
  const database = new Database(join(dataFolder(home.machine), 'team.db'))
  if (database.pragma('table_info(reliefs)').some(({ name }) => name === 'profile'))
    database.prepare('UPDATE reliefs SET profile = ? WHERE profile IS NOT NULL').run(join(home.folder, '.claude'))
  database.close()
}

/** Unpacks `NAME.tar.gz`, and sets the clock to when it was made, since offers and undo records expire. */
function unpack(home, release, name) {
  execFileSync('tar', ['-xzf', join(releases, release, `${name}.tar.gz`), '-C', home.root])
  const facts = JSON.parse(readFileSync(join(releases, release, `${name}.json`), 'utf8'))
  home.clock.offset = facts.at - Date.now()
  return facts
}

describe.each(readdirSync(releases))('what release %s stored', (release) => {
  test('a successor that it never started gets a written session, and its packet is not typed', async () => {
    const { home, run } = testBaton()
    copyData(home, release)
    const database = new Database(join(dataFolder(home.machine), 'team.db'))
    database.exec(`UPDATE instances SET state = 'starting', session = NULL WHERE state != 'replaced';
      UPDATE reliefs SET launch = json_set(launch, '$.argv', json_array('claude', '--model', 'opus', packet)) WHERE packet IS NOT NULL`)
    database.close()
    const [, { id, line }] = await run('relief list')
    const { launch } = await run('relief launch', { id, cwd: home.repository(), launch: false })
    expect([line, launch.argv.join(' ')]).toEqual([
      null,
      expect.stringMatching(/^claude --resume [^<]*--model opus [^<]*$/),
    ])
    const { file } = (await run('sessions')).find((session) => session.id === launch.argv[2])
    expect(readFileSync(file, 'utf8')).toContain('Add coupons to the cart.')
  })

  test('its database and checkpoints open whole', async () => {
    const { home, run } = testBaton()
    copyData(home, release)
    const [open, earlier] = await run('relief list')
    expect([open.state, earlier.state, earlier.successor]).toEqual(['requested', 'approved', open.predecessor])
    expect((await run('checkpoints')).some(({ pinned }) => pinned)).toBe(true)
    await expectWholeInstance(run, open.id, home.repository())
  })

  test('its capsule installs whole', async () => {
    const { home, run } = testBaton()
    const cwd = emptyRepository(home)
    const { session, launch } = await run('import', { file: join(releases, release, 'session.baton'), cwd, yes: true })
    await expectWholeSession(run, session, launch.cwd)
  })

  test('what it sent by sync is received whole', async () => {
    const { home, run } = testBaton()
    const { testDevice } = unpack(home, release, 'sync')
    home.env.BATON_DEVICE = testDevice
    const cwd = emptyRepository(home)
    await run('sync use', { target: join(home.root, 'share') })
    const [{ id }] = await run('sync list')
    const { session, launch } = await run('sync receive', { id, cwd, yes: true })
    await expectWholeSession(run, session, launch.cwd)
  })

  // It had sent "marmalade" by itself, "quince" to its desk and "gooseberry" to a teammate, which "damson" followed.
  test('its sync goes on, under keys that a teammate does not have', async () => {
    const { home, run } = testBaton()
    const { madeIn, desk, mate, formerKey } = unpack(home, release, 'teammate')
    const target = join(home.root, 'share')
    home.env.BATON_HOME = join(home.folder, 'baton')
    const database = new Database(join(home.env.BATON_HOME, 'team.db'))
    database.prepare('UPDATE sync_state SET target = replace(target, ?, ?)').run(madeIn, home.root)
    database.close()
    const readable = async () =>
      (await readableWith(target, mate.split(',')[0], [formerKey])).match(/marmalade|quince|gooseberry|damson/g)
    expect(new Set(await readable()).size).toBe(4)

    expect(await run('sync status')).toMatchObject({ faults: [], projects: [{ folder: `${madeIn}/home/shop` }] })
    expect(new Set(await readable())).toEqual(new Set(['gooseberry']))
    expect(await run('verify')).toEqual({ ok: true, faults: [] })
    for (const [device, titles] of [
      [desk, ['marmalade', 'quince']],
      [mate, ['gooseberry']],
    ]) {
      const other = testBaton()
      other.home.clock.offset = home.clock.offset
      other.home.env.BATON_DEVICE = device
      await other.run('sync use', { target })
      for (const { id } of await other.run('sync list')) {
        await other.run('sync receive', { id, cwd: other.home.folder, yes: true })
      }
      expect((await other.run('sessions')).map(({ title }) => title).sort()).toEqual(titles)
    }
  })
})

/**
 * A home in which release 0.1.0 restored a session, registered one row and unregistered another, ran four imports (a
 * new session, its fast-forward, one into a new worktree, one without its work), and set Claude Code up. The files
 * beside it say how the home stood before all that.
 */
function homeOfRelease() {
  const test = testBaton()
  const { home } = test
  execFileSync('tar', ['-xzf', join(releases, '0.1.0', 'undo.tar.gz'), '-C', home.root])
  const madeIn = '/tmp/baton-release'
  // It was made on Linux, and its records name that system's data folder.
  home.env.BATON_HOME = join(home.folder, '.local/share/baton')
  const data = dataFolder(home.machine)
  const pointers = [
    '.claude.json',
    '.claude/settings.json',
    'shop-adghwx3h7yjm/.git',
    'shop/.git/worktrees/shop-adghwx3h7yjm/gitdir',
  ]
  for (const file of [join(data, 'setup/ledger.json'), ...pointers.map((path) => join(home.folder, path))]) {
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll(madeIn, home.root))
  }
  const database = new Database(join(data, 'team.db'))
  for (const [table, column] of [
    ['imports', 'journal'],
    ['imports', 'cwd'],
    ['work_undos', 'record'],
    ['sidebar_changes', 'records'],
  ]) {
    database.prepare(`UPDATE ${table} SET ${column} = replace(${column}, ?, ?)`).run(madeIn, home.root)
  }
  return { ...test, database }
}

describe('the undo records of release 0.1.0', () => {
  test('all still undo', async () => {
    const { home, run, database } = homeOfRelease()
    database.close()
    expect(await run('verify')).toEqual({ ok: true, faults: [] })
    expect(await run('imports pending')).toMatchObject([{ cwd: join(home.folder, 'shop'), blocked: null }])
    expect((await run('imports')).map(({ id }) => id)).toEqual([
      'pt2xbras',
      'y8sxf2zf',
      'wffnf3gq',
      '5wbmyz75',
      'hre42dfh',
    ])
    await run('setup', { undo: true, yes: true })
    for (const change of [2, 1]) expect(await run('sidebar undo', { change })).toMatchObject({ records: 1 })
    for (let left = 4; left > 0; left--) expect((await run('imports undo')).kept).toEqual([])
    expect((await run('restore undo', { restore: 'ftvpe6g5' })).kept).toEqual([])

    const lines = (name) => readFileSync(join(home.root, name), 'utf8').trim()
    const before = lines('before.sha256')
      .split('\n')
      .map((line) => line.split('  ./').reverse())
    expect(filesIn(home.folder, /^\.local\/|\/\.git\//)).toEqual(Object.fromEntries(before))
    const git = (name) =>
      [
        ['ls-files', '-s'],
        ['branch', '--format=%(refname:short) %(objectname)'],
      ].map((args) => home.git(join(home.folder, name), ...args))
    expect(['shop', 'blog'].flatMap(git).join('\n')).toBe(lines('before.git'))
    expect(await run('imports pending')).toEqual([])
  })

  test('an import whose work could no longer be undone is not undone by half', async () => {
    const { run, database } = homeOfRelease()
    database
      .exec("DELETE FROM work_undos WHERE id = 'y8sxf2zf'; UPDATE imports SET at = 0 WHERE id = 'y8sxf2zf'")
      .close()
    await expect(run('imports undo', { id: 'y8sxf2zf' })).rejects.toMatchObject({ code: 'expired' })
  })
})

test('an import by release 0.2.0 still undoes', async () => {
  const { home, run } = testBaton()
  const { madeIn } = unpack(home, '0.2.0', 'undo')
  home.env.BATON_HOME = join(home.folder, '.local/share/baton')
  const database = new Database(join(dataFolder(home.machine), 'team.db'))
  const move = (column) => `${column} = replace(${column}, @madeIn, @root)`
  database.prepare(`UPDATE journal SET ${move('about')}, ${move('edits')}`).run({ madeIn, root: home.root })
  database.close()
  const cwd = join(home.folder, 'shop')
  expect(home.git(cwd, 'status', '--porcelain')).toBe('?? src/coupon.ts')
  expect(await run('sessions')).toHaveLength(1)

  expect((await run('imports undo')).kept).toEqual([])
  expect(home.git(cwd, 'status', '--porcelain')).toBe('')
  expect(await run('sessions')).toEqual([])
  expect(await run('verify')).toEqual({ ok: true, faults: [] })
})
