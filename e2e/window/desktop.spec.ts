import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { storeFile } from '../../src-main/store/store.ts'
import { expect, test } from '../support/stage.ts'
import { appCommand, openWindow } from '../support/window.ts'

test('closed, it goes on watching and notifies; a second launch hands it a capsule', async ({
  home,
  stage,
  shop,
  launch,
}) => {
  const script = stage.session(shop, 'Coupons', 'Add coupons').reply('On it.')
  await stage.run('export', { session: script.id, output: 'coupons.baton', yes: true })
  const { app, page, env } = await launch()
  await expect(page.getByRole('option', { name: 'Coupons' })).toBeVisible()
  // A bare display has no tray and shows no notification, so this listens at the last step before it.
  await app.evaluate(({ BrowserWindow, Notification, Tray }) => {
    globalThis.shown = { notifications: [] }
    Notification.prototype.show = function () {
      shown.notifications.push(this)
    }
    Tray.prototype.setToolTip = (tip) => Object.assign(shown, { tip })
    BrowserWindow.getAllWindows()[0].close()
  })

  script.usageLimit({ resetsAt: Date.now() + 3_600_000 })
  await expect
    .poll(() => app.evaluate(() => [shown.tip, ...shown.notifications.map(({ body }) => body)]))
    .toEqual(['Baton: 1 relief waits for you', expect.stringContaining('in shop: It reached a usage limit')])
  const [reopened] = await Promise.all([
    app.waitForEvent('window'),
    app.evaluate(() => shown.notifications[0].emit('click')),
  ])
  await expect(reopened.getByRole('button', { name: 'Approve', exact: true })).toBeVisible()

  expect((await home.start(appCommand(['coupons.baton']), { env }).done).code).toBe(0)
  await expect(reopened.getByRole('dialog')).toContainText('Coupons')
  expect(app.windows()).toHaveLength(1)
})

test('settings take effect, and the window opens as it was left', async ({ home, stage, launch }) => {
  const first = await openWindow(home)
  try {
    await first.page.getByRole('button', { name: 'Try the demo' }).waitFor()
    await expect
      .poll(() =>
        first.app.evaluate(({ Menu }) => {
          const go = Menu.getApplicationMenu()?.items.find(({ label }) => label === 'Go')
          go?.submenu.items.find(({ label }) => label === 'Go to Settings').click()
          return Boolean(go)
        }),
      )
      .toBe(true)
    await first.page.getByRole('option', { name: 'General' }).click()
    await first.page.getByLabel('Theme').selectOption('Dark')
    await first.page.waitForFunction(() => matchMedia('(prefers-color-scheme: dark)').matches)
    await first.page.getByLabel('Context threshold').fill('70')
    await first.page.getByLabel('Context threshold').press('Enter')
    await expect.poll(async () => (await stage.run('settings', {})).contextThreshold).toBe(0.7)
    // Elsewhere the login item is the system's own, which no test may touch.
    if (process.platform === 'linux') {
      const entry = join(home.folder, '.config', 'autostart', 'baton.desktop')
      await first.page.getByLabel('Start at login').click()
      await expect.poll(() => existsSync(entry) && readFileSync(entry, 'utf8')).toContain('--hidden')
      await first.page.getByLabel('Start at login').click()
      await expect.poll(() => existsSync(entry)).toBe(false)
    }
    await first.resize(1010, 640)
  } finally {
    await first.close()
  }

  const { page } = await launch()
  await expect(page.getByLabel('Theme')).toHaveValue('dark')
  expect(await page.evaluate(() => innerWidth)).toBe(1010)
})

test('when its core is killed, it starts another and says so', async ({ stage, shop, launch }) => {
  stage.session(shop, 'Before', 'Go')
  const { app, page, go } = await launch()
  await expect(page.getByRole('option', { name: 'Before' })).toBeVisible()
  await app.evaluate(({ app }) =>
    process.kill(app.getAppMetrics().find(({ name }) => name === 'Baton core').pid, 'SIGKILL'),
  )
  stage.session(shop, 'After', 'Go')
  await expect(page.getByRole('option', { name: 'After' })).toBeVisible()
  await go('Settings')
  await page.getByRole('option', { name: 'Health' }).click()
  await expect(page.getByText('background process stopped')).toBeVisible()
  await page.getByRole('button', { name: 'Dismiss past failures' }).click()
  await expect(page.getByText('background process stopped')).toBeHidden()
  await page.getByRole('button', { name: 'Verify' }).click()
  await expect(page.getByText('No fault was found.')).toBeVisible()
})

test('a database from a newer release is named, and left as it is', async ({ home, stage, launch }) => {
  stage.baton.store.database.pragma('user_version = 999')
  await stage.baton.close()
  const before = readFileSync(storeFile(home.machine))
  const { page, go } = await launch()
  await expect(page.getByRole('alert')).toContainText('newer')
  await go('Settings')
  await page.getByRole('option', { name: 'Health' }).click()
  await expect(page.getByRole('region', { name: 'Checks' })).toContainText('newer')
  await expect(page.getByText('background process stopped')).toBeHidden()
  expect(readFileSync(storeFile(home.machine)).equals(before)).toBe(true)
})
