import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { node22 } from '../scripts/provide.mjs'
import { programFile } from '../src-main/system/programs.ts'
import { makeRemote, startGitHost } from '../src-main/testing/git-host.ts'
import { expect, test } from './support/window.ts'

test('a cloud container with one variable sends each turn, through a remote that takes only branches', async ({
  home,
  agents,
  newComputer,
  launch,
}) => {
  const cloud = await newComputer()
  const cwd = home.repository()
  const remote = makeRemote(home, { branchesOnly: true })
  const host = await startGitHost(home)
  try {
    for (const { env } of [home, cloud.home]) Object.assign(env, host.env)
    const window = await launch()
    const { page } = window
    await window.go('Settings')
    await page.getByRole('option', { name: 'Devices' }).click()
    await page.getByRole('button', { name: 'Choose a store…' }).click()
    await page.getByRole('textbox', { name: 'Address' }).fill(host.urlOf(remote).replace('git+', ''))
    await window.screenshot('sync-store-git')
    await page.getByRole('button', { name: 'Use this store' }).click()
    await expect(page.getByRole('region', { name: 'Store' })).toContainText('exactly one wins')
    await page.getByRole('button', { name: 'More ways to pair' }).click()
    await page.getByRole('menuitem', { name: 'Add a container…' }).click()
    await window.screenshot('sync-container-new')
    await page.getByRole('button', { name: 'Create' }).click()
    const shown = (name) => page.getByRole('region', { name }).innerText()
    cloud.home.env.BATON_DEVICE = (await shown('Variable')).trim().replace('BATON_DEVICE=', '')
    home.write(join(cwd, '.claude/settings.json'), await shown('.claude/settings.json'))
    await window.expectAccessible()
    await window.screenshot('sync-container')
    await page.getByRole('button', { name: 'Done' }).click()
    await window.screenshot('sync-container-paired')
    home.git(cwd, 'add', '-A')
    home.git(cwd, 'commit', '-qm', 'Send cloud sessions')

    const there = join(cloud.home.folder, 'shop')
    cloud.home.git(cloud.home.folder, 'clone', '-q', cwd)
    const baton = `#!/bin/sh\nexec '${node22}' '${programFile('cli')}' "$@"\n`
    chmodSync(cloud.home.write(join(cloud.home.root, 'bin', 'baton'), baton), 0o755)
    const write = { file: join(there, 'cart.js'), content: 'const quinceJelly = 1\n' }
    cloud.agents.model.on('marmalade discount', { write }, { text: 'Added it.' })
    const { session } = await cloud.agents.run('claude-code', 'Add the marmalade discount', { cwd: there })

    // At once, since the container may be paused from here on.
    expect(await home.json(['sync', 'list'])).toMatchObject([{ from: 'cloud', nativeId: session, standing: 'waiting' }])
    expect(remote.refs().filter((ref) => !ref.startsWith('refs/heads/baton/'))).toEqual([])
    expect(remote.contents()).not.toMatch(/marmalade|quinceJelly/)
    await home.json(['sync', 'receive', '--yes'], { cwd })
    expect(readFileSync(join(cwd, 'cart.js'), 'utf8')).toBe(write.content)
    // Here the repository's hook finds no variable, and no `baton` either.
    await agents.run('claude-code', 'Carry on', { cwd, resume: session })
    expect(await agents.model.heard('Carry on')).toMatch(/marmalade discount.*quinceJelly.*Added it/s)
  } finally {
    host.close()
  }
})
