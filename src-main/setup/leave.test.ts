import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { autostartFile } from '../system/autostart.ts'
import { dataFolder } from '../system/machine.ts'
import { testBaton } from '../testing/baton.ts'
import { filesIn } from '../testing/capsule.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { trustCodexHooks } from '../testing/codex-session.ts'

/** A home with a second Claude Code profile, whose settings are a link into dotfiles. */
async function twoProfiles() {
  const test = testBaton()
  const { home, run } = test
  const folder = join(home.folder, '.claude-work')
  const dotfile = home.write(join(home.folder, 'dotfiles/claude.json'), '{ "model": "opus" }')
  mkdirSync(folder)
  symlinkSync(dotfile, join(folder, 'settings.json'))
  await run('profiles add', { agent: 'claude-code', folder })
  return {
    ...test,
    folder,
    dotfile,
    files: () => filesIn(home.folder, /^(\.local|Library\/Application Support\/Baton)\/|\/\.git\//),
  }
}

test('set-up says which file is a link, and where it leads', async () => {
  const { run, text, dotfile } = await twoProfiles()
  const { changes } = await run('setup', { dryRun: true })
  expect(changes.flatMap(({ linkedTo }) => linkedTo ?? [])).toEqual([dotfile])
  expect(await text('setup', { dryRun: true })).toContain(`It is a link to ${dotfile}`)
})

test('leaving takes every entry out of every profile, after asking, and says what remains', async () => {
  const { home, run, files } = await twoProfiles()
  const session = claudeSession(home, { cwd: home.repository() }).prompt('Hello').reply('Hi')
  await run('checkpoint', { session: session.id })
  rmSync(session.file)
  await run('sync use', { target: join(home.root, 'share') })
  const before = files()
  await run('setup', { yes: true })
  await run('settings', { startAtLogin: true })
  home.write(autostartFile(home.machine), '')
  const setUp = files()

  await expect(run('leave')).rejects.toThrow(/What remains.*Hello.*claude-work/s)
  expect(files()).toEqual(setUp)
  const { remains } = await run('leave', { yes: true })
  expect(files()).toEqual(before)
  expect(remains).toEqual([
    { place: dataFolder(home.machine), what: expect.stringContaining('1 checkpoint') },
    {
      place: null,
      what: expect.stringContaining('only copy on this machine of 1 session'),
      names: [`Hello (${session.id})`],
    },
    { place: join(home.root, 'share'), what: expect.stringContaining('baton sync stop') },
  ])
})

test("names the trust that Codex saved for Baton's hooks, and for no other", async () => {
  const { home, run } = testBaton()
  await run('setup', { agent: ['codex'], yes: true })
  trustCodexHooks(home)
  const file = join(home.folder, '.codex/config.toml')
  appendFileSync(file, '\n[hooks.state."own:stop:1:0"]\ntrusted_hash = "sha256:00"\n')
  const { names } = (await run('leave', { yes: true })).remains.find(({ place }) => place === file)
  const tables = readFileSync(file, 'utf8').match(/^\[hooks\.state\..*/gm)
  expect([...names, '[hooks.state."own:stop:1:0"]']).toEqual(tables)
  expect(names.length).toBeGreaterThan(5)
})

test('a profile whose settings are broken is named, and the others are left all the same', async () => {
  const { home, run, dotfile } = await twoProfiles()
  await run('setup', { yes: true })
  home.write(join(home.folder, '.claude/settings.json'), '{ broken')
  expect((await run('leave', { yes: true })).failures).toEqual([expect.stringContaining('not valid JSON')])
  expect(readFileSync(dotfile, 'utf8')).toBe('{ "model": "opus" }')
})

test('leaving where Baton never ran makes nothing', async () => {
  const { home, run } = testBaton()
  expect(await run('leave')).toMatchObject({ changes: [], remains: [] })
  expect(existsSync(dataFolder(home.machine))).toBe(false)
})
