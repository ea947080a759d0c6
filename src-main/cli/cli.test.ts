import { expect, test } from 'vitest'
import { operations } from '../api/operations.ts'
import { testTeam } from '../testing/team.ts'
import { loadOperations } from './commands.ts'

test('exit codes tell done, refused and wrong usage apart, and only results go to stdout', async () => {
  const { home } = testTeam()
  const [done, refused, ...wrong] = await Promise.all(
    [
      ['status'],
      ['inbox', '--as', 'nobody#2345'],
      ['claim', 'src'],
      ['no-such-command'],
      ['relief', 'request', 'x', '--reason', 'bored'],
    ].map((args) => home.cli([...args, '--json'])),
  )
  expect([done.code, JSON.parse(done.stdout).instances, done.stderr]).toEqual([0, [], ''])
  expect(refused).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining('nobody#2345') })
  for (const result of wrong) expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(/\w/) })
})

test.each(['- a bullet', '-h is short for help', '--force is needed', '-5', '\x1b]0;title\x07$(rm -rf .)'])(
  'the text %j is kept as typed, and cannot drive the terminal',
  async (text) => {
    const { home, joinSession, run } = testTeam()
    const { id } = await joinSession()
    await home.json(['note', 'add', text, '--as', id])
    expect((await run('note list', { as: id }))[0].text).toBe(text)
    expect((await home.cli(['note', 'list', '--as', id])).stdout).not.toContain('\x1b')
  },
)

test("inside an agent's shell the session is its own, and a person's commands are refused", async () => {
  const { home, joinSession, cwd } = testTeam()
  const { id, session } = await joinSession()
  const inside = { cwd: `${cwd}/src`, env: { CLAUDECODE: '1', CLAUDE_CODE_SESSION_ID: session.id } }
  expect(await home.json(['claim', 'cart.ts'], inside)).toEqual({ target: 'src/cart.ts', holder: id })
  const relief = await home.json(['relief', 'request'], inside)
  const { code, stderr } = await home.cli(['relief', 'approve', relief.id, '--yes'], inside)
  expect([code, stderr]).toEqual([1, expect.stringContaining('Only a person')])
})

test('with nobody to ask and no --yes, an approval shows its review and changes nothing', async () => {
  const { home, joinSession, run } = testTeam()
  const { id } = await run('relief request', { instance: (await joinSession()).id })
  const { code, stderr } = await home.cli(['relief', 'approve', id])
  expect([code, stderr]).toEqual([1, expect.stringMatching(/Add coupons to the cart.*--yes/s)])
  expect((await run('relief list'))[0].state).toBe('requested')
})

test('every command is among those that load for its first word', async () => {
  for (const name of operations.keys()) expect([...(await loadOperations(name.split(' ')[0])).keys()]).toContain(name)
})
