import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { day } from '../system/time.ts'
import { checkEdit } from '../team/guard.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { testTeam } from '../testing/team.ts'

const secret = 'Add coupons, and never touch @README.md'

/** A program that prints the file which its prompt names. */
const reader = '#!/bin/sh\ncat "$(echo "$3" | grep -o "[^ ]*packet[.]md")"\n'

async function start(options?) {
  const team = testTeam()
  const { home, run, joinSession, relieve } = team
  const program = home.write(join(home.folder, 'my tools/other'), reader)
  chmodSync(program, 0o700)
  await run('profiles add-command', { name: 'other', command: `"${program}" --mode 'a b' {prompt}` })
  const old = await joinSession('coder', { prompt: secret, ...options })
  await run('claim', { target: 'src', as: old.id })
  return { ...team, program, old, approved: await relieve(old.id, { profile: 'other' }) }
}

const copies = (cwd) => readdirSync(cwd).filter((name) => name.startsWith('.baton'))

test('the program reads the packet from a file that git does not see, and no history is in its arguments', async () => {
  const { home, run, cwd, program, approved, claims } = await start()
  const { launch, line, paste, warnings, successor, packet } = approved
  expect(launch).toEqual({ argv: [program, '--mode', 'a b', expect.stringMatching(/^Baton: read/)], cwd, env: {} })
  expect(line).not.toMatch(/coupons|@/)
  expect((await home.start(['sh', '-c', line]).done).stdout).toBe(packet)
  expect(packet).toContain(secret)
  expect(home.git(cwd, 'status', '--porcelain', '--untracked-files=all')).toBe('')
  expect(warnings).toContainEqual({
    code: 'unwatched',
    message: expect.stringContaining('cannot watch other, carry permissions to it, or enforce claims on it'),
  })
  expect([paste, await claims()]).toEqual([undefined, { src: successor }])
  expect((await run('board')).rows).toContainEqual(
    expect.objectContaining({ instance: successor, label: 'Not watched' }),
  )
  expect([(await run('relief list'))[0], await run('verify')]).toMatchObject([
    { stalled: false, begun: false },
    { ok: true },
  ])
})

test('its claims stop other agents for a day', async () => {
  const { home, baton, cwd, approved } = await start()
  const denial = () => checkEdit(baton.store, { id: 'another' }, [join(cwd, 'src/cart.ts')])
  home.clock.offset = day / 2
  expect(denial()).toContain(approved.successor)
  home.clock.offset = day + 60_000
  expect(denial()).toBeUndefined()
})

function work({ home, cwd }) {
  home.write(join(cwd, 'src/cart.ts'), 'export const coupons = []\n')
  home.git(cwd, 'commit', '-qam', 'Coupons')
  home.write(join(cwd, 'new.txt'), '')
  rmSync(join(cwd, 'CLAUDE.md'))
}

test('an undo names what changed in the folder, committed or not, and removes the copy', async () => {
  const team = await start()
  work(team)
  const { notice, warnings } = await team.run('relief undo', { id: team.approved.id })
  for (const file of ['src/cart.ts', 'new.txt', 'CLAUDE.md']) expect(notice).toContain(file)
  expect(warnings).toContainEqual({
    code: 'unwatched',
    message: expect.stringContaining('CLAUDE.md, new.txt, src/cart.ts.'),
  })
  expect(warnings).toContainEqual({ code: 'unfenced', message: expect.stringContaining('close it yourself') })
  expect([copies(team.cwd), await team.claims()]).toEqual([[], { src: team.old.id }])
})

test('a hand-back names it too, and the session can still be exported', async () => {
  const team = await start()
  const { run, home, old, approved, cwd } = team
  work(team)
  const { id } = await run('relief hand-back', { id: approved.id, yes: true, launch: false })
  expect((await run('relief show', { id })).packet).toContain('CLAUDE.md, new.txt, src/cart.ts.')
  expect([copies(cwd), await team.claims()]).toEqual([[], { src: old.id }])
  const file = join(home.folder, 'a.baton')
  await run('export', { session: old.session.id, output: file, yes: true })
  expect(await run('import', { file, dryRun: true })).toMatchObject({ dryRun: true })
})

test('the work can go on to an agent, which gets the first words and asks before it acts', async () => {
  const { relieve, approved } = await start()
  const { packet, launch } = await relieve(approved.successor, { agent: 'codex' })
  expect(packet).toContain(secret)
  expect(launch.argv).toContain('read-only')
})

test('outside git, in a folder with an awkward name, the prompt leaves that name out', async () => {
  const { home, run, relieve } = testTeam()
  const cwd = join(home.folder, 'notes @here $(x)')
  home.write(join(cwd, 'kept.txt'), '')
  await run('profiles add-command', { name: 'other', command: 'other --message={prompt}' })
  const session = claudeSession(home, { cwd }).prompt(secret)
  const { id, launch, warnings } = await relieve(session.id, { profile: 'other' })
  expect(launch.argv).toEqual(['other', expect.stringMatching(/^--message=Baton: [^@$]*$/)])
  expect(readFileSync(join(cwd, /\S+packet\.md/.exec(launch.argv[1])[0]), 'utf8')).toContain(secret)
  expect(warnings.map(({ code }) => code)).toContain('not-installed')
  home.write(join(cwd, 'deep/new.txt'), '')
  expect((await run('relief undo', { id })).notice).toMatch(/again: deep\/new\.txt\.$/)
})

test('forgetting the session removes the copy', async () => {
  const { run, old, cwd } = await start()
  expect(copies(cwd)).toHaveLength(1)
  await run('forget', { session: old.session.id, yes: true })
  expect(copies(cwd)).toEqual([])
})

test('a removed profile is not launched again, and its relief can be undone', async () => {
  const { run, approved, old } = await start()
  expect(await run('profiles')).toContainEqual(
    expect.objectContaining({ name: 'other', agent: 'command', folder: null }),
  )
  expect((await run('profiles remove', { name: 'other' })).map(({ name }) => name)).toEqual(['claude'])
  await expect(run('relief launch', { id: approved.id, launch: false })).rejects.toThrow('add-command')
  expect((await run('relief undo', { id: approved.id })).predecessor).toBe(old.id)
})

test('pass takes it as a target, and never chooses it unasked', async () => {
  const { run, joinSession } = testTeam()
  await run('profiles add-command', { name: 'other', command: 'sh' })
  const { session } = await joinSession()
  session.prompt('Go on').usageLimit()
  const pass = (more?) => run('pass', { session: session.id, yes: true, launch: false, ...more })
  await expect(pass()).rejects.toThrow('no other profile')
  await expect(pass({ to: 'other', carry: 'whole' })).rejects.toThrow('whole')
  expect(await pass({ to: 'other' })).toMatchObject({ carry: 'packet', launch: { argv: ['sh', expect.any(String)] } })
})

test('what cannot be honoured is refused', async () => {
  const { home, run, joinSession, relieve } = testTeam()
  const add = (command, name = 'other') => run('profiles add-command', { name, command })
  for (const line of ['a | b', 'a; b', 'a > b', 'A=1 a', 'a "$HOME"', 'a $(b)', 'a "open', 'a &'])
    await expect(add(line), line).rejects.toThrow('one program')
  await expect(add('{prompt}')).rejects.toThrow('start with a program')
  for (const name of ['fresh', 'claude', 'claude-code'])
    await expect(add('a', name)).rejects.toThrow('another successor')
  expect(await add('~/bin/a')).toMatchObject([{ command: `${home.folder}/bin/a {prompt}` }])
  await expect(run('setup', { profile: ['other'] })).rejects.toThrow('nothing to set up')
  const { id } = await joinSession()
  await expect(relieve(id, { profile: 'other', access: 'read' })).rejects.toThrow('cannot pass')
  expect(existsSync(join(home.folder, '.local/share/baton/packets'))).toBe(false)
})
