import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { claudeSession } from '../testing/claude-session.ts'
import { testTeam } from '../testing/team.ts'

const fixture = (name) => join(import.meta.dirname, 'fixtures', name)

test.each([
  ['broken-chain.jsonl', 'only what follows'],
  ['open-call.jsonl', 'a tool call with no result'],
])('export and resume warn of %s', async (name, warning) => {
  const { text, cwd } = testTeam()
  expect(await text('export', { session: fixture(name), output: join(cwd, 'a.baton'), yes: true })).toContain(warning)
  expect(await text('resume', { session: fixture(name), cwd, launch: false })).toContain(warning)
})

test('the warning goes once the call has its result', async () => {
  const { home, baton, cwd } = testTeam()
  const call = { id: 'msg_1', content: [{ type: 'tool_use', id: 'toolu_1', name: 'Read', input: {} }] }
  const session = claudeSession(home, { cwd }).prompt('Go on.').record('assistant', { message: call })
  const warning = async () => (await baton.catalog.find(session.id, cwd)).resumeWarning
  expect(await warning()).toContain('no result')
  session.record('user', { message: { content: [{ type: 'tool_result', tool_use_id: 'toolu_1', content: '' }] } })
  expect(await warning()).toBeNull()
})

test('doctor names a diverged copy and a file with the records of another session, but no mere earlier copy', async () => {
  const { home, run } = testTeam()
  const folder = join(home.folder, '.claude/projects/-home-dev-shop')
  cpSync(fixture('conflict-copies'), folder, { recursive: true })
  const original = join(folder, '11111111-1111-4111-8111-111111111111.jsonl')
  home.write(original.replace('.jsonl', ' (1).jsonl'), readFileSync(original).subarray(0, 500))
  const { message } = (await run('doctor')).checks.find(({ name }) => name === 'Sessions')
  expect(message.split('\n')).toEqual([
    '1 file cannot be read:',
    expect.stringMatching(/sync-conflict.* has diverged/),
    expect.stringMatching(/222222222222\.jsonl holds the records of session 33333333/),
  ])
})

test('JSON on the command line holds no half of a surrogate pair', async () => {
  const { instructions } = await testTeam().home.json(['brief', fixture('lone-surrogate.jsonl')])
  expect(instructions[0].text).toBe('Keep \ufffd this.')
})
