import { nightHome } from '../../src-main/testing/night.ts'
import { expect, test } from '../support/stage.ts'

const button = (page, name) => page.getByRole('button', { name, exact: true })

test('an order is given in a review, carried out by the window, and removed in one click', async ({
  home,
  stage,
  shop,
  launch,
}) => {
  const { workFolder, terminal, started } = nightHome(home)
  await stage.run('profiles add', { agent: 'claude-code', folder: workFolder, name: 'work' })
  await stage.run('settings', { terminal })
  const resetsAt = Date.now() + 3_600_000
  const first = stage.session(shop, 'Coupons', 'Add coupons').mark('idle')
  await stage.join(first, 'coder', ['src/**'])
  first.usageLimit({ resetsAt })
  const window = await launch()
  const { page } = window
  await window.go('Reliefs')
  await button(page, 'Do this next time too').click()
  const dialog = page.getByRole('dialog')
  await dialog.getByLabel('Then under').selectOption('codex')
  await dialog.getByLabel('Hand back at the reset').check()
  await expect(
    dialog.getByText("It may edit the project's files, and would stop to ask for anything more."),
  ).toHaveCount(2)
  await window.expectAccessible()
  await window.screenshot('order-dialog')
  await button(page, 'Give the order').click()
  const order = page.getByText('At a usage limit in shop, go on under work, then codex, and hand back at the reset.')
  await expect(order).toBeVisible()

  stage.session(shop, 'Receipts', 'Print receipts').usageLimit({ resetsAt })
  await expect(page.getByText(/Its work moved to .*, under work/)).toBeVisible()
  await expect.poll(started).toHaveLength(1)
  await window.screenshot('order-review')
  await button(page, 'See what happened').click()
  await expect(page.getByRole('region', { name: 'What happened' })).toContainText(/Receipts.*moved to.*was started/)
  await window.expectAccessible()
  await window.screenshot('order-steps')
  await button(page, 'Remove').first().click()
  await expect(order).toHaveCount(0)
  expect(await stage.run('orders', {})).toEqual([])
  expect((await stage.run('relief list', {})).map(({ state }) => state).sort()).toEqual(['approved', 'requested'])
})
