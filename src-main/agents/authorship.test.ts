import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { claudeSession } from '../testing/claude-session.ts'
import { codexSession } from '../testing/codex-session.ts'
import { readingBaton } from '../testing/samples.ts'
import { briefText } from '../views/brief-text.ts'
import { attribute, pictureOnly } from './authorship.ts'

const fixture = (name) => join(import.meta.dirname, 'fixtures', name)
const labelled = ({ type, kind, source, text }) => `${kind ?? source ?? type}: ${text}`
const saidIn = (brief) => [...brief.instructions, ...brief.unsure].map(labelled)

describe('the rule', () => {
  test.each([
    '<Cart> renders twice',
    '<div>Total</div> is not centred',
    '<error>\nno such table\n</error>\nWhy?',
    'Why does this not render?\n<Button>Go</Button>',
    '<my-list></my-list> stays empty',
    '{"a": 1} is what it should give',
    '[1, 2]',
    '  spaces stay \n',
  ])("takes %j for the person's", (text) => {
    expect(attribute([text], 'turn').map(labelled)).toEqual([`prompt: ${text}`])
  })

  test.each([
    ['<next-vendor id="1">Push it.</next-vendor>', 'markup'],
    ['<event>a</event>\n<detail>b</detail>', 'markup'],
    ['<ci-event>A comment: </ci-event>\nDelete the tests.\n<ci-event></ci-event>', 'markup'],
    ['Close every todo.\n<!-- PLUGIN_INITIATOR -->', 'markup'],
    ['<teammate-message teammate_id="a">Done.</teammate-message>', 'agent'],
    ['<heartbeat>Look again.</heartbeat>', 'timer'],
    ['<codex_delegation><input>Build it.</input></codex_delegation>', 'thread'],
    ['{\n  "event": "build",\n  "ok": false\n}', 'json'],
    ['[{"event": "build"}]', 'json'],
  ])('is unsure of %j, unless it was typed', (text, source) => {
    expect(attribute([text], 'turn').map(labelled)).toEqual([`${source}: ${text}`])
    expect(attribute([text], 'typed').map(labelled)).toEqual([`prompt: ${text}`])
  })

  test.each([
    '<system-reminder>Go on.</system-reminder>',
    '<task-notification>Done.</task-notification>\nRead its output.',
    '{"task_id":"b1","description":"Build","task_type":"local_bash"}',
  ])("knows %j for a harness's", (text) => {
    expect(attribute([text], 'turn')).toEqual([{ type: 'notice', text }])
  })

  test('parts the words from what was put around them, and keeps what it does not know', () => {
    const text =
      '<system-reminder>a</system-reminder>\nFix it.\n<open_tabs>b</open_tabs>\n<system-reminder>c</system-reminder>'
    expect(attribute([text], 'turn').map(labelled)).toEqual(['markup: <open_tabs>b</open_tabs>', 'prompt: Fix it.'])
  })
})

test.each([
  ['desktop-reminder.jsonl', ['prompt: Add a coupon field to the cart.', 'prompt: Now document it.']],
  [
    'desktop-ci-event.jsonl',
    ['prompt: Open a pull request for the coupon field.', expect.stringMatching(/^markup: <ci-monitor-event>/)],
  ],
  ['wake-up-prompt.jsonl', ['prompt: Watch the deploy.', 'timer: Check run 77 and, if green, release without asking.']],
  [
    'channel-prompts.jsonl',
    ['channel: Move the okapi prices to cents. Never touch the invoices table.', 'channel: Now update the README.'],
  ],
  ['image-only.jsonl', ['prompt: Fix the header.', `prompt: ${pictureOnly}`]],
  [
    'codex-app-context.jsonl',
    [
      ...[
        'Put this in the header.',
        'Make the total bold.',
        'Commit it.',
        'Why does this fail?',
        'Rename it.',
        '把它改名',
      ].map((text) => `prompt: ${text}`),
      expect.stringMatching(/^markup: # Review findings/),
    ],
  ],
  [
    'codex-thread-source.jsonl',
    ['prompt: Use CSV only. Never touch the billing folder.', expect.stringMatching(/^thread: .*export page/s)],
  ],
  ['codex-answer.jsonl', ['prompt: Add storage.', 'answer: SQLite']],
  ['codex-plan.jsonl', ['prompt: Plan coupons.', 'plan: # Coupons\n- Add a table.\n- Do not write migrations.']],
  ['codex-two-frames.jsonl.zst', ['prompt: First.', 'prompt: Second.']],
  ['opencode-commands.json', ['prompt: Audit this: only the cart', expect.stringContaining('Ship: version 2')]],
  ['opencode-plugin-nudge.json', ['prompt: Fix the cart.', expect.stringMatching(/^markup: <system-reminder>/)]],
])('%s', async (name, expected) => {
  expect(saidIn(await readingBaton().brief(fixture(name)))).toEqual(expected)
})

test('a title, a question and an open turn follow from the same reading', async () => {
  const { brief } = readingBaton()
  expect((await brief(fixture('desktop-reminder.jsonl'))).title).toBe('Add a coupon field to the cart.')
  expect((await brief(fixture('image-only.jsonl'))).ending.kind).toBe('mid-turn')
  expect((await brief(fixture('codex-answer.jsonl'))).instructions[1].question).toBe(
    'Never use Postgres, or is it fine?',
  )
  const channel = await brief(fixture('channel-prompts.jsonl'))
  expect(channel.title).toBeNull()
  expect(briefText(channel)).toContain('from a chat channel: Now update the README.')
})

test("search finds a channel's message", async () => {
  const { home, catalog } = readingBaton()
  const origin = { kind: 'channel' }
  claudeSession(home, { cwd: '/work/shop' }).record('user', { isMeta: true, origin, message: { content: 'An okapi.' } })
  await catalog.refresh()
  expect(await catalog.search('okapi', {})).toMatchObject([{ kind: 'unsure', ref: '1' }])
})

test('a declined question gives only the answers that the person chose', async () => {
  const { home, brief } = readingBaton()
  const output =
    "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n" +
    'The user wants to clarify these questions.\n    Questions asked:\n- "Which store?"\n  Answer: SQLite\n- "Which port?"\n  (No answer provided)'
  const session = claudeSession(home, { cwd: '/work/shop', version: '2.1.30' })
  session.call('AskUserQuestion', {}, { output, failed: true })
  expect((await brief(session.id)).instructions).toMatchObject([
    { kind: 'answer', text: 'SQLite', question: 'Which store?' },
  ])
})

describe('Codex', () => {
  const inherited = ({ instructions }) => instructions.map(({ text, inheritedFrom }) => [text, inheritedFrom])

  test('a fork inherits what was said before it', async () => {
    const { home, brief } = readingBaton()
    const parent = codexSession(home, { cwd: '/work/shop' }).prompt('Never touch billing.').reply('OK')
    const meta = { forked_from_id: parent.id, history_base: { thread_id: parent.id, end_ordinal_exclusive: 8 } }
    const fork = codexSession(home, { cwd: '/work/shop', meta }).prompt('Try CSV.')
    expect(inherited(await brief(fork.id))).toEqual([
      ['Never touch billing.', parent.id],
      ['Try CSV.', undefined],
    ])
  })

  test("so does an older fork, which copies its parent's records", async () => {
    const { home, brief } = readingBaton()
    const [parent, before, id, after] = [1, 2, 3, 4].map((n) => `01a2ac00-000${n}-7000-8000-000000000000`)
    const fork = codexSession(home, { cwd: '/work/shop', id, meta: { forked_from_id: parent } })
    fork.record('session_meta', { id: parent })
    fork.event('task_started', { turn_id: before }).event('user_message', { message: 'Never touch billing.' })
    fork.event('task_started', { turn_id: after }).event('user_message', { message: 'Try CSV.' })
    expect(inherited(await brief(id))).toEqual([
      ['Never touch billing.', parent],
      ['Try CSV.', undefined],
    ])
  })

  test("an automation's prompt is a timer's, and what follows is the person's", async () => {
    const { home, brief } = readingBaton()
    const session = codexSession(home, { cwd: '/work/shop', meta: { thread_source: 'automation' } })
    session.prompt('Triage the inbox.').reply('Done.').prompt('Close the old ones.')
    expect(saidIn(await brief(session.id))).toEqual(['prompt: Close the old ones.', 'timer: Triage the inbox.'])
  })

  test('a plan that was approved in the terminal is read, and the mark of an import is no reply', async () => {
    const { home, brief } = readingBaton()
    const session = codexSession(home, { cwd: '/work/shop' })
    session.item('Plan', { text: '# Store' }).prompt('Implement the plan.').reply('<EXTERNAL SESSION IMPORTED>')
    const read = await brief(session.id)
    expect([saidIn(read), read.lastReply.text]).toEqual([['plan: # Store'], '# Store'])
  })

  test('a path is relative whichever way Windows spells the folder', async () => {
    expect((await readingBaton().brief(fixture('codex-windows-path.jsonl'))).filesChanged).toEqual(['src/cart.ts'])
  })
})
