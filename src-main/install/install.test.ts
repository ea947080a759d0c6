import { appendFileSync, existsSync, readFileSync, rmSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { claudeCode } from '../agents/claude-code/index.ts'
import { checkpointIfDue } from '../checkpoints/due.ts'
import { withCheckpoint } from '../checkpoints/records.ts'
import { tidyIfDue } from '../checkpoints/retention.ts'
import { listHeldHashes } from '../chunks/holds.ts'
import { altered, twoMachines } from '../testing/capsule.ts'
import { markProcess } from '../testing/claude-session.ts'
import { install } from './apply.ts'

function started() {
  const { a, b } = twoMachines()
  const session = a.claude().prompt('Fix the cart.').edit('cart.js').reply('Fixed.')
  a.home.write(join(a.cwd, 'cart.js'), 'two\n')
  return { a, b, session, id: session.id }
}

const read = (...path) => readFileSync(join(...path), 'utf8')

test('a session goes to another home and path, comes back ahead, and is fast-forwarded', async () => {
  const { a, b, session, id } = started()
  session.raw({ type: 'permission-mode', permissionMode: 'acceptEdits' })
  a.home.clock.offset = -40 * 86_400_000
  const there = await b.take(await a.send(id))
  expect(there).toMatchObject({ relation: 'new', session: id, launch: { cwd: b.cwd } })
  expect(there.launch.argv.slice(0, 3)).toEqual(['claude', '--resume', id])
  const { mode, mtimeMs } = statSync(there.changes.at(-1).file)
  expect([mode & 0o777, Date.now() - mtimeMs < 86_400_000]).toEqual([0o600, true])
  expect(read(b.cwd, 'cart.js')).toBe('two\n')

  b.claude(id).prompt('Add tax.').edit('tax.js').reply('Added.')
  b.home.write(join(b.cwd, 'cart.js'), 'three\n')
  expect(await a.take(await b.send(id), { cwd: undefined })).toMatchObject({
    relation: 'ahead',
    session: id,
    cwd: a.cwd,
  })
  expect(await a.run('sessions')).toMatchObject([{ id, cwd: a.cwd }])
  expect((await a.run('brief', { session: id })).filesChanged).toEqual(['cart.js', 'tax.js'])
  expect(read(a.cwd, 'cart.js')).toBe('three\n')
})

test('nothing changes on a dry run, or without approval', async () => {
  const { a, b, id } = started()
  const file = await a.send(id)
  const before = b.files()
  const preview = await b.take(file, { dryRun: true })
  expect(preview).toMatchObject({
    session: id,
    launch: { cwd: b.cwd },
    work: { plan: { steps: [{ path: 'cart.js' }] } },
  })
  await expect(b.take(file, { yes: false })).rejects.toThrow(/Fix the cart\..*system prompt.*cart\.js/s)
  expect([b.files(), await b.run('checkpoints'), await b.run('imports')]).toEqual([before, [], []])
})

test('the same copy has nothing to do, and one that is behind is refused', async () => {
  const { a, b, id } = started()
  const file = await a.send(id)
  expect(await a.take(file)).toMatchObject({ relation: 'same', id: null })
  await b.take(file)
  b.home.write(join(b.cwd, 'cart.js'), 'mine\n')
  b.claude(id).record('user', { message: { role: 'user', content: '<command-name>/exit</command-name>' } })
  const before = b.files()
  expect(await b.take(file, { yes: false })).toMatchObject({ relation: 'same', session: id, id: null })
  expect(b.files()).toEqual(before)
  b.claude(id).prompt('More.')
  await expect(b.take(file)).rejects.toMatchObject({ code: 'behind' })
})

test('diverged copies are both kept, whichever has more lines, and each can be followed', async () => {
  const { a, b, session, id } = started()
  await b.take(await a.send(id))
  const ours = b.claude(id).prompt('Theirs.').file
  const before = read(ours)
  session.prompt('Ours.').reply('One.').prompt('Longer.').reply('Two.')
  const file = await a.send(id)
  const { relation, session: fork } = await b.take(file)
  expect([relation, fork === id, read(ours)]).toEqual(['diverged', false, before])
  expect(await b.instructions(fork)).toEqual(['Fix the cart.', 'Ours.', 'Longer.'])
  expect(await b.take(file)).toMatchObject({ relation: 'same', session: fork, id: null })
  session.prompt('Again.')
  expect(await b.take(await a.send(id))).toMatchObject({ relation: 'ahead', session: fork })
  expect([(await b.run('sessions')).length, read(ours)]).toEqual([2, before])
})

test("the work of a copy that diverged stays out of our own copy's folder", async () => {
  const { a, b, session, id } = started()
  await b.take(await a.send(id))
  b.claude(id).prompt('Theirs.')
  session.prompt('Ours.')
  a.home.write(join(a.cwd, 'cart.js'), 'three\n')
  const { cwd } = await b.take(await a.send(id))
  expect([read(b.cwd, 'cart.js'), read(cwd, 'cart.js')]).toEqual(['two\n', 'three\n'])
})

test('a session follows its work into a new worktree, when that is applied later', async () => {
  const { a, b, id } = started()
  const file = await a.send(id)
  await b.take(file, { work: false })
  b.home.write(join(b.cwd, 'cart.js'), 'mine\n')
  const { cwd } = await b.take(file)
  expect(read(cwd, 'cart.js')).toBe('two\n')
  expect(await b.run('sessions')).toMatchObject([{ id, cwd }])
  await b.run('imports undo')
  expect(await b.run('sessions')).toMatchObject([{ id, cwd: b.cwd }])
})

test('a session whose folder is gone is the same as its capsule, and its checkpoint outlives it', async () => {
  const { a, session, id } = started()
  rmSync(a.cwd, { recursive: true })
  expect(await a.take(await a.send(id), { cwd: undefined })).toMatchObject({ relation: 'same', id: null })
  const [checkpoint, transcript] = [await a.run('checkpoint', { session: id }), read(session.file)]
  rmSync(session.file)
  expect(existsSync(await a.send(id))).toBe(true)
  await a.run('restore', { checkpoint: checkpoint.id, yes: true })
  expect(read(session.file)).toBe(transcript)
})

test('a session that was only installed gets no checkpoint of its own until it works', async () => {
  const { a, b, id } = started()
  await b.take(await a.send(id))
  expect(await checkpointIfDue(b.baton, id, 'watch')).toBeUndefined()
  await b.run('index')
  b.claude(id).prompt('More.').reply('Done.')
  expect(await checkpointIfDue(b.baton, id, 'watch')).toMatchObject({ reason: 'end' })
})

test('a session that runs here is refused, and a mark that a killed one left is no obstacle', async () => {
  const { a, b, session, id } = started()
  await b.take(await a.send(id))
  session.prompt('More.')
  const file = await a.send(id)
  const mark = markProcess(b.home, { id, cwd: b.cwd }, 'idle')
  await expect(b.take(file)).rejects.toMatchObject({ code: 'running' })
  await expect(b.run('imports undo')).rejects.toMatchObject({ code: 'running' })
  rmSync(mark)
  markProcess(b.home, { id, cwd: b.cwd }, 'killed')
  expect((await b.take(file)).relation).toBe('ahead')
})

test('a session that goes on while the preview is open is not overwritten', async () => {
  const { a, b, session, id } = started()
  await b.take(await a.send(id))
  session.prompt('More.')
  const previews = []
  const confirm = async (text) => void (previews.push(text) === 1 && b.claude(id).prompt('Typed meanwhile.'))
  await b.run('import', { file: await a.send(id) }, { confirm })
  expect(previews).toEqual([
    expect.stringContaining('fast-forwarded'),
    expect.stringMatching(/^This has changed.*diverged/s),
  ])
  expect(await b.instructions(id)).toEqual(['Fix the cart.', 'Typed meanwhile.'])
})

test('the folder is matched by project, else asked for', async () => {
  const { a, b, id } = started()
  const file = await a.send(id)
  rmSync(a.cwd, { recursive: true })
  b.home.repository('shop', { 'other.txt': 'Another project of the same name' })
  await expect(b.take(file, { cwd: undefined })).rejects.toThrow(/No folder here.*--cwd/)
  await expect(b.take(file, { cwd: 'missing' })).rejects.toThrow('is not a folder')
  b.claude().prompt('Something else.')
  expect((await b.take(file, { cwd: undefined })).cwd).toBe(b.cwd)
})

test('work can be left for later, and goes into a new worktree where it would overwrite', async () => {
  const { a, b, id } = started()
  const file = await a.send(id)
  await b.take(file, { work: false })
  expect(read(b.cwd, 'cart.js')).toBe('one\n')
  b.home.write(join(b.cwd, 'cart.js'), 'mine\n')
  const { launch } = await b.take(file)
  expect([read(b.cwd, 'cart.js'), read(launch.cwd, 'cart.js')]).toEqual(['mine\n', 'two\n'])
})

test('a fast-forward into another folder leaves one transcript, and its undo brings the old one back', async () => {
  const { a, b, session, id } = started()
  await b.take(await a.send(id))
  session.prompt('More.')
  const other = b.home.repository('other')
  const before = b.files()
  await b.take(await a.send(id), { cwd: other, work: false })
  expect(await b.run('sessions')).toMatchObject([{ id, cwd: other }])
  await b.run('imports undo')
  expect(b.files()).toEqual(before)
})

test('memory merges without overwriting', async () => {
  const { a, b, id } = started()
  const [ours, theirs] = [b, a].map(({ home, cwd }) => dirname(claudeCode.memoryFile(home.machine, cwd)))
  const write = (folder, files) => Object.entries(files).map(([name, text]) => a.home.write(join(folder, name), text))
  write(theirs, { 'MEMORY.md': '- shared\n- theirs\n', 'money.md': 'cents', 'tax.md': 'vat' })
  write(ours, { 'MEMORY.md': '- ours\r\n- shared', 'money.md': 'floats' })
  const { changes } = await b.take(await a.send(id))
  expect(['MEMORY.md', 'money.md', 'tax.md'].map((name) => read(ours, name))).toEqual([
    '- ours\r\n- shared\r\n- theirs\r\n',
    'floats',
    'vat',
  ])
  expect(read(changes.find(({ file }) => /money-\w+\.md$/.test(file)).file)).toBe('cents')
  expect((await b.take(await a.send(id))).changes).toEqual([])
})

test("nothing lands outside the session's own files and the working tree", async () => {
  const { a, b, id } = started()
  a.home.write(join(a.cwd, '.claude/settings.json'), '{"hooks":{}}')
  b.home.write(join(b.home.folder, '.claude/plans/ours.md'), 'ours')
  const strays = ['side/settings.json', 'task/run.sh', 'memory/.claude/rules.md', 'plan/x/y.md']
  const file = await altered(await a.send(id), ({ add }) =>
    [...strays, 'plan/ours.md'].map((path) => add(path, 'theirs')),
  )
  const before = b.files()
  expect((await b.take(file)).outcome.leftOut.map(({ path }) => path)).toEqual([...strays, '.claude/settings.json'])
  expect(
    Object.keys(b.files())
      .filter((path) => b.files()[path] !== before[path])
      .sort(),
  ).toEqual([
    expect.stringMatching(/^\.claude\/plans\/ours-\w{8}\.md$/),
    expect.stringContaining(`${id}.jsonl`),
    'code/store/cart.js',
  ])
})

test('claims and notes arrive as a relief, once', async () => {
  const { a, b, id } = started()
  const { instance } = await a.run('join', { member: 'coder', session: id })
  await a.run('claim', { target: 'cart.js', as: instance }, { cwd: a.cwd })
  await a.run('note add', { text: 'Prices are cents.', as: instance })
  const file = await a.send(id)
  const { relief, holdings } = await b.take(file)
  expect(holdings).toMatchObject({ instance, claims: ['cart.js'], notes: 1 })
  const claims = async () => (await b.run('status', {}, { cwd: b.cwd })).claims
  expect(await claims()).toEqual([])
  await b.run('relief approve', { id: relief, yes: true, launch: false })
  expect(await claims()).toMatchObject([{ target: 'cart.js' }])
  expect(await b.take(file)).toMatchObject({ id: null, relief: null })
  await b.run('pass', { session: id, to: 'fresh', yes: true, launch: false })
  const before = b.files()
  await expect(b.run('imports undo')).rejects.toThrow(/Undo that one first/)
  expect(b.files()).toEqual(before)
})

test('undo puts everything back, newest first, and keeps what the session did since', async () => {
  const { a, b, session, id } = started()
  await a.run('join', { member: 'coder', session: id })
  const empty = b.files()
  const first = await b.take(await a.send(id))
  const installed = b.files()
  session.prompt('More.')
  a.home.write(join(a.cwd, 'new.js'), 'new\n')
  await b.take(await a.send(id))
  await expect(b.run('imports undo', { id: first.id })).rejects.toThrow('Undo that one first')
  await b.run('imports undo', { id })
  expect(b.files()).toEqual(installed)

  b.claude(id).prompt('Done since.')
  const { checkpoint } = await b.run('imports undo')
  expect([b.files(), await b.run('sessions'), existsSync(join(b.home.folder, '.claude'))]).toEqual([empty, [], false])
  expect((await b.run('relief list')).filter(({ state }) => state === 'requested')).toEqual([])
  await withCheckpoint(b.baton, checkpoint, (snapshot) => install(b.baton, snapshot, { own: true, work: false }))
  expect(await b.instructions(id)).toEqual(['Fix the cart.', 'Done since.'])
})

test('a checkpoint of our own goes back byte for byte', async () => {
  const { a, session, id } = started()
  session.raw({ type: 'permission-mode', permissionMode: 'plan' })
  appendFileSync(session.file, '{"torn')
  const checkpoint = await a.run('checkpoint', { session: id })
  const before = a.files()
  rmSync(session.file)
  await withCheckpoint(a.baton, checkpoint.id, (snapshot) => install(a.baton, snapshot, { own: true, work: false }))
  expect(a.files()).toEqual(before)
})

test('a consulted session can be read and searched, and gives way to an install', async () => {
  const { a, b, id } = started()
  const file = await a.send(id)
  const before = b.files()
  expect(await b.run('import', { file, consult: true, yes: true })).toMatchObject({
    as: 'consult',
    session: id,
    launch: null,
  })
  expect(b.files()).toEqual(before)
  expect(await b.run('search', { phrase: 'Fix the cart' })).toMatchObject([{ session: id }])
  await b.take(file)
  expect(await b.run('sessions')).toMatchObject([{ id, consulted: false }])
  await expect(b.take(file, { consult: true })).rejects.toMatchObject({ code: 'already-here' })
})

test('of two previews of one folder, the second is refused once the first has been imported', async () => {
  const { a, b, id } = started()
  const files = [await a.send(id)]
  a.home.write(join(a.cwd, 'cart.js'), 'three\n')
  files.push(await a.send(a.claude().prompt('Other work.').id))
  const { fingerprint, work } = await b.take(files[1], { dryRun: true })
  expect(work.plan.worktree).toBeNull()
  await b.take(files[0])
  await expect(b.take(files[1], { fingerprint })).rejects.toMatchObject({ code: 'changed' })
  expect((await b.take(files[1])).text).toMatch(/Put elsewhere:\n.*a new worktree on branch/)
})

test('nothing is written under another session that is open but idle', async () => {
  const { a, b, id } = started()
  const other = b.claude().prompt('Something else.').reply('Done.')
  markProcess(b.home, other, 'idle')
  const { cwd, outcome } = await b.take(await a.send(id))
  expect([read(b.cwd, 'cart.js'), read(cwd, 'cart.js')]).toEqual(['one\n', 'two\n'])
  expect(outcome.elsewhere[0].why).toContain(other.id)
})

test('after 14 days an undo is refused whole, and what it kept is let go', async () => {
  const { a, b, id } = started()
  await b.take(await a.send(id))
  const [files, kept] = [b.files(), () => listHeldHashes(b.baton.store)]
  expect(kept()).toHaveLength(1)
  b.home.clock.offset = 15 * 86_400_000
  expect(await b.run('imports')).toMatchObject([{ state: 'done', expired: true }])
  await tidyIfDue(b.baton.store)
  expect(kept()).toEqual([])
  await expect(b.run('imports undo')).rejects.toMatchObject({ code: 'expired' })
  expect(b.files()).toEqual(files)
})
