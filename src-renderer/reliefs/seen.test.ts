import { expect, test } from 'vitest'
import { SeenReviews } from './seen.ts'

const opened = { claims: ['a'], handoff: '1', instructions: '1:x', successor: 'Claude Code' }
const later = { claims: ['a', 'b'], handoff: '2', instructions: '2:y', successor: 'Codex' }

test('an approval covers what the review opened with, until a refusal has shown the change', async () => {
  const [seen, choice] = [new SeenReviews(async () => later), {}]
  expect(await seen.covering('r', choice)).toBeUndefined()
  seen.note('r', choice, opened)
  seen.note('r', choice, later)
  expect(await seen.covering('r', choice)).toEqual(opened)
  seen.forget('r')
  seen.note('r', choice, later)
  expect(await seen.coveringAll(['r', 'never drawn'], choice)).toEqual({ r: later })
})

test("the person's own changes are covered, even before they are drawn, and nothing else is", async () => {
  const seen = new SeenReviews(async () => later)
  seen.note('r', {}, opened)
  const choice = { agent: 'codex' }
  expect(await seen.covering('r', choice)).toEqual({ ...opened, successor: 'Codex' })
  await seen.renewHandoff('r', choice)
  expect(await seen.covering('r', choice)).toEqual({ ...opened, successor: 'Codex', handoff: '2' })
})
