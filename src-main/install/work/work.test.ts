import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { readReceivedWork, setReceivedWork } from '../../checkpoints/work/received.ts'
import { withScratch } from '../../chunks/chunks.ts'
import { listUndoableEntries } from '../../journal/entries.ts'
import { withJournal } from '../../journal/journal.ts'
import { shortId } from '../../team/ids.ts'
import { testBaton } from '../../testing/baton.ts'
import { checkoutOf, filesOf, snapshotOfWork } from '../../testing/work.ts'
import { hashArrivals, prepareWork } from './changes.ts'
import { changesAnything, planWork } from './plan.ts'

const planIn = ({ machine, store }, snapshot, { cwd, ...options }) =>
  planWork(machine, snapshot, cwd, (folder) => ({
    received: readReceivedWork(store, 'b-session'),
    ...(folder === cwd && options),
  }))

/** The part of an install that is about the work. */
async function applyWork({ machine, store }, snapshot, planned) {
  const entry = { id: shortId(8), kind: 'import', session: null, about: {} }
  await withScratch(machine, async (scratch) => {
    const changes = await prepareWork(machine, snapshot, planned, scratch)
    await withJournal(store, (journal) => journal.apply(entry, changes))
  })
  setReceivedWork(store, 'b-session', await hashArrivals(snapshot, planned, machine.now()))
}

const undoWork = ({ store }) => withJournal(store, (journal) => journal.undo(listUndoableEntries(store)[0]))

const start = {
  'a.txt': 'a\n',
  'b.txt': 'b\n',
  'gone.txt': 'gone\n',
  'run.sh': 'true\n',
  thing: 'file\n',
  '.gitignore': '*.log\n',
}

/** Two clones of one project, each with a Baton of its own. */
function twoMachines() {
  const [here, there] = [testBaton(), testBaton()]
  const origin = here.home.repository('origin', start)
  const side = ({ home, baton }) => {
    const cwd = join(home.folder, 'shop')
    home.git(home.folder, 'clone', '-q', origin, cwd)
    return {
      ...{ home, baton, cwd },
      git: (...args) => home.git(cwd, ...args),
      write: (path, content) => home.write(join(cwd, path), content),
      state: (folder = cwd) => checkoutOf(home, folder),
      snapshot: (options?) => snapshotOfWork(baton, cwd, options),
      async apply(snapshot, options = {}) {
        const plan = await planIn(baton, snapshot, { cwd, ...options })
        await applyWork(baton, snapshot, plan)
        return plan
      },
      undo: () => undoWork(baton),
    }
  }
  return { a: side(here), b: side(there), origin }
}

function commit(side, path, content) {
  side.write(path, content)
  side.git('add', path)
  side.git('commit', '-qm', `Change ${path}`)
}

function doEveryKindOfWork(a) {
  commit(a, 'src/committed.js', 'one\n')
  a.write('a.txt', 'staged\n')
  a.write('new staged.txt', 'new\r\n')
  a.git('add', 'a.txt', 'new staged.txt')
  a.write('a.txt', 'staged, then changed\n')
  a.git('mv', 'b.txt', 'renamed.txt')
  rmSync(join(a.cwd, 'gone.txt'))
  chmodSync(join(a.cwd, 'run.sh'), 0o755)
  rmSync(join(a.cwd, 'thing'))
  a.write('thing/now a folder', '')
  a.write('-café [1]*.bin', Buffer.from([0, 255, 13, 10, 128]))
}

describe('taking', () => {
  test('touches nothing in the repository', async () => {
    const { a } = twoMachines()
    doEveryKindOfWork(a)
    const before = filesOf(a.cwd, { git: true })
    await a.snapshot()
    expect(filesOf(a.cwd, { git: true })).toEqual(before)
  })

  test('names the secrets, big files and repositories that stay out', async () => {
    const { a } = twoMachines()
    a.write('.env', 'KEY=1')
    a.write('.env.example', 'KEY=')
    a.write('deploy', `-----BEGIN OPENSSH ${'PRIVATE'} KEY-----\n`)
    a.write('dump.sql', Buffer.alloc(10 * 2 ** 20 + 1))
    a.write('debug.log', 'ignored')
    a.home.repository('shop/vendor')
    const { work, files } = (await a.snapshot()).manifest
    expect(files.map(({ path }) => path)).toEqual(['transcript/native.jsonl', 'work/.env.example'])
    expect(Object.fromEntries(work.omitted.map(({ path, why }) => [path, why]))).toEqual({
      '.env': 'secret',
      deploy: 'secret',
      'dump.sql': 'large',
      vendor: 'repository',
    })
  })

  test('packs only the commits that are new since the checkpoint before', async () => {
    const { a, b } = twoMachines()
    commit(a, 'one.txt', '1')
    const previous = await a.snapshot()
    commit(a, 'two.txt', '2')
    const snapshot = await a.snapshot({ previous })
    const packs = ({ manifest }) => manifest.files.filter(({ role }) => role === 'commits')
    expect(packs(snapshot)).toEqual([packs(previous)[0], expect.anything()])
    await b.apply(snapshot)
    expect(b.state()).toEqual(a.state())
  })
})

describe('applying', () => {
  test('brings every kind of work to a clone, once, and undo takes it all back', async () => {
    const { a, b } = twoMachines()
    doEveryKindOfWork(a)
    const snapshot = await a.snapshot()
    const [before, untouched] = [b.state(), filesOf(b.cwd, { git: true })]
    await planIn(b.baton, snapshot, { cwd: b.cwd })
    expect(filesOf(b.cwd, { git: true })).toEqual(untouched)

    expect((await b.apply(snapshot)).worktree).toBeNull()
    expect(b.state()).toEqual(a.state())
    expect(changesAnything(await planIn(b.baton, snapshot, { cwd: b.cwd }))).toBe(false)
    expect(await b.undo()).toMatchObject({ kept: [], earlierCopies: null })
    expect(b.state()).toEqual(before)
  })

  test.each([
    ['has other commits', (b) => commit(b, 'theirs.txt', 'theirs')],
    ['is on another branch', (b) => b.git('switch', '-qc', 'other')],
    ['has changed the same file', (b) => b.write('a.txt', 'mine')],
  ])('uses a new worktree where the checkout %s', async (_, diverge) => {
    const { a, b } = twoMachines()
    doEveryKindOfWork(a)
    diverge(b)
    const [before, branches, snapshot] = [b.state(), b.git('branch'), await a.snapshot()]
    const { cwd } = await b.apply(snapshot)
    expect(b.state()).toEqual(before)
    expect(b.state(cwd)).toEqual(a.state())
    const again = await planIn(b.baton, snapshot, { cwd: b.cwd })
    expect([again.cwd, changesAnything(again)]).toEqual([cwd, false])
    expect(again.notes[0]).toContain(`made for it before, ${cwd}`)
    await b.undo()
    expect([existsSync(cwd), b.git('branch')]).toEqual([false, branches])
  })

  test('work that comes back replaces the copy that it left behind, unless that changed too', async () => {
    const { a, b } = twoMachines()
    a.write('a.txt', 'first')
    a.write('draft.txt', 'draft')
    await b.apply(await a.snapshot())
    b.write('a.txt', 'second')
    rmSync(join(b.cwd, 'draft.txt'))
    const back = await b.snapshot({ edited: ['a.txt'], commands: ['rm draft.txt'] })
    a.write('a.txt', 'changed meanwhile')
    expect((await planIn(a.baton, back, { cwd: a.cwd })).worktree.why).toContain('a.txt')
    a.write('a.txt', 'first')
    expect((await a.apply(back)).worktree).toBeNull()
    expect(a.state()).toEqual(b.state())
  })

  test('says to fetch when the base commit is missing', async () => {
    const { a, b, origin } = twoMachines()
    a.home.git(origin, 'commit', '-qm', 'Later', '--allow-empty')
    a.git('pull', '-q')
    a.write('a.txt', 'changed')
    const before = b.state()
    expect((await b.apply(await a.snapshot())).blocked).toContain('git fetch')
    expect(b.state()).toEqual(before)
  })

  test.each([0, 2])('carries a repository with no remote and %i commits into an empty one', async (commits) => {
    const { home, baton } = testBaton()
    const [from, to] = ['from', 'to'].map((name) => join(home.folder, name))
    for (const folder of [from, to]) home.git(home.folder, 'init', '-q', folder)
    for (let n = 0; n <= commits; n++) {
      home.write(join(from, `${n}.txt`), `${n}`)
      home.git(from, 'add', '-A')
      if (n < commits) home.git(from, 'commit', '-qm', `Add ${n}`)
    }
    const [snapshot, before] = [await snapshotOfWork(baton, from), checkoutOf(home, to)]
    await applyWork(baton, snapshot, await planIn(baton, snapshot, { cwd: to }))
    expect(checkoutOf(home, to)).toEqual(checkoutOf(home, from))
    await undoWork(baton)
    expect(checkoutOf(home, to)).toEqual(before)
  })

  test("outside git, carries only the files that the session edited, and never over one of the person's", async () => {
    const { home, baton } = testBaton()
    const [from, to] = ['from', 'to'].map((name) => join(home.folder, name))
    for (const path of ['from/edited.md', 'from/new.md', 'from/other.md', 'outside.md'])
      home.write(join(home.folder, path), 'new')
    home.write(join(to, 'edited.md'), 'mine')
    const edited = ['edited.md', 'new.md', join(home.folder, 'outside.md')]
    const bring = async () => {
      const snapshot = await snapshotOfWork(baton, from, { edited })
      expect(snapshot.manifest.work.omitted).toMatchObject([{ path: edited[2], why: 'outside' }])
      await applyWork(baton, snapshot, await planIn(baton, snapshot, { cwd: to }))
    }
    await bring()
    expect(filesOf(to)).toEqual({ 'edited.md': '- mine', 'edited-11507a0e.md': '- new', 'new.md': '- new' })

    chmodSync(join(to, 'new.md'), 0o600)
    home.write(join(from, 'new.md'), 'newer')
    await bring()
    expect([filesOf(to)['new.md'], statSync(join(to, 'new.md')).mode & 0o777]).toEqual(['- newer', 0o600])
    await undoWork(baton)
    await undoWork(baton)
    expect(filesOf(to)).toEqual({ 'edited.md': '- mine' })
  })

  test('later work from the same sender replaces what arrived before, while that is untouched', async () => {
    const { a, b } = twoMachines()
    for (const path of ['a.txt', 'scratch.txt']) a.write(path, 'first')
    await b.apply(await a.snapshot())
    a.write('a.txt', 'second')
    rmSync(join(a.cwd, 'scratch.txt'))
    expect((await b.apply(await a.snapshot({ commands: ['rm scratch.txt'] }))).worktree).toBeNull()
    expect(b.state()).toEqual(a.state())
  })

  test('a file that was only taken out of the index stays on disk', async () => {
    const { a, b } = twoMachines()
    a.git('rm', '-q', '--cached', 'a.txt')
    a.write('.gitignore', 'a.txt\n')
    await b.apply(await a.snapshot())
    expect(b.state()).toEqual(a.state())
  })

  test.each([false, true])(
    'writes no settings, hooks or links that lead outside (committed: %s)',
    async (committed) => {
      const { a, b } = twoMachines()
      const refused = [
        '.Claude/settings.json',
        '.agents/skills/s/SKILL.md',
        '.github/agents/a.md',
        '.github/skills/s/SKILL.md',
        '.mcp.json',
        'ci/hooks/pre-commit',
        'link',
      ]
      for (const path of [...refused.slice(0, -1), 'aux.c']) a.write(path, 'text')
      symlinkSync('../outside', join(a.cwd, 'link'))
      symlinkSync('a.txt', join(a.cwd, 'AGENTS.md'))
      if (committed) {
        a.git('add', '-A')
        a.git('commit', '-qm', 'All of it')
      }
      b.git('config', 'core.hooksPath', 'ci/hooks')
      const before = filesOf(b.cwd)
      const { skipped } = await b.apply(await a.snapshot())
      expect(skipped.map(({ path }) => path).sort()).toEqual(refused)
      expect(filesOf(b.cwd)).toEqual({ ...before, 'aux.c': '- text', 'AGENTS.md': '-> a.txt' })
      expect(b.git('ls-files', '--deleted', '--others')).toBe((committed ? refused : ['AGENTS.md', 'aux.c']).join('\n'))
    },
  )

  test("never writes through a link, and runs none of the repository's hooks", async () => {
    const { a, b } = twoMachines()
    const outside = join(b.home.folder, 'outside')
    mkdirSync(outside)
    symlinkSync(outside, join(b.cwd, 'build'))
    for (const hook of ['post-checkout', 'reference-transaction', 'post-index-change']) {
      chmodSync(b.write(`.git/hooks/${hook}`, `#!/bin/sh\ntouch '${outside}/ran'\n`), 0o755)
    }
    commit(a, 'one.txt', '1')
    a.write('build/out.js', 'text')
    const snapshot = await a.snapshot()
    await b.apply(snapshot, { isolate: 'it was asked for' })
    expect((await b.apply(snapshot)).skipped).toContainEqual({ path: 'build/out.js', why: 'in-the-way' })
    expect(filesOf(outside)).toEqual({})
  })

  test('a failure half way leaves the checkout as it was', async () => {
    const { a, b } = twoMachines()
    doEveryKindOfWork(a)
    const [snapshot, before] = [await a.snapshot(), b.state()]
    const plan = await planIn(b.baton, snapshot, { cwd: b.cwd })
    // The index is the last thing to change.
    b.write('.git/index.lock', '')
    await expect(applyWork(b.baton, snapshot, plan)).rejects.toThrow('Another git command')
    expect(b.state()).toEqual(before)
  })
})

describe('undoing', () => {
  test('leaves a file that changed since, and keeps what it held before', async () => {
    const { a, b } = twoMachines()
    a.write('a.txt', 'theirs')
    a.write('b.txt', 'theirs')
    await b.apply(await a.snapshot())
    b.write('a.txt', 'later work')
    const { kept, earlierCopies } = await b.undo()
    expect(kept).toEqual(['a.txt'])
    expect(filesOf(b.cwd)).toMatchObject({ 'a.txt': '- later work', 'b.txt': '- b\n' })
    expect(readFileSync(join(earlierCopies, 'a.txt'), 'utf8')).toBe('a\n')
  })

  test.each([
    ['committed', (b) => b.git('commit', '-qam', 'Mine')],
    ['switched to another branch', (b) => b.git('switch', '-qc', 'other')],
  ])('moves no branch and changes no file once the person has %s', async (_, goOn) => {
    const { a, b } = twoMachines()
    commit(a, 'one.txt', '1')
    a.write('a.txt', 'theirs')
    await b.apply(await a.snapshot())
    goOn(b)
    const before = b.state()
    expect((await b.undo()).kept).toEqual(['one.txt', 'a.txt', `the commit and index of ${b.cwd}`])
    expect(b.state()).toEqual(before)
  })

  test('leaves a new worktree that has been worked in', async () => {
    const { a, b } = twoMachines()
    a.write('a.txt', 'theirs')
    const { cwd } = await b.apply(await a.snapshot(), { isolate: 'it was asked for' })
    b.home.write(join(cwd, 'a.txt'), 'later work')
    expect((await b.undo()).kept).toEqual([cwd])
    expect(filesOf(cwd)['a.txt']).toBe('- later work')
  })
})
