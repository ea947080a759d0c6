import { expect, test } from 'vitest'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { shownTitle } from './title.ts'

test.each([
  ['# Plan: Round `vat` late\n\n## Context\nIt rounds early.', 'Plan: Round vat late'],
  ['## Task\n- Round **late**\n- Test it', 'Task Round late Test it'],
  ['https://github.com/acme/shop/pull/12/files address the feedback', 'shop#12 address the feedback'],
  ['https://gitlab.example/acme/shop/-/merge_requests/7', 'shop#7'],
  ['See https://www.tracker.example/acme/issue/slow-cart?token=abc', 'See tracker.example/…/slow-cart'],
  ['=====\nWhy is it slow?\n=====', 'Why is it slow?'],
  ['[[ ## query ## ]]\n[Image #1] Read [the guide](docs/a.md)', 'Read the guide'],
  ['<task id="1">Round late</task> please', 'Round late please'],
  ['```\nTypeError\n```\nWhy?', 'Why?'],
  ['```\nTypeError\n```', 'TypeError'],
  ['Port __init__.py, src/**/*.cs and List<Item> to C#', 'Port __init__.py, src/**/*.cs and List<Item> to C#'],
])('%j is titled %j', (prompt, title) => {
  expect(shownTitle(prompt, false)).toBe(title)
})

test('a secret in an address is redacted before the address is shortened', () => {
  expect(shownTitle(`Clone https://example.com/a/ghp_${'a1'.repeat(18)}`, false)).not.toContain('a1a1')
})

test('a stray key or a greeting is no title, if a later prompt is one', async () => {
  const { home, run } = testBaton()
  claudeSession(home, { cwd: '/work/shop' }).prompt('=').reply('Yes?').prompt('hi').prompt('Add coupons').title('=')
  expect(await run('sessions', {})).toMatchObject([{ title: 'Add coupons', named: false }])
})
