import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { prompts } from '../src-main/agents/envelope.ts'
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

for (const agent of ['codex', 'gemini-cli', 'opencode', 'copilot-cli']) {
  test(`a session that may only plan is succeeded by a ${agent} that cannot write unasked`, async ({
    home,
    agents,
  }) => {
    const cwd = home.repository()
    const file = join(cwd, 'written.js')
    const { session } = await agents.run('claude-code', 'Audit it', { cwd, args: ['--permission-mode', 'plan'] })
    const approved = await relieve(home, session, '--agent', agent)
    agents.model.on(prompts.takeOver, { write: { file, content: 'new\n' } }, { text: 'The edit was answered.' })
    const { terminal } = await agents.takeOver(approved)
    // Either it refuses the edit, or it asks.
    await terminal.waitFor(/The edit was answered|Would you like to|Do you want to|Allow|Apply this/)
    expect(existsSync(file)).toBe(false)
  })
}

test('a session that asks first is succeeded by an OpenCode 2 that asks too', async ({ home, agents }) => {
  agents.use({ generation: 2 })
  const cwd = home.repository()
  const { session } = await agents.run('claude-code', 'Audit it', { cwd, args: ['--permission-mode', 'default'] })
  const { launch } = await relieve(home, session, '--agent', 'opencode')
  agents.model.on(prompts.takeOver, { run: 'touch written.js' }, { text: 'It ran.' })
  const { terminal } = await agents.launch(launch)
  await terminal.waitFor(/It ran|Allow/)
  expect(existsSync(join(cwd, 'written.js'))).toBe(false)
})
