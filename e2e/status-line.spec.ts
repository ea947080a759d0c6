import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { readStatusReading } from '../src-main/agents/status-readings.ts'
import { expect, test } from './support/test.ts'

test("Baton reads Claude Code's status line, and the person's own still shows", async ({ home, agents }) => {
  const cwd = home.repository()
  const command = `grep -c session_id | sed 's/^/my own line: /'`
  const original = `${JSON.stringify({ statusLine: { type: 'command', command } }, null, 4)}\n`
  const file = home.write(join(home.folder, '.claude/settings.json'), original)
  await home.json(['setup', '--agent', 'claude-code', '--yes'])

  const terminal = agents.open({ argv: ['claude', '--model', 'claude-sonnet-5-6', 'Add coupons'], cwd })
  await terminal.waitFor('OK.')
  await terminal.waitFor('my own line: 1')
  // Behind a custom base URL, Claude Code gives no `rate_limits`.
  await expect
    .poll(async () => (await home.json(['sessions'])).map(({ id }) => readStatusReading(home.machine, id)))
    .toEqual([{ windows: [], contextWindow: 1_000_000 }])
  expect(await home.json(['problems'])).toEqual([])

  await home.json(['setup', '--undo', '--yes'])
  expect(readFileSync(file, 'utf8')).toBe(original)
})
