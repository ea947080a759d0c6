import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { testTeam } from '../testing/team.ts'

test('undoing a break, a move or a release gives the same claim back, and takes its messages with it', async () => {
  const { run, joinSession, relieve, inbox, cwd } = testTeam()
  const folder = join(cwd, 'pkg/web')
  mkdirSync(folder, { recursive: true })
  const [first, other] = [await joinSession('first', { folder }), await joinSession('other')]
  await run('claim', { target: 'a.js', as: first.id }, { cwd: folder })
  const holder = await joinSession('holder', { folder })
  await relieve(first.id, { to: holder.id })
  const claims = async () => (await run('status')).claims.map(({ lapsesAt, ...claim }) => claim)
  const before = await claims()
  expect(before).toMatchObject([{ target: 'pkg/web/a.js', holder: holder.id, from: first.id }])

  const { id } = await run('relief request', { instance: holder.id })
  const target = { target: 'pkg/web/a.js', from: holder.id }
  for (const [name, input] of [
    ['break', target],
    ['move', { ...target, to: other.id }],
    ['relief reject', { id, release: true }],
  ]) {
    await run('undo-change', { change: (await run(name, input)).change })
    expect([await claims(), await inbox(holder.id), await inbox(other.id)]).toEqual([before, [], []])
  }
  expect((await run('relief show', { id })).state).toBe('requested')
})

test('an agent that has read of the change is told of the undo, and a claim taken since stays', async () => {
  const { run, joinSession, inbox } = testTeam()
  const [coder, other] = [await joinSession(), await joinSession('other')]
  await run('claim', { target: 'src', as: coder.id })
  const { change } = await run('break', { target: 'src', from: coder.id })
  await run('inbox', {}, coder.asAgent)
  await run('claim', { target: 'src/cart.ts', as: other.id })
  await expect(run('undo-change', { change })).rejects.toThrow(`${other.id} has claimed src/cart.ts since`)
  await run('release', { all: true, as: other.id })
  await run('undo-change', { change })
  await expect(run('undo-change', { change })).rejects.toThrow('undone already')
  expect(await inbox(coder.id)).toEqual(['The person undid this: The person broke your claim on src.'])
})

test('a note comes back with its author, its time and its place', async () => {
  const { home, run, joinSession, relieve } = testTeam()
  const coder = await joinSession()
  const { id } = await run('note add', { text: 'Cents, not floats', as: coder.id })
  const { successor: as } = await relieve(coder.id)
  home.clock.offset = 60_000
  await run('note add', { text: 'Later', as })
  const notes = await run('note list', { as })
  await run('undo-change', { change: (await run('note remove', { id, as })).change })
  expect(await run('note list', { as })).toEqual(notes)
})

test('a claim typed from the home folder is on that path', async () => {
  const { run, joinSession } = testTeam()
  const { id: as } = await joinSession()
  expect((await run('claim', { target: '~/shop/src/**', as })).target).toBe('src/**')
  await expect(run('claim', { target: '~/elsewhere', as })).rejects.toThrow('lies outside')
})
