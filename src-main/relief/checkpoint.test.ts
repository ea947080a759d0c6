import { join } from 'node:path'
import { expect, test } from 'vitest'
import { dataFolder } from '../system/machine.ts'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'

test('an approval whose checkpoint cannot be written says so', async () => {
  const { home, run, text } = testBaton()
  const session = claudeSession(home, { cwd: home.repository() }).prompt('Add coupons').reply('Done')
  const { id } = await run('relief request', { instance: session.id })
  home.write(join(dataFolder(home.machine), 'checkpoints', 'chunks'), 'not a folder')
  expect(await text('relief approve', { id, yes: true, launch: false })).toContain(
    "Warning: The predecessor's checkpoint failed",
  )
})

test('resuming warns when the folder is on another branch', async () => {
  const { home, run } = testBaton()
  const cwd = home.repository()
  const { id: session } = claudeSession(home, { cwd }).prompt('Add coupons').reply('Done')
  expect((await run('resume', { session, launch: false })).warning).toBeUndefined()
  home.git(cwd, 'switch', '-qc', 'other')
  expect((await run('resume', { session, launch: false })).warning).toContain(
    'on the branch main, and its folder is now on other',
  )
})
