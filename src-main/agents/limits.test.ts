import { join } from 'node:path'
import { expect, test } from 'vitest'
import { claudeSession } from '../testing/claude-session.ts'
import { readingBaton } from '../testing/samples.ts'
import { limitEnding, tellsOfLimit } from './limits.ts'

test.each([
  ["You've hit your organization's monthly spend limit.", true],
  ['You’ve reached your Opus 5.6 limit', true],
  ['Weekly limit reached', true],
  ['Your workspace is out of credits.', true],
  ['Credit balance is too low', true],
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
