import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { storeSnapshot, withCheckpoint } from '../checkpoints/records.ts'
import { testBaton } from '../testing/baton.ts'
import { claudeSession, markProcess } from '../testing/claude-session.ts'
import { checkoutOf, filesOf } from '../testing/work.ts'

/** A checkpoint with a file that the session edited, one that a command wrote, and one of the person's. */
async function checkpointed() {
  const test = testBaton()
  const { home, run } = test
  const cwd = home.repository()
  const write = (path, content) => home.write(join(cwd, path), content)
  const session = claudeSession(home, { cwd }).prompt('Add coupons').edit('cart.js').reply('Done')
  for (const path of ['cart.js', 'generated.js', 'notes.txt']) write(path, 'then')
  home.git(cwd, 'add', 'cart.js')
  const { id } = await run('checkpoint', { session: session.id })
  const restore = (input = {}, call?) => run('restore', { checkpoint: id, yes: true, ...input }, call)
  return { ...test, cwd, write, session, id, restore, saved: checkoutOf(home, cwd) }
}

test("previews, puts back the session's paths and what was lost, and undoes", async () => {
  const { home, run, cwd, write, session, restore } = await checkpointed()
  session.prompt('More').edit('later.js').edit('README.md').reply('Done')
  for (const path of ['cart.js', 'later.js', 'README.md', 'notes.txt']) write(path, 'now')
  rmSync(join(cwd, 'generated.js'))
  const [before, transcript] = [checkoutOf(home, cwd), readFileSync(session.file)]

  await expect(restore({ yes: false })).rejects.toThrow(/replace cart\.js.*notes\.txt \(not among/s)
  expect(checkoutOf(home, cwd)).toEqual(before)
  await restore()
  expect(filesOf(cwd)).toEqual({
    'README.md': '- # shop\n',
    'cart.js': '- then',
    'generated.js': '- then',
    'notes.txt': '- now',
  })
  expect(readFileSync(session.file)).toEqual(transcript)
  expect(await restore()).toMatchObject({ id: null, nothingToDo: true })
  await run('restore undo')
  expect(checkoutOf(home, cwd)).toEqual(before)
  await expect(run('restore undo')).rejects.toThrow('no such restore')
})

test('with --all, puts back every path, but deletes no secret', async () => {
  const { home, cwd, write, restore, saved } = await checkpointed()
  for (const path of ['notes.txt', 'new.txt', '.env']) write(path, 'now')
  await restore({ all: true })
  rmSync(join(cwd, '.env'))
  expect(checkoutOf(home, cwd)).toEqual(saved)
})

test("leaves another session's paths alone, and the whole folder while that session runs", async () => {
  const { home, cwd, write, restore, saved } = await checkpointed()
  const other = claudeSession(home, { cwd }).prompt('Tidy').edit('generated.js').reply('Done')
  rmSync(join(cwd, 'generated.js'))
  write('cart.js', 'now')
  const mark = markProcess(home, other, 'busy')
  const before = checkoutOf(home, cwd)
  const restored = await restore()
  expect(restored.outcome.elsewhere[0].why).toContain(other.id)
  expect([checkoutOf(home, cwd), checkoutOf(home, restored.cwd)]).toEqual([before, saved])
  rmSync(mark)
  await restore()
  expect(Object.keys(filesOf(cwd))).toEqual(['README.md', 'cart.js', 'notes.txt'])
})

test('brings back a transcript that its agent deleted, and work that was cleaned away', async () => {
  const { home, baton, run, cwd, session, id, restore, saved } = await checkpointed()
  const transcript = readFileSync(session.file)
  rmSync(session.file)
  home.git(cwd, 'reset', '-q', '--hard')
  home.git(cwd, 'clean', '-fdq')
  await baton.catalog.refresh()
  expect(await run('checkpoints', { session: session.id.slice(0, 8) })).toMatchObject([{ id, session: session.id }])
  const { text } = await restore()
  expect([readFileSync(session.file), checkoutOf(home, cwd)]).toEqual([transcript, saved])
  expect(text).toContain(`--resume ${session.id}`)
  await run('restore undo', { restore: id })
  expect([existsSync(session.file), Object.keys(filesOf(cwd))]).toEqual([false, ['README.md']])
})

test('does nothing that its preview did not list', async () => {
  const { cwd, write, restore } = await checkpointed()
  write('cart.js', 'now')
  const { fingerprint } = await restore({ dryRun: true, all: true })
  write('made since.txt', 'mine')
  await expect(restore({ all: true, fingerprint })).rejects.toThrow('changed since the preview')
  expect(filesOf(cwd)).toMatchObject({ 'cart.js': '- now', 'made since.txt': '- mine' })
})

test("installs another machine's checkpoint as an import", async () => {
  const { home, baton, cwd, session, id, saved } = await checkpointed()
  const there = testBaton()
  const clone = join(there.home.folder, 'clone')
  home.git(cwd, 'clone', '-q', cwd, clone)
  await withCheckpoint(baton, id, (snapshot) => storeSnapshot(there.baton.store, snapshot, { origin: 'laptop' }))
  await there.run('restore', { checkpoint: id, cwd: clone, yes: true })
  expect(checkoutOf(home, clone)).toEqual(saved)
  expect(await there.run('sessions')).toMatchObject([{ id: session.id, cwd: clone }])
})

test('names every changed file that a default restore leaves', async () => {
  const { write, restore } = await checkpointed()
  for (const path of ['notes.txt', 'README.md', 'new.txt', '.env', 'cart.js']) write(path, 'now')
  const { leftOut } = (await restore()).outcome
  expect(leftOut.map(({ path }) => path).sort()).toEqual(['.env', 'README.md', 'new.txt', 'notes.txt'])
})

test('restores are undone newest first', async () => {
  const { home, run, cwd, write, session, restore } = await checkpointed()
  write('cart.js', 'second')
  const second = await run('checkpoint', { session: session.id })
  write('cart.js', 'now')
  const before = checkoutOf(home, cwd)
  const [older, newer] = [await restore(), await restore({ checkpoint: second.id })]
  await expect(run('restore undo', { restore: older.id })).rejects.toThrow(`The later restore ${newer.id} builds on it`)
  for (const { id } of [newer, older]) await run('restore undo', { restore: id })
  expect(checkoutOf(home, cwd)).toEqual(before)
})

test('a transcript comes back into the profile that it was in', async () => {
  const { home, run } = testBaton()
  const folder = join(home.folder, 'work-profile')
  const session = claudeSession(
    { ...home, machine: { ...home.machine, env: { ...home.env, CLAUDE_CONFIG_DIR: folder } } },
    { cwd: home.repository() },
  )
    .prompt('Hello')
    .reply('Hi')
  await run('profiles add', { agent: 'claude-code', folder })
  const { id } = await run('checkpoint', { session: session.id })
  rmSync(session.file)
  const { launch } = await run('restore', { checkpoint: id, yes: true })
  expect([existsSync(session.file), launch.env]).toEqual([true, { CLAUDE_CONFIG_DIR: folder }])
})
