// Repositories as people really keep them. The property test beside this mixes these states at random.
import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { testBaton } from '../testing/baton.ts'
import { entriesOf, twoMachines } from '../testing/capsule.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { addLfs, checkoutAt, stateOf } from '../testing/repository.ts'

const read = (...path) => readFileSync(join(...path), 'utf8')
const workIn = async (file) => (await entriesOf(file)).flatMap(({ name }) => (name.startsWith('work/') ? name : []))

/** Two clones of one project, and a session in the first. */
function clones(files = { a: 'a\n', 'dir/c': 'c\n', 'other/o': 'o\n' }) {
  const { a, b } = twoMachines()
  const origin = a.home.repository('origin', files)
  const [here, there] = [a, b].map(({ home }) => {
    home.git(home.folder, 'clone', '-q', origin, 'p')
    return checkoutAt(home, join(home.folder, 'p'))
  })
  const session = claudeSession(a.home, { cwd: here.cwd }).prompt('Work.').edit('a').reply('Done.')
  const checkpoint = async () => (await a.run('checkpoint', { session: session.id })).id
  const restore = (id, input = {}) => a.run('restore', { checkpoint: id, yes: true, ...input })
  const bring = async (input = {}) => b.take(await a.send(session.id), { cwd: there.cwd, ...input })
  return { a, b, here, there, session, checkpoint, restore, bring }
}

describe('what is no work', () => {
  test.each(['', '..'])('a repository at the home folder ("%s") is no project', async (above) => {
    const { home, run } = testBaton()
    const top = join(home.folder, above)
    home.git(top, 'init', '-q')
    home.git(top, 'commit', '-qm', 'Dotfiles', '--allow-empty')
    for (const path of ['Documents/tax.txt', '.config/gh/hosts.yml', 'scratch/s.py'])
      home.write(join(home.folder, path), 'x')
    const { id: session } = claudeSession(home, { cwd: join(home.folder, 'scratch') })
      .prompt('Write.')
      .edit('s.py')
    const { id } = await run('checkpoint', { session })
    expect(await workIn((await run('export', { session, output: join(home.root, 'c.baton') })).file)).toEqual([
      'work/s.py',
    ])
    home.write(join(home.folder, 'Documents/thesis.txt'), 'mine')
    expect(await run('restore', { checkpoint: id, all: true, dryRun: true })).toMatchObject({ nothingToDo: true })
  })

  test.each(['inside the project', 'as the project', 'outside git'])(
    "an agent's folder never travels: %s",
    async (where) => {
      const { home, run } = testBaton()
      const cwd = where === 'outside git' ? home.folder : home.repository()
      const folder = where === 'as the project' ? cwd : join(cwd, 'agent')
      home.env.CLAUDE_CONFIG_DIR = folder
      const settings = home.write(join(folder, 'sign-in.json'), '{}')
      const { id: session } = claudeSession(home, { cwd }).prompt('Tune it.').edit(settings)
      const { file, omitted } = await run('export', { session, output: join(home.root, 'c.baton') })
      expect([await workIn(file), omitted]).toEqual([[], [{ path: expect.any(String), why: "an agent's own folder" }]])
    },
  )

  test("an agent's settings file in the home folder never travels", async () => {
    const { home, run } = testBaton()
    const { id: session } = claudeSession(home, { cwd: home.folder })
      .prompt('Tune it.')
      .edit(home.write(join(home.folder, '.claude.json'), '{}'))
    expect(await run('checkpoint', { session })).toMatchObject({ changedFiles: 0, omitted: [{ path: '.claude.json' }] })
  })

  test('dependencies and crowded folders are named, and push no real file out', async () => {
    const { a, here, session, restore } = clones()
    for (let n = 0; n < 5001; n++) a.home.write(join(here.cwd, `app/build/${n}.js`), '')
    for (const path of ['node_modules/m/index.js', 'node_modules/m/patched.js', 'app/src/migration.sql'])
      here.write(path)
    session.edit('node_modules/m/patched.js')
    const { id, changedFiles, omitted } = await a.run('checkpoint', { session: session.id })
    expect([changedFiles, omitted.map(({ path }) => path)]).toEqual([2, ['node_modules', 'app/build']])
    here.write('.venv/lib/made-since.py')
    expect((await restore(id, { all: true, dryRun: true })).work).toMatchObject({
      steps: [],
      leftOut: [{ path: '.venv' }, {}, {}],
    })
  })

  test('untracked files that git is set not to show stay out, unless the session wrote them', async () => {
    const { a, here, session } = clones()
    here.git('config', 'status.showUntrackedFiles', 'no')
    for (const path of ['gh/hosts.yml', 'mine.lua']) here.write(path)
    expect(await workIn(await a.send(session.edit('mine.lua').id))).toEqual(['work/mine.lua'])
  })
})

describe('in the middle of a merge or rebase', () => {
  test('a restore brings the conflict back, so that no commit can drop the other side', async () => {
    const { a, here, checkpoint, restore } = clones()
    here.merge()
    const [id, then] = [await checkpoint(), stateOf(a.home, here.cwd)]
    here.stage('a', 'bad resolution\n')
    expect((await restore(id)).outcome.notes).toEqual([])
    expect(stateOf(a.home, here.cwd)).toEqual(then)
    expect(here.git('status', '--short')).toContain('UU a')
  })

  test('a checkpoint from before the merge goes into a new worktree', async () => {
    const { a, here, checkpoint, restore } = clones()
    here.merge()
    here.git('merge', '--abort')
    here.write('a', 'draft\n')
    const id = await checkpoint()
    here.git('checkout', 'a')
    here.git('merge', 'topic')
    const { index } = stateOf(a.home, here.cwd)
    const { cwd, outcome } = await restore(id)
    expect(outcome.elsewhere).toEqual([{ path: cwd, why: expect.stringContaining('a merge is in progress') }])
    expect([read(cwd, 'a'), stateOf(a.home, here.cwd).index]).toEqual(['draft\n', index])
  })

  test('the commits that a stopped rebase has yet to replay arrive on their branch', async () => {
    const { b, here, there, bring } = clones()
    here.rebase()
    const { outcome } = await bring()
    expect(there.git('show', 'topic:precious')).toBe('topic')
    expect([outcome.elsewhere.at(-1).path, outcome.notes[0]]).toEqual([
      'branch topic',
      expect.stringContaining('rebase'),
    ])
    await b.run('imports undo')
    expect(there.git('branch', '--format=%(refname:short)')).toBe('main')
  })
})

describe('work outside the usual place', () => {
  test('edits in another worktree are restored there, and arrive in a new one', async () => {
    const { here, there, session, checkpoint, restore, bring } = clones()
    const sibling = checkoutAt(here.home, `${here.cwd}-feature`)
    here.git('worktree', 'add', '-q', sibling.cwd, '-b', 'feature')
    sibling.commit('b', 'committed\n')
    sibling.write('a', 'work\n')
    session.edit(join(sibling.cwd, 'a'))
    const [{ path }] = (await bring()).outcome.elsewhere
    expect([read(path, 'a'), there.git('show', 'feature:b'), read(there.cwd, 'a')]).toEqual([
      'work\n',
      'committed',
      'a\n',
    ])
    const id = await checkpoint()
    sibling.write('a', 'broken\n')
    await restore(id)
    expect(read(sibling.cwd, 'a')).toBe('work\n')
  })

  test('a session that is resumed in a renamed folder keeps its work, and one whose folder is gone says so', async () => {
    const { a, here, session, restore } = clones()
    const cwd = `${here.cwd}-renamed`
    renameSync(here.cwd, cwd)
    expect((await a.run('checkpoint', { session: session.id })).omitted).toEqual([
      { path: here.cwd, why: 'the folder is gone' },
    ])
    session.raw({ type: 'user', uuid: 'resumed', cwd, message: { role: 'user', content: 'Go on.' } })
    a.home.write(join(cwd, 'new'), 'work\n')
    const { id } = await a.run('checkpoint', { session: session.id })
    rmSync(join(cwd, 'new'))
    await restore(id)
    expect(read(cwd, 'new')).toBe('work\n')
  })
})

describe('the index', () => {
  test.each(['assumeUnchanged', 'skipWorktree'])(
    'an edit hidden by %s travels, and is never overwritten',
    async (hide) => {
      const { b, here, there, bring } = clones()
      here[hide]('dir/c', 'agent work\n')
      here.write('a', 'theirs\n')
      there[hide]('a', 'my local settings\n')
      const { files, flags } = stateOf(b.home, there.cwd)
      const { cwd } = await bring()
      expect([read(cwd, 'dir/c'), read(cwd, 'a'), stateOf(b.home, cwd).flags['dir/c']]).toEqual([
        'agent work\n',
        'theirs\n',
        flags.a,
      ])
      expect(stateOf(b.home, there.cwd)).toMatchObject({ files, flags })
    },
  )

  test('a staged mode and an intent to add come back, and undo keeps what was staged since', async () => {
    const { a, here, checkpoint, restore } = clones()
    here.noFileMode()
    here.stageChmod('dir/c')
    here.intend('n')
    here.write('a', 'changed\n')
    const [id, then] = [await checkpoint(), stateOf(a.home, here.cwd)]
    here.git('reset', '-q', '--hard')
    await restore(id)
    expect(stateOf(a.home, here.cwd)).toEqual(then)
    here.stage('a', 'staged since\n')
    expect((await a.run('restore undo')).kept).toEqual(['a'])
    expect(here.git('status', '--short')).toBe('M  a')
  })

  test('undo brings back staged content that git has pruned meanwhile', async () => {
    const { a, here, checkpoint, restore } = clones()
    const id = await checkpoint()
    here.stage('a', 'only in the index\n')
    here.write('a', 'on disk\n')
    await restore(id)
    here.git('prune')
    await a.run('restore undo')
    expect([here.git('show', ':a'), read(here.cwd, 'a')]).toEqual(['only in the index', 'on disk\n'])
  })

  test('in a sparse checkout, one hidden edit does not hide another', async () => {
    const { a, here, session } = clones()
    here.sparse()
    here.assumeUnchanged('dir/c', 'one\n')
    here.skipWorktree('a', 'two\n')
    expect(await workIn(await a.send(session.id))).toEqual(['work/a', 'work/dir/c'])
  })

  test('a sparse checkout stays sparse through an import and its undo', async () => {
    const { b, here, there, bring } = clones()
    here.commit('other/o', 'unpushed\n')
    there.sparse()
    const before = stateOf(b.home, there.cwd)
    await bring()
    expect([
      there.git('show', ':other/o'),
      there.git('status', '--short'),
      existsSync(join(there.cwd, 'other')),
    ]).toEqual(['unpushed', '', false])
    await b.run('imports undo')
    expect(stateOf(b.home, there.cwd)).toEqual(before)
  })
})

describe('what git does to files', () => {
  test('an unpushed LFS file travels, and one that cannot be had is named', async () => {
    const { a, b, here, there, bring } = clones({ '.gitattributes': '*.bin filter=lfs\n' })
    for (const { home } of [a, b]) addLfs(home)
    here.commit('not-on-the-server.bin', 'one\n')
    here.git('push', '-q', 'origin', 'HEAD:pushed')
    there.git('fetch', '-q')
    here.commit('m.bin', 'two\n')
    const { outcome } = await bring()
    expect([read(there.cwd, 'm.bin'), read(there.cwd, 'not-on-the-server.bin')]).toEqual([
      'two\n',
      expect.stringMatching(/^oid /),
    ])
    expect(outcome.leftOut).toEqual([{ path: 'not-on-the-server.bin', why: expect.stringContaining('filter') }])

    there.write('m.bin', 'mine\n')
    here.write('m.bin', 'three\n')
    const again = await bring()
    expect([read(again.cwd, 'm.bin'), ...again.outcome.leftOut]).toEqual([
      'three\n',
      { path: 'other versions of m.bin', why: expect.stringContaining('LFS') },
      { path: again.cwd, why: expect.stringContaining('filter') },
    ])
  })

  test("a sender's core.autocrlf does not turn a one-line change into a rewrite", async () => {
    const { a, here, there, checkpoint, restore, bring } = clones({ a: '1\n2\n3\n', 'dos.txt': '1\r\n' })
    here.autocrlf()
    here.write('a', '1\n2\n3\n4\n')
    here.write('dos.txt', '1\n2\n')
    await bring()
    expect(there.git('diff', '--numstat')).toBe('1\t0\ta\n1\t0\tdos.txt')
    const id = await checkpoint()
    expect((await a.run('checkpoints show', { checkpoint: id })).diff.patch).not.toContain('\n-1')
    rmSync(join(here.cwd, 'a'))
    await restore(id)
    expect(read(here.cwd, 'a')).toBe('1\r\n2\r\n3\r\n4\r\n')
  })

  test('with no git on the PATH, an import says so, and the work waits', async () => {
    const { b, here, bring } = clones()
    here.write('a', 'changed\n')
    b.home.env.PATH = b.home.root
    expect((await bring()).outcome.pending).toContain('Git is not installed')
    expect(await b.run('imports pending')).toMatchObject([{ needsFetch: false }])
  })
})
