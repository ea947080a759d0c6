import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { claudeSession } from '../testing/claude-session.ts'
import { testTeam } from '../testing/team.ts'

/** A second Claude Code profile with one session, which Baton has not been told of. */
function withWorkProfile() {
  const team = testTeam()
  const folder = join(team.home.folder, '.claude-work')
  const env = { ...team.home.env, CLAUDE_CONFIG_DIR: folder }
  const there = { env, machine: { ...team.home.machine, env } }
  const session = claudeSession(there, { cwd: team.cwd }).prompt('Rename the invoices.').reply('Renamed.')
  return { ...team, folder, session, inWorkShell: { env: { CLAUDE_CONFIG_DIR: folder } } }
}

test('lists, searches and follows the sessions of a profile once it is named, until it is removed', async () => {
  const { run, joinSession, session, folder } = withWorkProfile()
  await joinSession()
  const listed = async () => (await run('sessions')).map(({ profile, status }) => `${profile} ${status}`).sort()
  expect(await listed()).toEqual(['claude ended'])

  const profiles = await run('profiles add', { agent: 'claude-code', folder: '~/.claude-work/', name: 'work' })
  expect(profiles).toContainEqual({ name: 'work', agent: 'claude-code', folder, current: false })
  session.mark('idle')
  expect(await listed()).toEqual(['claude ended', 'work idle'])
  expect(await run('search', { phrase: 'invoices' })).toMatchObject([{ session: session.id }])

  await run('profiles remove', { name: 'work' })
  expect(await listed()).toEqual(['claude ended'])
  expect(existsSync(session.file)).toBe(true)
})

test('refuses a folder that is not there, a name that is taken, and the removal of the current profile', async () => {
  const { run, joinSession, folder } = withWorkProfile()
  await joinSession()
  const agent = 'claude-code'
  await expect(run('profiles add', { agent, folder: 'nowhere' })).rejects.toThrow('is not a folder')
  await expect(run('profiles add', { agent, folder, name: 'Claude' })).rejects.toThrow('belongs to the profile in')
  await expect(run('profiles remove', { name: 'claude' })).rejects.toThrow('stays listed')
  await expect(run('profiles remove', { name: 'other' })).rejects.toThrow('There is no profile "other"')
})

test("refuses a folder that is no agent's, or another agent's, and takes an empty one", async () => {
  const { home, run, cwd } = testTeam()
  const add = (agent, folder) => run('profiles add', { agent, folder })
  home.write(join(home.folder, '.claude.json'), '{}')
  home.write(join(home.folder, '.gemini/settings.json'), '{}')
  home.write(join(home.folder, 'Documents/projects/notes.md'), '')
  for (const folder of [cwd, '~', '~/Documents'])
    for (const agent of ['claude-code', 'codex', 'opencode', 'copilot-cli'])
      await expect(add(agent, folder)).rejects.toMatchObject({ code: 'other-folder', field: 'folder' })
  await expect(add('gemini-cli', cwd)).rejects.toThrow('no config folder of Gemini CLI')
  await expect(add('claude-code', '~/.gemini')).rejects.toThrow('is a config folder of Gemini CLI')

  mkdirSync(join(home.folder, 'new'))
  home.write(join(home.folder, 'signed-in/auth.json'), '{}')
  await add('claude-code', '~/new')
  expect((await add('codex', '~/signed-in')).map(({ name }) => name)).toEqual(
    expect.arrayContaining(['new', 'signed-in']),
  )
})

test('remembers the folder that a hook reports', async () => {
  const { home, run, cwd, session, folder, inWorkShell } = withWorkProfile()
  await run('status')
  const payload = { hook_event_name: 'SessionStart', source: 'startup', session_id: session.id, cwd }
  await home.cli(['hook', 'claude-code'], { ...inWorkShell, input: JSON.stringify(payload) })
  expect(await run('profiles')).toMatchObject([{ name: 'claude-work', folder }])
  expect(await run('sessions')).toMatchObject([{ id: session.id, profile: 'claude-work' }])
})

test("a successor starts in its predecessor's profile from any shell, and in another only when told", async () => {
  const { home, run, joinSession, relieve, session, folder, inWorkShell } = withWorkProfile()
  const { id } = await run('relief request', { instance: (await joinSession()).id })
  const usual = await home.json(['relief', 'approve', id, '--yes', '--no-launch'], inWorkShell)
  expect([usual.launch.argv.slice(0, 4), usual.launch.env]).toEqual([['env', '-u', 'CLAUDE_CONFIG_DIR', 'claude'], {}])

  const { instance } = await home.json(['join', 'clerk', '--session', session.id], inWorkShell)
  expect((await relieve(instance)).launch.env).toEqual({ CLAUDE_CONFIG_DIR: folder })
  expect((await run('resume', { session: session.id, launch: false })).launch.env).toEqual({
    CLAUDE_CONFIG_DIR: folder,
  })

  expect((await relieve((await joinSession('reviewer')).id)).line).toContain('&& env -u CLAUDE_CONFIG_DIR claude ')

  const other = (await joinSession('tester')).id
  await expect(relieve(other, { agent: 'codex', profile: 'claude-work' })).rejects.toThrow('a profile of Claude Code')
  expect((await relieve(other, { profile: 'claude-work' })).launch.env).toEqual({ CLAUDE_CONFIG_DIR: folder })
})

test('sets up every profile, and removing one takes the entries out of that one alone', async () => {
  const { home, run, folder } = withWorkProfile()
  home.write(join(folder, 'settings.json'), '{"theme": "dark"}\n')
  await run('profiles add', { agent: 'claude-code', folder })
  await run('setup', { agent: ['claude-code'], yes: true })
  expect(readFileSync(join(folder, '.claude.json'), 'utf8')).toContain('baton')
  expect(readFileSync(join(folder, 'settings.json'), 'utf8')).toContain('hook claude-code')

  await run('profiles remove', { name: 'claude-work' })
  expect(readFileSync(join(folder, 'settings.json'), 'utf8')).toBe('{"theme": "dark"}\n')
  expect(readFileSync(join(home.folder, '.claude/settings.json'), 'utf8')).toContain('hook claude-code')
})

test('reads a folder of sessions once, where two profiles link to it', async () => {
  const { home, run, folder } = withWorkProfile()
  const linked = join(home.folder, 'linked')
  mkdirSync(linked)
  symlinkSync(join(folder, 'projects'), join(linked, 'projects'))
  for (const one of [folder, linked]) await run('profiles add', { agent: 'claude-code', folder: one })
  expect(await run('search', { phrase: 'invoices' })).toHaveLength(1)
})
