// npm run screenshots: takes the pictures in docs/images from the demo, light and dark.
import { join } from 'node:path'
import { unfold } from '../e2e/support/review.ts'
import { expect, openWindow } from '../e2e/support/window.ts'
import { packageRoot } from '../src-main/system/programs.ts'
import { makeHome } from '../src-main/testing/home.ts'

const home = makeHome()
const window = await openWindow(home, { args: ['--demo', '--force-device-scale-factor=1.5'], env: { TZ: afternoon() } })
const { page } = window

/** A time zone in which it is now three o'clock, so that the demo's day is a working day. */
function afternoon() {
  const ahead = ((15 - new Date().getUTCHours() + 35) % 24) - 11
  return `Etc/GMT${ahead > 0 ? '-' : '+'}${Math.abs(ahead)}`
}

async function take(name, landmark) {
  await landmark.waitFor()
  await expect(page.locator('.loading')).toHaveCount(0, { timeout: 60_000 })
  await page.mouse.move(0, 0)
  await window.screenshot(name, join(packageRoot, 'docs', 'images'))
}

try {
  page.setDefaultTimeout(120_000)
  await window.resize(1240, 900)
  await page.getByRole('button', { name: 'Dismiss' }).click()
  await page.getByRole('radio', { name: 'Codex' }).check()
  await take('review', page.getByText('a new Codex session'))
  await unfold(page, 'Packet')
  const packet = page.getByRole('region', { name: 'Packet', exact: true })
  // Markdown is loaded when it is first needed.
  await packet.locator('strong', { hasText: 'stops at zero' }).waitFor()
  await packet.evaluate((section) => section.scrollIntoView())
  await take('packet', packet)
  await window.go('Team')
  await take('team', page.getByText('Export invoices as PDF'))
  await page.getByRole('button', { name: 'Apply coupons' }).click()
  await take('instance', page.getByText('Discounts round down'))
  await window.go('Sessions')
  await page.getByRole('button', { name: 'No, thanks' }).click()
  await page.getByRole('option', { name: 'Apply coupons' }).click()
  await take('sessions', page.getByRole('button', { name: 'Compaction 1' }))
  await page.getByRole('tab', { name: 'Transcript' }).click()
  await take('transcript', page.getByText('coupon.expiresAt').last())
} finally {
  await window.close().finally(home.remove)
}
