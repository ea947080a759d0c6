import { join } from 'node:path'
import { expect, test } from 'vitest'
import { claudeSession } from '../testing/claude-session.ts'
import { readingBaton } from '../testing/samples.ts'
import { tellsOfLimit } from './limits.ts'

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
