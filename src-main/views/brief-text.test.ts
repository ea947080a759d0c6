import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { buildRecord } from '../record/build.ts'
import { Digest } from '../record/digest.ts'
import { briefOf as viewOf } from './brief.ts'
import { briefText } from './brief-text.ts'
import { TypedText } from './shorten.ts'

function briefOf(prompts: string[]) {
  const digest = new Digest()
  digest.add({ type: 'about', cwd: '/work/shop', title: 'Cart' })
  for (const [index, text] of prompts.entries()) {
    digest.add({ type: 'instruction', kind: 'prompt', text })
    digest.add({ type: 'call', tool: 'Edit', files: [`src/file-${index}.ts`], outcome: 'passed' })
    digest.add({
      type: 'call',
      tool: 'Bash',
      command: 'npm test',
      outcome: 'passed',
      printed: { lines: 1, testsPassed: true },
    })
  }
  digest.add({ type: 'todos', todos: [{ text: 'Document it', status: 'pending' }] })
  return viewOf(buildRecord('claude-code', { id: '0a1b2c3d-0000-4000-8000-000000000000', digest, skippedLines: 0 }, []))
}

const chatter = Array.from(
  { length: 200 },
  (_, index) => `Step ${index}: tidy the next module, without hurry, and tell me how it went.`,
)

test('a brief that fits is whole, and does not speak of cuts', () => {
  const text = briefText(briefOf(['Fix the total.', 'Two\nlines.']))
  expect(text).toContain('[1] Fix the total.\n[4] Two\n  lines.')
  expect(text).not.toContain('Cut:')
})

test.each([600, 2000])(
  'in %i bytes, the first request, prohibitions and the latest request are the last to go',
  (budget) => {
    const buried = `${'Some background. '.repeat(80)}Never touch the billing tables. ${'More of it. '.repeat(80)}`
    const text = briefText(briefOf(['Build the cart.', ...chatter, buried, ...chatter, 'Now ship it.']), { budget })
    for (const kept of ['Build the cart.', 'Never touch the billing tables.', 'Now ship it.'])
      expect(text).toContain(kept)
    expect(text).toMatch(/Cut: \d+ instructions left out, \d+ shortened .* baton brief 0a1b2c3d/)
  },
)

test('a long first request keeps its start and its prohibition, and leaves room for the state', () => {
  const text = briefText(briefOf([`Build the cart. ${'Detail. '.repeat(2000)}Do not push.`, 'Now ship it.']))
  for (const kept of ['Build the cart.', 'Do not push.', 'Now ship it.', 'Document it', 'npm test passed'])
    expect(text).toContain(kept)
  expect(text.match(/Do not push/g)).toHaveLength(1)
})

test('the text fits any budget, is well formed, and cannot drive a terminal', async () => {
  const piece = fc.constantFrom('word ', '日本語', '🛒', '\x1b[2J', '\n', 'Do not push. ', 'x'.repeat(300))
  const prompts = fc.array(
    fc.array(piece, { minLength: 1, maxLength: 30 }).map((pieces) => pieces.join('')),
    { maxLength: 30 },
  )
  await fc.assert(
    fc.property(prompts, fc.integer({ min: 1, max: 6000 }), (typed, budget) => {
      const text = briefText(briefOf(typed), { budget })
      expect(Buffer.byteLength(text)).toBeLessThan(budget)
      expect(text.isWellFormed() && !text.includes('\x1b')).toBe(true)
      // The last resort of cutting the end off is only for budgets too small to say anything.
      if (budget > 400) expect(text).not.toMatch(/Cut: (?!.*--json$)/)
    }),
    { seed: 5, numRuns: 300 },
  )
})

test('sentences that forbid something are picked out as typed', () => {
  const text = "Fix it. Don't push! Keep the API unchanged.\nNo new files\nI have no idea why. 不要改测试。好的。"
  expect(new TypedText(text).prohibitions).toEqual([
    "Don't push!",
    'Keep the API unchanged.',
    'No new files',
    '不要改测试。',
  ])
})
