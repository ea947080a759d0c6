import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { claudeSession } from '../../src-main/testing/claude-session.ts'
import { installOnHost, startSshd } from '../../src-main/testing/sshd.ts'
import { expect, test } from '../support/window.ts'

test('a session is handed to a host from the SSH config, and taken back', async ({ home, newComputer, launch }) => {
  const host = (await newComputer()).home
  const cwd = home.repository('shop', { 'cart.js': 'one\n' })
  host.git(host.folder, 'clone', '-q', cwd, 'shop')
  claudeSession(home, { cwd }).title('Fix the cart').prompt('Fix the cart').edit('cart.js').reply('Fixed.')
  home.write(join(cwd, 'cart.js'), 'two\n')
  await home.json(['settings', '--terminal', 'none'])
  const sshd = await startSshd(host)
  try {
    sshd.admit(home, 'devbox')
    const window = await launch()
    const { page } = window
    const dialog = page.getByRole('dialog').last()
    const press = (name, within = dialog) => within.getByRole('button', { name, exact: true }).click()

    await window.go('Sessions')
    await press('Hand over', page)
    await press('Other successors', page)
    await window.screenshot('host-menu')
    await page.getByRole('menuitem', { name: 'On devbox…' }).click()
    await press('Preview')
    await expect(dialog).toContainText('Baton is not installed on devbox')
    await window.screenshot('host-pass')
    installOnHost(host)
    await press('Preview')
    await expect(dialog).toContainText(/the copy here is fenced.*cart\.js/s)
    await window.screenshot('host-preview')
    await press('Hand over')
    await expect(dialog).toContainText('Handed over to devbox')
    await window.screenshot('host-passed')
    expect(readFileSync(join(host.folder, 'shop/cart.js'), 'utf8')).toBe('two\n')
    await press('Done')

    host.write(join(host.folder, 'shop/cart.js'), 'three\n')
    await page.keyboard.press('ControlOrMeta+K')
    await page.getByRole('option', { name: 'Take from a host…' }).click()
    await expect(dialog.locator('datalist option')).toHaveAttribute('value', 'devbox')
    await dialog.getByRole('combobox').fill('devbox')
    await press('Connect')
    await expect(dialog.getByRole('radio', { name: /Fix the cart/ })).toBeChecked()
    await window.expectAccessible()
    await window.screenshot('host-take')
    await press('Preview')
    await press('Take')
    await expect(dialog).toContainText('The copy on devbox is fenced.')
    await window.screenshot('host-taken')
    expect(readFileSync(join(cwd, 'cart.js'), 'utf8')).toBe('three\n')
  } finally {
    await sshd.remove()
  }
})
