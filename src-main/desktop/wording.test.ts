import { renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { testDevices } from '../testing/sync.ts'
import { Changes } from './changes.ts'
import { serveWindow } from './serve.ts'
import { withoutCommands } from './wording.ts'

test.each([
  ['There is no session "a.b". `baton sessions` lists them.', 'There is no session "a.b".'],
  [
    'It failed: ~/a.txt is full. `baton restore x. y` tries again. Nothing moved.',
    'It failed: ~/a.txt is full. Nothing moved.',
  ],
  ['One. `baton a` does it.\nTwo, in `git status`.', 'One. \nTwo, in `git status`.'],
  ['Its hooks are gone. Run `baton setup`.', 'Its hooks are gone. Set Baton up in Settings → Agents.'],
  ['Only `baton verify` says.', 'Only `baton verify` says.'],
])('words "%s" for the window', (message, worded) => {
  expect(withoutCommands(message)).toBe(worded)
})

test("no answer or refusal sends the person to the command line, and the person's own words stay", async () => {
  const [laptop] = await testDevices(['laptop'])
  const { baton, home, target } = laptop
  const typed = 'Mend it. Then run `baton setup` and `baton doctor`.'
  const { id } = laptop.session(typed)
  const { instance } = await laptop.run('join', { member: 'coder', session: id })
  await laptop.run('claim', { target: 'cart.js', as: instance })
  renameSync(target, join(home.root, 'away'))
  const ask = (name, input = {}) =>
    new Promise<string>((resolve) => {
      const reply = (one) => ['result', 'error'].includes(one.kind) && resolve(one.json ?? one.message)
      serveWindow(baton, new Changes(baton, () => {}), reply)({ kind: 'call', id: 1, name, input })
    })
  expect(JSON.parse(await ask('brief', { session: id })).instructions[0].text).toBe(typed)
  const relief = await laptop.run('relief request', { instance })
  for (const [name, input, says] of [
    ['sync status', {}, 'not mounted'],
    ['doctor', {}, 'Settings → Agents'],
    ['status', { all: true }, 'cart.js'],
    ['board', {}, instance],
    ['problems', {}, 'not mounted'],
    ['brief', { session: 'nothing' }, 'There is no session'],
    ['sync push', { session: id, to: 'nobody' }, 'No paired device'],
    ['orders remove', { id: 'none' }, 'no standing order'],
  ]) {
    const answer = await ask(name, input)
    expect(answer).toContain(says)
    expect(answer.replaceAll(typed, '').replace(/"title":"[^"]*"/g, '')).not.toContain('`baton ')
  }
  expect(JSON.stringify(JSON.parse(await ask('relief show', { id: relief.id })).review.warnings)).not.toContain(
    '`baton ',
  )
})
