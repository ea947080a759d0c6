import { readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { programFile } from '../src-main/system/programs.ts'
import { claudeSession } from '../src-main/testing/claude-session.ts'
import { startS3 } from '../src-main/testing/s3.ts'
import { filesUnder } from '../src-main/testing/share.ts'
import { expect, test } from './support/window.ts'

function cloneInto(home, origin, path = 'code/shop') {
  const cwd = join(home.folder, path)
  home.git(home.folder, 'clone', '-q', origin, cwd)
  return cwd
}

const codeOf = async (home) => (await home.json(['device', 'show'])).code

for (const kind of ['a folder', 'S3']) {
  test(`a killed session goes on on another machine, through ${kind}`, async ({ computer, newComputer, launch }) => {
    const [laptop, desk] = [computer, await newComputer()]
    const s3 = kind === 'S3' ? await startS3() : undefined
    try {
      const target = s3?.newUrl() ?? join(laptop.home.root, 'share')
      const from = laptop.home.repository()
      const to = cloneInto(desk.home, from)
      for (const [{ home }, other, name] of [
        [laptop, desk, 'desk'],
        [desk, laptop, 'laptop'],
      ]) {
        Object.assign(home.env, s3?.env)
        await home.json(['setup', '--yes'])
        await home.json(['sync', 'use', target])
        await home.json(['device', 'add', await codeOf(other.home), '--name', name])
      }
      await laptop.home.json(['sync', 'on'], { cwd: from })
      laptop.home.start([process.execPath, programFile('cli'), 'watch'])
      const window = await launch({ home: desk.home })
      await window.go('Reliefs')

      // It dies in the middle of a turn, so no hook has run since its edit.
      const write = { file: join(from, 'cart.js'), content: 'const quinceJelly = 1\n' }
      laptop.agents.model.on('marmalade discount', { write }, { until: new Promise(() => {}) })
      const { terminal } = await laptop.agents.launch({ argv: ['claude', 'Add the marmalade discount'], cwd: from })
      await laptop.agents.model.heard('File created')
      await terminal.kill('SIGKILL')

      const waiting = window.page.getByRole('main')
      await expect(waiting).toContainText('1 uncommitted file', { timeout: 90_000 })
      await expect(waiting).not.toContainText('May be running', { timeout: 90_000 })
      await desk.agents.run('claude-code', 'Anything new?', { cwd: to })
      expect(await desk.agents.model.heard('Anything new?')).toContain('from laptop is waiting')
      await window.screenshot('arrival-last')
      await waiting.getByRole('button', { name: 'Continue here…' }).click()
      await window.page.getByLabel('Resume it in a terminal').uncheck()
      await window.page.getByRole('dialog').getByRole('button', { name: 'Install' }).click()
      await expect(window.page.getByRole('button', { name: 'Undo' })).toBeVisible()

      expect(readFileSync(join(to, 'cart.js'), 'utf8')).toBe(write.content)
      const [{ id }] = await laptop.home.json(['sessions'])
      await desk.agents.run('claude-code', 'Carry on', { cwd: to, resume: id })
      expect(await desk.agents.model.heard('Carry on')).toMatch(/marmalade discount.*quinceJelly/s)
      for (const file of filesUnder(s3?.data ?? target)) {
        expect(file + readFileSync(file, 'latin1')).not.toMatch(new RegExp(`marmalade|quinceJelly|cart\\.js|${id}`))
      }

      const states = async () => (await laptop.home.json(['status'], { cwd: from })).instances.map(({ state }) => state)
      await expect.poll(states, { timeout: 60_000 }).toEqual(['replaced'])
      laptop.agents.model.on('Once more', { write: { ...write, file: join(from, 'late.js') } }, { text: 'Stopped.' })
      await laptop.agents.run('claude-code', 'Once more', { cwd: from, resume: id })
      expect(laptop.home.git(from, 'status', '--short')).toBe('?? cart.js')
    } finally {
      await s3?.remove()
    }
  })
}

test('hooks alone send a session that ends, and it installs itself on another machine', async ({
  home,
  agents,
  newComputer,
}) => {
  const desk = (await newComputer()).home
  const [cwd, share] = [home.repository(), join(home.root, 'share')]
  await home.json(['setup', '--yes'])
  for (const [one, other] of [
    [home, desk],
    [desk, home],
  ]) {
    await one.json(['sync', 'use', share])
    await one.json(['device', 'add', await codeOf(other)])
  }
  await home.json(['sync', 'on'], { cwd })
  await desk.json(['sync', 'on', cloneInto(desk, cwd), '--install'])
  desk.start([process.execPath, programFile('cli'), 'watch'])

  const { session } = await agents.run('claude-code', 'Add the marmalade discount', { cwd })
  await expect.poll(() => desk.json(['sessions'])).toMatchObject([{ id: session, status: 'ended' }])
})

test('the window asks before a secret goes to a teammate', async ({ home, newComputer, launch }) => {
  const mate = (await newComputer()).home
  claudeSession(home, { cwd: home.repository() }).prompt('Migrate the shop').command('mysql -u root -phunter22 shop')
  for (const one of [home, mate]) await one.json(['sync', 'use', join(home.root, 'share')])
  await home.json(['device', 'add', await codeOf(mate), '--teammate'])
  await home.json(['device', 'add', await codeOf(mate), '--name', 'Sam'])
  await mate.json(['device', 'add', await codeOf(home), '--teammate'])
  const window = await launch()
  const { page } = window
  await window.go('Sessions')
  await page.getByRole('option', { name: /Migrate the shop/ }).click()
  await page.getByRole('button', { name: 'More actions' }).click()
  await page.getByRole('menuitem', { name: 'Send to Sam' }).click()
  await expect(page.getByRole('dialog')).toContainText('password in a command')
  await window.screenshot('sync-teammate')
  expect(await mate.json(['sync', 'list'])).toEqual([])
  await page.getByRole('button', { name: 'Send anyway' }).click()
  await expect(page.getByText('Sent to Sam')).toBeVisible()
  expect(await mate.json(['sync', 'list'])).toMatchObject([{ forUs: true }])
})

test('two windows pair by one code, and a session is sent, continued and taken back', async ({
  home,
  newComputer,
  launch,
}) => {
  const other = (await newComputer()).home
  const cwd = home.repository()
  const share = join(home.root, 'share')
  const session = claudeSession(home, { cwd }).prompt('Add <b>coupons</b> to the cart').reply('Done.')
  const window = await launch()
  const { page } = window
  await window.go('Settings')
  await page.getByRole('option', { name: 'Devices' }).click()
  await expect(page.getByRole('region', { name: 'Store' })).toContainText('Sync is off')
  await window.screenshot('sync-off')

  await page.getByRole('button', { name: 'Choose a store…' }).click()
  await page.getByRole('radio', { name: /Shared folder/ }).click()
  await page.getByRole('textbox', { name: 'Folder' }).fill(share)
  await window.expectAccessible()
  await window.screenshot('sync-store')
  await page.getByRole('button', { name: 'Use this store' }).click()
  await expect(page.getByRole('region', { name: 'Store' })).toContainText('Working')

  // The other machine has no store yet, and a clone in which no agent has worked.
  const there = cloneInto(other, cwd, 'shop')
  await home.json(['checkpoint', session.id])
  await other.json(['settings', '--terminal', `echo {script} > ${join(other.root, 'opened')}`])
  const second = await launch({ home: other })
  await second.go('Settings')
  await second.page.getByRole('option', { name: 'Devices' }).click()
  const both = (work) => Promise.all([work(page), work(second.page)])
  const press = (name) => (on) => on.getByRole('button', { name, exact: true }).click()
  await both(press('Pair a device…'))
  const code = await page.getByRole('region', { name: 'Pairing code' }).innerText()
  await page.getByLabel('Name', { exact: true }).fill('desk')
  await window.expectAccessible()
  await window.screenshot('sync-pair')
  await second.page.getByLabel("The other machine's code").fill(code)
  await second.screenshot('sync-join')
  await press('Pair')(second.page)
  const [number, theirs] = await both((on) => on.locator('.pairing-number').innerText())
  expect(theirs).toBe(number)
  await window.screenshot('sync-number')
  await both(press('It is the same'))
  await expect(page.getByRole('dialog')).toContainText(/Paired with desk.*shop/s)
  await window.screenshot('sync-shared')
  await both(press('Turn on'))
  await expect(page.getByRole('region', { name: 'Paired devices' })).toContainText('Last heard from')

  const sent = page.getByRole('region', { name: 'From this machine' })
  await expect(sent).toContainText('Add <b>coupons</b> to the cart')
  const { instance } = await home.json(['join', 'coder', '--session', session.id])
  await home.json(['claim', 'cart.js', '--as', instance], { cwd })
  home.write(join(cwd, 'cart.js'), 'coupons')
  await home.json(['sync', 'push', session.id])
  await second.go('Reliefs')
  await expect(second.page.getByRole('main')).toContainText(`${instance} goes on here`)
  await second.expectAccessible()
  await second.screenshot('arrival')
  await second.page.getByRole('button', { name: /^Continue here/ }).click()
  await expect(second.page.getByText('Opened Claude Code in a terminal')).toBeVisible()
  await second.screenshot('arrival-done')
  expect((await other.json(['status'], { cwd: there })).claims).toMatchObject([{ target: 'cart.js', holder: instance }])
  await expect(sent).toContainText('Taken by desk')
  await window.expectAccessible()
  await window.screenshot('sync-on')
  await sent.getByRole('button', { name: 'Take back' }).click()
  await expect(page.getByRole('dialog')).toContainText('turns and work that it has added stay there')
  await page.getByRole('button', { name: 'Go on here' }).click()
  await expect(sent).not.toContainText('Taken by')
  expect((await other.json(['sync', 'status'])).away).toHaveLength(1)

  other.write(join(there, 'tax.js'), 'draft')
  await other.json(['sync', 'push', claudeSession(other, { cwd: there }).prompt('Work out the tax').reply('Done.').id])
  await window.go('Checkpoints')
  await page.getByRole('option', { name: /1 session waiting/ }).click()
  await expect(page.getByRole('region', { name: 'Waiting' })).toContainText('Work out the tax')
  await window.expectAccessible()
  await window.screenshot('sync-waiting')

  renameSync(share, `${share}-away`)
  await expect(page.getByText('is not there, or is not mounted')).toBeVisible()
  await window.screenshot('sync-fault')
  expect((await home.cli(['doctor'])).stdout).toContain('not mounted')
})
