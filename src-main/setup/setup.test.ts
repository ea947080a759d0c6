import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { parse as parseToml } from 'smol-toml'
import { describe, expect, test } from 'vitest'
import { currentProfile } from '../agents/profiles.ts'
import { agentCommand, isShimOutOfDate, shimCommand, shimFile, shimTexts, writeShim } from '../agents/shim.ts'
import { recordProblem } from '../system/problems.ts'
import { testBaton } from '../testing/baton.ts'
import { readWiring } from './parts.ts'

const theirHook = { matcher: 'Bash', hooks: [{ type: 'command', command: 'audit.sh' }] }
const settings = JSON.stringify({ model: 'opus', hooks: { PreToolUse: [theirHook], Stop: [] } }, null, 4)
const config = '# Mine\nmodel = "gpt-5.5"  # for now\n\n[mcp_servers.docs]\ncommand = "docs"'

function start(files = {}, installed = ['claude', 'codex', 'gemini', 'opencode', 'copilot']) {
  const { home, run, text } = testBaton()
  home.install(...installed)
  const path = (name) => join(home.folder, name)
  for (const [name, content] of Object.entries(files)) home.write(path(name), content)
  const read = (name) => readFileSync(path(name), 'utf8')
  return {
    home,
    run,
    text,
    path,
    read,
    json: (name) => JSON.parse(read(name)),
    /** Every file and folder of the home but Baton's own. */
    snapshot: () =>
      readdirSync(home.folder, { recursive: true })
        .filter((name) => !/^(\.local|Library)/.test(name))
        .sort()
        .map((name) => [name, statSync(path(name)).isFile() && readFileSync(path(name), 'hex')]),
    finding: async (name) => (await run('doctor')).checks.find((check) => check.name === name),
  }
}

describe('setup', () => {
  test('leaves out an agent that is neither installed nor used, unless it is named', async () => {
    const { home, run, text, snapshot } = start({}, [])
    home.env.PATH = home.root
    const before = snapshot()
    expect(await text('setup', { yes: true })).toContain('finds no agent')
    expect(snapshot()).toEqual(before)
    home.install('codex')
    home.write(join(home.folder, '.claude/settings.json'), '{}')
    const changed = async (input) => [...new Set((await run('setup', input)).changes.map(({ agent }) => agent))]
    expect(await changed({ yes: true })).toEqual(['claude-code', 'codex'])
    expect(await changed({ agent: ['gemini-cli'], yes: true })).toEqual(['gemini-cli'])
  })

  test('shows what it would change, and changes nothing unless the person agrees', async () => {
    const { run, snapshot, path } = start({ '.claude/settings.json': settings })
    const before = snapshot()
    await expect(run('setup')).rejects.toThrow(`Claude Code: change ${path('.claude/settings.json')}`)
    expect((await run('setup', { dryRun: true })).changes).toHaveLength(16)
    expect(snapshot()).toEqual(before)
  })

  test('keeps what is there, backs it up, and can be repeated', async () => {
    const { run, json, read, snapshot } = start({ '.claude/settings.json': settings, '.codex/config.toml': config })
    const { backups } = await run('setup', { yes: true })
    expect(json('.claude/settings.json')).toMatchObject({ model: 'opus', hooks: { PreToolUse: [theirHook, {}] } })
    expect(read('.codex/config.toml').startsWith(config)).toBe(true)
    expect(parseToml(read('.codex/config.toml')).mcp_servers.baton.args).toEqual(['mcp'])
    expect(readFileSync(join(backups, 'claude/settings.json'), 'utf8')).toBe(settings)
    const once = snapshot()
    expect((await run('setup')).changes).toEqual([])
    expect(snapshot()).toEqual(once)
  })

  const saved = {
    plain: (text) => text,
    'with a BOM and CRLF': (text) => `\ufeff${text.replaceAll('\n', '\r\n')}\r\n\r\n`,
    'as UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    empty: () => '',
  }
  test.each(Object.keys(saved))('undo gives back the very bytes of files saved %s', async (way) => {
    const files = { '.claude/settings.json': settings, '.claude.json': '{"a":1e400}', '.codex/config.toml': config }
    const { run, snapshot, json } = start(Object.fromEntries(Object.entries(files).map(([k, v]) => [k, saved[way](v)])))
    const before = snapshot()
    await run('setup', { yes: true })
    expect(json('.claude/settings.json').hooks.SessionStart).toHaveLength(1)
    await run('setup', { undo: true, yes: true })
    expect(snapshot()).toEqual(before)
  })

  test('undo leaves no trace in a home that had no settings', async () => {
    const { run, snapshot } = start()
    const before = snapshot()
    await run('setup', { yes: true })
    await run('setup', { undo: true, yes: true })
    expect(snapshot()).toEqual(before)
  })

  test('undo keeps what the person changed since', async () => {
    const { home, run, path, json, read } = start({ '.claude/settings.json': settings, '.codex/config.toml': config })
    await run('setup', { yes: true })
    const edited = json('.claude/settings.json')
    edited.hooks.Stop[0].hooks.push({ type: 'command', command: 'say done' })
    home.write(path('.claude/settings.json'), JSON.stringify({ ...edited, theme: 'dark' }))
    const later = '# About the next table\n[tui]\ntheme = "dark"\n'
    home.write(
      path('.codex/config.toml'),
      `${read('.codex/config.toml')}[mcp_servers.baton.tools.claim]\nx = 1\n${later}`,
    )
    await run('setup', { undo: true, yes: true })
    expect(json('.claude/settings.json')).toEqual({
      model: 'opus',
      theme: 'dark',
      hooks: { PreToolUse: [theirHook], Stop: [{ hooks: [{ type: 'command', command: 'say done' }] }] },
    })
    expect(read('.codex/config.toml')).toBe(`${config}\n\n${later}`)
  })

  test("a server or skill of the person's own under Baton's name stays", async () => {
    const theirs = {
      '.claude.json': '{"mcpServers":{"baton":{"command":"x"}}}',
      '.claude/skills/baton/SKILL.md': 'Mine',
      '.config/opencode/plugins/baton.js': '// Mine',
    }
    const { run, read } = start(theirs)
    for (const undo of [false, true]) {
      await run('setup', { undo, yes: true })
      for (const [name, content] of Object.entries(theirs)) expect(read(name)).toBe(content)
    }
  })

  test.each([
    ['.claude/settings.json', '{"env": {"KEY": "hunter2",}}', 'not valid JSON'],
    ['.claude/settings.json', '{"hooks": {"Stop": {}}}', '"hooks.Stop" is not a list'],
    ['.claude.json', '[]', 'does not hold a JSON object'],
    ['.gemini/settings.json', '{\n"key": hunter2}', 'not valid JSON at line 2'],
    ['.codex/config.toml', 'a = 1\nkey = hunter2', 'not valid TOML at line 2'],
    ['.codex/config.toml', 'mcp_servers = { docs = { command = "docs" } }', 'a table of its own'],
  ])('refuses %s holding %s, and changes no file', async (name, content, reason) => {
    const { run, snapshot, path } = start({ [name]: content })
    const before = snapshot()
    const { message } = await run('setup', { yes: true }).catch((error) => error)
    expect(message).toContain(path(name))
    expect(message).toContain(reason)
    expect(message).not.toContain('hunter2')
    expect(snapshot()).toEqual(before)
  })

  test.each(['.gemini/settings.json', '.config/opencode/opencode.json'])('keeps the comments in %s', async (name) => {
    const mine = '{\n  // For now\n  "theme": "dark"\n}\n'
    const { home, run, path, read } = start({ [name]: mine })
    await run('setup', { yes: true })
    expect(read(name)).toMatch(/For now.*"baton"/s)
    expect((await run('setup')).changes).toEqual([])
    home.write(path(name), `// Since set-up\n${read(name)}`)
    await run('setup', { undo: true, yes: true })
    expect(read(name)).toBe(`// Since set-up\n${mine}`)
  })

  test('puts every file back when one cannot be written', async () => {
    const { run, read } = start({ '.claude/settings.json': settings, '.codex/skills': 'a file in the way' })
    await expect(run('setup', { yes: true })).rejects.toThrow('Nothing was changed')
    expect(read('.claude/settings.json')).toBe(settings)
  })

  test('writes through a link, and keeps the mode', async () => {
    const { run, path, json } = start({ 'dotfiles/claude.json': settings })
    chmodSync(path('dotfiles/claude.json'), 0o644)
    mkdirSync(path('.claude'))
    symlinkSync(path('dotfiles/claude.json'), path('.claude/settings.json'))
    await run('setup', { yes: true })
    expect(lstatSync(path('.claude/settings.json')).isSymbolicLink()).toBe(true)
    expect(json('dotfiles/claude.json').hooks.SessionEnd).toHaveLength(1)
    expect(statSync(path('dotfiles/claude.json')).mode & 0o777).toBe(0o644)
  })

  test('follows moved config folders, for the agent that is named', async () => {
    const { home, run, path } = start()
    home.env.CLAUDE_CONFIG_DIR = path('work')
    const { changes } = await run('setup', { agent: ['claude-code'], yes: true })
    expect(changes.map(({ file }) => file)).toEqual(
      ['settings.json', '.claude.json', 'skills/baton/SKILL.md'].map((name) => path(`work/${name}`)),
    )
  })

  test("is a person's to run", async () => {
    const call = { caller: { kind: 'agent', agent: 'codex' } }
    await expect(start().run('setup', { yes: true }, call)).rejects.toThrow('Only a person')
  })
})

describe('the shim', () => {
  test('runs from a data folder with an awkward name, in a bare environment', async () => {
    const { home, run, path } = start()
    home.env.BATON_HOME = path(`it's a "$dir"`)
    await run('setup', { yes: true })
    const { line } = shimCommand(home.machine, 'doctor', '--json')
    delete home.env.BATON_HOME
    const { stdout } = await home.start(['/bin/sh', '-c', line]).done
    expect(JSON.parse(stdout).checks.find(({ name }) => name === 'Database').message).toContain(`it's a "$dir"`)
  })

  test('lets the agent go on once Baton is gone, until any command of a new copy runs', async () => {
    const { home, run, path, finding, snapshot } = start()
    await run('setup', { yes: true })
    const before = snapshot()
    writeShim(home.machine, { runtime: process.execPath, cli: path('old/cli.cjs'), hook: path('old/hook.cjs') })
    expect(await home.start([shimFile(home.machine), 'hook', 'codex']).done).toEqual({
      code: 0,
      stdout: '',
      stderr: '',
    })
    expect(await finding('Claude Code')).toMatchObject({
      level: 'problem',
      message: expect.stringContaining('old/cli.cjs'),
    })
    await home.json(['status'])
    expect((await finding('Claude Code')).level).toBe('ok')
    expect(snapshot()).toEqual(before)
  })

  test('is a batch file on Windows, which Claude Code starts without a shell', async () => {
    const machine = { platform: 'win32', env: { USERPROFILE: 'C:\\Users\\Sam 100%' }, now: Date.now }
    const shim = 'C:\\Users\\Sam 100%\\.baton\\bin\\baton.cmd'
    const { hooks } = await readWiring(machine, currentProfile(machine, 'claude-code'))
    expect(hooks.file).toBe('C:\\Users\\Sam 100%\\.claude\\settings.json')
    expect(hooks.groups.Stop.hooks[0]).toMatchObject({ command: 'cmd', args: expect.arrayContaining([shim]) })
    expect(shimTexts(machine).baton).toContain("BATON_HOME='C:/Users/Sam 100%/.baton'")
    expect(agentCommand(machine)).toBe("C:/Users/'Sam 100%'/.baton/bin/baton")
    expect(shimTexts(machine)['baton.cmd']).toContain('set "BATON_HOME=C:\\Users\\Sam 100%%\\.baton"\r\n')
  })

  test('is never pointed at an app that macOS has translocated', () => {
    const { home } = start()
    const machine = { ...home.machine, platform: 'darwin' }
    const runtime = '/private/var/folders/x/T/AppTranslocation/1A2B/d/Baton.app/Contents/MacOS/Baton'
    const passing = { runtime, cli: 'cli.cjs', hook: 'hook.cjs' }
    expect(() => writeShim(machine, passing)).toThrow('Move it to Applications')
    writeShim(machine)
    expect(isShimOutOfDate(machine, passing)).toBe(false)
  })

  test('is quoted on macOS, where the data folder has a space', async () => {
    const machine = { platform: 'darwin', env: { HOME: '/Users/sam' }, now: Date.now }
    const { hooks } = await readWiring(machine, currentProfile(machine, 'codex'))
    expect(hooks.groups.Stop.hooks[0].command).toBe(
      "'/Users/sam/Library/Application Support/Baton/bin/baton' hook codex",
    )
  })
})

describe('doctor', () => {
  test('follows set-up from none to whole, and says that Codex waits for trust', async () => {
    const { home, run, path, json, finding } = start({ '.claude/settings.json': settings })
    expect(await finding('Claude Code')).toMatchObject({
      level: 'todo',
      message: expect.stringContaining('Not set up'),
    })
    expect((await run('setup', { yes: true })).next).toEqual([expect.stringContaining('trust the hooks')])
    expect((await finding('Claude Code')).level).toBe('ok')
    expect((await finding('Codex')).level).toBe('todo')
    home.write(
      path('.claude/settings.json'),
      JSON.stringify({ ...json('.claude/settings.json'), disableAllHooks: true }),
    )
    expect((await finding('Claude Code')).message).toContain('disableAllHooks')
    rmSync(path('.claude/skills'), { recursive: true })
    expect((await finding('Claude Code')).message).toContain('Missing or out of date: skill')
  })

  test('fails while a failure is on record, until it is cleared', async () => {
    const { home } = start()
    expect((await home.cli(['doctor'])).code).toBe(0)
    recordProblem(home.machine, 'checkpoint', 'The disk is full.')
    expect(await home.cli(['doctor'])).toMatchObject({ code: 1, stdout: expect.stringContaining('The disk is full.') })
    expect((await home.cli(['doctor', '--clear'])).code).toBe(0)
  })

  test('names a session store that it cannot read', async () => {
    const { finding } = start({ '.local/share/opencode/opencode.db': 'not a database, whatever its name says' })
    expect(await finding('Sessions')).toMatchObject({
      level: 'problem',
      message: expect.stringContaining('opencode.db'),
    })
  })
})

test("allowing Baton's tools is an offer, and keeps the person's own rules", async () => {
  const own = '{\n  "permissions": {\n    "allow": ["Bash(npm test)"]\n  }\n}\n'
  const { run, json, read, finding } = start({ '.claude/settings.json': own })
  const allowed = () => json('.claude/settings.json').permissions.allow
  await expect(run('setup')).rejects.toThrow(/tools that change no files.*--no-allow-tools/s)
  await run('setup', { allowTools: false, yes: true })
  expect([allowed(), (await finding('Claude Code')).level]).toEqual([['Bash(npm test)'], 'ok'])

  await run('setup', { yes: true })
  expect(allowed()).toEqual(expect.arrayContaining(['Bash(npm test)', 'mcp__baton__claim']))
  expect(allowed()).not.toContain('mcp__baton__handoff_export')
  await run('setup', { undo: true, yes: true })
  expect(read('.claude/settings.json')).toBe(own)
})
