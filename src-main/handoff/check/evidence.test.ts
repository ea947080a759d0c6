import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { handoffScene } from '../../testing/handoff.ts'

const done = (text, ...evidence) => ({ status: 'done', text, evidence })
const verdicts = ({ statements }) => statements.map(({ verdict }) => verdict)

test('"tests pass" follows the last run, whatever it cites', async () => {
  const { session, check, handoff } = handoffScene()
  const judge = async () => (await check({ state: [done('The tests pass.', 'file:src/cart.js')] })).statements[0]
  expect(await judge()).toMatchObject({ verdict: 'unverified', lacksEvidence: true })

  session.command('npm test')
  const proven = await judge()
  expect(proven).toMatchObject({ verdict: 'proven', lacksEvidence: false })
  const excerpts = await handoff('proof', { proof: proven.evidence[0].proof })
  expect(excerpts.find(({ cited }) => cited).text).toContain('npm test')

  session.edit('src/cart.js')
  expect(await judge()).toMatchObject({ verdict: 'stale', reason: expect.stringContaining('src/cart.js') })
  session.command('npm test', { failed: true })
  expect((await judge()).verdict).toBe('contradicted')
  session.command('npm test | tail -3')
  expect((await judge()).verdict).toBe('unverified')
})

test('a report on a part of the tests is judged by the run that it cites', async () => {
  const { session, check } = handoffScene()
  session.command('npm run lint && npm test').command('npm run e2e', { failed: true })
  const state = [
    done('The unit tests pass.', 'run:npm test'),
    done('All tests pass.', 'run:npm test'),
    done('Lint is clean.'),
    { status: 'blocked', text: 'The browser suite fails.', evidence: ['run:npm run e2e'] },
    { status: 'blocked', text: 'The unit suite fails.', evidence: ['run:npm test'] },
  ]
  expect(verdicts(await check({ state }))).toEqual(['proven', 'contradicted', 'proven', 'proven', 'contradicted'])
})

test('a missing source spoils only what cites it', async () => {
  const { home, cwd, check } = handoffScene()
  home.write(join(home.folder, 'private.txt'), 'private\n')
  const missing = ['commit:0123456789', 'commit:--all', 'file:gone.js', 'src/cart.js:3', '../private.txt', 'run:make']
  const state = [
    done('Started.', `commit:${home.git(cwd, 'rev-parse', 'HEAD')}`),
    done('The total is exported.', 'src/cart.js:2'),
    ...[...missing, 'transcript:99999999'].map((citation) => done('It is finished.', citation)),
  ]
  const checked = await check({ state })
  expect(verdicts(checked)).toEqual(['proven', 'proven', ...Array(7).fill('unverified')])
  expect(checked.findings.map(({ code }) => code)).toEqual(Array(7).fill('no-evidence'))
  expect(checked.ok).toBe(true)
})

test('evidence goes stale when its file changes or its commit leaves the branch', async () => {
  const { home, cwd, commit, handoff } = handoffScene()
  home.git(cwd, 'commit', '--allow-empty', '-m', 'Add coupons')
  const sha = home.git(cwd, 'rev-parse', 'HEAD')
  await commit({ state: [done('Coupons are in.', `commit:${sha}`), done('The cart is a list.', 'file:src/cart.js:1')] })
  expect(verdicts(await handoff('show'))).toEqual(['proven', 'proven'])

  home.git(cwd, 'reset', '--hard', 'HEAD~')
  home.write(join(cwd, 'src/cart.js'), 'export const cart = new Map()\n')
  expect(verdicts(await handoff('show'))).toEqual(['stale', 'stale'])
  rmSync(cwd, { recursive: true })
  expect(verdicts(await handoff('show'))).toEqual(['unverified', 'unverified'])
})

test('a proof shows the cited line, but no secret and nothing outside the project', async () => {
  const { home, cwd, handoff } = handoffScene()
  const excerpts = await handoff('proof', { proof: { kind: 'file', path: 'src/cart.js', line: 2 } })
  expect(excerpts.filter(({ cited }) => cited)).toEqual([{ label: '2', text: 'export const total = 0', cited: true }])
  const key = `-----BEGIN PRIVATE KEY-----\n${`${'MIIEvQIBADANBgkq'.repeat(4)}\n`.repeat(3)}-----END PRIVATE KEY-----`
  home.write(join(cwd, 'notes.md'), `Café €\n${key}\nThe end\n`)
  const notes = await handoff('proof', { proof: { kind: 'file', path: 'notes.md', line: 7 } })
  expect(JSON.stringify(notes)).not.toContain('MIIE')
  expect([notes[0].text, notes.find(({ cited }) => cited).text]).toEqual(['Café €', 'The end'])
  const path = home.write(join(home.folder, 'private.txt'), 'private\n')
  await expect(handoff('proof', { proof: { kind: 'file', path } })).rejects.toThrow('not a readable file')
})

test('a proof names the check that its statement is about, where two share a line', async () => {
  const { session, handoff } = handoffScene()
  session.command('npm run lint; npm test', { failed: true, output: '0 issues.\n  1 failing' }).reply('Ran both.')
  const { statements } = await handoff('show')
  expect(statements.map(({ text, verdict, reason }) => [text, verdict, reason])).toEqual([
    ['Ran `npm run lint`, with no failure.', 'proven', 'the last run of `npm run lint` passed'],
    ['`npm test` failed at its last run.', 'proven', 'the last run of `npm test` failed'],
  ])
})
