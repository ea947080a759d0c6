import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { claudeSession } from '../testing/claude-session.ts'
import { codexSession } from '../testing/codex-session.ts'
import { readingBaton } from '../testing/samples.ts'
import { limitEnding, tellsOfLimit } from './limits.ts'

test.each([
  ["You've hit your organization's monthly spend limit.", true],
  ['You’ve reached your Opus 5.6 limit', true],
  ['Weekly limit reached', true],
  ['Your workspace is out of credits.', true],
  ['Credit balance is too low', true],
  ['已达到 5 小时的使用上限。您的限额将在 2027-01-02 22:40:47 重置。', true],
  ['账户余额不足，请充值', true],
  ['已达到并发使用上限，请稍后重试', false],
  ['Server is temporarily limiting requests (not your usage limit)', false],
  ['Rate limit reached for requests', false],
  ['Context limit reached · /compact or /clear to continue', false],
  ["Quota exceeded for quota metric 'Requests per minute'", false],
  ['exceeded retry limit, last status: 429', false],
])('%s: %s', (message, isLimit) => {
  expect(tellsOfLimit(message)).toBe(isLimit)
})

test.each([
  ['model-limit.jsonl', undefined],
  ['limit-reached.jsonl', Date.parse('2026-12-28T04:00:00Z')],
])('%s stops at a usage limit', async (name, resetsAt) => {
  const { ending } = await readingBaton().brief(join(import.meta.dirname, 'fixtures', name))
  expect([ending.kind, ending.resetsAt]).toEqual(['usage-limit', resetsAt])
})

test("a record's fields count before its wording", async () => {
  const { home, brief } = readingBaton()
  const message = { model: '<synthetic>', content: [{ type: 'text', text: 'Come back later.' }] }
  const fields = { isApiErrorMessage: true, apiError: 'usage_limit_reached', quotaLimits: { resetsAt: 1_800_000_000 } }
  const { id } = claudeSession(home, { cwd: '/work/shop' })
    .prompt('Go on.')
    .record('assistant', { message, ...fields })
  expect((await brief(id)).ending).toMatchObject({ kind: 'usage-limit', resetsAt: 1_800_000_000_000 })
})

test.each([
  ['Your quota will reset after 22h54m12s.', 82_452],
  ['Please wait for your limit to reset in 2 hours 5 minutes or switch models.', 7500],
  ['Usage limit reached. Resets in 1 day, 2hr', 93_600],
  ['Try again in 1 month', undefined],
  ['You have exhausted your daily quota.', undefined],
])('reads the wait in "%s"', (message, seconds) => {
  expect(limitEnding(message, 0).resetsAt).toBe(seconds && seconds * 1000)
})

test.each([
  ['Buy more credits or try again at Jan 4th, 2027 10:50 AM.', '2027-01-04T09:50Z'],
  ['Try again at 3:05 PM.', '2027-01-02T14:05Z'],
  ['5-hour limit reached ∙ resets 12:30pm', '2027-01-02T11:30Z'],
  ['5-hour limit reached ∙ resets 12:30am', '2027-01-02T23:30Z'],
  ['resets Monday 9am (America/Los_Angeles)', '2027-01-04T17:00Z'],
  ['resets Feb 1 at 5:30pm (Asia/Kolkata)', '2027-02-01T12:00Z'],
  ['resets 10am (UTC)', '2027-01-02T10:00Z'],
  ['resets 9am (UTC)', '2027-01-03T09:00Z'],
  ['It resets at 2027-01-02 22:40:47 +08:00', '2027-01-02T14:40:47Z'],
  ['您的限额将在 2027-01-02 22:40:47 重置。', undefined],
  ['resets 3pm (Mars/Olympus)', undefined],
  ['resets Jan 1, 3pm (UTC)', undefined],
])('on a Saturday morning in Berlin, "%s" resets at %s', (message, time) => {
  vi.stubEnv('TZ', 'Europe/Berlin')
  onTestFinished(() => void vi.unstubAllEnvs())
  expect(limitEnding(message, Date.parse('2027-01-02T10:00:20Z')).resetsAt).toBe(time && Date.parse(time))
})

test('a reset on the night that the clocks change is in the new time', () => {
  const { resetsAt } = limitEnding('resets 4am (America/New_York)', Date.parse('2027-03-14T05:00Z'))
  expect(resetsAt).toBe(Date.parse('2027-03-14T08:00Z'))
})

test("one model's allowance does not hide the account's in Codex", async () => {
  const { home, brief } = readingBaton()
  const resets_at = Math.floor(Date.now() / 1000) + 7200
  const { id } = codexSession(home, { cwd: '/work/shop' })
    .prompt('Go on.')
    .event('token_count', { rate_limits: { limit_id: 'codex', primary: { used_percent: 100, resets_at } } })
    .event('token_count', {
      rate_limits: { limit_id: 'codex_small', primary: { used_percent: 0, resets_at: resets_at + 9 } },
    })
    .event('task_complete', { error: { message: "You've hit your usage limit." } })
  expect((await brief(id)).ending.resetsAt).toBe(resets_at * 1000)
})
