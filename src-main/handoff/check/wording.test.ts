import { expect, test } from 'vitest'
import { leaningPhrase, reportedSuccesses } from './wording.ts'

test.each([
  'continue above',
  'Continue above.',
  'Continue from above and then deploy',
  'See above for details',
  'See the conversation above',
  'Continue the previous work',
  'Continue the previous work on the parser',
  'As discussed earlier the parser needs a rewrite',
  'Use the approach as discussed earlier.',
  'Do what we discussed',
  'As discussed, use the cache',
  'Fix the bug mentioned above',
  'Apply the above to the cart',
  'As previously mentioned, it leaks',
  'Pick up where we left off',
  'Same as above',
  'Continue the work described above.',
  'As mentioned above the parser leaks',
  'Follow the plan we agreed on earlier',
  'Continue with the plan from earlier',
  'It came up earlier in this conversation',
  'Continue   as\nbefore',
  '"continue above"',
  "Don't stop, continue above, it's fine",
  '继续上面的工作',
])('leans on the old conversation: %s', (text) => {
  expect(leaningPhrase(text)).toBeDefined()
})

test.each([
  'Reject values above 10',
  'Retries continue above 500 requests a second',
  'Keep the banner above the fold',
  'Put the comment above the function',
  'Drop messages above 256 KB',
  'Drop messages above the size limit',
  'Show the discussion above replies',
  'Finish the last task.',
  'Supports Node 20 and above',
  'The above-average latency comes from DNS',
  'Earlier releases wrote a BOM',
  'Do it as described earlier in docs/design.md',
  'As discussed in RFC 9110, a GET has no body',
  'Ship it as agreed before the release',
  'Resume the previous session when the app starts',
  'The output is the same as before',
  'Continue the migration in db/004.sql',
  'The person said "continue above", meaning the cart',
  'The checker must refuse `as discussed earlier`',
])('is an ordinary use of such words: %s', (text) => {
  expect(leaningPhrase(text)).toBeUndefined()
})

test.each([
  ['Tests pass', ['tests']],
  ['All 42 tests passed with no failures.', ['tests']],
  ['Coupons apply; lint and tests are green', ['tests', 'lint']],
  ['The build succeeds, but the tests fail', ['build']],
  ['tsc is clean', ['types']],
  ['Fixed the failing import, and the tests pass', ['tests']],
  ['No new dependencies, all tests pass', ['tests']],
  ['Error handling added and tests pass', ['tests']],
  ['Added tests for the green button', []],
  ['Successfully added tests', []],
  ['The build passes flags to tsc', []],
  ['The tests do not pass', []],
  ["Tests don't pass yet", []],
  ['Make the tests pass', []],
  ['Merge once the tests pass', []],
  ['3 tests pass, 2 fail', []],
  ['The test passes a null cart', []],
])('%s reports %j as passing', (text, kinds) => {
  expect(reportedSuccesses(text).map(({ kind }) => kind)).toEqual(kinds)
})

test.each([
  ['Apply the fix from my previous message', true],
  ['Use the query in my last reply, then rerun the tests.', true],
  ['Take the schema from the previous response.', true],
  ['Apply the patch I suggested earlier.', true],
  ['Run the script I just posted.', true],
  ['Retry from the last message in the queue.', false],
  ['Show the previous message when the person presses Up.', false],
])('%j leans on the conversation: %s', (text, leans) => {
  expect(leaningPhrase(text) !== undefined).toBe(leans)
})
