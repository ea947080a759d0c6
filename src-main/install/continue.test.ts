import { join } from 'node:path'
import { expect, test } from 'vitest'
import { twoMachines } from '../testing/capsule.ts'
import { continueInstalled } from './continue.ts'

test('an arrival goes on with its claims, even if it was installed earlier, and repeating that is harmless', async () => {
  const { a, b } = twoMachines()
  const { id } = a.claude().prompt('Fix the cart.').reply('Fixed.')
  const { instance } = await a.run('join', { member: 'coder', session: id })
  await a.run('claim', { target: 'task:CART', as: instance })
  const file = await a.send(id)
  await b.take(file)
  const again = await b.take(file)
  const resumes = { session: id, relief: null, launch: { cwd: b.cwd, argv: expect.arrayContaining(['--resume', id]) } }
  expect(await continueInstalled(b.baton, again, false)).toMatchObject({
    ...resumes,
    approved: { instance, claims: ['task:CART'] },
  })
  expect(await continueInstalled(b.baton, again, false)).toMatchObject({ ...resumes, approved: null })
  expect((await b.run('status', { all: true })).claims).toMatchObject([{ target: 'task:CART', holder: instance }])
})

test('an import with --resume approves and resumes, but not while its work waits', async () => {
  const { a, b } = twoMachines()
  const { id } = a.claude().prompt('Fix the cart.').edit('cart.js').reply('Fixed.')
  a.home.write(join(a.cwd, 'cart.js'), 'two\n')
  const { instance } = await a.run('join', { member: 'coder', session: id })
  const file = await a.send(id)
  const choices = { resume: true, launch: false }
  expect(await b.take(file, { ...choices, work: false })).toMatchObject({ relief: expect.any(String) })
  const { approved, text } = await b.take(file, choices)
  expect([approved.instance, text]).toEqual([instance, expect.stringMatching(/goes on here.*claude --resume/s)])
})

test('a session that never joined is resumed, and one that is only consulted is not', async () => {
  const { a, b } = twoMachines()
  const [first, second] = ['One.', 'Two.'].map((words) => a.claude().prompt(words).reply('Done.').id)
  const installed = await b.take(await a.send(first))
  expect(await continueInstalled(b.baton, installed, false)).toMatchObject({ approved: null, launch: { cwd: b.cwd } })
  const consulted = await b.take(await a.send(second), { consult: true })
  expect(await continueInstalled(b.baton, consulted, false)).toMatchObject({ approved: null, launch: null })
})
