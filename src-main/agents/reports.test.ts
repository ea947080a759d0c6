import { expect, test } from 'vitest'
import { answerIn, reportsIn } from './reports.ts'

const task = (inner) => `<task-notification>\n<task-id>a1</task-id>\n${inner}\n</task-notification>`

test.each([
  [
    `${task('<status>completed</status><summary>Audit</summary><result>It has a <summary>x</summary> and </result>.</result>')}\nSee a1.output`,
    [{ title: 'Audit', text: 'It has a <summary>x</summary> and </result>.', form: 'markdown', failed: false }],
  ],
  [
    `${task('<status>failed</status><summary>One</summary>')}\n${task('<summary>Two</summary><result>{"n":1.0}</result>')}`,
    [
      { title: 'One', text: '', failed: true },
      { title: 'Two', text: '````json\n{\n  "n": 1.0\n}\n````' },
    ],
  ],
  [
    '<subagent_notification>\n{"status":{"completed":"Two\\nlines"}}\n</subagent_notification>',
    [{ text: 'Two\nlines' }],
  ],
  ['<teammate-message teammate_id="qa">Green.</teammate-message>', [{ title: 'From qa', text: 'Green.' }]],
  [
    '<bash-stdout>\x1b[1mok\x1b[0m</bash-stdout><bash-stderr>late</bash-stderr>',
    [{ text: 'ok\nlate', form: 'output' }],
  ],
  ['<order-placed>7</order-placed>', []],
])('reads %j', (text, reports) => {
  expect(reportsIn(text)).toMatchObject(reports)
})

test("a subagent's answer loses what its agent put around it", () => {
  expect(answerIn('task_id: ses_1\n\n<task_result>\n# Found\n</task_result>').text).toBe('# Found')
  expect(answerIn('# Found\nagentId: a1 (to resume)\n<usage>tokens: 5</usage>').text).toBe('# Found')
})
