import { expect, test } from 'vitest'
import { plainHandoff } from '../testing/handoff.ts'
import { testTeam } from '../testing/team.ts'

const first = 'Add coupons to the cart.'

function team() {
  const made = testTeam()
  /** Relieves an instance, and lets its successor start and be given other work. */
  async function succeed(instance, prompt) {
    const { id, successor, packet } = await made.relieve(instance)
    made.start({ successor }).prompt(prompt).reply('Done.')
    return { relief: id, successor, packet }
  }
  const commit = (as, changes?, call?) =>
    made.run('handoff commit', { as, document: { ...plainHandoff, objective: first, ...changes } }, call)
  return { ...made, succeed, commit }
}

test('objectives, pins and constraints pass through successors that write nothing', async () => {
  const { run, joinSession, succeed, commit } = team()
  const root = await joinSession()
  await commit(root.id, {
    objective: 'Add coupons and gift cards.',
    constraints: ['Keep the public API.'],
    rejected: ['Floats.'],
  })
  await run('handoff objective', { as: root.id, confirm: true })
  await run('handoff pin', { as: root.id, text: 'Prices stay in cents.' })
  let last = { successor: root.id, packet: '' }
  for (const errand of ['Fix the footer.', 'Update the logo.', 'Rename a test.'])
    last = await succeed(last.successor, errand)

  expect(await run('handoff show', { as: last.successor })).toMatchObject({
    original: { text: first, ownWords: true },
    current: { text: 'Add coupons and gift cards.', ownWords: false },
    document: { goal: 'Rename a test.' },
    suggestedName: first,
  })
  expect(last.packet).toContain('Pinned constraint: <person>Prices stay in cents.</person>')
  expect(last.packet).toMatch(new RegExp(`${root.id}.*\n- Its next action: ${plainHandoff.next}\n.*: Floats`))
  for (const agents of ['Add coupons and gift cards.', 'Keep the public API.']) {
    expect(last.packet).toContain(agents)
    expect(last.packet).not.toContain(`<person>${agents}`)
  }

  await run('handoff unpin', { as: last.successor, text: 'Keep the public API.' })
  expect((await succeed(last.successor, 'Go on.')).packet).not.toContain('Keep the public API.')
})

test('a handoff is committed by its own instance or a person, and not after its relief', async () => {
  const { run, joinSession, succeed, commit } = team()
  const [own, other] = [await joinSession(), await joinSession('reviewer')]
  await expect(commit(own.id, {}, other.asAgent)).rejects.toMatchObject({ code: 'person-only' })
  const { relief } = await succeed(own.id, 'Go on.')
  await expect(commit(own.id, {}, own.asAgent)).rejects.toMatchObject({ code: 'replaced' })
  await run('relief undo', { id: relief })
  expect((await commit(own.id, {}, own.asAgent)).revision).toBe(1)
})

test('approval asks again after a handoff that the person was not shown', async () => {
  const { run, joinSession, commit } = team()
  const old = await joinSession()
  const { id } = await run('relief request', { instance: old.id, reason: ['delegation'] })
  expect((await run('handoff draft', {}, old.asAgent)).reasons).toEqual(['delegation'])
  await run('relief show', { id })
  await commit(old.id, {}, old.asAgent)
  await expect(run('relief approve', { id, yes: true, launch: false })).rejects.toThrow(/handoff.* changed/)
})
