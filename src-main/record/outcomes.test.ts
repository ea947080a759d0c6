import { expect, test } from 'vitest'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { Commands } from './commands.ts'
import { judgeCommand } from './outcomes.ts'
import { readPrinted } from './printed.ts'
import { parseSteps } from './shell.ts'

function judge(command, output, exit = 'passed') {
  expect(new Commands().statesResult(command)).toBe(true)
  return judgeCommand(parseSteps(command), exit, readPrinted(command, output, exit === 'failed'))
}

test.each([
  [
    'go test ./...',
    'ok  \tshop/cart\t0.1s\n?   \tshop/cmd\t[no test files]',
    '--- FAIL: TestTotal (0.00s)\nFAIL\nok  \tshop/tax\t0.1s\nFAIL',
  ],
  [
    'npx jest',
    'Test Suites: 2 passed, 2 total\nTests:       9 passed, 9 total',
    'Test Suites: 1 failed, 1 passed, 2 total\nTests:       9 passed, 9 total',
  ],
  [
    'npx vitest run',
    ' \x1b[2mTest Files \x1b[22m \x1b[32m2 passed\x1b[39m (2)\n      Tests  9 passed (9)',
    ' Test Files  2 passed (2)\n      Tests  9 passed (9)\n     Errors  1 error',
  ],
  ['npx mocha', '  9 passing (12ms)', '  8 passing (12ms)\n  1 failing'],
  [
    'npx playwright test',
    'Running 9 tests\n\n  9 passed (3.1s)',
    '  1 failed\n    a.spec.ts:3:1 › pays\n  8 passed (3.1s)',
  ],
  ['bun test', ' 9 pass\n 0 fail', ' 8 pass\n 1 fail'],
  ['node --test', 'ℹ pass 9\nℹ fail 0', '# pass 8\n# fail 1'],
  ['pytest -q', '9 passed, 1 warning in 0.12s', '===== 1 failed, 8 passed in 0.12s ====='],
  ['python -m unittest', 'Ran 9 tests in 0.001s\n\nOK', 'Ran 9 tests in 0.001s\n\nFAILED (failures=1)'],
  [
    'cargo test',
    'test result: ok. 9 passed; 0 failed',
    'test result: ok. 9 passed; 0 failed\ntest result: FAILED. 0 passed; 1 failed',
  ],
  ['mvn test', '[INFO] BUILD SUCCESS', '[ERROR] Tests run: 9, Failures: 0, Errors: 1, Skipped: 0'],
  ['./gradlew test', 'BUILD SUCCESSFUL in 4s', '9 tests completed, 1 failed\nBUILD FAILED in 4s'],
  ['dotnet test', 'Passed!  - Failed:     0, Passed:     9', 'Failed!  - Failed:     1, Passed:     8'],
  ['bundle exec rspec', '9 examples, 0 failures', '0 examples, 0 failures, 1 error occurred outside of examples'],
  [
    'bin/rails test',
    '9 runs, 12 assertions, 0 failures, 0 errors, 0 skips',
    '9 runs, 12 assertions, 0 failures, 1 errors, 0 skips',
  ],
  ['npx tsc --noEmit', '', "src/a.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'."],
  [
    'npm run typecheck',
    '\n> shop@1.0.0 typecheck\n> tsc\n',
    'npm error Lifecycle script `typecheck` failed with error:',
  ],
  ['go vet ./...', '', 'cart/total.go:9:2: unreachable code'],
  ['cargo build', '    Finished `dev` profile [unoptimized] target(s) in 0.5s', 'error[E0308]: mismatched types'],
  ['mypy .', 'Success: no issues found in 3 source files', 'Found 2 errors in 1 file (checked 3 source files)'],
  ['ruff check', 'All checks passed!', 'Found 2 errors.'],
  ['npx eslint .', '✖ 2 problems (0 errors, 2 warnings)', '✖ 2 problems (1 error, 1 warning)'],
  [
    'npx biome check',
    'Checked 9 files in 4ms. No fixes applied.',
    'Checked 9 files in 4ms. No fixes applied.\nFound 1 error.',
  ],
  ['mise run lint', '[lint] 0 issues.', '[lint] 2 issues:\n[lint] * errcheck: 2'],
  ['rubocop', '9 files inspected, no offenses detected', '9 files inspected, 2 offenses detected'],
])('%s is judged by its output when it is piped', (check, passing, failing) => {
  const command = `${check} 2>&1 | tail -20`
  expect([judge(command, passing).outcome, judge(command, failing).outcome]).toEqual(['passed', 'failed'])
})

const ok = 'ok  \tshop/cart\t0.1s'

test.each([
  ['go test ./... | head -2', `${ok}\n${ok}`, 'unknown'],
  ['go test ./... | head -20', `${ok}\n${ok}`, 'passed'],
  ['go test ./... | grep ok', ok, 'unknown'],
  ['go test ./... | grep -v FAIL', ok, 'unknown'],
  ['go test ./... | grep -E "^(ok|FAIL)"', ok, 'passed'],
  ['go test ./... | grep -v "no test files"', ok, 'passed'],
  ['go test ./... | sort | tail -1', ok, 'unknown'],
  ['go test ./... > /tmp/all.txt; grep ok /tmp/all.txt', ok, 'unknown'],
  ['go test ./... > /tmp/all.txt; tail /tmp/all.txt', ok, 'passed'],
  ['timeout 5 go test ./... | tail', ok, 'unknown'],
  ['go test ./... | tail -400', `<persisted-output>\n${ok}`, 'unknown'],
  ['npx vitest run | tail -2', '      Tests  9 passed (9)\n   Duration  1s', 'unknown'],
  ['npx playwright test | tail -2', '    a.spec.ts:3:1 › pays\n  8 passed (3.1s)', 'unknown'],
  ['npm test | tail', 'Done.', 'unknown'],
  ['npm test | tail', '', 'unknown'],
  ['npm run lint | tail', '', 'unknown'],
  ['npx tsc | grep cart', '', 'unknown'],
  ['npm test || true', 'anything', 'unknown'],
  ['npm test; echo "exit: $?"', 'anything\nexit: 1', 'failed'],
  ['npm test | tail; echo "exit: $?"', 'anything\nexit: 0', 'unknown'],
  [`npm test | tail; echo "EXIT=\${PIPESTATUS[0]}"`, 'anything\nEXIT=0', 'passed'],
  ['set -o pipefail; npm test | tail', 'anything', 'passed'],
  ['npm test &', '', 'unknown'],
])('%j that exits with 0 and prints %j: %s', (command, output, outcome) => {
  expect(judge(command, output).outcome).toBe(outcome)
})

test.each([
  ['npm run lint && npm test | tail', 'passed', ' 1 fail', ['passed', 'failed']],
  ['npm run lint && npm test', 'failed', '✖ 1 problem (1 error, 0 warnings)', ['failed', 'unknown']],
  ['npm run lint && npm test', 'failed', ' 1 fail', ['passed', 'failed']],
  ['npm test && git push', 'failed', ' 3 pass\n 0 fail\nrejected', ['passed']],
  [
    'bun test | tail && bun run lint | tail',
    'passed',
    ' 3 pass\n 0 fail\nerror: script "lint" exited with code 1',
    ['passed', 'failed'],
  ],
  ['npm test | grep FAIL', 'failed', '', ['unknown']],
])('each check of %j has its own outcome', (command, exit, output, outcomes) => {
  expect(judge(command, output, exit).runs.map(({ outcome }) => outcome)).toEqual(outcomes)
})

test('a brief has the lines that state an outcome, the error, and no pass for a pipe', async () => {
  const { home, run } = testBaton()
  const noise = `${ok}\n`.repeat(200)
  const session = claudeSession(home, { cwd: '/work/shop' })
    .prompt('Go.')
    .command('go test ./... | tail -300', {
      output: `${noise}--- FAIL: TestTotal (0.00s)\n    total_test.go:9: got 11\nFAIL`,
    })
    .command('./deploy.sh | tail', { output: 'Uploading' })
    .command('git log | head', { output: 'a' })
  const { commands, checks } = await run('brief', { session: session.id })
  expect(commands.map(({ outcome }) => outcome)).toEqual(['failed', 'unknown', 'passed'])
  expect(checks).toMatchObject([
    {
      step: 'go test ./...',
      lines: ['--- FAIL: TestTotal (0.00s)', 'FAIL'],
      error: expect.stringMatching(/^--- FAIL.*\n.*got 11/),
    },
  ])
  const { entries } = await run('show', { session: session.id, at: checks[0].ref })
  expect(entries.find(({ ref }) => ref === checks[0].ref).outcome).toBe('failed')
})

test('errors that passing tests logged do not crowd out the test that failed', () => {
  const logged = 'error: the queue is closed\n      at drain (queue.test.ts:9:3)\n'.repeat(60)
  const passed = '(pass) queue > drains\n'.repeat(20)
  const output = `${logged}${passed}error: expected 3, received 4\n(fail) cart > totals\n 20 pass\n 1 fail`
  expect(readPrinted('bun test', output, true).error).toMatch(/^error: expected 3, received 4\n\(fail\) cart > totals/)
})

test('a cancelled call did not run, and one in the background gets its outcome when it ends', async () => {
  const { home, run } = testBaton()
  const session = claudeSession(home, { cwd: '/work/shop' }).prompt('Go.').command('npm run lint')
  const cancelled = '<tool_use_error>Cancelled: parallel tool call Bash(ls) errored</tool_use_error>'
  const background = (command, backgroundTaskId) =>
    session.call('Bash', { command }, { fields: { toolUseResult: { backgroundTaskId } } })
  const outcomes = async () => (await run('brief', { session: session.id })).checks.map(({ outcome }) => outcome)
  session.call('Bash', { command: 'npm run lint' }, { output: cancelled, failed: true })
  background('npm test | tail', 'b1')
  background('pytest', 'b2')
  expect(await outcomes()).toEqual(['passed', 'unknown', 'unknown'])

  const content = '<task-notification>\n<task-id>b2</task-id>\n<status>failed</status>\n</task-notification>'
  session.raw({ type: 'queue-operation', operation: 'enqueue', content })
  session.call(
    'TaskOutput',
    { task_id: 'b1' },
    { output: '<status>completed</status>\n<exit_code>0</exit_code>\n<output>\n 1 fail\n</output>' },
  )
  expect(await outcomes()).toEqual(['passed', 'failed', 'failed'])
})
