import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { takeOverPrompt } from '../../agents/envelope.ts'
import { testTeam } from '../../testing/team.ts'
import { fitsArgument } from './written-session.ts'

async function longSession() {
  const team = testTeam()
  const old = await team.seat()
  for (let step = 0; step < 50; step++) old.session.prompt(`${step} ${'カート'.repeat(400)}`).reply('Done.')
  await team.run('settings', { packetSize: 100_000 })
  return { ...team, old }
}

test('on Windows no packet goes on the command line, and elsewhere its bytes decide', () => {
  expect(fitsArgument({ platform: 'win32' }, 'a')).toBe(false)
  expect(fitsArgument({ platform: 'linux' }, 'a'.repeat(44_000))).toBe(true)
  expect(fitsArgument({ platform: 'linux' }, 'カ'.repeat(44_000))).toBe(false)
})

test('a written session is no sign that its successor started, and moves when it is launched elsewhere', async () => {
  const { run, relieve, old, instance, home } = await longSession()
  const { id, successor, launch } = await relieve(old.id)
  expect(launch.argv.at(-1)).toBe(takeOverPrompt)
  const fileOf = async () => (await run('sessions')).find((one) => one.id === launch.argv[2]).file
  const first = await fileOf()
  expect(JSON.parse(readFileSync(first, 'utf8').split('\n')[0]).message.content).toBe(
    (await run('packet', { instance: successor })).text,
  )
  expect((await instance(successor)).state).toBe('starting')

  await run('relief launch', { id, cwd: home.repository('store'), launch: false })
  expect([existsSync(first), await fileOf()]).toEqual([false, expect.stringContaining('-store')])
})

test('a session that cannot be written leaves the relief approved, and says how to try again', async () => {
  const { run, relieve, old, home } = await longSession()
  const config = home.write(join(home.folder, '.codex/config.toml'), 'model = ')
  await expect(relieve(old.id, { agent: 'codex' })).rejects.toThrow(/is approved, but .*config.toml.*relief launch/)
  home.write(config, '')
  const [{ id }] = await run('relief list')
  expect((await run('relief launch', { id, launch: false })).launch.argv.slice(0, 2)).toEqual(['codex', 'resume'])
})

test('an agent whose session cannot be written yet gets what one argument holds', async () => {
  const { relieve, old } = await longSession()
  const packet = (await relieve(old.id, { agent: 'opencode' })).launch.argv.at(-1)
  expect(packet).toMatch(/^<baton-packet/)
  expect(Buffer.byteLength(packet)).toBeLessThan(131_071)
})
