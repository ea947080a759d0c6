import { mkdirSync, readdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '../support/stage.ts'

/** Links the test terminals' tmux servers into the folder where a person's would be. */
function shareSockets(home) {
  const folder = join(home.env.TMUX_TMPDIR, `tmux-${process.getuid()}`)
  mkdirSync(folder, { recursive: true })
  for (const name of readdirSync(home.root).filter((name) => name.endsWith('.sock')))
    symlinkSync(join(home.root, name), join(folder, name))
}

test('with no set-up, the board follows real agents, notifies, and finds their terminals', async ({
  home,
  agents,
  stage,
  shop,
  launch,
}) => {
  const { app, page, go } = await launch()
  await app.evaluate(({ BrowserWindow, Notification }) => {
    globalThis.shown = []
    Notification.prototype.show = function () {
      shown.push(this.body)
    }
    BrowserWindow.prototype.isFocused = () => false
  })
  const notified = () => app.evaluate(() => shown.join('\n'))
  const waiting = page.getByRole('rowgroup', { name: 'Waiting for you' })
  await go('Team')
  await expect(page.getByText('No agent is at work')).toBeVisible()

  const options = ['Yes', 'No'].map((label) => ({ label, description: label }))
  const questions = [{ question: 'Include VAT?', header: 'VAT', options, multiSelect: false }]
  agents.model.on(
    'Add prices',
    { write: { file: join(shop, 'prices.js'), content: 'new\n' } },
    { tool: { name: 'AskUserQuestion', input: { questions } } },
    { text: 'Prices are in.' },
  )
  const claude = agents.open({ argv: ['claude', '--permission-mode', 'default', 'Add prices'], cwd: shop })
  await claude.waitFor('Do you want to create')
  await expect(waiting).toContainText('Needs permission Edit prices.js')
  await expect.poll(notified).toContain('in shop: Needs permission')
  claude.press('Enter')
  await claude.waitFor('Include VAT?', { lostKey: 'Enter' })
  await expect(waiting).toContainText('Asks a question Include VAT?')
  await expect.poll(notified).toContain('Include VAT?')

  await stage.run('settings', { notify: 'none' })
  claude.press('Enter')
  await claude.waitFor('Prices are in.', { lostKey: 'Enter' })
  await expect(waiting).toContainText('Finished its turn Prices are in.')

  agents.model.on('Add tax', { until: new Promise(() => {}) })
  await agents.launch({ argv: ['codex', 'Add tax'], cwd: shop })
  await expect(page.getByRole('rowgroup', { name: 'shop' })).toContainText('Working')
  shareSockets(home)
  const lines = new Set()
  for (const button of await page.getByRole('button', { name: 'Go to its terminal' }).all()) {
    await button.click()
    await expect(page.getByRole('dialog')).toContainText('tmux, in 0:0.0')
    lines.add(await page.getByRole('region', { name: 'Command' }).textContent())
    await page.keyboard.press('Escape')
  }
  expect(lines.size).toBe(2)
  expect(await notified()).not.toContain('Finished')
})
