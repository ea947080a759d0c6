import { chmodSync, existsSync, mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { Store } from '../store/store.ts'
import { dataFolder } from '../system/machine.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { testTeam } from '../testing/team.ts'
import { checkEdit } from './guard.ts'

const minutes = 60_000

test('overlapping claims conflict, and the refusal names the holder', async () => {
  const { run, joinSession, claims } = testTeam()
  const [coder, tester] = [await joinSession(), await joinSession('tester')]
  await run('claim', { target: 'src', as: coder.id })
  for (const target of ['src/cart.ts', './src/../src/new/x.ts', '**/*.ts', '.']) {
    await expect(run('claim', { target, as: tester.id })).rejects.toThrow(`claimed by ${coder.id}`)
  }
  await run('claim', { target: 'srcs/*.ts', as: tester.id })
  expect(await claims()).toEqual({ src: coder.id, 'srcs/*.ts': tester.id })
  await expect(run('claim', { target: '../elsewhere', as: coder.id })).rejects.toThrow('lies outside')
})

test('a claim binds a session that never joined, by whatever name it writes the file', async () => {
  const { baton, run, joinSession, cwd, home } = testTeam()
  const coder = await joinSession()
  for (const target of ['src/cart.ts', 'src/new.ts', 'café.md']) await run('claim', { target, as: coder.id })
  symlinkSync(cwd, join(home.folder, 'link'))
  symlinkSync('src/new.ts', join(cwd, 'dangling.ts'))
  const refusal = (session, path) => checkEdit(baton.store, { id: session }, [join(cwd, 'free.ts'), `${cwd}/${path}`])
  for (const path of [
    'src/cart.ts',
    'docs/../src/cart.ts',
    '../link/src/cart.ts',
    'dangling.ts',
    'café.md'.normalize('NFD'),
  ]) {
    expect(refusal('stranger', path), path).toContain(coder.id)
    expect(refusal(coder.session.id, path)).toBeUndefined()
  }
  expect(refusal('stranger', 'src/cart.tsx')).toBeUndefined()
})

test("worktrees do not block each other's files, even nested, but share tasks", async () => {
  const { baton, run, joinSession, cwd, home } = testTeam()
  const tree = join(cwd, '.trees/b')
  mkdirSync(join(cwd, '.trees'))
  home.git(cwd, 'worktree', 'add', '-q', tree)
  const [a, b] = [await joinSession(), await joinSession('other', { folder: tree })]
  await run('claim', { target: '**', as: a.id })
  await run('claim', { target: 'task:SHOP-1', as: a.id })
  await run('claim', { target: 'src/cart.ts', as: b.id }, { cwd })
  expect(checkEdit(baton.store, { id: b.session.id }, [join(tree, 'README.md')])).toBeUndefined()
  await expect(run('claim', { target: 'task:SHOP-1', as: b.id })).rejects.toThrow(a.id)
})

test('a lease lapses 15 minutes after the last sign of life, unless its holder rests or waits for a relief', async () => {
  const { run, joinSession, home, claims, instance } = testTeam()
  const [quiet, resting, waiting] = [
    await joinSession(),
    await joinSession('coder', { sibling: true }),
    await joinSession('docs'),
  ]
  for (const [index, { id }] of [quiet, resting, waiting].entries())
    await run('claim', { target: `task:${index}`, as: id })
  await run('rest', { as: resting.id })
  await run('relief request', { instance: waiting.id })
  home.clock.offset = 14 * minutes
  expect(Object.keys(await claims())).toHaveLength(3)
  home.clock.offset = 16 * minutes
  expect(await claims()).toEqual({ 'task:1': resting.id, 'task:2': waiting.id })
  expect((await instance(quiet.id)).state).toBe('gone')
  await run('claim', { target: 'task:0', as: resting.id })
  await run('note add', { text: 'Back.', as: quiet.id })
  expect((await claims())['task:0']).toBe(resting.id)
})

test("a session joins at its first claim, and cannot release another's", async () => {
  const { run, joinSession, home, cwd, claims } = testTeam()
  const coder = await joinSession()
  await run('claim', { target: 'task:A', as: coder.id })
  const call = {
    cwd,
    caller: { kind: 'agent', agent: 'claude-code', session: claudeSession(home, { cwd }).prompt('Hi').id },
  }
  const { holder } = await run('claim', { target: 'docs/' }, call)
  expect(holder).toMatch(/^claude#\w{4}$/)
  await expect(run('release', { target: 'task:A', as: coder.id }, call)).rejects.toThrow('or a person')
  await expect(run('break', { target: 'task:A', from: coder.id }, call)).rejects.toThrow('Only a person')
  await run('release', { target: 'docs' }, call)
  expect(await claims()).toEqual({ 'task:A': coder.id })
})

test('a person moves or breaks one claim, and the holder is told', async () => {
  const { run, joinSession, claims, inbox } = testTeam()
  const [a, b] = [await joinSession(), await joinSession('tester')]
  for (const target of ['src', 'src/cart.ts', 'task:A']) await run('claim', { target, as: a.id })
  await expect(run('move', { target: 'src/cart.ts', from: a.id, to: b.id })).rejects.toThrow('overlaps')
  await run('break', { target: 'src', from: a.id })
  await run('move', { target: 'src/cart.ts', from: a.id, to: b.id })
  expect(await claims()).toEqual({ 'task:A': a.id, 'src/cart.ts': b.id })
  expect(await inbox(a.id)).toEqual([expect.stringContaining('broke'), expect.stringContaining('moved')])
})

test('outside Linux, refusing an edit under a running lease starts no program', async () => {
  const { home, run, cwd, joinSession } = testTeam()
  const [holder, other] = [await joinSession('holder'), await joinSession('other')]
  holder.session.mark('idle')
  await run('claim', { target: 'src', as: holder.id })
  const ran = join(home.root, 'ran')
  chmodSync(home.write(join(home.root, 'bin/ps'), `#!/bin/sh\n: > ${ran}\n`), 0o700)
  const env = { ...home.env, BATON_HOME: dataFolder(home.machine), PATH: join(home.root, 'bin') }
  const store = new Store({ ...home.machine, platform: 'darwin', env })
  onTestFinished(() => store.close())
  const refusal = () => checkEdit(store, { id: other.session.id, pid: process.ppid }, [join(cwd, 'src/cart.ts')])
  expect([refusal(), existsSync(ran)]).toEqual([expect.stringContaining(holder.id), false])
  home.clock.offset = 60 * 60_000
  expect([refusal(), existsSync(ran)]).toEqual([expect.stringContaining(holder.id), true])
})
