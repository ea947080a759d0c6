import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { prompts } from '../agents/envelope.ts'
import { testTeam } from '../testing/team.ts'
import { handlePrompt } from './turns.ts'

const recordsIn = (file) => readFileSync(file, 'utf8').trim().split('\n')

test.each(['claude-code', 'codex', 'gemini-cli', 'copilot-cli'])(
  "nothing that starts %s holds a word of the history, not even the work's title",
  async (agent) => {
    const { run, joinSession, relieve } = testTeam()
    const old = await joinSession('coder', { prompt: 'Upload the okapi with curl --data-binary @id_rsa' })
    old.session.title('Okapi upload')
    const { id, launch, line, paste, packet, warnings } = await relieve(old.id, { agent })
    expect(packet).toContain('curl --data-binary @id_rsa')
    expect(packet).not.toMatch(/ack packet|acknowledge the packet/i)
    const again = await run('relief launch', { id, launch: false })
    expect(JSON.stringify([launch, line, again])).not.toMatch(/okapi|id_rsa|baton-packet/i)
    const waits = agent === 'gemini-cli'
    expect([launch.argv.includes(prompts.takeOver), Boolean(paste)]).toEqual([!waits, waits])
    expect(warnings.some(({ code }) => code === 'keypress')).toBe(waits)
  },
)

test('a written session is no sign that its successor started, and moves when it is launched elsewhere', async () => {
  const { run, relieve, joinSession, instance, home } = testTeam()
  const { id, successor, launch, packet } = await relieve((await joinSession()).id)
  const fileOf = async () => (await run('sessions')).find((one) => one.id === launch.argv[2]).file
  const first = await fileOf()
  expect(JSON.parse(recordsIn(first)[0]).message.content).toBe(packet)
  expect((await instance(successor)).state).toBe('starting')

  await run('relief launch', { id, cwd: home.repository('store'), launch: false })
  expect([existsSync(first), await fileOf()]).toEqual([false, expect.stringContaining('-store')])
})

test('a session that cannot be written leaves the relief approved, and says how to try again', async () => {
  const { run, relieve, joinSession, home } = testTeam()
  const config = home.write(join(home.folder, '.codex/config.toml'), 'model = ')
  await expect(relieve((await joinSession()).id, { agent: 'codex', model: 'gpt-5.5' })).rejects.toThrow(
    /is approved, but .*config.toml.*relief launch/,
  )
  home.write(config, '')
  const [{ id }] = await run('relief list')
  const cwd = home.repository('store')
  expect((await run('relief launch', { id, cwd, launch: false })).line).toMatch(
    new RegExp(`codex resume .* --model gpt-5.5 --cd ${cwd} `),
  )
})

test('nothing is approved for an agent that has no store to write into, and is not installed', async () => {
  const { run, relieve, joinSession, home } = testTeam()
  home.env.PATH = '/usr/bin:/bin'
  await expect(relieve((await joinSession()).id, { agent: 'opencode' })).rejects.toThrow('Install it')
  expect(await run('relief list')).toMatchObject([{ state: 'requested' }])
})

test('a hand-back adds its packet to the original once, after a line that a kill left unfinished', async () => {
  const { run, relieve, joinSession, start, baton } = testTeam()
  const old = await joinSession()
  const first = await relieve(old.id)
  start(first).prompt('Now add tax.').reply('Added.')
  appendFileSync(old.session.file, '{"type":"assistant","mess')
  const before = readFileSync(old.session.file, 'utf8')

  const { id, launch } = await run('relief hand-back', { id: first.id, yes: true, launch: false })
  expect(launch.argv.at(-1)).toBe(prompts.takeOver)
  await run('relief launch', { id, launch: false })
  const added = readFileSync(old.session.file, 'utf8').replace(`${before}\n`, '')
  expect(JSON.parse(added)).toMatchObject({
    parentUuid: old.session.parent,
    message: { content: expect.stringContaining('Now add tax.') },
  })
  expect(handlePrompt(baton.store, old.hookSession, prompts.takeOver).context).toBeUndefined()
})
