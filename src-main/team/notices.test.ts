import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { runMaintenance } from '../maintenance/watch.ts'
import { sha256 } from '../system/hash.ts'
import { dataFolder } from '../system/machine.ts'
import { listProblems } from '../system/problems.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { testTeam } from '../testing/team.ts'
import { deliverNotice, tellPerson } from './notices.ts'

const soon = { timeout: 30_000 }

async function listening() {
  const team = testTeam()
  const file = team.home.write(join(team.home.folder, 'heard'), '')
  await team.run('settings', { notifyCommand: 'cat >> heard' })
  const heard = () =>
    readFileSync(file, 'utf8')
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line))
  return { ...team, heard }
}

test('a limit is told once, redacted and as text, however many processes see it', async () => {
  const { home, cwd, heard } = await listening()
  const secret = `ghp_${'a1B2'.repeat(9)}`
  await home.json(['relief', 'list'])
  const { id } = claudeSession(home, { cwd }).prompt(`$(touch ran) \`touch ran\` ${secret}`).usageLimit()
  await Promise.all([1, 2, 3].map(() => home.json(['maintain', '--on', 'stop', id])))
  await expect
    .poll(heard, soon)
    .toEqual([
      { event: 'limit', title: expect.stringContaining('$(touch ran)'), body: expect.stringContaining('usage limit') },
    ])
  expect(JSON.stringify(heard())).not.toContain(secret)
  expect(existsSync(join(home.folder, 'ran'))).toBe(false)
})

test('a reset and each question are told once', async () => {
  const { home, baton, cwd, heard } = await listening()
  async function rounds(...events) {
    await baton.catalog.refresh()
    for (const _ of [1, 2]) await runMaintenance({ ...baton }, baton.catalog.list(), 'watch')
    await expect.poll(() => heard().map(({ event }) => event), soon).toEqual(events)
  }
  await rounds()
  const session = claudeSession(home, { cwd })
    .prompt('Add coupons.')
    .usageLimit({ resetsAt: Date.now() + 60_000 })
  await rounds('limit')
  home.clock.offset = 120_000
  await rounds('limit', 'reset')
  session.prompt('Go on.').command('rm -r dist', { pending: true }).mark('waiting', 'permission prompt')
  await rounds('limit', 'reset', 'waiting')
  expect(heard()[2]).toMatchObject({ title: 'Add coupons. in shop', body: 'Needs permission. rm -r dist' })
})

test('a command that fails is reported', async () => {
  const { home, baton, run } = await listening()
  await run('settings', { notifyCommand: 'exit 3' })
  tellPerson(baton.store, 'one', { event: 'move', title: 'Moved', body: '' })
  await expect.poll(() => listProblems(home.machine)[0]?.message, soon).toContain('ended with code 3')
})

test('a command that hangs is stopped and reported', async () => {
  const { home, baton, run } = await listening()
  await run('settings', { notifyCommand: 'sleep 600 | cat' })
  home.write(join(dataFolder(home.machine), 'notices', sha256('one')), '{}')
  vi.useFakeTimers({ toFake: ['setTimeout'] })
  onTestFinished(() => void vi.useRealTimers())
  const delivery = deliverNotice(baton.store, sha256('one'))
  vi.advanceTimersByTime(30_000)
  await delivery
  expect(listProblems(home.machine)[0].message).toContain('stopped after 30 seconds')
})
