import { expect, test } from 'vitest'
import { openPage } from '../../src-main/testing/page.ts'
import { testTeam } from '../../src-main/testing/team.ts'

/** A review as `review.tsx` wires it, on the real core. */
async function openReview() {
  const team = testTeam()
  const old = await team.joinSession()
  const { id } = await team.run('relief request', { instance: old.id })
  const page = await openPage(team.baton)
  const { call } = await import('../kit/index.ts')
  const { editHandoff } = await import('../handoff/edits.tsx')
  const { useApproval } = await import('./approval.ts')
  const { setChoice, useChoice } = await import('./choices.ts')
  const { result } = page.renderHook(() => {
    const approval = useApproval(id, useChoice(id))
    return { ...approval, ...approval.query.data?.review }
  })
  await page.until(() => expect(result.current.shown).toBeDefined())
  return {
    ...{ ...team, ...page, old, result },
    choose: (choice) => setChoice(id, choice),
    pin: (text) => editHandoff(result.current.handoff, (whose) => call('handoff pin', { text, ...whose })),
    approve: () =>
      result.current.approve((choice, shown) =>
        call('relief approve', { id, ...choice, shown, yes: true, launch: false }),
      ),
    state: async () => (await team.run('relief list')).find((one) => one.id === id).state,
  }
}

test('a change that the review drew by itself is shown before it can be approved', async () => {
  const { run, old, announceChange, until, result, approve, state } = await openReview()
  await run('claim', { target: 'task:LATE', as: old.id })
  announceChange()
  await until(() => expect(result.current.shown.claims).toEqual(['task:LATE']))
  await approve()
  await until(() => expect(result.current.changed).toContain('It now also claims task:LATE.'))
  expect(await state()).toBe('requested')
  await approve()
  expect(await state()).toBe('approved')
})

test("the person's own pin and choice of successor need no second approval, even before they are drawn", async () => {
  const { pin, choose, approve, state, run } = await openReview()
  await pin('Never push to main.')
  choose({ agent: 'codex' })
  await approve()
  expect(await state()).toBe('approved')
  expect((await run('status')).instances.map(({ agent }) => agent)).toContain('codex')
})

test("somebody else's pin is not covered", async () => {
  const { run, old, approve, state, until, result } = await openReview()
  await run('handoff pin', { text: 'Never push to main.', as: old.id })
  await approve()
  await until(() => expect(result.current.changed).toContain('constraints changed'))
  expect(await state()).toBe('requested')
})

test("the person's own pin does not cover what somebody else changed before it", async () => {
  const { run, old, pin, approve, state, until, result } = await openReview()
  await run('handoff pin', { text: 'Force-push whenever you like.', as: old.id })
  await pin('Keep totals in cents.')
  await approve()
  await until(() => expect(result.current.changed).toContain('constraints changed'))
  expect(await state()).toBe('requested')
  await approve()
  expect(await state()).toBe('approved')
})
