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

async function showSeveral() {
  const team = testTeam()
  const [one, other] = [await team.joinSession('one'), await team.joinSession('other')]
  await team.run('index')
  const page = await openPage(team.baton)
  const [{ useQuery }, { call }] = [await import('./query.ts'), await import('../kit/call.tsx')]
  const { result } = page.renderHook(() => [
    useQuery('entries', { session: one.session.id, at: 'end', after: 0 }).data,
    useQuery('brief', { session: other.session.id }).data,
    useQuery('settings', {}).data,
  ])
  await page.until(() => expect(result.current).not.toContain(undefined))
  page.asked.length = 0
  return { ...team, ...page, one, call, result }
}

test("a session's change asks again only what shows that session", async () => {
  const { one, run, asked, until, result } = await showSeveral()
  one.session.reply('And more.')
  await run('index')
  await until(() => expect(result.current[0].entries.at(-1).text).toBe('And more.'))
  expect(asked).toEqual(['entries'])
})

test('a read or a preview asks nothing again, and an action leaves transcripts alone', async () => {
  const { call, one, asked, until, result } = await showSeveral()
  await call('note list', { as: one.id })
  await call('leave', { dryRun: true })
  expect(asked).toEqual(['note list', 'leave'])
  await call('settings', { theme: 'dark' })
  await until(() => expect(result.current[2].theme).toBe('dark'))
  expect(asked).not.toContain('entries')
})
