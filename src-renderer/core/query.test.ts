import { expect, test } from 'vitest'
import { openPage } from '../../src-main/testing/page.ts'
import { testTeam } from '../../src-main/testing/team.ts'

async function show(name, input, options?) {
  const team = testTeam()
  const { id } = await team.joinSession()
  const gate = { held: undefined }
  const page = await openPage(team.baton, () => gate.held?.promise)
  const { useQuery } = await import('./query.ts')
  const { result } = page.renderHook(() => useQuery(name, input(id), options))
  await page.until(() => expect(result.current.data ?? result.current.error).toBeDefined())
  const note = (text) => team.run('note add', { text, as: id })
  return { ...team, ...page, gate, result, note, texts: () => result.current.data.map(({ text }) => text) }
}

test('however many changes arrive during one request, one more follows it', async () => {
  const { gate, announceChange, note, texts, until, asked } = await show('note list', (as) => ({ as }))
  gate.held = Promise.withResolvers()
  announceChange()
  await until(() => expect(asked).toHaveLength(2))
  for (const text of ['One', 'Two', 'Three']) {
    await note(text)
    announceChange()
  }
  gate.held.resolve()
  await until(() => expect(texts()).toEqual(['One', 'Two', 'Three']))
  expect(asked).toHaveLength(3)
})

test('a query that is not live is asked again only by reload', async () => {
  const { announceChange, note, texts, until, asked, result } = await show('note list', (as) => ({ as }), {
    live: false,
  })
  await note('One')
  announceChange()
  expect(asked).toHaveLength(1)
  result.current.reload()
  await until(() => expect(texts()).toEqual(['One']))
})

test('an error stays on screen while its query is asked again', async () => {
  const { gate, announceChange, until, asked, result } = await show('note list', () => ({ as: 'nobody#0000' }))
  gate.held = Promise.withResolvers()
  announceChange()
  await until(() => expect(asked).toHaveLength(2))
  expect(result.current.error).toMatchObject({ code: 'no-instance' })
})
