import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { changedFiles } from './record.ts'
import { writesOf } from './writes.ts'

test.each([
  ['echo a > a.ts && git mv b.ts c.ts && rm d.ts', 'passed', ['/shop/a.ts', '/shop/b.ts', '/shop/c.ts', '/shop/d.ts']],
  ['cat > a.py <<EOF\nx\nEOF\npytest | tee result.txt', 'failed', ['/shop/a.py']],
  ['sed -i s/a/b/ a.ts', 'failed', []],
  ['rm a.ts', 'rejected', []],
  ['echo x > /tmp/a.ts; rm *.orig; git rm --cached a.ts', 'passed', []],
])('%j, which %s, wrote %j', (command, outcome, files) => {
  expect(writesOf({ at: 1, tool: 'Bash', cwd: '/shop', command, outcome })).toEqual(files)
})

test.each(['/dev/null', 'NUL', '$null'])('%s is no changed file on Windows', (device) => {
  const call = { at: 1, tool: 'Bash', cwd: 'C:\\shop', command: `make clean > ${device}`, outcome: 'passed' }
  expect(writesOf(call)).toEqual([])
})

test("the record, the brief and the index agree on what changed, with an MCP server's edits", async () => {
  const { home, baton, run } = testBaton()
  const session = claudeSession(home, { cwd: '/shop' }).prompt('Fix the cart.').command('npm test')
  session.call('mcp__filesystem__edit_file', { path: '/shop/cart.js', edits: [] }).command('echo 5 > rate.txt')
  session.call('mcp__github__create_or_update_file', { owner: 'a', repo: 'b', path: 'remote.js' })
  await run('index')
  expect(baton.catalog.edits({ id: session.id })[0].files).toEqual(['/shop/cart.js', '/shop/rate.txt'])
  expect(changedFiles(await baton.catalog.record(baton.catalog.get(session.id)))).toEqual(['rate.txt', 'cart.js'])
  expect(await run('brief', { session: session.id })).toMatchObject({
    filesChanged: ['cart.js'],
    filesChangedByShell: ['rate.txt'],
    checks: [{ outcome: 'passed', editedSince: ['cart.js', 'rate.txt'] }],
  })
})

test('the record keeps a name that looks like a secret, and the brief shows none', async () => {
  const { home, baton, run } = testBaton()
  const key = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`
  const session = claudeSession(home, { cwd: '/shop' }).prompt(`Use ${key}`).edit(`${key}.ts`)
  session.command(`TOKEN=${key} npm test`).command(`./deploy ${key}`).todos([key]).reply(key)
  expect(JSON.stringify(await run('brief', { session: session.id }))).not.toContain(key)
  expect(changedFiles(await baton.catalog.record(baton.catalog.get(session.id)))).toEqual([`${key}.ts`])
})

test('outside git, a checkpoint holds a file that the shell wrote', async () => {
  const { home, run } = testBaton()
  const cwd = dirname(home.write(join(home.folder, 'notes/rate.txt'), '5\n'))
  const session = claudeSession(home, { cwd }).prompt('Set the rate.').command('echo 5 > rate.txt').reply('Set.')
  const { id } = await run('checkpoint', { session: session.id })
  expect(JSON.stringify((await run('checkpoints show', { checkpoint: id })).diff)).toContain('rate.txt')
})
