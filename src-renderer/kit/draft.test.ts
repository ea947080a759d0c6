import { expect, test } from 'vitest'
import { testBaton } from '../../src-main/testing/baton.ts'
import { openPage } from '../../src-main/testing/page.ts'

test('a draft is stored until it is sent, typed back to its start, or its session is forgotten', async () => {
  const { renderHook, until } = await openPage(testBaton().baton)
  const { discardDraftsOf, useDraft, writeDraft } = await import('./draft.ts')
  const stored = () => JSON.parse(window.localStorage.getItem('drafts')).state
  const first = renderHook(() => useDraft('note:one', 'As saved.'))
  first.result.current[1]('Half a thought')
  first.unmount()
  expect(stored()).toEqual({ 'note:one': 'Half a thought' })

  const { result } = renderHook(() => useDraft('note:one', 'As saved.'))
  expect(result.current[0]).toBe('Half a thought')
  result.current[1]()
  await until(() => expect(result.current[0]).toBe('As saved.'))
  result.current[1]('As saved.')
  expect(stored()).toEqual({})

  for (const key of ['note:one', 'handoff:one:document', 'note:two']) writeDraft(key, 'Typed')
  discardDraftsOf('one')
  expect(stored()).toEqual({ 'note:two': 'Typed' })
})
