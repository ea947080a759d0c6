import { expect, test } from 'vitest'
import { testTeam } from '../testing/team.ts'

test('what moved goes back with what the successor claimed since, and the predecessor is told', async () => {
  const { run, joinSession, relieve, claims, instance, inbox } = testTeam()
  const old = await joinSession()
  for (const target of ['task:A', 'task:B']) await run('claim', { target, as: old.id })
  const { id, successor } = await relieve(old.id)
  await run('release', { target: 'task:B', as: successor })
  await run('claim', { target: 'task:C', as: successor })
  await run('send', { to: successor, text: 'Hello' })
  await run('relief undo', { id })
  expect(await claims()).toEqual({ 'task:A': old.id, 'task:C': old.id })
  expect(await instance(old.id)).toMatchObject({ state: 'awake', lead: true, fenced: false })
  expect(await instance(successor)).toMatchObject({ state: 'replaced', fenced: true })
  expect(await inbox(old.id)).toEqual(['Hello', expect.stringMatching(/also hold now: task:C.*no longer hold: task:B/)])
})

test('a successor that was already running keeps what it had', async () => {
  const { run, joinSession, relieve, claims, instance, inbox } = testTeam()
  const [old, other] = [await joinSession(), await joinSession('tester')]
  await run('claim', { target: 'task:OLD', as: old.id })
  await run('claim', { target: 'task:OWN', as: other.id })
  await run('send', { to: other.id, text: 'Own' })
  other.session.mark('idle')
  const { id } = await relieve(old.id, { to: other.id })
  await run('send', { to: old.id, text: 'Followed the chain' })
  other.session.edit('src/cart.ts')
  await run('relief undo', { id })
  expect(await claims()).toEqual({ 'task:OLD': old.id, 'task:OWN': other.id })
  expect(await inbox(other.id)).toEqual(['Own'])
  expect(await inbox(old.id)).toEqual(['Followed the chain', expect.stringContaining('src/cart.ts')])
  expect([(await instance(old.id)).lead, (await instance(other.id)).lead]).toEqual([true, true])
})

test('only the newest relief of a chain can be undone', async () => {
  const { run, joinSession, relieve, claims } = testTeam()
  const old = await joinSession()
  await run('claim', { target: 'src', as: old.id })
  const first = await relieve(old.id)
  const second = await relieve(first.successor)
  await expect(run('relief undo', { id: first.id })).rejects.toThrow(second.id)
  for (const { id } of [second, first]) await run('relief undo', { id })
  expect(await claims()).toEqual({ src: old.id })
})

test('a successor that stays is told to leave the work that it was given', async () => {
  const { run, joinSession, relieve, inbox } = testTeam()
  const [old, other] = [await joinSession(), await joinSession('tester')]
  const { id } = await relieve(old.id, { to: other.id })
  await run('ack', { ids: ['packet'] }, other.asAgent)
  await run('relief undo', { id })
  expect(await inbox(other.id)).toEqual([expect.stringContaining(`${old.id} has its work again`)])
})

test('work does not go back to an instance whose session has joined again', async () => {
  const { run, joinSession, relieve } = testTeam()
  const old = await joinSession()
  const { id } = await relieve(old.id)
  await run('relief let-go', { id })
  const { holder } = await run('claim', { target: 'docs' }, old.asAgent)
  await expect(run('relief undo', { id })).rejects.toThrow(`--to '${holder}'`)
})
