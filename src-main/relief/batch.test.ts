import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { testTeam } from '../testing/team.ts'

/** Three sessions that one limit has stopped, and a second profile that is free. */
async function stoppedByOneLimit() {
  const team = testTeam()
  const { home, run, joinSession } = team
  mkdirSync(join(home.folder, 'spare'))
  home.write(join(home.folder, '.local/bin/claude'), '')
  const members = [await joinSession('a'), await joinSession('b'), await joinSession('c')]
  await run('profiles add', { agent: 'claude-code', folder: 'spare' })
  for (const { session } of members) session.usageLimit({ resetsAt: Date.now() + 3_600_000 })
  return { ...team, members }
}

test('one approval moves every request that waits, and names the one that changed since the review', async () => {
  const { home, run, text, members, instance } = await stoppedByOneLimit()
  const choice = { profile: 'spare', launch: false }
  await expect(run('relief approve-all', choice)).rejects.toThrow(
    /Successor: .*spare[\s\S]*Successor: [\s\S]*Successor: /,
  )
  await run('claim', { target: 'late/**', as: members[1].id })

  const { code, stdout } = await home.cli([
    'relief',
    'approve-all',
    '--profile',
    'spare',
    '--no-launch',
    '--yes',
    '--json',
  ])
  const resultOf = ({ id }) => JSON.parse(stdout).find(({ predecessor }) => predecessor === id)
  const moved = { launch: { env: { CLAUDE_CONFIG_DIR: join(home.folder, 'spare') } } }
  expect([code, members.map(resultOf)]).toMatchObject([1, [moved, { refused: { code: 'changed' } }, moved]])
  expect((await instance(members[1].id)).lead).toBe(true)

  expect(await text('relief approve-all', { ...choice, yes: true })).toContain(`replaces ${members[1].id}`)
  expect(await text('relief approve-all', { yes: true })).toBe('No request waits.')
  expect(await text('relief approve-all', { ids: ['nosuch'], yes: true })).toContain('Refused: relief nosuch.')
})

test('suggests a successor that is not at its limit, and then the last choice', async () => {
  const { run, joinSession } = await stoppedByOneLimit()
  const [first, second] = await run('relief list')
  expect(second.group).toBe(first.group)
  expect(await run('relief suggest', { id: first.id })).toEqual({ profile: 'spare' })
  const codes = async (choice) =>
    (await run('relief show', { id: first.id, ...choice, remember: false })).review.warnings.map(({ code }) => code)
  expect(await codes({})).toContain('same-limit')
  expect(await codes({ profile: 'spare' })).not.toContain('same-limit')

  await run('relief approve', {
    id: first.id,
    agent: 'codex',
    model: 'small',
    continue: true,
    yes: true,
    launch: false,
  })
  expect(await run('relief suggest', { id: second.id })).toEqual({ profile: 'codex', model: 'small', continue: true })
  // The choice for a limit is not that for other causes.
  const { id } = await run('relief request', { instance: (await joinSession('d')).id })
  expect(await run('relief suggest', { id })).toEqual({ profile: 'spare' })
})
