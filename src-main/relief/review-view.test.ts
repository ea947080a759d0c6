import { expect, test } from 'vitest'
import { testTeam } from '../testing/team.ts'

async function openRequest() {
  const team = testTeam()
  const old = await team.joinSession()
  const { id } = await team.run('relief request', { instance: old.id })
  return { ...team, old, id, show: (choice = {}) => team.run('relief show', { id, remember: false, ...choice }) }
}

test('a review says how much of the conversation moves, and never "all" where some stays behind', async () => {
  const { old, run, show } = await openRequest()
  const conversation = async (choice) => (await show(choice)).review.conversation
  expect(await conversation({})).toBe('all that you and the agent said')
  expect(await conversation({ carry: 'whole' })).toBe('a copy of the whole session')
  for (const choice of [{ carry: 'words' }, { leaveOut: ['replies'] }])
    expect(await conversation(choice)).toBe("your words but none of the agent's replies")

  await run('settings', { packetSize: 10_000 })
  for (let turn = 0; turn < 30; turn++) old.session.prompt(`Step ${turn}.`).reply(`${turn} ${'word '.repeat(400)}`)
  await run('index')
  expect(await conversation({})).toMatch(/^the conversation \(.*\d+ replies left out/)
})

test('what the window shows names no instance, no "person" and no time in UTC', async () => {
  const { old, run, show } = await openRequest()
  old.session.prompt('And gift cards.').mark('busy')
  await run('index')
  const { plainWhy, review } = await show()
  expect([plainWhy, review.stop.plain]).toEqual([
    'You asked to hand this over.',
    'It has not finished your latest request.',
  ])
  const plain = Object.fromEntries(review.warnings.map(({ code, plain }) => [code, plain]))
  expect(plain.working).toMatch(/^The old session is still working\./)
  expect(plain.unfenced).toMatch(/^Nothing will stop or tell the old session,/)
  expect(Object.values(plain).join()).not.toContain(old.id)
})

test('a change of settings is only a remark, unless a restriction is lost with it', async () => {
  const { home, cwd, show } = await openRequest()
  const nearest = async () =>
    (await show({ agent: 'codex' })).review.warnings.find(({ code }) => code === 'settings-nearest')
  expect(await nearest()).toMatchObject({ remark: true })
  home.write(`${cwd}/.claude/settings.json`, JSON.stringify({ permissions: { deny: ['Read(.env)'] } }))
  expect(await nearest()).toMatchObject({ remark: false, plain: expect.stringContaining('Read(.env)') })
})

test('a review shows no more of a note than its packet does', async () => {
  const { old, run, show } = await openRequest()
  await run('note add', { text: 'Staging is postgres://shop:Tr0ub4dor-9@db.internal/shop', as: old.id })
  const view = await show()
  expect(view.moves.notes[0].text).toContain('shop:[redacted]@')
  expect(JSON.stringify(view)).not.toContain('Tr0ub4dor')
})
