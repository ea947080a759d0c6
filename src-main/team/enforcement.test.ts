import { appendFileSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { findHookObstacle } from '../agents/hook-obstacle.ts'
import { writeHookReport } from '../agents/hook-reports.ts'
import { currentProfile } from '../agents/profiles.ts'
import { writeShim } from '../agents/shim.ts'
import { processStart } from '../system/processes.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { testTeam } from '../testing/team.ts'
import { checkEdit } from './guard.ts'

async function claimed({ setUp = true } = {}) {
  const made = testTeam()
  const coder = await made.joinSession()
  await made.run('claim', { target: 'src/**', as: coder.id })
  if (setUp) await made.run('setup', { agent: ['claude-code'], yes: true })

  /** Expects `status`, the board and `doctor` to agree: the claim is enforced, or `why` it is not. */
  async function expectShown(why?: string) {
    const doctor = (await made.run('doctor')).checks.find(({ name }) => name === 'Claims')
    const texts = [await made.text('status'), await made.text('board'), doctor.message]
    expect((await made.run('status')).claims.map(({ enforced }) => enforced)).toEqual([!why])
    expect(doctor.level).toBe(why ? 'todo' : 'ok')
    for (const text of texts) why ? expect(text).toContain(why) : expect(text).not.toMatch(/not enforced|do not stop/)
  }
  return { ...made, coder, expectShown }
}

describe('a claim is shown as unenforced', () => {
  test('until its agents are set up', async () => {
    const { run, expectShown } = await claimed({ setUp: false })
    await expectShown('do not stop Claude Code')
    await run('setup', { agent: ['claude-code'], yes: true })
    await expectShown()
  })

  test('while the shim starts a copy of Baton that is gone', async () => {
    const { home, expectShown } = await claimed()
    const old = join(home.folder, 'old/cli.cjs')
    writeShim(home.machine, { runtime: process.execPath, cli: old, hook: old })
    await expectShown(`${old} is gone`)
    await home.json(['sessions'])
    await expectShown()
  })

  test("where the project's settings turn hooks off, unless a file that comes first turns them on", async () => {
    const { home, cwd, run, expectShown } = await claimed()
    const file = home.write(join(cwd, '.claude/settings.json'), '{"disableAllHooks": true}')
    await expectShown(file)
    expect((await run('doctor', {}, { cwd })).checks[0].message).toContain(file)
    home.write(join(cwd, '.claude/settings.local.json'), '{"disableAllHooks": false}')
    await expectShown()
  })

  test('while a session runs in its worktree from which no hook has reported', async () => {
    const { home, cwd, expectShown } = await claimed()
    const { id, file } = claudeSession(home, { cwd }).prompt('Started before set-up.').reply('Yes.')
    const { pid } = home.start(['sleep', '600']).child
    const presence = { pid, sessionId: id, cwd, status: 'idle', procStart: processStart(home.machine, pid) }
    home.write(join(home.folder, `.claude/sessions/${pid}.json`), JSON.stringify(presence))
    await expectShown(`do not stop Claude Code session ${id}`)
    writeHookReport(home.machine, 'claude-code', { kind: 'stop', session: { id, file, cwd } }, undefined)
    await expectShown()
  })

  test("when Codex's trust is for other hooks than these", async () => {
    const { home, run, expectShown } = await claimed()
    mkdirSync(join(home.folder, '.codex'))
    await run('setup', { agent: ['codex'], yes: true })
    const file = join(home.folder, '.codex/hooks.json')
    for (const event of Object.keys(JSON.parse(readFileSync(file, 'utf8')).hooks)) {
      const key = `${file}:${event.replace(/\B[A-Z]/g, '_$&').toLowerCase()}:0:0`
      const state = `\n[hooks.state."${key}"]\ntrusted_hash = "sha256:${'0'.repeat(64)}"\n`
      appendFileSync(join(home.folder, '.codex/config.toml'), state)
    }
    await expectShown('Codex waits for you to trust the hooks')
  })
})

test.each([
  ['gemini-cli', '.gemini/settings.json', '{"hooksConfig": {"enabled": false}}'],
  ['gemini-cli', '.gemini/settings.json', '{"hooksConfig": {"disabled": ["baton"]}}'],
  ['copilot-cli', '.github/copilot/settings.json', '{"disableAllHooks": true}'],
  ['codex', '.codex/config.toml', '[features]\nhooks = false\n'],
])("%s is held back by a project's %s", async (agent, path, text) => {
  const { home, cwd, run } = testTeam()
  const obstacle = () => findHookObstacle(home.machine, currentProfile(home.machine, agent), cwd)
  expect((await obstacle()).code).toBe('not-set-up')
  await run('setup', { agent: [agent], yes: true })
  expect((await obstacle())?.message ?? '').not.toMatch(/turned off|not set up/)
  home.write(join(cwd, path), text)
  expect((await obstacle()).message).toContain('turned off')
})

describe('a claim that goes to an instance in another worktree', () => {
  async function twoWorktrees() {
    const made = await claimed({ setUp: false })
    const other = join(made.home.folder, 'shop-fix')
    made.home.git(made.cwd, 'worktree', 'add', '-q', other)
    const fixer = await made.joinSession('fixer', { folder: other })
    const holderIn = (folder) =>
      checkEdit(made.baton.store, { id: 'third' }, [join(folder, 'src/cart.ts')])?.match(/\w+#\w+/)[0]
    return { ...made, other, fixer, guards: () => [made.cwd, other].map(holderIn) }
  }

  test('guards that worktree, and the first again once the move is undone', async () => {
    const { run, coder, fixer, guards } = await twoWorktrees()
    const { change } = await run('move', { target: 'src/**', from: coder.id, to: fixer.id })
    expect(guards()).toEqual([undefined, fixer.id])
    await run('undo-change', { change })
    expect(guards()).toEqual([coder.id, undefined])
  })

  test('is not moved onto the claim of another', async () => {
    const { run, joinSession, other, coder, fixer, guards } = await twoWorktrees()
    const tester = await joinSession('tester', { folder: other })
    await run('claim', { target: 'src/cart.ts', as: tester.id })
    await expect(run('move', { target: 'src/**', from: coder.id, to: fixer.id })).rejects.toThrow(tester.id)
    expect(guards()).toEqual([coder.id, tester.id])
  })

  test.each([false, true])('follows a relief and its undo (the successor held it too: %s)', async (held) => {
    const { run, relieve, coder, fixer, guards } = await twoWorktrees()
    if (held) await run('claim', { target: 'src/**', as: fixer.id })
    await relieve(coder.id, { to: fixer.id })
    expect(guards()).toEqual([undefined, fixer.id])
    await run('relief undo', { id: (await run('relief list'))[0].id })
    expect(guards()).toEqual([coder.id, held ? fixer.id : undefined])
  })
})
