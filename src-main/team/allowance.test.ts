import { execFileSync } from 'node:child_process'
import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { shimFile } from '../agents/shim.ts'
import { hour } from '../system/time.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { codexSession } from '../testing/codex-session.ts'
import { testTeam } from '../testing/team.ts'

function start() {
  const team = testTeam()
  const { home, cwd } = team
  const seconds = (hours) => Math.floor((Date.now() + hours * hour) / 1000)
  const [soon, later] = [seconds(2), seconds(90)]
  const payload = ({ id }, used) =>
    JSON.stringify({
      session_id: id,
      workspace: { current_dir: cwd },
      rate_limits: {
        five_hour: { used_percentage: used, resets_at: soon },
        seven_day: { used_percentage: 30, resets_at: later },
      },
    })
  return {
    ...team,
    payload,
    draw: (session, used) => home.cli(['hook', 'claude-code'], { input: payload(session, used) }),
    used: async () => (await team.run('profiles')).find(({ name }) => name === 'claude').quota?.usedPercent,
  }
}

test("a profile's allowance is the fullest window that its latest session saw", async () => {
  const { home, cwd, text, draw, used } = start()
  const idle = claudeSession(home, { cwd }).prompt('One.').reply('Done.').mark('idle')
  home.clock.offset = 5000
  const latest = claudeSession(home, { cwd }).prompt('Two.').reply('Done.')
  await draw(latest, 62)
  await draw(idle, 40)
  expect(await used()).toBe(62)
  for (const command of ['profiles', 'board']) expect(await text(command)).toMatch(/allowance 62% used, resets \d{4}/)
  home.clock.offset = 3 * hour
  expect(await used()).toBe(30)
})

test('a profile has no room after its work moved, however busy the others are, until it replies again', async () => {
  const { home, cwd, run, joinSession, relieve } = start()
  const limit = async () => (await run('profiles')).find(({ name }) => name === 'claude').limit
  const resetsAt = Math.floor(Date.now() / 1000) * 1000 + hour
  const { id, session } = await joinSession()
  session.usageLimit({ resetsAt })
  await relieve(id, { agent: 'codex' })
  home.clock.offset = 5000
  claudeSession(home, { cwd }).prompt('Already on its way.').reply('Done.')
  expect(await limit()).toEqual({ resetsAt, until: resetsAt })
  for (let count = 0; count < 101; count++) codexSession(home, { cwd }).prompt('Busy.').reply('Done.')
  expect(await limit()).toEqual({ resetsAt, until: resetsAt })
  home.clock.offset = hour / 2
  claudeSession(home, { cwd }).prompt('With new credit.').reply('Done.').mark('idle')
  expect(await limit()).toBeNull()
})

test('a nearly spent allowance offers a relief between turns, until it resets or the limit comes', async () => {
  const { home, cwd, run, draw } = start()
  const states = async () => (await run('relief list')).map(({ cause, state }) => `${cause} ${state}`)
  await states()
  const session = claudeSession(home, { cwd }).prompt('Add coupons.').mark('busy')
  await draw(session, 93)
  expect(await states()).toEqual([])
  session.reply('Done.').mark('idle')
  expect(await states()).toEqual(['allowance requested'])
  session.prompt('More.').mark('busy')
  expect(await states()).toEqual(['allowance requested'])
  session.usageLimit({ resetsAt: Date.now() + 2 * hour }).mark('idle')
  expect(await states()).toEqual(['usage-limit requested'])
  home.clock.offset = 3 * hour
  expect(await states()).toEqual(['usage-limit withdrawn'])
})

test("set-up reads the status line, and the person's own works with Baton and after it is deleted", async () => {
  const { home, cwd, run, payload, used } = start()
  const own = { type: 'command', command: `grep -o 'five_[a-z]*' | sed "s/^/it's /" # mine`, padding: 2 }
  const original = JSON.stringify({ statusLine: own }, null, '\t')
  const file = home.write(join(home.folder, '.claude/settings.json'), original)
  const statusLine = () => JSON.parse(readFileSync(file, 'utf8')).statusLine
  await run('setup', { agent: ['claude-code'], statusLine: false, yes: true })
  expect(statusLine()).toEqual(own)
  await run('setup', { agent: ['claude-code'], yes: true })
  expect((await run('setup', { agent: ['claude-code'], dryRun: true })).changes).toEqual([])

  const input = payload(claudeSession(home, { cwd }).prompt('One.').reply('Done.'), 55)
  const shown = () => execFileSync('sh', ['-c', statusLine().command], { env: home.env, input, encoding: 'utf8' })
  expect([shown(), statusLine().padding]).toEqual(["it's five_hour\n", 2])
  await expect.poll(used, { timeout: 30_000 }).toBe(55)
  rmSync(shimFile(home.machine))
  expect(shown()).toBe("it's five_hour\n")
  await run('setup', { undo: true, yes: true })
  expect(readFileSync(file, 'utf8')).toBe(original)
})
