import { once } from 'node:events'
import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { agents } from '../agents/index.ts'
import { accessLevels, encodeLaunchSettings, mayAllowMore, parseLaunchSettings } from '../agents/launch-settings.ts'
import { splitWindowsCommandLine } from '../system/process-arguments.ts'
import { findKnownSession, markArrived } from '../team/sessions.ts'
import { codexSession } from '../testing/codex-session.ts'
import { testTeam } from '../testing/team.ts'

/** A Claude Code session in `mode`, whose process was started with these arguments. */
async function startedWith(args: string[], mode = 'plan') {
  const team = testTeam()
  const { home, cwd } = team
  const coder = await team.joinSession()
  const { session } = coder
  session.raw({ type: 'permission-mode', permissionMode: mode })
  const { child, done } = home.start(['sh', '-c', 'sleep 60; :', 'claude', ...args], { cwd })
  await once(child, 'spawn')
  const mark = JSON.parse(readFileSync(session.mark('idle').markFile, 'utf8'))
  home.write(session.markFile, JSON.stringify({ ...mark, pid: child.pid }))
  const end = () => child.kill('SIGKILL') && once(child, 'exit')
  done.catch(() => {})
  return { ...team, coder, pid: child.pid, end }
}

const lineOf = ({ launch }) => launch.argv.join(' ')
const codesOf = ({ warnings }) => warnings.map(({ code }) => code).filter((code) => /settings|looser/.test(code))

test("a successor gets its predecessor's mode as it stands, and the rules of its command line", async () => {
  const rules = ['--disallowedTools', 'Bash', 'Edit(src/**)', '--add-dir=src', '--strict-mcp-config']
  const { relieve, coder, cwd } = await startedWith(['--dangerously-skip-permissions', ...rules, 'Go on'])
  const first = await relieve(coder.id)
  const expected = `--permission-mode plan --disallowedTools Bash --disallowedTools Edit(src/**) --add-dir ${cwd}/src --strict-mcp-config`
  expect([lineOf(first), codesOf(first)]).toEqual([expect.stringContaining(expected), []])
  // That successor never started, and passes on what it was given.
  expect(lineOf(await relieve(first.successor))).toContain(expected)
})

test('what the start hook saw outlives the process, for a successor and for a resume', async () => {
  const { home, run, relieve, coder, cwd, pid, end } = await startedWith(['--tools', '', '--allowedTools', 'Read'])
  const payload = { hook_event_name: 'SessionStart', source: 'startup', session_id: coder.session.id, cwd }
  await home.cli(['hook', 'claude-code'], { env: { CLAUDE_PID: String(pid) }, input: JSON.stringify(payload) })
  await end()
  const { launch } = await run('resume', { session: coder.session.id, launch: false })
  expect(launch.argv.slice(3)).toEqual(['--permission-mode', 'plan', '--allowedTools', 'Read', '--tools', ''])
  expect(lineOf(await relieve(coder.id))).toContain('--allowedTools Read --tools  --')
})

const said = ({ warnings }) => warnings.map(({ message }) => message).join('\n')

test.each([
  [['--settings', 'gone.json'], 'gone.json'],
  [['--no-shell-escapes'], 'does not know what --no-shell-escapes does'],
])('where %j cannot be repeated, the successor asks, and the review says why', async (args, why) => {
  const { relieve, coder } = await startedWith(args, 'bypassPermissions')
  const result = await relieve(coder.id)
  expect([lineOf(result), said(result)]).toEqual([
    expect.stringContaining('--permission-mode default'),
    expect.stringContaining(why),
  ])
})

test.each([
  [undefined, 'default', 'its permission mode is unknown'],
  ['plan', 'plan', 'never saw its command line'],
  ['bypassPermissions', 'acceptEdits', 'never saw its command line'],
])('with its command line unseen, the mode %s becomes %s', async (permissionMode, mode, why) => {
  const { joinSession, relieve } = testTeam()
  const { id, session } = await joinSession()
  session.raw({ type: 'permission-mode', permissionMode })
  const result = await relieve(id)
  expect([lineOf(result), said(result)]).toEqual([
    expect.stringContaining(`--permission-mode ${mode}`),
    expect.stringContaining(why),
  ])
})

test.each([
  ['plan', [], 'codex', '--sandbox read-only --ask-for-approval on-request'],
  ['acceptEdits', [], 'codex', '--sandbox workspace-write --config sandbox_workspace_write.network_access=false'],
  ['bypassPermissions', [], 'codex', '--sandbox workspace-write'],
  ['bypassPermissions', [], 'gemini-cli', '--approval-mode auto_edit'],
  ['bypassPermissions', [], 'copilot-cli', 'copilot --mode interactive --allow-tool write --resume'],
  ['bypassPermissions', ['--disallowedTools', 'Bash'], 'codex', '--sandbox read-only'],
  ['default', [], 'gemini-cli', '--approval-mode default'],
])('%s %j becomes a level of %s that asks', async (mode, args, agent, flags) => {
  const { relieve, coder } = await startedWith(args, mode)
  const result = await relieve(coder.id, { agent })
  expect([lineOf(result), codesOf(result)]).toEqual([expect.stringContaining(flags), ['settings-nearest']])
  expect(said(result)).not.toContain('no looser')
})

test.each([
  ['.claude/settings.json', { sandbox: { enabled: true } }, 'its sandbox'],
  ['.claude/settings.json', { permissions: { ask: ['Bash(git push *)'] } }, 'git push'],
  ['.claude/settings.json', { hooks: { PreToolUse: [{ hooks: [{ command: 'guard.sh' }] }] } }, 'guard.sh'],
  ['shop/.claude/settings.local.json', { permissions: { deny: ['Read(.env)'] } }, 'Read(.env)'],
])('%s with %j holds another agent back, also from a subfolder', async (path, settings, named) => {
  const { home, cwd, joinSession, relieve } = testTeam()
  home.write(join(home.folder, path), `\ufeff${JSON.stringify(settings)}`)
  const { id, session } = await joinSession('coder', { folder: join(cwd, 'src') })
  session.raw({ type: 'permission-mode', permissionMode: 'bypassPermissions' })
  const result = await relieve(id, { agent: 'codex' })
  expect([lineOf(result), said(result)]).toEqual([
    expect.stringContaining('--sandbox read-only'),
    expect.stringContaining(named),
  ])
})

test("Baton's own hooks and flags are no restriction, so access does not shrink along a chain", async () => {
  const { run, relieve, coder } = await startedWith([], 'acceptEdits')
  await run('setup', { yes: true })
  const second = await relieve(coder.id, { agent: 'codex' })
  expect(lineOf(await relieve(second.successor, { agent: 'claude-code' }))).toContain('--permission-mode acceptEdits')
})

test('only the person gives another agent full access, and may have that remembered for the project', async () => {
  const { home, run, joinSession, relieve } = testTeam()
  async function succeed(choice, { permissionMode = 'acceptEdits', folder = undefined } = {}) {
    const { id, session } = await joinSession('coder', { sibling: true, folder })
    session.raw({ type: 'permission-mode', permissionMode })
    return relieve(id, { agent: 'codex', ...choice })
  }
  const isFull = (result) => lineOf(result).includes('danger-full-access')
  const once = await succeed({ access: 'all' })
  expect([isFull(once), codesOf(once), isFull(await succeed({}))]).toEqual([true, ['looser'], false])

  await succeed({ access: 'all', forProject: true })
  expect(said(await succeed({}))).toContain('the access that you chose for this project')
  expect(isFull(await succeed({}, { permissionMode: 'plan' }))).toBe(false)
  expect(isFull(await succeed({}, { folder: home.repository('other') }))).toBe(false)
  await succeed({ access: 'inherited', forProject: true })
  expect(isFull(await succeed({}))).toBe(false)
  await expect(run('presets save', { name: 'x', agent: 'codex', set: ['approvalPolicy=untrusted'] })).rejects.toThrow(
    'cannot be "untrusted"',
  )
})

test.each([
  ['codex', { sandbox: ['workspace-write'] }, { sandbox: ['danger-full-access'] }],
  ['codex', { approvalPolicy: ['on-request'] }, { approvalPolicy: ['never'] }],
  ['claude-code', {}, { allowedTools: ['Bash'] }],
  ['claude-code', {}, { addedFolders: ['/etc'] }],
  ['claude-code', { tools: ['Read'] }, { tools: ['Read', 'Bash'] }],
  ['claude-code', { tools: ['Read'] }, {}],
  ['claude-code', { deniedTools: ['Bash'] }, {}],
  ['copilot-cli', { sandbox: ['on'], allTools: ['on'] }, { allTools: ['on'] }],
])('in %s, %j certainly allows no more than %j, and not the reverse', (agent, stricter, looser) => {
  const table = agents[agent].launchSettings
  expect([mayAllowMore(table, stricter, looser), mayAllowMore(table, looser, stricter)]).toEqual([false, true])
})

test('a level that asks leaves out the tools that were allowed', async () => {
  const { relieve, coder } = await startedWith(['--allowedTools', 'Bash'], 'acceptEdits')
  expect(lineOf(await relieve(coder.id, { access: 'ask' }))).not.toContain('--allowedTools')
})

test("Copilot CLI's sandbox is repeated", () => {
  const { launchSettings: table } = agents['copilot-cli']
  const words = ['--allow-all-tools', '--sandbox']
  expect(encodeLaunchSettings(table, parseLaunchSettings(table, words, true))).toEqual(words)
})

test("carries Codex's sandbox, approval policy and writable folders from its last turn", async () => {
  const { home, cwd, relieve } = testTeam()
  const extra = join(home.folder, 'extra')
  mkdirSync(extra)
  const session = codexSession(home, { cwd }).prompt('Go').reply('Done.')
  const turn = (sandbox_policy) =>
    `${JSON.stringify({ type: 'turn_context', payload: { approval_policy: 'never', sandbox_policy } })}\n`
  const turns = turn({ type: 'danger-full-access' }) + turn({ type: 'workspace-write', writable_roots: [extra] })
  home.write(session.file, readFileSync(session.file, 'utf8') + turns)
  expect(lineOf(await relieve(session.id))).toContain(
    `--sandbox workspace-write --config sandbox_workspace_write.network_access=false --ask-for-approval never --add-dir ${extra}`,
  )
})

test('a rule in a settings file follows the work to another profile, and holds another agent back', async () => {
  const { home, run, coder } = await startedWith([], 'acceptEdits')
  const deny = (folder, rules) =>
    home.write(join(home.folder, folder, 'settings.json'), JSON.stringify({ permissions: { deny: rules } }))
  deny('.claude', ['Bash(git push *)', 'WebFetch'])
  deny('work', ['WebFetch'])
  await run('profiles add', { agent: 'claude-code', folder: 'work' })
  const { id } = await run('relief request', { instance: coder.id })
  const settingsIn = async (profile) => (await run('relief show', { id, profile })).review.settingsText
  expect(await settingsIn('claude')).toBe('Permission mode: Accept edits')
  expect(await settingsIn('work')).toBe('Permission mode: Accept edits; Denied tools: Bash(git push *)')
  const allow = { allow: ['Bash(rm *)'], deny: ['Bash(git push *)', 'WebFetch'] }
  home.write(join(home.folder, 'work/settings.json'), JSON.stringify({ permissions: allow }))
  expect(await settingsIn('work')).toBe('Permission mode: Accept edits; Asks despite its own rules: Bash(rm *)')
  expect(await settingsIn('codex')).toContain('Sandbox: Read only')
})

test('never applies what an arrived transcript records', async () => {
  const { baton, run, joinSession, relieve } = testTeam()
  const coder = await joinSession()
  coder.session.raw({ type: 'permission-mode', permissionMode: 'bypassPermissions' })
  markArrived(baton.store, findKnownSession(baton.store, coder.session.id))
  expect((await run('resume', { session: coder.session.id, launch: false })).launch.argv).toHaveLength(3)
  const result = await relieve(coder.id)
  expect(lineOf(result)).toContain('--permission-mode default')
  expect(JSON.stringify(result.warnings)).toContain('are never applied')
})

test('the person may change settings or take a preset, and is told when that allows more', async () => {
  const { run, coder } = await startedWith([
    '--disallowedTools',
    'Bash',
    '--mcp-config',
    '{"key":"sk-ant-api03-abcdefghijklmnopqrstuvwxyz0123456789"}',
  ])
  const { id } = await run('relief request', { instance: coder.id })
  const show = async (choice) => (await run('relief show', { id, ...choice, remember: false })).review
  expect(JSON.stringify(await run('relief show', { id }, coder.asAgent))).not.toContain('abcdefghijklmnop')
  expect(codesOf(await show({ set: ['tools=Read'] }))).toEqual([])
  expect(codesOf(await show({ set: ['deniedTools='] }))).toEqual(['looser'])
  await expect(show({ set: ['permissionMode=yolo'] })).rejects.toThrow('Permission mode cannot be "yolo"')
  await expect(show({ set: ['sandbox=read-only'] })).rejects.toThrow('sets nothing in Claude Code')

  await run('presets save', { name: 'free', agent: 'codex', set: ['sandbox=workspace-write'] })
  const result = await run('relief approve', { id, preset: 'free', yes: true, launch: false })
  expect([lineOf(result), codesOf(result)]).toEqual([
    expect.stringContaining('--sandbox workspace-write --cd'),
    ['looser'],
  ])
})

test('a mode that changed since the review is shown before anything is approved', async () => {
  const { run, coder } = await startedWith([])
  const { id } = await run('relief request', { instance: coder.id })
  await run('relief show', { id })
  coder.session.raw({ type: 'permission-mode', permissionMode: 'auto' })
  await expect(run('relief approve', { id, yes: true, launch: false })).rejects.toThrow('Permission mode: Auto')
})

test('warns of an agent that is not installed', async () => {
  const { home, joinSession, run } = testTeam()
  const { id } = await run('relief request', { instance: (await joinSession()).id })
  const isMissing = async () =>
    (await run('relief show', { id, agent: 'gemini-cli' })).review.warnings.some(({ code }) => code === 'not-installed')
  home.env.PATH = '/usr/bin:/bin'
  expect(await isMissing()).toBe(true)
  home.write(join(home.folder, '.local/bin/gemini'), '')
  expect(await isMissing()).toBe(false)
})

test.each(Object.values(agents).filter((agent) => agent.launchSettings))(
  '$name reads back the flags that it is given, and no level gives more',
  ({ launchSettings: table }) => {
    for (const [rank, access] of accessLevels.entries()) {
      const settings = table.forAccess[access]
      const flags = encodeLaunchSettings(table, settings)
      expect(settings).toMatchObject(parseLaunchSettings(table, flags, true))
      expect(accessLevels.indexOf(table.accessOf(settings) ?? 'all')).toBeLessThanOrEqual(rank)
    }
  },
)

test('where quoting is lost, the words of a prompt loosen nothing', () => {
  const words =
    '--model opus --allowedTools Read --name x Explain --dangerously-skip-permissions and --add-dir / --disallowedTools Bash'
  expect(parseLaunchSettings(agents['claude-code'].launchSettings, words.split(' '), false)).toEqual({
    allowedTools: ['Read'],
    deniedTools: ['Bash'],
  })
})

test('where quoting is lost, an empty list of tools still allows none', () => {
  const words = ['--tools', '--allowedTools', 'Read']
  expect(parseLaunchSettings(agents['claude-code'].launchSettings, words, false).tools).toEqual([''])
})

test('splits a Windows command line', () => {
  expect(
    splitWindowsCommandLine(
      String.raw`"C:\Program Files\claude.exe" --add-dir "C:\a b\\" --settings "{\"a\": 1}" --tools ""`,
    ),
  ).toEqual(['C:\\Program Files\\claude.exe', '--add-dir', 'C:\\a b\\', '--settings', '{"a": 1}', '--tools', ''])
})
