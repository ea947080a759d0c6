import { cpSync, rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { storeFile } from '../store/store.ts'
import { programFile } from '../system/programs.ts'
import { testTeam } from '../testing/team.ts'
import { verifyTeam } from './verify.ts'

const codesOf = (results) => results.map(({ code }) => code).sort()
const oneWinner = [0, 1, 1, 1, 1, 1, 1, 1]

test('of eight processes that take one claim, one wins', async () => {
  const { home, joinSession, claims } = testTeam()
  const ids = []
  for (let index = 0; index < 8; index++) ids.push((await joinSession(`member-${index}`)).id)
  const results = await Promise.all(ids.map((id) => home.cli(['claim', 'src/cart.ts', '--as', id])))
  const winner = ids[results.findIndex(({ code }) => code === 0)]
  expect(codesOf(results)).toEqual(oneWinner)
  expect(await claims()).toEqual({ 'src/cart.ts': winner })
  for (const { code, stderr } of results) if (code) expect(stderr).toContain(winner)
})

test('of eight processes that approve one relief, one wins', async () => {
  const { home, run, joinSession, claims } = testTeam()
  const old = await joinSession()
  await run('claim', { target: 'src', as: old.id })
  const { id } = await run('relief request', { instance: old.id })
  const results = await Promise.all(
    oneWinner.map(() => home.cli(['relief', 'approve', id, '--yes', '--no-launch', '--json'])),
  )
  expect(codesOf(results)).toEqual(oneWinner)
  expect(await claims()).toEqual({ src: JSON.parse(results.find(({ code }) => code === 0).stdout).successor })
  expect((await run('status')).instances).toHaveLength(2)
  for (const { code, stderr } of results) if (code) expect(stderr).toContain('already approved')
})

/** Loaded before the command line: kills its own process before its nth write to any database. */
const killer = `
const Database = require('node:module').createRequire(process.argv[1])('better-sqlite3')
const statement = Object.getPrototypeOf(new Database(':memory:').prepare('SELECT 1'))
const run = statement.run
let left = Number(process.env.WRITES)
statement.run = function (...values) {
  if (left-- === 0) process.kill(process.pid, 'SIGKILL')
  return run.apply(this, values)
}`

test('a kill at any point of an approval leaves the state before or the state after', async () => {
  const { home, baton, run, joinSession, inbox } = testTeam()
  const old = await joinSession()
  for (const target of ['task:A', 'task:B']) await run('claim', { target, as: old.id })
  await run('note add', { text: 'Note', as: old.id })
  await run('send', { text: 'Message', to: old.id })
  await run('checkpoint', { session: old.session.id })
  const { id } = await run('relief request', { instance: old.id })
  const [file, saved] = [storeFile(home.machine), `${home.root}/saved`]
  baton.store.close()
  cpSync(file, saved)

  const argv = [process.execPath, '-r', home.write(`${home.root}/killer.cjs`, killer), programFile('cli')]
  const outcomes = []
  for (let writes = 0, code = null; code === null; writes += 3) {
    baton.store.close()
    for (const suffix of ['-wal', '-shm']) rmSync(file + suffix, { force: true })
    cpSync(saved, file)
    ;({ code } = await home.start([...argv, 'relief', 'approve', id, '--yes', '--no-launch'], {
      env: { WRITES: String(writes) },
    }).done)
    const { instances, claims } = await run('status')
    const holder = instances.at(-1)
    const { state } = await run('relief show', { id, remember: false })
    expect(instances).toHaveLength(state === 'approved' ? 2 : 1)
    expect([holder.lead, holder.notes, await inbox(holder.id)]).toEqual([true, 1, ['Message']])
    expect(claims.map((claim) => claim.holder)).toEqual([holder.id, holder.id])
    expect(verifyTeam(baton.store)).toEqual([])
    outcomes.push(state)
  }
  expect(outcomes.filter((state) => state === 'requested').length).toBeGreaterThan(5)
  expect(outcomes.at(-1)).toBe('approved')
})
