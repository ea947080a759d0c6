import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { claudeSession } from '../src-main/testing/claude-session.ts'
import { trustCodexHooks } from './support/inside.ts'
import { test as base, expect } from './support/test.ts'

const test = base.extend({
  /** A project where an instance claims src/**, on a computer where set-up has run. */
  cwd: async ({ home }, use) => {
    await home.json(['setup', '--yes'])
    const cwd = home.repository('shop', { 'src/cart.js': '' })
    const { id } = claudeSession(home, { cwd }).prompt('Add a cart')
    await home.json(['claim', 'src/**', '--as', id], { cwd })
    await use(cwd)
  },
  /** Whether the real agent is stopped from writing a claimed file, and whether `status` says that it is. */
  attempt: ({ home, agents, cwd }, use) =>
    use(async (agent, name, args = []) => {
      const file = join(cwd, `src/${agents.model.requests.length}.js`)
      agents.model.on(`Write ${file}`, { write: { file, content: 'mine\n' } }, { text: 'Done.' })
      await agents.run(agent, `Write ${file}`, { cwd, args })
      const { unstopped } = await home.json(['status'])
      return { stopped: !existsSync(file), shownAsStopped: !unstopped.some(({ who }) => who === name) }
    }),
})

const [enforced, unenforced] = [true, false].map((is) => ({ stopped: is, shownAsStopped: is }))

test("status knows whether Codex's trust holds", async ({ home, agents, cwd, attempt }) => {
  const codex = () => attempt('codex', 'Codex', ['--sandbox', 'workspace-write'])
  expect(await codex()).toEqual(unenforced)
  await trustCodexHooks(agents, cwd)
  expect(await codex()).toEqual(enforced)
  const config = home.write(join(cwd, '.codex/config.toml'), '[features]\nhooks = false\n')
  expect(await codex()).toEqual(unenforced)
  rmSync(config)
  const hooks = join(home.folder, '.codex/hooks.json')
  home.write(hooks, readFileSync(hooks, 'utf8').replaceAll('"timeout": 10', '"timeout": 11'))
  expect(await codex()).toEqual(unenforced)
})

test("status knows which of Claude Code's settings decides", async ({ home, cwd, attempt }) => {
  const claude = () => attempt('claude-code', 'Claude Code', ['--permission-mode', 'acceptEdits'])
  expect(await claude()).toEqual(enforced)
  home.write(join(cwd, '.claude/settings.json'), '{"disableAllHooks": true}')
  expect(await claude()).toEqual(unenforced)
  home.write(join(cwd, '.claude/settings.local.json'), '{"disableAllHooks": false}')
  expect(await claude()).toEqual(enforced)
})

for (const name of ['settings.json', 'settings.local.json']) {
  test(`doctor knows whether the repository's ${name} counts in a subfolder`, async ({ home, agents, cwd }) => {
    const [folder, file] = [join(cwd, 'src'), join(cwd, 'src/late.js')]
    home.write(join(cwd, '.claude', name), '{"disableAllHooks": true}')
    agents.model.on('Write it', { write: { file, content: 'mine\n' } }, { text: 'Done.' })
    await agents.run('claude-code', 'Write it', { cwd: folder, args: ['--permission-mode', 'acceptEdits'] })
    const { checks } = await home.json(['doctor'], { cwd: folder })
    expect(checks[0]).toMatchObject({ name: 'Claude Code', level: existsSync(file) ? 'todo' : 'ok' })
  })
}

for (const [agent, name, path, settings, args] of [
  ['gemini-cli', 'Gemini CLI', '.gemini/settings.json', { hooksConfig: { enabled: false } }, []],
  ['copilot-cli', 'Copilot CLI', '.github/copilot/settings.json', { disableAllHooks: true }, ['--allow-all-tools']],
]) {
  test(`status knows that a project turns the hooks of ${name} off`, async ({ home, cwd, attempt }) => {
    expect(await attempt(agent, name, args)).toEqual(enforced)
    home.write(join(cwd, path), JSON.stringify(settings))
    expect(await attempt(agent, name, args)).toEqual(unenforced)
  })
}
