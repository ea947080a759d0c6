import { readFileSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { checksIn } from './checks.ts'
import { filesWritten, parseSteps } from './shell.ts'

test.each([
  ['npm test', 'tests'],
  ['cd web && CI=1 pnpm run test:unit -- cart 2>&1', 'tests'],
  ['timeout 60 python -m pytest -k "a or b; c"', 'tests'],
  ['node test/cart.js', 'tests'],
  ['node_modules/.bin/vitest run', 'tests'],
  ['./gradlew test', 'tests'],
  ['cargo clippy', 'lint'],
  ['npx tsc --noEmit', 'types'],
  ['npm run typecheck', 'types'],
  ['make', 'build'],
  ['go build ./...', 'build'],
  ['npm install vitest', undefined],
  ['cat test.js', undefined],
  ['test -f a', undefined],
  ['git commit -m "fix; npm test"', undefined],
  ['cat > run.sh <<EOF\nnpm test\nEOF', undefined],
  ['tsc --version', undefined],
  ['bash -lc "cd api && uv run pytest -q"', 'tests'],
  ['pnpm --filter test build', 'build'],
  ['docker compose exec api pytest', 'tests'],
  ['docker stop e2e-test-worker', undefined],
  ['go run ./cmd/tool test', undefined],
  ['for app in api web; do npm test -w $app; done', 'tests'],
])('%j is a check of kind %s', (command, kind) => {
  expect(checksIn(command).map((run) => run.kind)).toEqual(kind ? [kind] : [])
})

test.each([
  ["sed -i 's/a > b/c/' src/a.ts", ['src/a.ts']],
  ['cat > src/a.ts <<EOF\nx > y\nEOF', ['src/a.ts']],
  ["cat <<'EOF' >> 'b.md'\ntext\nEOF", ['b.md']],
  ['echo x | tee -a c.txt', ['c.txt']],
  ['sed -i s/x/y/ a.ts b.ts', ['a.ts', 'b.ts']],
  ["sed -i '' -e s/x/y/ -e s/y/z/ 'my file.ts'", ['my file.ts']],
  ['cd web && perl -pi -e s/x/y/ "src/a b.ts"', ['web/src/a b.ts']],
  ['sed -n 1,5p a.ts 2>&1', []],
  ['node -e "a => b"', []],
])('%j plainly writes %j', (command, files) => {
  expect(parseSteps(command).flatMap(filesWritten)).toEqual(files)
})

test('a brief gives the last run of each check, and what was edited after it', async () => {
  const { home, run } = testBaton()
  const session = claudeSession(home, { cwd: '/work/shop' }).prompt('Go.')
  session.command('npm test', { failed: true }).edit('a.ts').command('npm test').edit('b.ts').command('npm run lint')
  home.clock.offset += 1000
  session.subagent('Help').edit('c.ts')
  home.clock.offset += 1000
  session.command('npm run build | tail').command('tsc || true').command('pytest', { pending: true })
  session.command('sed -i s/a/b/ d.ts && go vet')
  const { checks, text } = await run('brief', { session: session.id })
  expect(checks.map(({ command, outcome, editedSince }) => [command, outcome, editedSince])).toEqual([
    ['npm test', 'passed', ['b.ts', 'c.ts', 'd.ts']],
    ['npm run lint', 'passed', ['c.ts', 'd.ts']],
    ['npm run build | tail', 'unknown', ['d.ts']],
    ['tsc || true', 'unknown', ['d.ts']],
    ['pytest', 'unknown', ['d.ts']],
    ['sed -i s/a/b/ d.ts && go vet', 'passed', []],
  ])
  expect(text).toContain('npm test passed, 3 files edited since')
})

test('a line full of << is parsed at once', () => {
  const command = `printf '${'  std::cout << total << std::endl;\\n'.repeat(2000)}' > main.cpp`
  expect(parseSteps(command).flatMap(filesWritten)).toEqual(['main.cpp'])
})

test.each(['npm test; ', 'npm test | ', 'env ', '( ', '$(', '{ ', 'a && ', 'if a; then '])(
  'a brief can be made of a command of %j many times over',
  async (piece) => {
    const { home, run } = testBaton()
    const session = claudeSession(home, { cwd: '/work/shop' })
      .prompt('Go.')
      .command(`${piece.repeat(20_000)}x`)
    expect((await run('brief', { session: session.id })).commands).toHaveLength(1)
  },
)

async function verdictOnAllTests(act) {
  const { home, run } = testBaton()
  const session = claudeSession(home, { cwd: '/work/shop' }).prompt('Go.')
  act(session)
  const document = { objective: 'Coupons', state: [{ text: 'All tests pass.', status: 'done' }], next: 'Ship src/a.ts' }
  return (await run('handoff check', { session: session.id, document })).statements[0].verdict
}

const failed = { failed: true }
const inFolder = (session, cwd, command, options?) => {
  const { length } = readFileSync(session.file, 'utf8')
  session.command(command, options)
  const text = readFileSync(session.file, 'utf8')
  writeFileSync(session.file, text.slice(0, length) + text.slice(length).replaceAll('"/work/shop"', `"${cwd}"`))
  return session
}

test.each([
  [
    'one file passed after all failed',
    (s) => s.command('npm test', failed).command('npm test -- a.test.js'),
    'contradicted',
  ],
  ['all passed after one file failed', (s) => s.command('npm test -- a.test.js', failed).command('npm test'), 'proven'],
  ['only one file was ever run', (s) => s.command('npm test -- a.test.js'), 'unverified'],
  [
    'another folder passed',
    (s) => s.command('cd api && npm test', failed).command('cd web && npm test'),
    'contradicted',
  ],
  [
    'the shell had moved to another folder',
    (s) => inFolder(s, '/work/shop/api', 'npm test', failed).command('npm test'),
    'contradicted',
  ],
  [
    'that folder passed later',
    (s) => s.command('cd api && npm test', failed).command('cd /work/shop/api/ && npm run test'),
    'proven',
  ],
  ['another suite failed', (s) => s.command('npm run test:e2e', failed).command('npm test'), 'contradicted'],
  ['the same command edited afterwards', (s) => s.command('npm test && sed -i s/a/b/ src/a.ts'), 'stale'],
  ['a shell edited by absolute path', (s) => s.command('npm test').command('echo x >> /work/shop/src/a.ts'), 'stale'],
  ["only git's lock was removed", (s) => s.command('npm test').command('rm .git/index.lock'), 'proven'],
  [
    'only logs were written',
    (s) => s.command('npm test > out.txt').command('echo x > /tmp/a.ts 2> /dev/null'),
    'proven',
  ],
  ...[
    'pytest --collect-only',
    'cargo test --no-run',
    'mvn verify -DskipTests',
    'go test -c ./cart',
    'npx jest --listTests',
  ].map((idle) => [
    `only \`${idle}\` followed a failure`,
    (s) => s.command(`${idle.split(/ -/)[0]} cart`, failed).command(idle),
    'contradicted',
  ]),
  ...[
    '',
    'no tests ran in 0.01s',
    'ok  \tshop/cart\t0.1s [no tests to run]',
    'running 0 tests\n\ntest result: ok. 0 passed; 0 failed',
    'Ran 0 tests in 0.000s\n\nOK',
    '[INFO] Tests are skipped.\n[INFO] BUILD SUCCESS',
  ].map((output) => [
    `a run printed ${JSON.stringify(output)}`,
    (s) => s.command('make test', { output }),
    'unverified',
  ]),
  ...['git reset --hard HEAD~1', 'python3 fix.py', 'npx eslint --fix .', 'rm -rf src', 'sed -i s/a/b/ src/*.ts'].map(
    (later) => [`\`${later}\` ran later`, (s) => s.command('npm test').command(later), 'stale'],
  ),
  ['an unknown tool was called later', (s) => s.command('npm test').call('mcp__ide__refactor', {}), 'stale'],
  ['a subagent left no transcript', (s) => s.command('npm test').call('Agent', { description: 'Tidy' }), 'stale'],
  [
    'only steps that change no file followed',
    (s) =>
      s
        .command('npm test')
        .command('git add -A && git commit -m x && git push && gh pr create --fill')
        .command('npm run lint')
        .call('Grep', { pattern: 'x' })
        .call('mcp__linear__get_issue', {})
        .call('mcp__baton__handoff_draft', {}),
    'proven',
  ],
  [
    'a pipe hid a failure',
    (s) => s.command('go test ./... | tail', { output: 'FAIL\tshop/cart\t0.1s\nFAIL' }),
    'contradicted',
  ],
])('"All tests pass", where %s', async (_, act, verdict) => {
  expect(await verdictOnAllTests(act)).toBe(verdict)
})
