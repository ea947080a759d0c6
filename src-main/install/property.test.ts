import { existsSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { addLfs, checkoutAt, stateOf } from '../testing/repository.ts'

// For a longer search: SEED=2 RUNS=200 npm test -- src-main/install/property.test.ts
const [seed, numRuns] = [Number(process.env.SEED ?? 1), Number(process.env.RUNS ?? 10)]

const start = {
  'README.md': 'shop\n',
  a: 'a\n',
  b: 'b\n',
  'dir/c': 'c\n',
  'other/o': 'o\n',
  '.gitattributes': '*.bin filter=lfs -text\n',
}
const paths = [
  'a',
  'a',
  'b',
  'a/inner',
  'dir',
  'dir/c',
  'other/o',
  'new',
  'aux.c',
  'm.bin',
  '.claude/x.md',
  '.env',
  'node_modules/m.js',
]
const verbs = [
  'write',
  'write',
  'remove',
  'commit',
  'stage',
  'stageAll',
  'untrack',
  'intend',
  'chmod',
  'stageChmod',
  'link',
  'assumeUnchanged',
  'skipWorktree',
]

const settings = ['sparse', 'noFileMode', 'autocrlf', 'merge', 'rebase']

const step = fc.record({
  verb: fc.constantFrom(...verbs),
  path: fc.constantFrom(...paths),
  text: fc.constantFrom('one\n', 'one\ntwo\n', ''),
})
const steps = (minLength, maxLength) => fc.array(step, { minLength, maxLength })
const setting = fc.option(fc.record({ verb: fc.constantFrom(...settings) }), {
  freq: 2,
  nil: undefined,
})
const history = (least, most) =>
  fc.tuple(setting, steps(least, most)).map(([first, rest]) => (first ? [first, ...rest] : rest))

const scenario = fc.noBias(
  fc.record({
    source: history(3, 7),
    sibling: fc.option(steps(1, 2), { freq: 2 }),
    /** What happens where the checkpoint goes: before its preview, and between that and the apply. */
    before: history(0, 3),
    between: steps(0, 1),
    all: fc.boolean(),
  }),
)

const keysOf = (...objects) => [...new Set(objects.flatMap(Object.keys))]

/** The paths at which two states differ in any way. */
const changedPaths = (a, b) =>
  keysOf(a.files, b.files, a.index, b.index).filter((path) =>
    ['files', 'index', 'flags'].some((part) => a[part][path] !== b[part][path]),
  )

/** The paths at which a copy differs from its source, beyond what each side's git settings account for. */
function differences(source, copy, used) {
  function fileOf({ files, flags, index }, path) {
    if (files[path] === undefined && /s/i.test(flags[path] ?? '')) return 'sparse'
    const text = used.has('autocrlf') ? files[path]?.replaceAll('\r\n', '\n') : files[path]
    return used.has('noFileMode') && index[path] ? text?.replace(/^x /, '- ') : text
  }
  return keysOf(source.files, copy.files, source.index, copy.index).filter((path) => {
    const [ours, theirs] = [fileOf(source, path), fileOf(copy, path)]
    return source.index[path] !== copy.index[path] || (ours !== theirs && ![ours, theirs].includes('sparse'))
  })
}

function expectNamed({ outcome }, plan, target, source, copy, used, prefix = '') {
  const named = outcome.leftOut.map(({ path }) => path)
  const isNamed = (path) =>
    named.some((name) => `${prefix}${path}/`.startsWith(`${name}/`)) ||
    plan.notes.some((note) => note.includes(`: ${path}`))
  if (plan.notes.some((note) => note.includes('and later ones'))) {
    // The folder has moved on from work that was all committed, so it must hold that commit and stay as it is.
    expect([plan.steps, target.git('merge-base', source.head.slice(0, 40), 'HEAD')]).toEqual([
      [],
      source.head.slice(0, 40),
    ])
  } else {
    expect(differences(source, copy, used).filter((path) => !isNamed(path))).toEqual([])
    expect(copy.head.slice(0, 40)).toBe(source.head.slice(0, 40))
  }
}

/** Previews, lets the person go on working, applies and undoes, and holds all three promises on the way. */
async function play({ run, home }, name, input, target, sources, { source, before, between }) {
  const used = new Set([...source, ...before].map(({ verb }) => verb))
  let preview = await run(name, { ...input, dryRun: true })
  target.do(between)
  const worktrees = () => home.git(target.cwd, 'worktree', 'list', '--porcelain').match(/(?<=^worktree ).*/gm)
  const everything = () => Object.fromEntries(worktrees().map((root) => [root, stateOf(home, root)]))
  const earlier = everything()
  const apply = () => run(name, { ...input, yes: true, fingerprint: preview.fingerprint })
  const applied = await apply().catch(async (error) => {
    if (error.code !== 'changed' || between.length === 0) throw error
    expect(everything()).toEqual(earlier)
    preview = await run(name, { ...input, dryRun: true })
    return apply()
  })
  const later = everything()
  const plans = [preview.work.plan, ...preview.work.plan.siblings]

  for (const [root, state] of Object.entries(later)) {
    const plan = plans.findLast(
      (one) => one.root === root && (one.steps.length > 0 || one.worktree || one.from !== one.to),
    )
    const listed = [...(plan?.steps ?? []), ...(plan?.skipped.filter(({ committed }) => committed) ?? [])].map(
      ({ path }) => path,
    )
    if (!earlier[root])
      expect([plan.worktree.of, applied.outcome.elsewhere.some(({ path }) => path === root)]).toEqual([
        expect.any(String),
        true,
      ])
    else expect(changedPaths(earlier[root], state).filter((path) => !listed.includes(path))).toEqual([])
    if (earlier[root] && plan?.from === plan?.to) expect(state.head).toBe(earlier[root].head)
  }

  expect(applied.outcome.pending).toBeNull()
  for (const [at, plan] of plans.entries()) {
    expectNamed(
      applied,
      plan,
      checkoutAt(home, plan.root),
      sources[at],
      later[plan.root],
      used,
      at > 0 ? `${plan.root}/` : '',
    )
  }
  const rebased = sources[0].head.endsWith('HEAD') && sources[0].branches.match(/topic (\w+)/)?.[1]
  if (rebased) expect(home.git(target.cwd, 'branch', '--contains', rebased)).not.toBe('')

  if (applied.id) expect((await run('imports undo', { id: applied.id })).kept).toEqual([])
  expect(everything()).toEqual(earlier)
}

function machines() {
  const [a, b] = [testBaton(), testBaton()]
  for (const { home } of [a, b]) addLfs(home)
  const origin = a.home.repository('origin', start)
  let runs = 0
  function clone({ home }) {
    const cwd = join(home.folder, `shop${++runs}`)
    home.git(home.folder, 'clone', '-q', origin, cwd)
    return checkoutAt(home, cwd)
  }
  /** A session that has done the scenario's work, and the state of each worktree that it leaves. */
  function work({ source, sibling }) {
    const main = clone(a)
    const session = claudeSession(a.home, { cwd: main.cwd }).prompt('Work.')
    const other = `${main.cwd}-feature`
    if (sibling) {
      main.git('worktree', 'add', '-q', other, '-b', 'feature')
      checkoutAt(a.home, other).do([...sibling, { verb: 'write', path: 'feature.txt' }])
      session.edit(join(other, 'feature.txt'))
    }
    main.do(source)
    session.edit('a').edit('new').reply('Done.')
    return { main, session, sources: [main.cwd, other].filter(existsSync).map((cwd) => stateOf(a.home, cwd)) }
  }
  return { a, b, clone, work }
}

/** These come first, so that even a short search meets each setting and each kind of step. */
const examples = settings.map((verb, at) => {
  const some = verbs.flatMap((one, n) =>
    n % 3 === at % 3 ? { verb: one, path: paths[(n + 2 * at) % paths.length], text: 'one\n' } : [],
  )
  const sibling = at % 2 ? [{ verb: 'commit', path: 'b', text: 'two\n' }] : null
  const between = [{ verb: 'write', path: paths[at], text: 'between\n' }]
  return [
    {
      source: [{ verb }, ...some],
      sibling,
      before: [{ verb: 'stage', path: 'b', text: 'mine\n' }],
      between,
      all: at < 3,
    },
  ]
})

const options = { seed, numRuns, examples, endOnFailure: true }
const timeout = 60_000 + numRuns * 30_000

test('an import names every difference, changes only what it showed, and is undone exactly', { timeout }, async () => {
  const { a, b, clone, work } = machines()
  const property = fc.asyncProperty(scenario, async (played) => {
    const { main, session, sources } = work(played)
    const { file } = await a.run('export', { session: session.id, output: `${main.cwd}.baton`, yes: true })
    const target = clone(b)
    target.do(played.before)
    await play(b, 'import', { file, cwd: target.cwd }, target, sources, played)
  })
  await fc.assert(property, options)
})

test('a restore names every difference, changes only what it showed, and is undone exactly', { timeout }, async () => {
  const { a, work } = machines()
  const property = fc.asyncProperty(scenario, async (played) => {
    const { main, session, sources } = work(played)
    const { id } = await a.run('checkpoint', { session: session.id })
    main.do(played.before)
    await play(a, 'restore', { checkpoint: id, all: played.all }, main, sources, played)
  })
  await fc.assert(property, { ...options, seed: seed + 1000 })
})
