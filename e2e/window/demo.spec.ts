import { existsSync } from 'node:fs'
import { dataFolder } from '../../src-main/system/machine.ts'
import { expect, openWindow, test } from '../support/window.ts'

test('every screen of the demo is accessible in both themes, and fits 900×600', async ({ launch }) => {
  test.slow()
  const window = await launch({ args: ['--demo'] })
  const { page } = window
  await window.resize(900, 600)

  async function check(landmark) {
    await expect(landmark).toBeVisible()
    await expect(page.locator('.loading')).toHaveCount(0)
    await expect(page.getByRole('alert')).toHaveCount(0)
    const overflowing = await page.evaluate(() =>
      [...document.querySelectorAll('.screen, .pane-head, .tab-bar, .page, .rows, .board')]
        .filter((element) => element.scrollWidth > element.clientWidth)
        .map((element) => element.outerHTML.slice(0, 200)),
    )
    expect(overflowing).toEqual([])
    await window.expectAccessible()
  }

  await check(page.getByRole('region', { name: 'What moves' }))
  await window.go('Team')
  await check(page.getByRole('rowgroup', { name: 'Waiting for you' }))
  await expect(page.getByRole('button', { name: 'Go to its terminal' })).toHaveCount(12)
  await expect(page.getByText('Claims not enforced')).toHaveCount(0)
  await page.getByRole('button', { name: 'Apply coupons' }).click()
  await check(page.getByRole('button', { name: 'Checkpoint of' }).first())
  await window.go('Sessions')
  await page.getByRole('option', { name: 'Apply coupons' }).click()
  await check(page.getByRole('button', { name: 'Compaction 1' }))
  await page.getByRole('button', { name: 'Compaction 1' }).click()
  await check(page.getByText('Context compacted'))
  await window.go('Checkpoints')
  await check(page.getByRole('option').first())
  await window.go('Settings')
  await expect(page.getByRole('option', { name: 'Health' })).toBeVisible()
  for (const section of await page.getByRole('listbox').getByRole('option').all()) {
    await section.click()
    await check(page.getByRole('heading', { level: 2, name: await section.textContent() }))
  }
  await page.keyboard.press('ControlOrMeta+k')
  await check(page.getByRole('dialog'))
})

test('the demo has a relief to approve and a capsule to drop, and leaves nothing behind', async ({ home }) => {
  const window = await openWindow(home, { args: ['--demo'] })
  const { page } = window
  const about = await page.evaluate(() => window.baton.desktop('about', {}))
  try {
    await expect(page.getByRole('button', { name: 'Approve', exact: true })).toBeEnabled()
    await page.keyboard.press('ControlOrMeta+Enter')
    await expect(page.getByText('It has started')).toBeVisible()
    await window.drop(about.demo.capsule)
    await expect(page.getByRole('dialog')).toContainText('Send order confirmation emails')
    await expect(page.getByRole('dialog')).toContainText('code/shop')
  } finally {
    await window.close()
  }
  await expect.poll(() => [about.home, dataFolder(home.machine)].filter(existsSync)).toEqual([])
})
