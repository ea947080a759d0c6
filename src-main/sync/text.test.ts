import { expect, test } from 'vitest'
import { sent } from '../testing/sync.ts'

test('both machines say in words where a session is, before and after it is taken', async () => {
  const { laptop, desk, session, id } = await sent()
  expect(await desk.text('sync list')).toMatch(new RegExp(`^${id} .* laptop  shop  .*Add the discount.*  waiting$`))
  expect(await laptop.text('sync status')).toMatch(/From this machine\n.*Add the discount.* {2}sent$/m)

  await desk.receive()
  expect(await desk.text('sync list')).toMatch(/ taken here$/)
  const status = await laptop.text('sync status')
  expect(status).toContain('taken by desk')
  expect(status).toContain(`Held elsewhere\n  ${session.id}  desk`)
  expect(await laptop.text('sync push')).toContain(`baton sync keep ${session.id}`)
})
