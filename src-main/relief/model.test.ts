import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Refusal } from '../system/errors.ts'
import { testTeam } from '../testing/team.ts'
import { verifyTeam } from './verify.ts'

const targets = ['src', 'src/cart.ts', 'src/*.ts', 'docs/a.md', 'docs/b.md', 'task:A', 'task:B']
const overlaps = (a, b) => a === b || (a.startsWith('src') && b.startsWith('src'))
const kinds = [
  'join',
  'claim',
  'claim',
  'release',
  'send',
  'send',
  'ack',
  'note',
  'relieve',
  'relieve-to',
  'undo',
  'undo',
  'lead',
  'rest',
]
const steps = fc.array(fc.tuple(fc.constantFrom(...kinds), fc.nat(), fc.nat()), { minLength: 60, maxLength: 60 })

/** The model knows who holds each claim, and which messages and notes must still be somewhere. */
async function play(script, done) {
  const { baton, run, joinSession, relieve } = testTeam()
  const ids = [(await joinSession()).id]
  const approved = []
  let claims = []
  const messages = new Set()
  const notes = new Set()

  for (const [index, [kind, x, y]] of script.entries()) {
    const [a, b, target] = [ids[x % ids.length], ids[y % ids.length], targets[y % targets.length]]
    const actions = {
      join: async () => ids.push((await joinSession(['coder', 'tester'][x % 2], { sibling: true })).id),
      async claim() {
        await run('claim', { target, as: a })
        if (!claims.some((one) => one.target === target && one.holder === a)) claims.push({ target, holder: a })
      },
      async release() {
        await run('release', { target, as: a })
        claims = claims.filter((one) => one.target !== target)
      },
      send: async () => messages.add((await run('send', { to: y % 3 ? a : a.split('#')[0], text: `m${index}` })).id),
      async ack() {
        for (const id of (await run('ack', { as: a })).acknowledged) messages.delete(id)
      },
      note: async () => notes.add((await run('note add', { text: `n${index}`, as: a })).id),
      async relieve(choice = {}) {
        const wasWorking = choice.to && (await run('status')).instances.find(({ id }) => id === b).state !== 'replaced'
        const { id, successor } = await relieve(a, choice)
        const kept = wasWorking ? claims.filter(({ holder }) => holder === b).map(({ target }) => target) : []
        approved.push({ id, from: a, to: successor, kept })
        if (!ids.includes(successor)) ids.push(successor)
        for (const one of claims) if (one.holder === a) one.holder = successor
      },
      'relieve-to': () => actions.relieve({ to: b }),
      async undo() {
        const { id, from, to, kept } = approved.at(-1 - (x % 2)) ?? { id: 'none' }
        await run('relief undo', { id })
        approved.splice(
          approved.findIndex((one) => one.id === id),
          1,
        )
        const stays = claims.filter(({ holder, target }) => holder === to && kept.includes(target))
        for (const one of claims)
          if (one.holder === to && !stays.some(({ target }) => overlaps(target, one.target))) one.holder = from
      },
      lead: () => run('lead', { instance: a }),
      rest: () => run(y % 2 ? 'rest' : 'wake', { as: a }),
    }
    await actions[kind]().then(
      () => done.add(kind),
      (error) => expect(error).toBeInstanceOf(Refusal),
    )

    const status = await run('status')
    const listed = (list) => list.map(({ target, holder }) => `${target} ${holder}`).sort()
    expect(listed(status.claims)).toEqual(listed(claims))
    for (const one of claims)
      expect(claims.filter((other) => other.holder !== one.holder && overlaps(one.target, other.target))).toEqual([])
    const working = status.instances.filter(({ state }) => state !== 'replaced')
    const held = async (name) => (await Promise.all(working.map(({ id }) => run(name, { as: id })))).flat()
    const sent = (await held('inbox')).filter(({ from }) => from !== 'Baton')
    expect(sent.map(({ id }) => id).sort()).toEqual([...messages].sort())
    expect((await held('note list')).map(({ id }) => id).sort()).toEqual([...notes].sort())
    expect(verifyTeam(baton.store)).toEqual([])
  }
}

test('random joins, claims, messages, reliefs and undos never leave a claim with two holders or lose a message', async () => {
  const done = new Set()
  await fc.assert(
    fc.asyncProperty(steps, (script) => play(script, done)),
    { seed: 7, numRuns: 8, endOnFailure: true },
  )
  expect(done).toEqual(new Set(kinds))
})
