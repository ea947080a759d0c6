import { claudeSession } from '../../src-main/testing/claude-session.ts'
import { codexSession } from '../../src-main/testing/codex-session.ts'
import { expect, test } from '../support/window.ts'

test('the board works by keyboard, and a row that is opened keeps its question', async ({ home, launch }) => {
  const cwd = home.repository()
  const question = 'The column is there.\n\nWhich shall I use?\n\n1. Cents\n2. Floats'
  const joined = claudeSession(home, { cwd }).prompt('Store amounts').reply(question).mark('idle')
  claudeSession(home, { cwd }).prompt('Rename the cart').reply('Shall I push?').mark('idle')
  codexSession(home, { cwd }).prompt('Add tax')
  await home.json(['join', 'coder', '--session', joined.id])
  const window = await launch()
  const { page } = window
  await page.getByRole('listbox').waitFor()
  await page.keyboard.press('ControlOrMeta+2')
  await expect(page.getByText('cannot see the permission prompts of Codex')).toBeVisible()
  for (const key of 'jjjkk') await page.keyboard.press(key)
  await window.screenshot('board')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('region', { name: /^coder#/ })).toContainText('Which shall I use?\n1. Cents\n2. Floats')
  await window.screenshot('board-instance')
  await window.go('Team')
  await page.getByRole('button', { name: 'Rename the cart' }).click()
  await expect(page.locator('.notice', { hasText: 'Finished its turn' })).toContainText('Shall I push?')
  await window.screenshot('board-session')
})

test('an error stands by its field, and a button that is off says why', async ({ home, launch }) => {
  const window = await launch()
  const { page } = window
  await window.go('Settings')
  await page.getByRole('option', { name: 'General' }).click()
  const size = page.getByLabel('Packet size')
  await size.fill('3')
  await page.keyboard.press('Tab')
  await expect(page.getByLabel('Context threshold')).toBeFocused()
  await expect(size).toHaveAccessibleDescription(/10/)
  await window.screenshot('form-number')
  await size.fill('60')
  await page.keyboard.press('Enter')
  await expect.poll(async () => (await home.json(['settings'])).packetSize).toBe(60_000)
  await expect(page.getByRole('alert')).toHaveCount(0)

  await page.getByRole('option', { name: 'Profiles' }).click()
  await page.getByRole('button', { name: 'Add a profile' }).click()
  const [add, folder] = [
    page.getByRole('button', { name: 'Add', exact: true }),
    page.getByRole('textbox', { name: 'Config folder' }),
  ]
  await expect(add).toBeDisabled()
  await expect(add).toHaveAccessibleDescription('It needs a folder.')
  await window.screenshot('form-disabled')
  await folder.fill(home.repository())
  await add.click()
  await expect(folder).toHaveAccessibleDescription(/is no config folder of Claude Code/)
  await expect(page.getByRole('alert')).toHaveCount(1)
  await window.expectAccessible()
  await window.screenshot('form-refused')
})
