import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { backUp } from '../store/backup.ts'
import { writeSettings } from '../store/settings.ts'
import { storeFile } from '../store/store.ts'
import { day } from '../system/time.ts'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { checkpointIfDue } from './due.ts'
import { listCheckpoints } from './records.ts'
import { tidyIfDue } from './retention.ts'

/** A session with a new file, a changed one and an automatic checkpoint of both. */
async function withWork() {
  const made = testBaton()
  const { home, baton } = made
  const cwd = home.repository()
  home.git(home.folder, 'clone', '-q', '--bare', cwd, 'origin.git')
  home.git(cwd, 'remote', 'add', '-f', 'origin', join(home.folder, 'origin.git'))
  home.write(join(cwd, 'parser.js'), 'the heron parser\n')
  home.write(join(cwd, 'README.md'), '# shop, with herons\n')
  const session = claudeSession(home, { cwd }).prompt('Write the parser.').edit('parser.js').reply('Written.')
  const turn = () => checkpointIfDue(baton, session.prompt('Go on.').reply('Done.').id, 'stop')
  const git = (...args) => home.git(cwd, ...args)
  const commit = () => [git('add', '-A'), git('commit', '-qm', 'Parse herons')]

  /** Lets more turns and a year pass, and gives the checkpoints that are left beside the newest. */
  async function survivors() {
    for (let turns = 0; turns < 2; turns++) await turn()
    home.clock.offset = 365 * day
    await tidyIfDue(baton.store)
    return listCheckpoints(baton.store)
      .slice(1)
      .map(({ id, lostNext }) => ({ id, lostNext }))
  }
  return { ...made, cwd, session, turn, git, commit, survivors, first: (await turn()).id }
}

test('the last checkpoint with a stash that was then dropped is spared', async () => {
  const { git, session, turn, survivors } = await withWork()
  session.command('git stash -u')
  git('stash', '-u')
  const { id } = await turn()
  git('stash', 'drop')
  expect(await survivors()).toContainEqual({ id, lostNext: 'work' })
})

test.each([
  ['git clean', 'work', ({ git }) => git('clean', '-fdq')],
  ['git checkout', 'work', ({ git }) => git('checkout', '-q', '.')],
  ['an emptied file', 'work', ({ cwd }) => writeFileSync(join(cwd, 'parser.js'), '')],
  ['a deleted project', 'work', ({ cwd }) => rmSync(cwd, { recursive: true })],
  [
    'a commit of one file and the loss of the other',
    'work',
    ({ git }) => [git('commit', '-qam', 'Name herons'), git('clean', '-fdq')],
  ],
  [
    'an emptied transcript',
    'conversation',
    ({ session }) => writeFileSync(session.file, `${readFileSync(session.file, 'utf8').split('\n')[0]}\n`),
  ],
])('the last checkpoint before %s is marked, and outlives thinning', async (_, lostNext, lose) => {
  const made = await withWork()
  lose(made)
  await checkpointIfDue(made.baton, made.session.id, 'stop')
  expect(await made.text('checkpoints')).toMatch(new RegExp(`${made.first}.*last before`))
  expect(await made.text('leave', { dryRun: true })).toContain('1 checkpoint of work or conversation that vanished')
  expect(await made.survivors()).toEqual([{ id: made.first, lostNext }])
})

test('work that was edited further, committed and pushed is no loss', async () => {
  const { home, cwd, git, commit, turn, survivors } = await withWork()
  home.write(join(cwd, 'parser.js'), 'the heron and egret parser\n')
  commit()
  await turn()
  git('push', '-q', 'origin', 'main')
  expect(await survivors()).toEqual([])
})

test('unpushed commits that a reset leaves on no branch are a loss', async () => {
  const { git, commit, turn, survivors } = await withWork()
  commit()
  const { id } = await turn()
  git('reset', '-q', '--hard', 'origin/main')
  expect(await survivors()).toEqual([{ id, lostNext: 'work' }])
})

test('checkpoints that an earlier release took are compared before any is thinned', async () => {
  const { home, baton, git, turn, first } = await withWork()
  git('clean', '-fdq')
  await turn()
  baton.store.run('UPDATE checkpoints SET lost_next = NULL')
  home.clock.offset = 365 * day
  await tidyIfDue(baton.store)
  expect(listCheckpoints(baton.store).at(-1)).toMatchObject({ id: first, lostNext: 'work' })
})

test('the size cap takes a marked checkpoint after the others', async () => {
  const { baton, git, turn, first } = await withWork()
  const { store } = baton
  git('clean', '-fdq')
  const [, last] = [await turn(), await turn()]
  const tidyUnder = (cap) => {
    writeSettings(store, { checkpointCapBytes: cap })
    store.run('UPDATE checkpoint_tidying SET at = 0')
    return tidyIfDue(store)
  }
  await tidyUnder(1e9)
  await tidyUnder(store.get('SELECT used FROM checkpoint_tidying').used - 1)
  expect(listCheckpoints(store).map(({ id }) => id)).toEqual([last.id, first])
})

test('a database too large to back up after every change is backed up at a loss', async () => {
  const { home, baton, run, git, turn, first } = await withWork()
  baton.store.run("INSERT INTO settings (key, value) VALUES ('ballast', json_quote(hex(zeroblob(3000000))))")
  await backUp(baton.store)
  home.write(join(home.folder, 'shop/lexer.js'), 'the heron lexer')
  const { id } = await turn()
  git('clean', '-fdq')
  await turn()
  await backUp(baton.store)
  baton.store.close()
  rmSync(storeFile(home.machine))
  await expect(run('checkpoints')).rejects.toMatchObject({ code: 'restored-database' })
  expect((await run('checkpoints')).slice(1)).toMatchObject([{ id, lostNext: 'work' }, { id: first }])
})

test("a deleted project's work comes back from the marked checkpoint, into a new clone", async () => {
  const { home, run, cwd, survivors } = await withWork()
  rmSync(cwd, { recursive: true })
  const [{ id }] = await survivors()
  home.git(home.folder, 'clone', '-q', 'origin.git', cwd)
  await run('restore', { checkpoint: id, yes: true })
  expect(readFileSync(join(cwd, 'parser.js'), 'utf8')).toBe('the heron parser\n')
})

test('a transcript that shrank comes back from the marked checkpoint', async () => {
  const { baton, run, session, first } = await withWork()
  const whole = readFileSync(session.file, 'utf8')
  writeFileSync(session.file, `${whole.split('\n')[0]}\n`)
  await checkpointIfDue(baton, session.id, 'stop')
  await run('restore', { checkpoint: first, yes: true })
  expect(readFileSync(session.file, 'utf8')).toBe(whole)
})
