// Work goes from A to B and back. Nothing on A is lost, unless the session changed it.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { twoClones } from '../testing/round-trip.ts'
import { filesOf } from '../testing/work.ts'

// For a longer search: SEED=2 RUNS=200 npm test -- src-main/install/round-trip.test.ts
const [seed, numRuns] = [Number(process.env.SEED ?? 1), Number(process.env.RUNS ?? 12)]

/** The session and the person both leave uncommitted work on A, and it arrives on B. */
async function sendOut({ a, b }, options = {}) {
  a.writes('cart.js', 'cart on A\n')
  a.writes('conf/app.json', 'conf on A\n')
  a.writes('a.txt', 'a\nsession on A\n')
  a.sh('echo "by hand" >>b.txt; echo thesis >thesis.md')
  const file = await a.send()
  const arrived = await b.take(file, options)
  b.session.prompt('Go on.')
  return { file, arrived, before: filesOf(a.cwd) }
}

const named = ({ outcome }) => outcome.leftOut.map(({ path }) => path)

test.each([
  ['ignores a file', 'echo thesis.md >>.git/info/exclude', []],
  ['stashes', 'git stash -u', ['a.txt', 'b.txt', 'cart.js', 'conf/app.json', 'thesis.md']],
  ['commits on another branch', 'git switch -qc x; git add cart.js; git commit -qm x; git switch -q main', ['cart.js']],
  ["tidies away the person's files", 'git checkout -q b.txt; rm thesis.md', ['b.txt', 'thesis.md']],
  ['deletes a tracked file', 'rm b.txt', ['b.txt']],
])('A keeps and names its work when B %s', async (_, line, kept) => {
  const { a, b } = twoClones()()
  const { before } = await sendOut({ a, b })
  b.sh(line)
  const back = await a.take(await b.send())
  expect([filesOf(a.cwd), named(back).sort(), back.cwd]).toEqual([before, kept, a.cwd])
})

test('what the session removed or reverted on B is removed or reverted on A', async () => {
  const { a, b } = twoClones()()
  await sendOut({ a, b })
  b.runs('rm -r conf && git checkout -- a.txt && mv cart.js basket.js')
  b.sh('rm thesis.md')
  await a.take(await b.send())
  expect(a.sh('git status --short')).toBe('M b.txt\n?? basket.js\n?? thesis.md')
})

test('a removal from before the file was made again is no evidence', async () => {
  const { a, b } = twoClones()()
  a.runs('rm -f thesis.md')
  await sendOut({ a, b })
  b.sh('git clean -qfd')
  await a.take(await b.send())
  expect(a.read('thesis.md')).toBe('thesis\n')
})

test("an edit that builds on A's file comes home, and one that drops it goes into a new worktree", async () => {
  const clones = twoClones()
  for (const [line, home] of [
    ['echo rewritten >b.txt', 'rewritten\n'],
    ['cp b.txt new; echo saved >>new; mv new b.txt', 'b\nby hand\nsaved\n'],
    ['git checkout -q b.txt; echo other >>b.txt', 'b\nby hand\n'],
  ]) {
    const { a, b } = clones()
    await sendOut({ a, b })
    b.sh(line)
    const { cwd } = await a.take(await b.send())
    expect([a.read('b.txt'), a.sh('cat b.txt', cwd)]).toEqual([home, b.sh('cat b.txt')])
  }
})

test('what a program of the session rewrote comes home', async () => {
  const { a, b } = twoClones()()
  await sendOut({ a, b })
  b.session.command('npm install')
  b.sh('sleep 0.02; rm b.txt; echo formatted >b.txt; sleep 0.02')
  b.session.reply('Done.')
  expect([(await a.take(await b.send())).cwd, a.read('b.txt')]).toEqual([a.cwd, 'formatted\n'])
})

test("work that B applied in a worktree, which the session did not follow, stays on A and in B's checkpoints", async () => {
  const { a, b } = twoClones()()
  b.sh('echo mine >>a.txt')
  const { arrived, before } = await sendOut({ a, b }, { work: false })
  expect((await b.run('restore', { checkpoint: arrived.checkpoint, yes: true })).cwd).not.toBe(b.cwd)
  expect((await b.run('checkpoint', { session: b.id })).changedFiles).toBe(1 + 5)
  b.writes('cart.js', 'written without the work in sight')
  await a.take(await b.send())
  expect(filesOf(a.cwd)).toEqual(before)
})

test.each(['import', 'restore'])('work that was cleaned away is applied again by %s', async (door) => {
  const { a, b } = twoClones()()
  const { file, arrived, before } = await sendOut({ a, b })
  b.sh('git checkout -q .; git clean -qfd')
  await b.run(door, { ...(door === 'import' ? { file } : { checkpoint: arrived.checkpoint }), yes: true })
  expect(filesOf(b.cwd)).toEqual(before)
})

test('a second import brings back what is missing, and leaves what was edited since', async () => {
  const { a, b } = twoClones()()
  const { file } = await sendOut({ a, b })
  b.sh('rm cart.js; echo edited >a.txt')
  expect(named(await b.take(file))).toEqual(['a.txt'])
  expect([b.read('cart.js'), b.read('a.txt')]).toEqual(['cart on A\n', 'edited\n'])
})

test('settings that were held back show in git, never travel back as a revert, and can be written later', async () => {
  const { a, b } = twoClones()()
  a.runs('echo 1 >.claude/settings.json; echo hi >.claude/r.md; git add .; git commit -qm settings')
  const { file, arrived, before } = await sendOut({ a, b })
  expect(named(arrived)).toEqual(['.claude/settings.json', '.claude/r.md'])
  expect(b.sh('git ls-files -v .claude; git status --short .claude')).toBe(
    'H .claude/r.md\nH .claude/settings.json\n D .claude/r.md\n M .claude/settings.json',
  )
  await a.take(await b.send(), { withSettings: true })
  expect(filesOf(a.cwd)).toEqual(before)
  await b.take(file, { withSettings: true })
  expect([filesOf(b.cwd), b.sh('git status --short .claude')]).toEqual([before, ''])
})

test('a stale local branch is moved forward, and an undo moves it back', async () => {
  const { a, b } = twoClones()()
  b.sh('git branch feature')
  a.runs('git switch -qc feature; echo w >>a.txt; git commit -qam w')
  const before = b.sh('git branch -v')
  const { cwd } = await b.take(await a.send())
  expect(b.sh('git branch --show-current; git rev-parse HEAD', cwd)).toBe(`feature\n${a.sh('git rev-parse HEAD')}`)
  await b.run('imports undo')
  expect([b.sh('git branch -v'), existsSync(cwd)]).toEqual([before, false])
})

test('waiting work that a later checkpoint lacks is pinned, and the preview says so', async () => {
  const { a, b } = twoClones()()
  a.writes('cart.js', 'the only copy')
  const { checkpoint } = await b.take(await a.send(), { work: false })
  a.sh('git clean -qf')
  a.session.prompt('Later.')
  const later = await a.send()
  expect((await b.take(later, { dryRun: true })).warnings).toEqual([expect.stringContaining(checkpoint)])
  await b.take(later)
  expect((await b.run('checkpoints')).find(({ id }) => id === checkpoint).pinned).toBe(true)
})

const paths = ['a.txt', 'b.txt', 'cart.js', 'conf/app.json', 'thesis.md']
const byPerson = [
  'git stash -u',
  'git stash',
  'git stash pop',
  'git clean -fd',
  'git reset --hard',
  'git checkout -- FILE',
  'git rm -f FILE',
  'git rm --cached FILE',
  'git add FILE',
  'git add -A; git commit -m all',
  'git commit -m staged',
  'git reset --hard origin/main',
  'git switch -C side',
  'git switch -f main',
  'git switch --detach',
  'rm FILE',
  'echo FILE >>.git/info/exclude',
  'echo "more on B" >>FILE',
  'git checkout HEAD -- FILE || rm FILE; echo "anew on B" >FILE',
]
const step = fc.record({
  line: fc.oneof({ arbitrary: fc.constantFrom(...byPerson), weight: 4 }, fc.constantFrom('writes', 'removes')),
  path: fc.constantFrom(...paths),
})

test('every line that was on A is still there, unless the session changed its file', {
  timeout: 60_000 + numRuns * 30_000,
}, async () => {
  const clones = twoClones()
  const property = fc.asyncProperty(fc.noBias(fc.array(step, { minLength: 2, maxLength: 6 })), async (steps) => {
    const { a, b } = clones()
    await sendOut({ a, b })
    const before = paths.map((path) => [path, a.read(path).trim().split('\n')])
    for (const { line, path } of steps) {
      if (line === 'writes') b.writes(path, 'session on B\n')
      else if (line === 'removes') b.runs(`rm -f ${path}`)
      // Git may refuse a step, as it would refuse the person.
      else b.sh(`(${line.replace('FILE', path)}) || true`)
    }
    const { cwd, outcome } = await a.take(await b.send())
    const changed = steps.flatMap(({ line, path }) => (byPerson.includes(line) ? [] : path))
    for (const [path, lines] of before.filter(([path]) => !changed.includes(path))) {
      // The committed lines are in git, so only the others can be lost.
      const own = lines.filter((line) => !['a', 'b'].includes(line))
      const kept = a.sh(`cat ${path} || true; git show HEAD:${path} || true`)
      expect(kept.split('\n'), path).toEqual(expect.arrayContaining(own))
    }
    expect(outcome.pending).toBeNull()
    for (const path of paths.filter((one) => existsSync(join(b.cwd, one)) && b.read(one).includes('session on B'))) {
      expect(a.sh(`cat ${path}`, cwd), path).toBe(b.read(path).trim())
    }
  })
  await fc.assert(property, { seed, numRuns, endOnFailure: true })
})
