// All that a session did is carried, or named in the result.
import { chmodSync, existsSync, renameSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { sha256 } from '../system/hash.ts'
import { altered, entriesOf, twoMachines } from '../testing/capsule.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { twoClones } from '../testing/round-trip.ts'
import { filesOf } from '../testing/work.ts'

const leftOut = ({ outcome }) => Object.fromEntries(outcome.leftOut.map(({ path, why }) => [path, why]))

test('an ignored file that the session wrote is carried, and others that a person may miss are named', async () => {
  const { a, b } = twoClones({ '.gitignore': 'plans/\n.env*\n*.log\nnode_modules/\n*.local\n' })()
  a.writes('plans/design.md', 'the design')
  a.writes('.env.test', 'KEY=1')
  a.sh('mkdir node_modules; touch .env debug.log node_modules/m.js both.local')
  b.sh('touch both.local')
  const arrived = await b.take(await a.send())
  expect(b.read('plans/design.md')).toBe('the design')
  expect(leftOut(arrived)).toEqual({ '.env': 'ignored by git', '.env.test': 'looks like a secret' })
})

test("the session's stash arrives once, and an undo drops it", async () => {
  const { a, b } = twoClones()()
  a.sh('echo old >a.txt; GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git stash -qm "from before"')
  b.sh('echo mine >b.txt; git stash -qm mine')
  a.runs('echo wip >a.txt; echo new >new.txt; git stash -qum draft')
  a.runs('echo KEY=1 >.env; git stash -qu')
  const file = await a.send()
  expect(leftOut(await b.take(file))).toEqual({ 'stash@{0}': 'looks like a secret' })
  expect((await b.take(file)).id).toBeNull()
  expect(b.sh('git stash list --format=%gs; git show stash:a.txt stash^3:new.txt')).toBe(
    'On main: draft\nOn main: mine\nwip\nnew',
  )
  await b.run('imports undo')
  expect(b.sh('git stash list --format=%gs')).toBe('On main: mine')
})

test("a branch that the session left arrives, and the person's own is only named", async () => {
  const { a, b } = twoClones()()
  a.runs('git switch -qc feat && echo 1 >feat.js && git add . && git commit -qm feat && git switch -q main')
  a.sh('git switch -qc private; echo 1 >diary; git add .; git commit -qm diary; git switch -q main')
  await a.run('checkpoint', { session: a.id })
  a.runs('git switch -q feat && echo 2 >feat.js && git commit -qam more && git switch -q main')
  const { id, unpushed } = await a.run('checkpoint', { session: a.id })
  const arrived = await b.take((await a.run('export', { session: id, output: `${a.cwd}.baton`, yes: true })).file)
  expect([unpushed, b.sh('git show feat:feat.js'), Object.keys(leftOut(arrived))]).toEqual([2, '2', ['branch private']])
})

test('a stopped merge goes on with both of its parents, and an undo ends it', async () => {
  const { a, b } = twoClones()()
  a.sh('git switch -qc feat; echo feat >a.txt; git commit -qam feat; git switch -q main; echo main >a.txt')
  a.sh('git commit -qam main; git merge feat || true')
  a.writes('a.txt', 'resolved\n')
  a.sh('git add a.txt')
  const [file, before] = [await a.send(), b.sh('git status; git branch')]
  await b.take(file)
  await b.run('imports undo')
  expect(b.sh('git status; git branch')).toBe(before)
  await b.take(file)
  expect(b.sh('git commit -qm merged; git rev-parse HEAD^1 HEAD^2')).toBe(a.sh('git rev-parse main feat'))
})

test('an export asks about a secret that is only in an unpushed commit', async () => {
  const { a } = twoClones()()
  a.sh(`echo "token = ghp_${'aB3dE6gH9'.repeat(4)}" >a.txt; git commit -qam leak; git revert --no-edit HEAD`)
  await expect(a.send({ yes: false })).rejects.toThrow(/1 likely secret.*in an unpushed commit/s)
})

test('another worktree that has only ignored files is named, and not made again', async () => {
  const { a, b } = twoClones({ '.gitignore': '.env\n' })()
  const root = `${a.cwd}-feature`
  a.sh(`git worktree add -q ${root} -b feature; touch ${root}/.env; git commit -qm later --allow-empty`)
  a.session.edit(join(root, '.gitignore'))
  const arrived = await b.take(await a.send())
  expect([leftOut(arrived), arrived.outcome.elsewhere]).toEqual([{ [`${root}/.env`]: 'ignored by git' }, []])
})

test('a private file comes back private', async () => {
  const { a, b } = twoClones()()
  for (const path of ['a.txt', 'notes.md']) {
    a.writes(path, 'private')
    chmodSync(join(a.cwd, path), 0o600)
  }
  const { id } = await a.run('checkpoint', { session: a.id })
  await b.take(await a.send())
  a.sh('rm a.txt notes.md; git checkout -q .')
  await a.run('restore', { checkpoint: id, yes: true })
  const modes = [a, b].flatMap(({ cwd }) => ['a.txt', 'notes.md'].map((path) => statSync(join(cwd, path)).mode & 0o777))
  expect(modes).toEqual([0o600, 0o600, 0o600, 0o600])
})

test('a tracked folder that became a file blocks neither the brief nor a relief', async () => {
  const { a } = twoClones({ 'lib/cart.js': '1\n' })()
  a.writes('lib/cart.js', '2\n')
  a.runs('rm -r lib; echo now a file >lib')
  expect((await a.run('brief', { session: a.id })).git.dirty.own).toContain('lib/cart.js')
  const { id } = await a.run('relief request', { instance: a.id })
  expect((await a.run('relief approve', { id, yes: true, launch: false })).successor).toBeTruthy()
})

describe('a folder that is no working tree', () => {
  test('its repositories arrive as repositories, and one that the session did not work in is named', async () => {
    const { a, b } = twoMachines()
    const [here, there] = [a, b].map(({ home }) => join(home.folder, 'all'))
    for (const name of ['api', 'web', 'docs', 'clean']) {
      const origin = a.home.repository(name, { 'm.js': '1' })
      for (const folder of [here, there]) a.home.git(origin, 'clone', '-q', '.', join(folder, name))
    }
    const { id } = claudeSession(a.home, { cwd: here })
      .prompt('Work.')
      .edit('api/m.js')
      .edit('plan.md')
      .command('cd web && make')
    for (const path of ['api/m.js', 'web/made.js', 'docs/m.js', 'plan.md']) a.home.write(join(here, path), '2')
    const arrived = await b.take(await a.send(id), { cwd: there })
    expect(['api', 'web'].map((name) => b.home.git(join(there, name), 'status', '--short'))).toEqual([
      'M m.js',
      '?? made.js',
    ])
    expect([existsSync(join(there, 'plan.md')), Object.keys(leftOut(arrived))]).toEqual([true, ['docs']])
  })

  test('a worktree below a bare clone keeps its work', async () => {
    const { a, b, origin } = twoClones()()
    const cwd = join(a.home.folder, 'bare')
    a.sh(
      `git clone -q --bare ${origin} ${cwd}/.bare; cd ${cwd}; echo "gitdir: ./.bare" >.git; git worktree add -q feat`,
    )
    a.home.write(join(cwd, 'feat/cart.js'), 'work')
    const { id } = claudeSession(a.home, { cwd }).prompt('Work.').edit('feat/cart.js')
    const { file } = await a.run('export', { session: id, output: `${cwd}.baton` })
    const { outcome } = await b.run('import', { file, cwd: b.cwd, yes: true })
    expect(b.sh('cat cart.js', outcome.elsewhere[0].path)).toBe('work')
  })

  test('a worktree that git has lost keeps what the session wrote, and names the remedy', async () => {
    const { a } = twoClones()()
    a.sh('git worktree add -q trees/feat; echo work >trees/feat/cart.js')
    renameSync(a.cwd, `${a.cwd}-moved`)
    const cwd = join(`${a.cwd}-moved`, 'trees/feat')
    const session = claudeSession(a.home, { cwd }).prompt('Work.').edit('cart.js').id
    const { id, omitted } = await a.run('checkpoint', { session })
    expect(omitted).toEqual([{ path: cwd, why: expect.stringContaining('git worktree repair') }])
    rmSync(join(cwd, 'cart.js'))
    await a.run('restore', { checkpoint: id, yes: true })
    expect(filesOf(cwd)['cart.js']).toBe('- work\n')
  })
})

test("a version 1 capsule's other worktree still arrives", async () => {
  const { a, b } = twoClones()()
  const root = `${a.cwd}-feature`
  a.sh(`git worktree add -q ${root} -b feature; cd ${root}; git commit -qm one --allow-empty; echo work >a.txt`)
  a.session.edit(join(root, 'a.txt'))
  const file = await a.send()
  const hash = sha256(root).slice(0, 8)
  expect((await entriesOf(file)).map(({ name }) => name)).toContain(`sibling/${hash}/work/a.txt`)
  const old = await altered(file, ({ manifest, entries }) => {
    const rename = (path) => path.replace(/^sibling\//, 'work/.baton-worktree-')
    manifest.version = 1
    for (const one of manifest.files.filter(({ role }) => role === 'sibling'))
      Object.assign(one, { role: 'work', path: rename(one.path) })
    for (const entry of entries) entry.name = rename(entry.name)
  })
  const [{ path }] = (await b.take(old)).outcome.elsewhere
  expect(b.sh('cat a.txt; git log -1 --format=%s', path)).toBe('work\none')
})

describe('files that git-crypt encrypts', { tags: 'programs' }, () => {
  function encrypted() {
    const { a, b } = twoClones()()
    a.sh('git-crypt init; echo "conf/** filter=git-crypt" >.gitattributes; mkdir conf; echo salaries >conf/prod.yml')
    a.sh('git add .; git commit -qm conf; git push -q origin HEAD:conf; git-crypt export-key ../key')
    b.sh('git pull -q origin conf; git fetch -q')
    a.writes('conf/prod.yml', 'salaries\nbonus\n')
    a.writes('a.txt', 'work\n')
    return { a, b, key: join(a.home.folder, 'key') }
  }

  test('an export asks before it writes them in the clear', async () => {
    const { a } = encrypted()
    await expect(a.send({ yes: false })).rejects.toThrow(/conf\/prod\.yml.*git encrypts/)
  })

  test('a locked clone gets no plain text until it is unlocked', async () => {
    const { a, b, key } = encrypted()
    a.sh('git add conf')
    const file = await a.send()
    expect(leftOut(await b.take(file))).toEqual({ 'conf/prod.yml': expect.stringContaining('locked') })
    expect(b.sh('git status --short')).toBe('M a.txt')
    b.sh(`git checkout -q .; git-crypt unlock ${key}`)
    await b.take(file)
    expect([b.read('conf/prod.yml'), b.sh('git rev-parse :conf/prod.yml')]).toEqual([
      'salaries\nbonus\n',
      a.sh('git rev-parse :conf/prod.yml'),
    ])
  })

  test('a restore into a new worktree works, and is undone without touching the key', async () => {
    const { a } = encrypted()
    const { id } = await a.run('checkpoint', { session: a.id })
    a.sh('git checkout -q .; git commit -qm later --allow-empty')
    const { cwd } = await a.run('restore', { checkpoint: id, yes: true })
    expect(a.sh('cat conf/prod.yml; git status --short', cwd)).toBe('salaries\nbonus\n M a.txt\n M conf/prod.yml')
    await a.run('restore undo')
    expect([existsSync(cwd), a.sh('ls .git/git-crypt/keys')]).toEqual([false, 'default'])
  })
})
