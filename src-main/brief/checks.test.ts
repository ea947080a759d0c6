import { expect, test } from 'vitest'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { checksIn, writesIn } from './checks.ts'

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

test.each([
  ["sed -i 's/a > b/c/' src/a.ts", ['src/a.ts']],
  ['cat > src/a.ts <<EOF\nx > y\nEOF', ['src/a.ts']],
  ["cat <<'EOF' >> 'b.md'\ntext\nEOF", ['b.md']],
  ['echo x | tee -a c.txt', ['c.txt']],
  ['npm test > run.log 2>&1', []],
  ['sed -n 1,5p a.ts 2>/dev/null', []],
  ['node -e "a => b"', []],
])('%j plainly writes %j', (command, files) => {
  expect(writesIn(command)).toEqual(files)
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
