import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { testBaton } from '../../testing/baton.ts'
import { claudeSession } from '../../testing/claude-session.ts'
import { codexSession } from '../../testing/codex-session.ts'

function start() {
  const context = testBaton()
  return { ...context, session: claudeSession(context.home, { cwd: '/work/shop' }) }
}

test('any typed text is a query', async () => {
  const { session, run } = start()
  const phrases = [
    '"quoted',
    'a AND NOT b',
    'NEAR(x y)',
    'col:umn*',
    "it's -v",
    '=> {',
    '???',
    '100%_',
    'C:\\dir',
    '🛒',
    'İstanbul',
  ]
  for (const phrase of phrases) session.prompt(`Before ${phrase} after`).reply('OK')
  session.prompt('カートの合計を直して、购物车也是').prompt('Cafe\u0301 shipping\n  costs')
  for (const phrase of [...phrases, '合計', '物', 'CAFÉ', 'shipping cost', 'トの合計を直して、购']) {
    expect([phrase, (await run('search', { phrase })).length]).toEqual([phrase, 1])
    expect([phrase, (await run('search', { phrase, session: session.id })).length]).toEqual([phrase, 1])
  }
  for (const phrase of ['合直', '!!!', '\0', ' ', '\ud800']) expect(await run('search', { phrase })).toEqual([])
})

test('any piece of a prompt that starts at a word finds its place, and no query fails', async () => {
  const { session, run } = start()
  const pieces = fc.constantFrom(
    ...'fix fixing OR NOT the " “ ” ( ) * : - . ’s é 税 🛒 \\ title 7 \0 \u0301'.split(' '),
    ' ',
    ' ',
    ' ',
  )
  const texts = (await fc.sample(fc.array(pieces, { minLength: 1, maxLength: 9 }), { seed: 1, numRuns: 150 })).map(
    (one) => one.join(''),
  )
  for (const text of texts) session.prompt(`Say ${text} now`)
  await run('index')
  for (const [index, phrase] of texts.entries()) {
    await run('search', { phrase, titles: true, cached: true })
    const refs = (await run('search', { phrase, limit: 1000, cached: true })).map(({ ref }) => ref)
    if (/^[a-z]/i.test(phrase)) expect(refs, JSON.stringify(phrase)).toContain(String(index + 1))
  }
})

test('the phrase comes first, then its words in one entry, then its words anywhere in a session', async () => {
  const { home, run } = start()
  const session = (...prompts) =>
    prompts.reduce((script, text) => script.prompt(text), claudeSession(home, { cwd: '/work/shop' })).id
  const phrase = session('Start.', 'Check the coupon expiry.', 'Expiry is per coupon.')
  const words = session('Start.', 'The expiry of a coupon.')
  const spread = session('Start.', 'Add a coupon.', 'Now the expiry.')
  session('Only a coupon, and the preexpiry.')
  const found = async (input) =>
    (await run('search', { phrase: 'coupon expiry', ...input })).map((hit) => [hit.session, hit.ref, hit.match])
  expect(await found({})).toEqual([
    [phrase, '2', 'phrase'],
    [phrase, '3', 'words'],
    [words, '2', 'words'],
    [spread, '2', 'spread'],
    [spread, '3', 'spread'],
  ])
  expect(await found({ exact: true })).toEqual([[phrase, '2', 'phrase']])
  expect(await found({ session: words })).toEqual([[words, '2', 'words']])
})

test('a word is found in its other forms, a few may be missing, and a title outranks a mention', async () => {
  const { home, run } = start()
  const session = (title, ...prompts) =>
    prompts.reduce((script, text) => script.prompt(text), claudeSession(home, { cwd: '/work/shop' })).title(title).id
  const titled = session('ZIP installer deprecation', 'Start.')
  const mention = session('Release notes', 'We may deprecate zip one day.', 'Tidy the retry policies.')
  const limits = session('Push', 'The push fails with "too many open locks", so fix that.')
  const found = async (phrase, input?) =>
    (await run('search', { phrase, ...input })).map(({ session, match, words }) => [session, match, ...words])
  expect(await found('deprecate zip')).toEqual([
    [titled, 'words', 'ZIP', 'deprecation'],
    [mention, 'phrase', 'deprecate zip'],
  ])
  expect(await found('retrying policy')).toEqual([[mention, 'words', 'retry', 'policies']])
  expect(await found('the session where we fixed too many open locks')).toMatchObject([{ 0: limits, 1: 'words' }])
  expect(await found('failing push because of lock trouble')).toMatchObject([{ 0: limits, 1: 'some' }])
  expect(await found('push okapi')).toEqual([])
  expect(await found('zip', { titles: true })).toEqual([[titled, 'phrase', 'ZIP']])
})

test('words in quotes must be there as typed', async () => {
  const { session, run } = start()
  session.prompt('The push fails with too many open locks.')
  const found = async (phrase, input?) => (await run('search', { phrase, ...input })).length
  for (const phrase of ['"many open locks"', '“many open locks”', 'pushing "open locks"'])
    expect([phrase, await found(phrase)]).toEqual([phrase, 1])
  for (const phrase of ['"locks open"', 'push fails "open doors"'])
    expect([phrase, await found(phrase)]).toEqual([phrase, 0])
  expect(await found('"open locks"', { session: session.id })).toBe(1)
  expect(await found('"open locks"', { exact: true })).toBe(0)
})

test('every session with the phrase is found, however many there are', async () => {
  const { home, run } = start()
  for (let count = 0; count < 520; count++)
    claudeSession(home, { cwd: '/work/shop' }).prompt('Go.').reply('An okapi ran.')
  const hits = await run('search', { phrase: 'okapi ran', limit: 1000 })
  expect(new Set(hits.map(({ session }) => session)).size).toBe(520)
})

test('a session is found by its title, folder, branch and changed files', async () => {
  const { home, run } = start()
  const session = claudeSession(home, { cwd: '/home/dev/Ölmühle', branch: 'fix/vat-rounding' })
  session.prompt('Tidy up.').edit('src/ledger.ts').reply('Done.').title('Spring cleaning')
  const found = async (phrase) =>
    (await run('search', { phrase })).map(({ kind, ref, excerpt }) => `${kind} ${ref} ${excerpt}`)
  expect(await found('spring')).toEqual(['title start Spring cleaning'])
  expect(await found('ölmühle')).toEqual(['folder start ~/Ölmühle'])
  expect(await found('rounding vat')).toEqual(['branch start fix/vat-rounding'])
  expect(await found('ledger.ts')).toEqual(['file 2 src/ledger.ts'])
  expect(await found('ledger tidy')).toEqual(['file 2 src/ledger.ts', 'instruction 1 Tidy up.'])
  expect(await found('dev')).toEqual([])
})

test('one long session does not crowd out the others', async () => {
  const { home, session, run } = start()
  const other = claudeSession(home, { cwd: '/work/blog' }).prompt('One okapi.')
  for (let turn = 0; turn < 30; turn++) session.prompt(`Okapi ${turn}`)
  const hits = await run('search', { phrase: 'okapi', limit: 10 })
  expect([hits.length, hits.filter((hit) => hit.session === other.id).length]).toEqual([10, 1])
})

test('hits are filtered by project, agent and time', async () => {
  const { home, run, text } = start()
  const shop = home.repository()
  const worktree = join(home.folder, 'elsewhere')
  home.git(shop, 'worktree', 'add', '-q', worktree)
  home.clock.offset = -10 * 86_400_000
  const long = claudeSession(home, { cwd: worktree }).prompt('Old okapi.')
  home.clock.offset = 0
  long.prompt('New okapi.')
  codexSession(home, { cwd: '/work/blog' }).prompt('Other okapi.')
  const found = async (filter) =>
    (await run('search', { phrase: 'okapi', ...filter })).map(({ excerpt }) => excerpt).sort()
  expect(await found({ project: shop })).toEqual(['New okapi.', 'Old okapi.'])
  expect(await found({ agent: 'codex' })).toEqual(['Other okapi.'])
  expect(await found({ since: '1w' })).toEqual(['New okapi.', 'Other okapi.'])
  expect(await found({ until: '7d' })).toEqual(['Old okapi.'])
  await expect(found({ since: 'last spring' })).rejects.toThrow('Give a date')
  expect(await text('search', { phrase: 'old okapi' })).toMatch(/\[1\] \d{4}-\d\d-\d\d person: Old okapi/)
})

test("a hit in a subagent's words leads to them", async () => {
  const { session, run } = start()
  session.prompt('Go.').subagent('Look around').reply('The ledger is in cents.')
  const [hit] = await run('search', { phrase: 'ledger' })
  expect(hit).toMatchObject({ session: session.id, kind: 'reply', excerpt: 'The ledger is in cents.' })
  const { entries } = await run('show', { session: session.id, at: hit.ref })
  expect(entries).toMatchObject([
    { type: 'notice', text: 'Look around' },
    { ref: hit.ref, text: 'The ledger is in cents.' },
  ])
})

test('a draft that was never saved can be found in its session, and read whole', async () => {
  const { session, run, text } = start()
  const draft = `${'Some "lines".\n'.repeat(300)}The okapi clause.`
  session
    .prompt('Go.')
    .call('Write', { file_path: '/work/shop/a.md', content: draft }, { failed: true, output: 'Disk full' })
  expect(await run('search', { phrase: 'okapi' })).toEqual([])
  for (const phrase of ['kapi clause', 'disk full']) {
    expect(await run('search', { phrase, session: session.id })).toMatchObject([{ ref: '2', kind: 'call' }])
  }
  const { entries } = await run('show', { session: session.id, at: '2' })
  expect(entries[1]).toMatchObject({ outcome: 'failed', input: expect.stringContaining(draft), output: 'Disk full' })
  expect(await text('show', { session: session.id, at: '2' })).toContain('The okapi clause.')
})

test('hits and entries are redacted', async () => {
  const { session, run } = start()
  const key = `ghp_${'a1'.repeat(18)}`
  session.prompt(`${key} ${'x'.repeat(60)} is the token`).command(`echo ${key}`, { output: key })
  const results = [
    await run('search', { phrase: 'the token' }),
    await run('search', { phrase: 'ghp_', session: session.id }),
  ]
  expect(results.map((hits) => hits.length)).toEqual([1, 2])
  expect(JSON.stringify([results, await run('show', { session: session.id })])).not.toContain('a1a1')
})

test('a long transcript is shown page by page, and its context use is charted', async () => {
  const { session, run } = start()
  for (let turn = 0; turn < 300; turn++) {
    session
      .prompt(`Turn ${turn}`)
      .command(`step ${turn}`, { output: `out ${turn}` })
      .reply('OK', { contextTokens: 1000 + turn })
  }
  session.compact().prompt('Last.')
  const page = await run('show', { session: session.id, at: '398', before: 0, after: 5, detail: false })
  expect(page).toMatchObject({ first: 398, total: 903 })
  expect(page.entries.map(({ text, command, outcome }) => text ?? `${command} ${outcome}`)).toEqual([
    'step 132 passed',
    'OK',
    'Turn 133',
    'step 133 passed',
    'OK',
    'Turn 134',
  ])
  expect((await run('show', { session: session.id, at: '800', before: 0, after: 0 })).entries).toMatchObject([
    { output: 'out 266' },
  ])
  expect((await run('show', { session: session.id })).entries.at(-1)).toMatchObject({ ref: '903', text: 'Last.' })
  await expect(run('show', { session: session.id, at: '904' })).rejects.toThrow('has no place "904"')

  const points = await run('context', { session: session.id })
  expect(points.length).toBeLessThan(210)
  expect(points.slice(-2)).toMatchObject([
    { contextTokens: 1299, compaction: false },
    { contextTokens: 9000, compaction: true },
  ])
})
