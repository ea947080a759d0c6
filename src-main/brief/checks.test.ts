import { expect, test } from 'vitest'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { checksIn } from './checks.ts'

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
])('%j is a check of kind %s', (command, kind) => {
  expect(checksIn(command).map((run) => run.kind)).toEqual(kind ? [kind] : [])
})

test('a brief gives the last run of each check, and what was edited after it', async () => {
  const { home, run } = testBaton()
  const session = claudeSession(home, { cwd: '/work/shop' }).prompt('Go.')
  session.command('npm test', { failed: true }).edit('a.ts').command('npm test').edit('b.ts').command('npm run lint')
  home.clock.offset += 1000
  session.subagent('Help').edit('c.ts')
  home.clock.offset += 1000
  session.command('npm run build | tail').command('tsc || true').command('pytest', { pending: true })
  const { checks, text } = await run('brief', { session: session.id })
  expect(checks.map(({ command, outcome, editedSince }) => [command, outcome, editedSince])).toEqual([
    ['npm test', 'passed', ['b.ts', 'c.ts']],
    ['npm run lint', 'passed', ['c.ts']],
    ['npm run build | tail', 'unknown', []],
    ['tsc || true', 'unknown', []],
    ['pytest', 'unknown', []],
  ])
  expect(text).toContain('npm test passed, 2 files edited since')
})
