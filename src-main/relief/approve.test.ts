import { readFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { checkEdit } from '../team/guard.ts'
import { claudeSession, markProcess } from '../testing/claude-session.ts'
import { testTeam } from '../testing/team.ts'

test('an approval moves claims, lead, notes, messages and checkpoints, and records whom each claim came from', async () => {
  const { run, joinSession, relieve, claims, instance, inbox, home, cwd } = testTeam()
  const old = await joinSession()
  await run('claim', { target: 'src/cart.ts', as: old.id })
  await run('note add', { text: 'Totals round down.', as: old.id })
  await run('send', { to: 'coder', text: 'Before' })
  old.session.edit(home.write(join(cwd, 'HANDOVER.md'), '\ufeffNext: the tax table.\r\n')).reply('Done.')
  const { id, successor, launch } = await relieve(old.id)
  home.write(join(cwd, 'HANDOVER.md'), 'Changed later')
  await run('send', { to: old.id, text: 'After' })

  expect(await claims()).toEqual({ 'src/cart.ts': successor })
  expect(await instance(old.id)).toMatchObject({ state: 'replaced', lead: false, fenced: true })
  expect(await instance(successor)).toMatchObject({ state: 'starting', lead: true })
  expect(await inbox(successor)).toEqual(['Before', 'After'])
  expect((await run('note list', { as: successor })).map(({ text }) => text)).toEqual([
    'Totals round down.',
    'Next: the tax table.\n',
  ])
  expect((await run('relief show', { id })).moves.checkpoints).toBe(1)
  expect(await run('history', { instance: successor })).toContainEqual(
    expect.objectContaining({ event: 'moved', target: 'src/cart.ts', from: old.id, relief: id }),
  )
  expect(launch.argv[2]).toBe((await instance(successor)).session)
  await expect(run('relief approve', { id, yes: true })).rejects.toThrow('already approved')
  await expect(run('claim', { target: 'x', as: old.id })).rejects.toThrow(successor)
})

test('the packet under review is the packet that is sent', async () => {
  const { run, joinSession } = testTeam()
  const { id } = await run('relief request', { instance: (await joinSession()).id })
  const { packet } = await run('relief show', { id, agent: 'codex' })
  const { launch } = await run('relief approve', { id, agent: 'codex', yes: true, launch: false })
  const { file } = (await run('sessions')).find((session) => session.id === launch.argv[2])
  expect(readFileSync(file, 'utf8')).toContain(JSON.stringify(packet))
})

test.each([
  ['task:NEW', ({ run }, old) => run('claim', { target: 'task:NEW', as: old.id })],
  ['Also add tax', (_team, old) => old.session.prompt('Also add tax.')],
  [
    'The successor is now',
    async ({ run, home, cwd }, old) => {
      const session = claudeSession(home, { cwd }).prompt('Hi').id
      await run(
        'join',
        { member: 'coder', replaces: old.id },
        { caller: { kind: 'agent', agent: 'claude-code', session } },
      )
    },
  ],
])('a change since the review is shown, and the person is asked again: %s', async (expected, change) => {
  const team = testTeam()
  const old = await team.joinSession()
  const { id } = await team.run('relief request', { instance: old.id })
  await team.run('relief show', { id })
  await change(team, old)
  const approve = () => team.run('relief approve', { id, yes: true, launch: false })
  await expect(approve()).rejects.toThrow(expected)
  expect((await team.instance(old.id)).state).not.toBe('replaced')
  expect((await approve()).predecessor).toBe(old.id)
})

test('an agent may request, and nothing more; a person is asked first', async () => {
  const { run, joinSession } = testTeam()
  const old = await joinSession()
  const { id } = await run('relief request', { reason: ['context_quality'] }, old.asAgent)
  expect((await run('relief request', { instance: old.id })).id).toBe(id)
  for (const name of ['approve', 'approve-when-idle', 'undo', 'let-go']) {
    await expect(run(`relief ${name}`, { id, yes: true }, old.asAgent)).rejects.toThrow('Only a person')
  }
  await expect(run('relief approve', { id })).rejects.toThrow('Add coupons to the cart.')
  expect((await run('relief list'))[0]).toMatchObject({ state: 'requested', reasons: ['context_quality'] })
})

test('a successor is bound by its id or its token, and the packet is none of its instructions', async () => {
  const { run, joinSession, relieve, start, instance, home, cwd } = testTeam()
  const first = await relieve((await joinSession()).id)
  const { id } = start(first)
  expect((await run('brief', { session: id })).instructions).toEqual([])
  expect((await run('whoami', { session: id })).instance).toBe(first.successor)

  const second = await relieve(first.successor, { agent: 'codex' })
  const pasted = claudeSession(home, { cwd }).prompt(second.packet)
  expect(await instance(second.successor)).toMatchObject({ session: pasted.id, agent: 'claude-code' })
  const again = claudeSession(home, { cwd }).prompt(second.packet)
  expect((await run('whoami', { session: again.id })).instance).toBeNull()
})

test('a successor that never starts is reported, and can be launched again', async () => {
  const { run, joinSession, relieve, home } = testTeam()
  const { id, launch } = await relieve((await joinSession()).id)
  expect((await run('relief list'))[0].stalled).toBe(false)
  home.clock.offset = 120_000
  expect((await run('relief list'))[0].stalled).toBe(true)
  expect((await run('relief launch', { id, launch: false })).launch).toEqual(launch)
  expect((await run('relief list'))[0].stalled).toBe(false)
})

test('the fence covers the worktree until the person lets the predecessor go', async () => {
  const { baton, run, joinSession, relieve, cwd, home } = testTeam()
  const old = await joinSession()
  await run('claim', { target: 'src', as: old.id })
  const { id, successor } = await relieve(old.id)
  const edit = (file) => checkEdit(baton.store, { id: old.session.id }, [file])
  expect(edit(join(cwd, 'README.md'))).toContain(successor)
  expect(edit(join(home.folder, 'scratch.md'))).toBeUndefined()
  await run('relief let-go', { id })
  expect(edit(join(cwd, 'README.md'))).toBeUndefined()
  expect(edit(join(cwd, 'src/cart.ts'))).toContain(`claimed by ${successor}`)
})

test('a deleted transcript and a renamed project do not stop a relief', async () => {
  const { baton, run, joinSession, relieve, cwd } = testTeam()
  const old = await joinSession()
  await run('claim', { target: 'src', as: old.id })
  await run('checkpoint', { session: old.session.id })
  rmSync(old.session.file)
  renameSync(cwd, `${cwd}-renamed`)
  await expect(relieve(old.id, { launch: true })).rejects.toThrow('--cwd')
  const { id, successor, warnings } = await relieve(old.id)
  expect(warnings.map(({ code }) => code)).toEqual(expect.arrayContaining(['no-transcript', 'no-folder']))
  const { launch } = await run('relief launch', { id, cwd: `${cwd}-renamed`, launch: false })
  expect(launch.cwd).toBe(`${cwd}-renamed`)
  const written = (await run('sessions')).find((session) => session.id === launch.argv[2])
  expect([written.cwd, readFileSync(written.file, 'utf8')]).toEqual([
    launch.cwd,
    expect.stringContaining('Add coupons to the cart.'),
  ])
  expect(checkEdit(baton.store, { id: 'stranger' }, [`${cwd}-renamed/src/cart.ts`])).toContain(successor)
})

test('an approval that waits for idle is carried out when the turn ends, unless the review changed', async () => {
  const { run, joinSession, instance, home } = testTeam()
  const [steady, changing] = [await joinSession(), await joinSession('other')]
  const marks = []
  for (const { id: instance, session } of [steady, changing]) {
    session.prompt('Go on.')
    marks.push(markProcess(home, session, 'busy'))
    const { id } = await run('relief request', { instance })
    expect((await run('relief show', { id })).review.working).toBe(true)
    expect((await run('relief approve-when-idle', { id, yes: true, launch: false })).whenIdle).toBe(true)
  }
  await run('claim', { target: 'task:LATE', as: changing.id })
  for (const { session } of [steady, changing]) {
    session.reply('Done.')
    rmSync(marks.shift())
    markProcess(home, session, 'idle')
    await run('maintain', { session: session.id, on: 'stop' })
  }
  expect((await instance(steady.id)).state).toBe('replaced')
  expect((await run('relief list'))[0]).toMatchObject({
    state: 'requested',
    whenIdle: false,
    why: expect.stringContaining('task:LATE'),
  })
})

test('--yes is held to the review that an unconfirmed approval printed', async () => {
  const { run, joinSession } = testTeam()
  const old = await joinSession()
  const { id } = await run('relief request', { instance: old.id })
  await expect(run('relief approve', { id, launch: false })).rejects.toThrow('Successor: a new')
  await run('claim', { target: 'src', as: old.id })
  await expect(run('relief approve', { id, launch: false, yes: true })).rejects.toThrow('now also claims src')
})
