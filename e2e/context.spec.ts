import { join } from 'node:path'
import { expect, test } from './support/test.ts'

const thousands = (text) => Number.parseFloat(text) * (text.endsWith('m') ? 1e6 : 1e3)

test("Baton's compaction point is the one that Claude Code's /context shows", async ({ home, agents }) => {
  const cwd = home.repository()
  const cases = [
    ['claude-sonnet-5-6', {}],
    ['claude-opus-4-8', {}],
    ['claude-sonnet-4-6', {}],
    [
      'claude-opus-5-6',
      { autoCompactWindow: 200_000, modelSettings: { 'claude-opus-5-6': { autoCompactWindow: 600_000 } } },
    ],
  ]
  for (const [model, settings] of cases) {
    home.write(join(home.folder, '.claude/settings.json'), JSON.stringify(settings))
    const args = ['--model', model]
    const { session } = await agents.run('claude-code', 'Hello.', { cwd, args })
    const shown = JSON.parse((await agents.run('claude-code', '/context', { cwd, args })).stdout).result
    const [, window, buffer] = /Tokens:.*? \/ (\w+).*Autocompact buffer \| (\w+)/s.exec(shown)
    const { instance } = await home.json(['join', model, '--session', session], { cwd })
    const { instances } = await home.json(['status', '--all'], { cwd })
    expect(instances.find(({ id }) => id === instance).context.compactsAt, model).toBe(
      thousands(window) - thousands(buffer),
    )
  }
})
