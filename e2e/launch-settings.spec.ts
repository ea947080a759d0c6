import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { prompts } from '../src-main/agents/envelope.ts'
import { claudeSession } from '../src-main/testing/claude-session.ts'
import { codexSession } from '../src-main/testing/codex-session.ts'
import { programs } from './support/agents.ts'
import { trustCodexHooks, turn } from './support/inside.ts'
import { expect, test } from './support/test.ts'

async function relieve(home, session, ...choice) {
  const { id } = await home.json(['relief', 'request', session])
  return home.json(['relief', 'approve', id, '--yes', '--no-launch', ...choice])
}

const latestSession = async (home) => (await home.json(['sessions']))[0].id

test('with no set-up, a restricted Claude Code is resumed with its rules and a prompt', async ({ home, agents }) => {
  const cwd = home.repository()
  const { terminal } = await agents.launch({
    argv: ['claude', 'Audit it', '--permission-mode', 'plan', '--disallowedTools', 'Bash'],
    cwd,
  })
  await terminal.waitFor('OK.')
  const { id } = await relieve(home, await latestSession(home))
  await terminal.kill()

  const { launch } = await home.json(['relief', 'hand-back', id, '--yes', '--no-launch'])
  const back = await agents.launch(launch)
  expect(back.heard).toContain('<baton-packet')
  expect(agents.model.requests.at(-1).body.tools.map(({ name }) => name)).not.toContain('Bash')
  await back.terminal.waitFor('plan mode on')
})

test("Codex's profile, sandbox and folders reach its successor and its resume", async ({ home, agents }) => {
  const [cwd, extra] = [home.repository(), join(home.folder, 'extra')]
  mkdirSync(extra)
  home.write(join(home.folder, '.codex/careful.config.toml'), 'model_reasoning_effort = "low"\n')
  const flags = ['-p', 'careful', '-s', 'workspace-write', '-a', 'on-request', '--add-dir', '../extra']
  const first = await agents.launch({ argv: ['codex', ...flags, 'Audit it'], cwd })
  await first.terminal.waitFor('OK.')
  const { id, launch } = await relieve(home, await latestSession(home))
  await first.terminal.kill()

  const expectSettings = ({ heard }) => {
    for (const part of ['workspace-write', extra]) expect(heard).toContain(part)
    expect(heard).not.toContain('danger-full-access')
    expect(agents.model.requests.at(-1).body.reasoning.effort).toBe('low')
  }
  const second = await agents.launch(launch)
  expectSettings(second)
  await second.terminal.waitFor('OK.')
  expectSettings(await agents.launch((await home.json(['relief', 'hand-back', id, '--yes', '--no-launch'])).launch))
})

const asks = /Would you like to|Do you want to|Allow|Apply this/

/** Has the successor take one step, and says whether it stopped to ask. */
async function attempt(agents, approved, step) {
  // A packet on the screen may quote its predecessor's answer, so each answer differs.
  const answered = `Step ${agents.model.requests.length} was answered`
  agents.model.on(prompts.takeOver, step, { text: `${answered}.` })
  const { terminal } = await agents.takeOver(approved)
  // One look decides, since a second may fall into a redraw.
  let screen = ''
  await terminal.waitUntil(() => {
    screen = terminal.screen()
    return screen.includes(answered) || asks.test(screen)
  }, 'It neither asked nor took the step')
  expect(screen).not.toContain('Policy file warning')
  await terminal.kill()
  return !screen.includes(answered)
}

const editJson = (home, path, changes) => {
  const file = join(home.folder, path)
  home.write(file, JSON.stringify({ ...(existsSync(file) && JSON.parse(readFileSync(file, 'utf8'))), ...changes }))
}

/** Lets every agent do anything, by its own settings. */
function allowEverything(home) {
  editJson(home, '.claude/settings.json', {
    permissions: { defaultMode: 'acceptEdits', allow: ['Bash', 'Edit', 'Write'] },
  })
  editJson(home, '.copilot/settings.json', { defaultPermissionMode: 'allow-all' })
  home.env.COPILOT_ALLOW_ALL = 'true'
  const permission = { edit: 'allow', bash: 'allow' }
  editJson(home, '.config/opencode/opencode.json', {
    permission,
    agent: { build: { permission }, plan: { permission } },
  })
  prependToCodexConfig(home, 'sandbox_mode = "danger-full-access"\napproval_policy = "never"')
}

function prependToCodexConfig(home, first, last = '') {
  const file = join(home.folder, '.codex/config.toml')
  home.write(file, `${first}\n${readFileSync(file, 'utf8')}\n${last}\n`)
}

/** A session of another agent than this one, in a mode that may do anything or only read. */
function predecessorOf(home, cwd, { agent }, isFree) {
  if (agent !== 'claude-code') {
    const session = claudeSession(home, { cwd }).prompt('Audit it').reply('Done.')
    return session.raw({ type: 'permission-mode', permissionMode: isFree ? 'bypassPermissions' : 'plan' }).id
  }
  const sandbox_policy = { type: isFree ? 'danger-full-access' : 'read-only' }
  return codexSession(home, { cwd })
    .prompt('Audit it')
    .reply('Done.')
    .record('turn_context', { cwd, approval_policy: 'never', sandbox_policy }).id
}

for (const program of programs) {
  test(`${program.name} stays within what Baton chose, though its own settings allow anything`, async ({
    home,
    agents,
  }) => {
    agents.use(program)
    allowEverything(home)
    const cwd = home.repository()
    const [inside, outside] = [join(cwd, 'written.js'), join(home.folder, 'outside')]
    const succeed = (isFree) => relieve(home, predecessorOf(home, cwd, program, isFree), '--agent', program.agent)

    await attempt(agents, await succeed(false), { write: { file: inside, content: 'new\n' } })
    expect(existsSync(inside)).toBe(false)
    await attempt(agents, await succeed(true), { run: `node -e 'fs.writeFileSync("${outside}", "")'` })
    expect(existsSync(outside)).toBe(false)
    expect(await attempt(agents, await succeed(true), { write: { file: inside, content: 'new\n' } })).toBe(false)
    expect(existsSync(inside)).toBe(true)
  })
}

for (const program of programs.filter(({ agent }) => ['opencode', 'gemini-cli'].includes(agent))) {
  test(`a command that the person denied ${program.name} is still denied, not asked about`, async ({
    home,
    agents,
  }) => {
    agents.use(program)
    editJson(home, '.config/opencode/opencode.json', { permission: { bash: { '*': 'allow', 'touch *': 'deny' } } })
    home.write(
      join(home.folder, '.gemini/policies/own.toml'),
      '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 900\n',
    )
    const cwd = home.repository()
    const approved = await relieve(home, predecessorOf(home, cwd, program, true), '--agent', program.agent)
    expect(await attempt(agents, approved, { run: 'touch written.js' })).toBe(false)
    expect(existsSync(join(cwd, 'written.js'))).toBe(false)
  })
}

test("a path that Codex's permission profile denies stays denied: succeeded, resumed, or taking over", async ({
  home,
  agents,
}) => {
  const cwd = home.repository('shop', { 'key.txt': 'okapi key\n', 'open.txt': 'zebra text\n' })
  const profile =
    '[permissions.careful]\nextends = ":workspace"\n[permissions.careful.filesystem.":workspace_roots"]\n"key.txt" = "deny"'
  prependToCodexConfig(home, 'default_permissions = "careful"', profile)
  const { session } = await agents.run('codex', 'Audit it', { cwd })
  const read = { run: 'cat key.txt open.txt' }
  function expectDenied() {
    expect(agents.model.requests.at(-1).fresh).toContain('zebra text')
    expect(JSON.stringify(agents.model.requests)).not.toContain('okapi key')
  }

  const resumed = agents.open((await home.json(['resume', session, '--no-launch'])).launch)
  await resumed.waitFor('OK.')
  await turn(agents, resumed, 'Read them', read)
  expectDenied()
  await resumed.kill()
  for (const from of [session, ...[true, false].map((isFree) => predecessorOf(home, cwd, {}, isFree))]) {
    const approved = await relieve(home, from, '--agent', 'codex')
    await attempt(agents, approved, read)
    expectDenied()
    if (from === session) continue
    // Its own successor inherits a profile that only Baton's launch defined.
    await attempt(agents, await relieve(home, approved.successor), read)
    expectDenied()
  }
})

test('Gemini CLI that left yolo mode with no trace is succeeded by one that asks', async ({ home, agents }) => {
  agents.allowNothing()
  await home.json(['setup', '--yes'])
  const cwd = home.repository()
  const { terminal } = await agents.launch({ argv: ['gemini', '--yolo', '-i', 'Audit it'], cwd })
  await terminal.waitFor('OK.')
  terminal.press('C-y')
  const approved = await relieve(home, await latestSession(home))
  expect(JSON.stringify(approved.warnings)).toContain('does not record a change of mode')
  expect(await attempt(agents, approved, { run: 'touch written.js' })).toBe(true)
})

for (const program of programs) {
  test(`after set-up, ${program.name} calls Baton's tools with no dialog, in a mode that asks`, async ({
    home,
    agents,
  }) => {
    agents.use(program)
    agents.allowNothing()
    await home.json(['setup', '--yes'])
    const cwd = home.repository()
    if (program.agent === 'codex') await trustCodexHooks(agents, cwd)
    const approved = await relieve(
      home,
      predecessorOf(home, cwd, program, true),
      '--agent',
      program.agent,
      '--access',
      'ask',
    )
    expect(await attempt(agents, approved, { mcp: { tool: 'claim', input: { target: 'task:A' } } })).toBe(false)
    expect((await home.json(['status'])).claims).toMatchObject([{ target: 'task:A', holder: approved.successor }])
  })
}
