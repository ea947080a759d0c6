import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { processStart } from '../system/processes.ts'
import { checkEdit } from '../team/guard.ts'
import { twoMachines } from '../testing/capsule.ts'
import { testTeam } from '../testing/team.ts'
import { handlePrompt, handleSessionEnd, handleSessionStart } from './turns.ts'

async function inTerminal() {
  const team = testTeam()
  const { store } = team.baton
  const old = await team.joinSession()
  old.session.mark('idle')
  const terminal = { pid: process.pid, start: processStart(team.home.machine, process.pid) }
  handleSessionStart(store, { ...old.hookSession, process: terminal }, 'startup')
  await team.run('claim', { target: 'src', as: old.id })
  function clear(process = terminal) {
    handleSessionEnd(store, { ...old.hookSession, process: terminal })
    const fresh = { ...old.hookSession, id: randomUUID(), file: null, process }
    const telling = handleSessionStart(store, fresh, 'clear')
    return {
      ...telling,
      refusal: checkEdit(store, { id: fresh.id, pid: process.pid }, [join(team.cwd, 'src/cart.ts')]),
      fresh,
    }
  }
  return { ...team, old, terminal, clear }
}

test("after an approval, /clear in the predecessor's own process makes the successor", async () => {
  const { old, relieve, clear, instance, terminal } = await inTerminal()
  const { successor, launch } = await relieve(old.id, { sameTerminal: true })
  expect(launch).toBeNull()
  expect(clear({ ...terminal, start: 'another' }).context).toBeUndefined()
  const { context, refusal, fresh } = clear()
  expect([context, refusal]).toEqual([expect.stringContaining('Add coupons to the cart.'), undefined])
  expect(await instance(successor)).toMatchObject({ state: 'awake', session: fresh.id })
})

test('the /clear route expires', async () => {
  const { old, relieve, clear, home, run } = await inTerminal()
  await relieve(old.id, { sameTerminal: true })
  home.clock.offset = 31 * 60_000
  expect(clear().context).toBeUndefined()
  expect((await run('relief list'))[0].stalled).toBe(true)
})

test('a /clear with no relief is not blocked by its own claims, and is offered them', async () => {
  const { clear, run, claims } = await inTerminal()
  const { notice, refusal, fresh } = clear()
  const [{ id, cause }] = await run('relief list')
  expect([cause, notice, refusal]).toEqual(['cleared', expect.stringContaining(`reject ${id} --release`), undefined])
  await run('relief approve', { id, yes: true, launch: false })
  expect(await claims()).toEqual({ src: (await run('whoami', { session: fresh.id })).instance })
})

test('a running successor gets the packet at its next turn and again after compaction, and messages once', async () => {
  const { baton, run, joinSession, relieve } = testTeam()
  const [old, other] = [await joinSession(), await joinSession('tester', { prompt: 'Write tests.' })]
  const turn = (who = other) => handlePrompt(baton.store, who.hookSession, 'Go on').context
  other.session.mark('idle')
  const { id } = await relieve(old.id, { to: other.id })
  const { text } = await run('packet', { instance: other.id })
  await run('send', { to: old.id, text: 'The build is red.' })
  const first = turn()
  expect(first).toContain(text)
  expect(first).toContain('The build is red.')
  expect(turn()).toBeUndefined()
  expect(handleSessionStart(baton.store, other.hookSession, 'compact').context).toBe(text)
  expect(turn(old)).toContain(`${other.id} has its work now`)
  expect((await run('relief show', { id })).acknowledgedAt).toBeNull()
  await run('ack', { ids: ['packet'] }, other.asAgent)
  expect((await run('relief show', { id })).acknowledgedAt).toEqual(expect.any(Number))
})

test('a session that arrived, and was resumed without Baton, hears of the move from its first hook only', async () => {
  const { a, b } = twoMachines()
  const { id } = a.claude().prompt('Fix the cart.').reply('Fixed.')
  await b.take(await a.send(id))
  const { file } = b.claude(id)
  const prompt = () =>
    handlePrompt(b.baton.store, { agent: 'claude-code', id, file, cwd: b.cwd, configFolder: '' }, 'Go on')
  expect(prompt().context).toContain(`Its folder was "${a.cwd}" and is now "${b.cwd}"`)
  expect(prompt().context).toBeUndefined()
})
