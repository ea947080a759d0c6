import type { CheckKind, ResultLine } from '../agents/events.ts'

/** How a test runner, compiler or linter words its result. Each pattern matches one line, without colours. */
interface Runner {
  /** The kinds of check that the runner serves. A task runner has none: it reports the failure of any task. */
  kinds: CheckKind[]
  failed: RegExp
  passed?: RegExp
  /** The line that it would print last on a failure. A filter that drops this line may have hidden one. */
  failure?: string
  /**
   * A passing line that proves success only if the lines before it are present, since `tail` may have cut a failure.
   */
  passedSoFar?: RegExp
}

const compiles: CheckKind[] = ['build', 'types', 'lint', 'tests']

const runners = {
  go: {
    kinds: ['tests'],
    failed: /^(?:\s*--- FAIL: \S|FAIL(?:\t|$| +\S+ +(?:[\d.]+s|\[\w+ failed\])$)|panic: test timed out)/,
    passed: /^(?:ok\s+\S+\s+(?:[\d.]+s|\(cached\))|PASS$|DONE \d+ tests?(?:, \d+ skipped)? in )/,
    failure: 'FAIL\tpackage',
  },
  gotestsum: { kinds: ['tests'], failed: /^DONE \d+ tests?.*, \d+ (?:failures?|errors?)/ },
  jest: {
    kinds: ['tests'],
    failed: /^(?:(?:Test Suites|Tests): .*\b[1-9]\d* failed| ?FAIL +\S+[./]\S|Jest: .*threshold.* not met)/,
    passed: /^Test Suites: .*\b[1-9]\d* passed/,
    passedSoFar: /^Tests: .*\b[1-9]\d* passed/,
    failure: 'Test Suites: 1 failed, 1 passed, 2 total',
  },
  vitest: {
    kinds: ['tests'],
    failed: /^\s*(?:(?:Test Files|Tests) +[1-9]\d* failed|Errors +[1-9]\d* errors?$)/,
    passed: /^\s*Test Files +[1-9]\d* passed/,
    passedSoFar: /^\s*Tests +[1-9]\d* passed/,
    failure: ' Test Files  1 failed | 1 passed (2)',
  },
  mocha: {
    kinds: ['tests'],
    failed: /^\s+[1-9]\d* failing$/,
    passed: /^\s+[1-9]\d* passing\b/,
    failure: '  1 failing',
  },
  playwright: {
    kinds: ['tests'],
    failed: /^ {2}[1-9]\d* (?:failed|interrupted|did not run)$/,
    passedSoFar: /^ {2}[1-9]\d* passed \([\d.]+m?[smh]\)$/,
    failure: '  1 failed',
  },
  bun: {
    kinds: ['tests'],
    failed: /^(?:\s*[1-9]\d* fail$|\(fail\) |# Unhandled error between tests)/,
    passed: /^\s*0 fail$/,
    failure: ' 1 fail',
  },
  node: { kinds: ['tests'], failed: /^[#ℹ] (?:fail|cancelled) +[1-9]/, passed: /^[#ℹ] fail +0$/, failure: '# fail 1' },
  deno: {
    kinds: ['tests'],
    failed: /^FAILED \| \d+ passed/,
    passed: /^ok \| [1-9]\d* passed/,
    failure: 'FAILED | 1 passed | 1 failed',
  },
  pytest: {
    kinds: ['tests'],
    failed: /^(?:(?:=+ )?(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)(?:, \d+ \w+)* in [\d.]+ ?s|FAILED \S+(?:::|\.py))/,
    passed: /^(?:=+ )?[1-9]\d* passed(?:, \d+ (?:subtests )?\w+)* in [\d.]+ ?s/,
    failure: '=== 1 failed, 1 passed in 1.00s ===',
  },
  unittest: {
    kinds: ['tests'],
    failed: /^FAILED \((?:failures|errors)=/,
    // The runner's "OK" is joined to the line before it, since any script may print that word.
    passed: /^Ran [1-9]\d* tests? in [\d.]+s OK\b/,
    failure: 'FAILED (failures=1)',
  },
  cargo: {
    kinds: ['tests'],
    failed: /^(?:test result: FAILED|test \S+ \.\.\. FAILED|error: (?:(?:doc)?test(?: run)?|\d+ targets?) failed)/,
    passed: /^(?:test result: ok\.|\s*Summary \[.*\] \d+ tests? run: [1-9]\d* passed(?!.*(?:failed|timed out)))/,
    failure: 'test result: FAILED. 1 passed; 1 failed',
  },
  maven: {
    kinds: compiles,
    failed:
      /^(?:\[(?:INFO|ERROR)\] (?:BUILD FAILURE|Failed to execute goal)|(?:\[\w+\] )?Tests run: \d+, Failures: (?:[1-9]|\d+, Errors: [1-9]))/,
    passed: /^\[INFO\] BUILD SUCCESS/,
    passedSoFar: /^(?:\[\w+\] )?Tests run: [1-9]\d*, Failures: 0, Errors: 0, Skipped: \d+$/,
    failure: '[INFO] BUILD FAILURE',
  },
  gradle: {
    kinds: compiles,
    failed: /^(?:BUILD FAILED|FAILURE: Build |\d+ tests? completed, [1-9]\d* failed)/,
    passed: /^BUILD SUCCESSFUL/,
    failure: 'BUILD FAILED in 1s',
  },
  dotnet: {
    kinds: ['tests'],
    failed: /^(?:Failed! +- Failed:|Test Run (?:Failed|Aborted)\.|Test summary: total: \d+, failed: [1-9])/,
    passed: /^(?:Passed! +- Failed: +0|Test Run Successful\.|Test summary: total: [1-9]\d*, failed: 0)/,
    failure: 'Failed!  - Failed:     1, Passed:     1',
  },
  msbuild: {
    kinds: ['build', 'types'],
    failed: /^(?:Build (?:FAILED|failed)|\s+[1-9]\d* Error\(s\)$)/,
    passed: /^(?:Build succeeded|\s+0 Error\(s\)$)/,
    failure: 'Build FAILED. 1 Error(s)',
  },
  rspec: {
    kinds: ['tests'],
    failed: /^\d+ examples?, (?:[1-9]\d* failures?|0 failures.*\d+ errors? occurred)|^rspec \.\/\S+/,
    passed: /^[1-9]\d* examples?, 0 failures/,
    failure: '2 examples, 1 failure',
  },
  minitest: {
    kinds: ['tests'],
    failed: /^\d+ (?:runs|tests), \d+ assertions, (?:[1-9]\d* failures|\d+ failures, [1-9])/,
    passed: /^[1-9]\d* (?:runs|tests), \d+ assertions, 0 failures, 0 errors/,
    failure: '2 runs, 2 assertions, 1 failures, 0 errors',
  },
  phpunit: {
    kinds: ['tests'],
    failed: /^(?:FAILURES|ERRORS)!$/,
    passed: /^OK \([1-9]\d* tests?, \d+ assertions?\)/,
    failure: 'FAILURES!',
  },
  exunit: {
    kinds: ['tests'],
    failed: /^(?:\d+ \w+, )*\d+ tests?, [1-9]\d* failures?/,
    passed: /^(?:\d+ \w+, )*[1-9]\d* tests?, 0 failures/,
    failure: '2 tests, 1 failure',
  },
  ctest: {
    kinds: ['tests'],
    failed: /^\d+% tests passed, [1-9]\d* tests? failed/,
    passed: /^100% tests passed, 0 tests failed/,
    failure: '50% tests passed, 1 tests failed out of 2',
  },
  compiler: {
    kinds: compiles,
    failed:
      /^(?:\S[^:(]*(?:\(\d+,\d+\):|:\d+:\d+ -) error [A-Z]+\d+:|error TS\d+:|\S+:\d+(?::\d+)?: (?:fatal )?error\b|error\[E\d+\]|error: could not compile|(?:vet: )?\S+\.go:\d+:\d+: )/,
  },
  rustc: {
    kinds: ['build', 'types', 'lint'],
    failed: /^error: aborting due to/,
    passed: /^\s+Finished .*target\(s\) in /,
    failure: 'error: could not compile',
  },
  bundler: {
    kinds: ['build'],
    failed: /^(?:error during build:|Failed to compile|✘ \[ERROR\]|[x✗] Build failed|webpack .* with \d+ errors?)/,
    passed: /^(?:✓ built in |webpack .*compiled successfully)/,
    failure: 'error during build:',
  },
  mypy: {
    kinds: ['types', 'lint'],
    failed: /^(?:Found [1-9]\d* errors?\b|[1-9]\d* errors?, \d+ warnings?, )/,
    passed: /^(?:Success: no issues found|0 errors, \d+ warnings?, |Found 0 errors\b)/,
    failure: 'Found 1 error in 1 file',
  },
  eslint: {
    kinds: ['lint'],
    failed: /^(?:✖ \d+ problems? \([1-9]|ESLint found too many warnings)/,
    passed: /^(?:✖ \d+ problems? \(0 errors|✔ No ESLint warnings or errors)/,
    failure: '✖ 1 problem (1 error, 0 warnings)',
  },
  biome: {
    kinds: ['lint'],
    failed: /^\s*[×✖] Some (?:errors|warnings) were emitted/,
    passed: /^Checked [1-9]\d* files? in /,
    failure: 'Found 1 error.',
  },
  golangci: { kinds: ['lint'], failed: /^[1-9]\d* issues:$/, passed: /^0 issues\.$/, failure: '1 issues:' },
  ruff: { kinds: ['lint'], failed: /^Would reformat: /, passed: /^All checks passed!$/, failure: 'Found 1 error.' },
  rubocop: {
    kinds: ['lint'],
    failed: /^\d+ files? inspected, [1-9]\d* offenses? detected(?!, \d+ offenses? corrected)/,
    passed: /^\d+ files? inspected, no offenses detected/,
    failure: '1 file inspected, 1 offense detected',
  },
  task: {
    kinds: [],
    failed:
      /^\s*(?:ERROR task failed|ELIFECYCLE |ERR_PNPM_RECURSIVE_\w*_FAIL|npm (?:ERR!|error) (?:code [1-9]|Lifecycle script|Test failed|Missing script)|error: script ".*" exited with code|error Command failed with exit code|make(?:\[\d+\])?: \*\*\* .*(?:Error|Stop)|error: Recipe .* failed|task: Failed to run task|Exited with code [1-9]|ERROR +run failed)/,
  },
} satisfies Record<string, Runner>

export type RunnerName = keyof typeof runners

export const runnerNamed = (name: string): Runner => runners[name as RunnerName] ?? runners.task

const all = Object.entries(runners) as [RunnerName, Runner][]
const statesAnything = new RegExp(
  all
    .flatMap(([, { failed, passed, passedSoFar }]) => [failed, passed, passedSoFar].flatMap((one) => one?.source ?? []))
    .join('|'),
)

/** The result that a line of output states, if a runner printed the line. */
export function resultIn(line: string): Omit<ResultLine, 'line'> | undefined {
  if (!statesAnything.test(line)) return undefined
  for (const says of ['failed', 'passed', 'passedSoFar'] as const) {
    const [runner] = all.find(([, patterns]) => patterns[says]?.test(line)) ?? []
    if (runner) return { runner, says }
  }
  return undefined
}
