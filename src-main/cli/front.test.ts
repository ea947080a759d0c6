import { expect, test } from 'vitest'
import { operations } from '../api/operations.ts'
import { testTeam } from '../testing/team.ts'

test('the help fits one screen, and names every command', async () => {
  const { stdout } = await testTeam().home.cli(['--help'])
  const lines = stdout.trimEnd().split('\n')
  expect(lines.length).toBeLessThanOrEqual(24)
  expect(lines.filter((line) => line.length > 80)).toEqual([])
  const listed = lines.filter((line) => line.startsWith('  ')).flatMap((line) => line.trim().split(/\s+/))
  const names = [...operations].flatMap(([name, { hidden }]) => (hidden ? [] : name.split(' ')[0]))
  expect(listed).toEqual(expect.arrayContaining([...names, 'hook', 'mcp']))
})

test('alone, it shows the board and the next command', async () => {
  const { home, joinSession, run } = testTeam()
  expect(await home.cli([])).toMatchObject({ code: 0, stdout: expect.stringMatching(/No agent.*`baton setup`/s) })
  const { id, session } = await joinSession()
  await run('relief request', { instance: id })
  expect((await home.cli([])).stdout).toMatch(new RegExp(`Add coupons.*\`baton pass ${session.id}\``, 's'))
  expect((await home.json([])).rows).toMatchObject([{ instance: id }])
})

test('a wrong choice is answered with the right ones', async () => {
  const { code, stderr } = await testTeam().home.cli(['sessions', '--agent', 'claude'])
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(/^baton: The agent cannot be "claude". Choose claude-code, /),
  ])
})

test('an approval needs no id when one request waits, and takes a session or an instance', async () => {
  const { joinSession, run } = testTeam()
  const approve = (id?) => run('relief approve', { id, yes: true, launch: false })
  await expect(approve()).rejects.toThrow('No request waits')
  const [a, b, c] = [await joinSession('a'), await joinSession('b'), await joinSession('c')]
  await expect(approve(a.session.id)).rejects.toThrow(`No request waits for ${a.session.id}`)
  await expect(approve('nothing')).rejects.toThrow('There is no relief "nothing"')
  for (const { id } of [a, b, c]) await run('relief request', { instance: id })
  await expect(approve()).rejects.toThrow(new RegExp(`Several.*${a.id}.*${c.id}`, 's'))
  expect((await approve(b.session.id.slice(0, 8))).predecessor).toBe(b.id)
  expect((await approve(c.id)).predecessor).toBe(c.id)
  expect((await approve()).predecessor).toBe(a.id)
})

test('approve-all with a cause leaves the other requests alone', async () => {
  const { joinSession, run } = testTeam()
  const [limited, healthy] = [await joinSession('a'), await joinSession('b')]
  await run('relief request', { instance: healthy.id })
  limited.session.prompt('Go on').usageLimit()
  const approved = await run('relief approve-all', { cause: ['usage-limit'], yes: true, launch: false })
  expect(approved.map(({ predecessor }) => predecessor)).toEqual([limited.id])
  await expect(run('relief approve-all', { ids: ['x'], cause: ['died'] })).rejects.toThrow('not both')
})

test("a message does not come back to its sender, and an agent writes in no other's name", async () => {
  const { joinSession, relieve, run, inbox } = testTeam()
  const [old, other] = [await joinSession('a'), await joinSession('b')]
  const { successor } = await relieve(old.id)
  await expect(run('send', { to: old.id, text: 'Why?', as: successor })).rejects.toThrow('would come back')
  await expect(run('send', { to: 'b', text: 'Hi', as: successor }, other.asAgent)).rejects.toThrow('in its name')
  await expect(run('note add', { text: 'Hi', as: successor }, other.asAgent)).rejects.toThrow('in its name')
  await run('send', { to: old.id, text: 'For whoever has it', as: other.id }, other.asAgent)
  expect(await inbox(successor)).toEqual(['For whoever has it'])
})

test('zero counts, reason codes and the lead of a lone instance are not shown', async () => {
  const { joinSession, run, text } = testTeam()
  const { id, session } = await joinSession()
  const relief = await run('relief request', { instance: id, reason: ['host_context_budget'] })
  const shown = async () =>
    [
      await text('status'),
      await text('whoami', { session: session.id }),
      await text('relief show', { id: relief.id }),
    ].join('\n')
  expect(await shown()).not.toMatch(/\b0 [a-z]|\blead\b|host_context/i)
  await joinSession('coder', { sibling: true })
  expect((await shown()).match(/\blead\b/gi)).toHaveLength(3)
})
