import { join } from 'node:path'
import { expect, test } from 'vitest'
import { hooks } from '../agents/claude-code/hooks.ts'
import { writeHookReport } from '../agents/hook-reports.ts'
import { writeStatusReading } from '../agents/status-readings.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { codexSession } from '../testing/codex-session.ts'
import { testTeam } from '../testing/team.ts'
import { measureContext } from './context.ts'

const gateway = { env: { ANTHROPIC_BASE_URL: 'http://127.0.0.1:1' } }
const fixture = (name) => join(import.meta.dirname, '../agents/fixtures', name)

function start() {
  const team = testTeam()
  const { home, baton, cwd } = team
  return {
    ...team,
    measure: async (name) => measureContext(baton, await baton.catalog.find(name, cwd)),
    settings: (values, folder = home.folder) =>
      home.write(join(folder, '.claude/settings.json'), JSON.stringify(values)),
    session: (model, contextTokens, options = {}) =>
      claudeSession(home, { cwd, model, ...options })
        .prompt('Go on.')
        .reply('OK', { contextTokens }),
  }
}

test.each([
  ['sonnet-5-6-at-360k.jsonl', {}, 'context left unknown · cannot say'],
  ['sonnet-5-6-at-360k.jsonl', gateway, '2% context left · start fresh now'],
  ['opus-5-6-at-160k.jsonl', gateway, '56% context left · no need'],
  ['opus-5-6-at-160k.jsonl', { autoCompactWindow: 200_000 }, '4% context left · start fresh now'],
  ['opus-5-6-at-160k.jsonl', { env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '200000' } }, '4% context left'],
  ['opus-5-6-at-160k.jsonl', { autoCompactEnabled: false }, '83% context left'],
  ['desktop-opus-5-at-475k.jsonl', {}, 'at most 52% context left · no need'],
])('%s with the settings %j', async (name, values, line) => {
  const { text, settings } = start()
  settings(values)
  expect(await text('status', { session: fixture(name), line: true })).toContain(` · ${line}`)
})

test("the context of a reply that asked an advisor is its last request's", async () => {
  expect((await start().measure(fixture('advisor-turn.jsonl'))).tokens).toBe(451_002)
})

test('a hook tells the window of a model whose name does not', async () => {
  const { home, cwd, session, measure } = start()
  const { id } = session('claude-sonnet-4-6', 150_000)
  expect(await measure(id)).toMatchObject({ compactsAt: 167_000, basis: 'table' })
  const payload = { session_id: id, cwd, context_window: { context_window_size: 1_000_000 } }
  writeHookReport(
    home.machine,
    'claude-code',
    hooks.read({ ...payload, hook_event_name: 'Stop' }, home.machine),
    undefined,
  )
  writeHookReport(
    home.machine,
    'claude-code',
    hooks.read({ session_id: id, cwd, hook_event_name: 'PreCompact' }, home.machine),
    undefined,
  )
  expect((await measure(id)).compactsAt).toBe(967_000)
})

test('what the model did in other sessions counts, unless they had a setting of their own', async () => {
  const { home, run, session, settings, measure } = start()
  const { id } = session('claude-opus-4-8', 100_000)
  settings(gateway)
  const elsewhere = home.repository('blog')
  settings({ autoCompactWindow: 200_000 }, elsewhere)
  session('claude-opus-4-8', 199_000, { cwd: elsewhere }).compact()
  await run('index')
  expect(await measure(id)).toMatchObject({ compactsAt: 367_000, basis: 'table' })
  session('claude-opus-4-8', 600_000).compact()
  await run('index')
  expect(await measure(id)).toMatchObject({ compactsAt: 600_000, basis: 'seen' })
  session('claude-opus-4-8', 800_000)
  await run('index')
  expect(await measure(id)).toMatchObject({ compactsAt: 1_000_000, basis: 'window' })
})

test('an assumed figure is unknown, and raises nothing', async () => {
  const { run, text, session } = start()
  await run('status')
  const { id } = session('claude-opus-9', 950_000)
  session('claude-opus-4-8', 190_000)
  expect(await text('status', { session: id, line: true })).toContain('context left unknown · cannot say')
  expect(await run('relief list')).toEqual([])
})

test("a session's own records say whether it is behind a custom base URL, whatever the settings say now", async () => {
  const { home, session, settings, measure } = start()
  const script = session('claude-opus-5-6', 350_000).raw({ type: 'api-request-route', provider: 'customEndpoint' })
  expect((await measure(script.id)).compactsAt).toBe(367_000)
  settings(gateway)
  script.raw({ type: 'api-request-route', provider: 'another' })
  expect((await measure(script.id)).compactsAt).toBeNull()
  writeStatusReading(home.machine, script.id, { windows: [], contextWindow: 1_000_000 })
  expect((await measure(script.id)).compactsAt).toBe(967_000)
})

test('a session that was refused for its length is full, until it is compacted', async () => {
  const { run, text, session } = start()
  await run('status')
  const full = session('claude-sonnet-4-5', 100_000).prompt('More.').apiError('Prompt is too long', 'invalid_request')
  expect(await text('status', { session: full.id, line: true })).toContain('0% context left · start fresh now')
  expect(await run('relief list')).toMatchObject([{ cause: 'context', why: expect.stringContaining('too long') }])
  full.compact()
  expect(await run('relief list')).toMatchObject([{ state: 'withdrawn' }])
})

test.each([
  ['model_auto_compact_token_limit = 100_000\n', 100_000],
  ['model_auto_compact_token_limit = 900000\n', 244_800],
  ['[profiles.small]\nmodel_auto_compact_token_limit = 100000\n', 244_800],
])('Codex with the settings %j compacts at %i', async (config, compactsAt) => {
  const { home, cwd, measure } = start()
  home.write(join(home.folder, '.codex/config.toml'), config)
  const info = { last_token_usage: { total_tokens: 98_000 }, model_context_window: 258_400 }
  const { id } = codexSession(home, { cwd }).prompt('Go on.').event('token_count', { info })
  expect(await measure(id)).toMatchObject({ tokens: 98_000, compactsAt })
})
