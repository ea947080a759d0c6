import { expect, test } from 'vitest'
import { claudeSession } from '../testing/claude-session.ts'
import { codexSession, trustCodexHooks } from '../testing/codex-session.ts'
import { testTeam } from '../testing/team.ts'

const minute = 60_000

test('the board has every agent at work, joined or not, and those that wait come first', async () => {
  const { home, run, text, cwd, joinSession, relieve } = testTeam()
  const site = home.repository('site')
  const claude = (title, folder = cwd) => claudeSession(home, { cwd: folder }).prompt(title)
  home.clock.offset = -120 * minute
  claude('Idle', site).reply('Done.').mark('idle')
  claude('Ended').reply('Done.')
  home.clock.offset = -10 * minute
  claude('Stalled').command('sleep 9999', { pending: true }).mark('busy')
  home.clock.offset = 0
  const old = await joinSession('coder', { prompt: 'Replaced' })
  old.session.mark('idle')
  await relieve(old.id)
  claude('Working', site).command('npm test', { pending: true }).mark('busy')
  claude('Finished').reply('All green.\n\nShall I push?').mark('idle')
  claude('Limited').usageLimit().mark('idle')
  const secret = `ghp_${'a1B2'.repeat(9)}`
  claude('Permission').command(`deploy --token ${secret}`, { pending: true }).mark('waiting', 'permission prompt')
  codexSession(home, { cwd }).prompt('Question').call('request_user_input', { questions: [] })
  const primary = { used_percent: 96, window_minutes: 300, resets_at: Math.floor(Date.now() / 1000) + 600 }
  codexSession(home, { cwd }).prompt('Nearly spent').event('token_count', { rate_limits: { primary } })

  const { rows } = await run('board')
  expect(rows.map(({ needsPerson, project, title, label }) => [needsPerson || project, title, label])).toEqual([
    [true, 'Permission', 'Needs permission'],
    [true, 'Question', 'Asks a question'],
    [true, 'Limited', 'Usage limit'],
    [true, 'Stalled', 'Stalled'],
    [true, 'Finished', 'Finished its turn'],
    ['shop', 'Nearly spent', 'Working'],
    ['shop', 'Replaced', 'Starting'],
    ['shop', 'Replaced', 'Replaced'],
    ['site', 'Working', 'Working'],
    ['site', 'Idle', 'Idle'],
  ])
  expect(rows[4].detail).toBe('Shall I push?')
  expect(rows.map(({ quota }) => quota?.usedPercent).filter(Boolean)).toEqual([96, 96])
  const printed = await text('board')
  expect(printed).toMatch(/^Waiting for you\n {2}Permission\n {4}Needs permission: deploy --token /)
  expect(printed).not.toContain(secret)
})

test('a hidden folder, and a run with nobody at it, ask for no attention', async () => {
  const { home, run, cwd } = testTeam()
  const hidden = home.repository('diary')
  await run('settings', { hiddenFolders: [hidden] })
  claudeSession(home, { cwd: hidden }).prompt('Private').reply('Done.').mark('idle')
  claudeSession(home, { cwd, headless: true }).prompt('Scripted').reply('Done.').mark('idle')
  expect((await run('board')).rows).toMatchObject([{ title: 'Scripted', needsPerson: false }])
})

const waiting = async (run) =>
  (await run('board')).rows.filter(({ needsPerson }) => needsPerson).map(({ title, label }) => `${title}: ${label}`)

test('a question or an error waits however old it is, and a plain answer does not', async () => {
  const { home, run, cwd } = testTeam()
  const claude = (title) => claudeSession(home, { cwd }).prompt(title).mark('idle')
  claude('Asked').reply('Which shall I use?\n\n1. Cents\n2. Floats')
  claude('Broke').apiError('API Error: 500', 'unknown')
  claude('Answered').reply('Why did it fail? A typo.\n\nIt now reads `cart?.total`.')
  home.clock.offset = 9 * 60 * minute
  expect(await waiting(run)).toEqual(['Broke: Stopped on an error', 'Asked: Finished its turn'])
})

test('the board and the inbox agree on who waits, through a limit and its reset', async () => {
  const { home, run, text, joinSession, start } = testTeam()
  const stop = async (prompt, resetsAt) =>
    (await joinSession(prompt.toLowerCase(), { prompt })).session.usageLimit({ resetsAt })
  const resetsAt = Date.now() + 60 * minute
  await stop('Closed', resetsAt)
  await stop('Moved', resetsAt)
  ;(await stop('Unnamed', undefined)).mark('idle')
  const ids = Object.fromEntries((await run('relief list')).map(({ title, id }) => [title, id]))
  const inbox = async () => (await run('relief list', { limit: 0 })).filter(({ needsPerson }) => needsPerson).length
  start(await run('relief approve', { id: ids.Moved, yes: true, launch: false }))
  await run('relief snooze', { id: ids.Unnamed, minutes: 30 })
  expect([await inbox(), await waiting(run)]).toEqual([1, ['Closed: Usage limit']])

  home.clock.offset = 3 * 24 * 60 * minute
  expect([await inbox(), (await waiting(run)).sort()]).toEqual([
    3,
    ['Closed: Limit has reset', 'Moved: Limit has reset', 'Unnamed: Limit may have reset'],
  ])
  expect(await text('relief list')).toContain(`baton relief continue ${ids.Closed}`)
  await run('relief dismiss-resets', { ids: Object.values(ids) })
  expect([await inbox(), await waiting(run)]).toEqual([0, []])
})

test.each([
  ['Run this:\n\n```sh\nnpm test -- "why?"\n```', 'Run this:', false],
  ['Which one?\n\n| Name | Speed |\n|---|---|\n| zstd | 270 |\n\n---', 'Which one?', true],
  [
    'Done.\n\nShall I **push** `main`?\n\n1. Yes\n2. [Not yet](https://example.com)',
    'Shall I push main? 1. Yes 2. Not yet',
    true,
  ],
  ['It reads:\r\n~~~\r\nnever closed?', 'It reads:', false],
  ['It matches `src/**/*.ts` and `docs/**`.', 'It matches src/**/*.ts and docs/**.', false],
  ['```\nonly code\n```', null, false],
])('the reason is the closing prose of %j', async (reply, detail, needsPerson) => {
  const { home, run, cwd } = testTeam()
  claudeSession(home, { cwd }).prompt('Go').reply(reply).mark('idle')
  home.clock.offset = 120 * minute
  expect((await run('board')).rows).toMatchObject([{ detail, needsPerson }])
})

test('a plan and a tool of a server are asked for in words', async () => {
  const { home, run, cwd } = testTeam()
  const ask = (title, tool) =>
    claudeSession(home, { cwd }).prompt(title).call(tool, {}, { pending: true }).mark('waiting', 'permission prompt')
  ask('Plan', 'ExitPlanMode')
  ask('Server', 'mcp__tracker__create_issue')
  expect((await run('board')).rows.map(({ label, detail }) => [label, detail]).sort()).toEqual([
    ['Asks you to approve its plan', null],
    ['Needs permission', 'create_issue of tracker'],
  ])
})

test('says whose permission prompts cannot be seen, until their hooks run', async () => {
  const { home, run, text, cwd } = testTeam()
  claudeSession(home, { cwd }).prompt('Seen').command('npm test', { pending: true }).mark('busy')
  codexSession(home, { cwd }).prompt('Unseen')
  const unseen = async () => (await run('board')).rows.filter((row) => row.promptsUnseen).map(({ title }) => title)
  expect(await unseen()).toEqual(['Unseen'])
  expect(await text('board')).toContain('cannot see the permission prompts of Codex')
  await run('setup', { yes: true })
  trustCodexHooks(home)
  expect(await unseen()).toEqual([])
})
