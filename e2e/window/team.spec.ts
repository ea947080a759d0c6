import { chooseSuccessor } from '../support/review.ts'
import { expect, test } from '../support/stage.ts'

async function choose(page, menu, item) {
  await page.getByRole('button', { name: menu }).click()
  await page.getByRole('menuitem', { name: item }).click()
}

test('an overlap is settled from the board, and a command takes over in a review', async ({ stage, shop, launch }) => {
  const [, tax] = ['Coupons', 'Tax rules'].map((title) =>
    stage.session(shop, title, 'Help').edit('docs/plan.md').reply('Yes.').mark('idle'),
  )
  await stage.run('settings', { terminal: 'none' })
  const window = await launch()
  const { page } = window
  await page.getByRole('button', { name: 'Show', exact: true }).click()
  const claim = page.getByRole('button', { name: 'Claim for Tax rules' })
  await expect(claim).toBeVisible()
  await window.expectAccessible()
  await window.screenshot('board-overlap')
  await claim.click()
  await expect(claim).toBeHidden()
  const { claims, instances } = await stage.run('status', {})
  expect([claims, instances]).toMatchObject([[{ target: 'docs/plan.md' }], [{ session: tax.id }]])

  await window.go('Settings')
  await page.getByText('Profiles', { exact: true }).click()
  await page.getByRole('button', { name: 'Add a command' }).click()
  await page.getByLabel('Name').fill('other')
  await page.getByLabel('Command', { exact: true }).fill('sh -c true {prompt}')
  await page.getByRole('button', { name: 'Add', exact: true }).click()
  await expect(page.getByText('sh -c true {prompt}')).toBeVisible()
  await window.screenshot('profiles-command')

  await stage.run('relief request', { instance: tax.id })
  await window.go('Reliefs')
  await chooseSuccessor(page, /^other/)
  await expect(page.getByText('Baton cannot watch other')).toBeVisible()
  await window.screenshot('review-command')
  await page.getByRole('button', { name: /^Approve/ }).click()
  await expect(page.getByText(/packet\.md and take over/)).toBeVisible()
  await window.screenshot('approved-command')
})

test('an operator runs the team from the window', async ({ stage, shop, launch }) => {
  const first = await stage.join(stage.session(shop, 'First', 'Add coupons').reply('On it.').mark('idle'), 'coder', [
    'src/**',
  ])
  for (const title of ['Second', 'Third'])
    stage.session(shop, title, 'Help').edit('docs/plan.md').reply('Yes.').mark('idle')
  const status = () => stage.run('status', {})
  const claims = async () => (await status()).claims.map(({ target, holder }) => `${target} ${holder}`)
  const window = await launch()
  const { page } = window
  await expect(page.getByText('Running sessions changed plan.md')).toBeVisible()

  async function startJoining(title) {
    await window.go('Sessions')
    await page.getByRole('option', { name: title }).click()
    await choose(page, 'More actions', 'Join as a member')
    await page.getByRole('textbox', { name: 'Member' }).fill('coder')
  }
  await startJoining('Second')
  await expect(page.getByRole('radio', { name: 'As a sibling' })).toHaveAccessibleName(/Nothing moves/)
  await expect(page.getByRole('radio', { name: `Replaces ${first}` })).toHaveAccessibleName(
    /claims on src\/\*\*; its checkpoints/,
  )
  await window.expectAccessible()
  await page.getByRole('button', { name: 'Join', exact: true }).click()
  await expect(page.getByText('Joined as')).toBeVisible()
  const second = (await status()).instances[1].id

  await choose(page, 'More actions', 'Rest')
  await expect(page.getByRole('heading', { level: 2 })).toContainText('Resting')
  await choose(page, 'More actions', 'Wake')
  await choose(page, 'More actions', 'Give it the lead')
  await expect(page.getByRole('heading', { level: 2 })).toContainText('Lead')

  for (const [verb, text] of [
    ['Claim', 'test/**'],
    ['Send', 'Mind the audit'],
    ['Add', 'Cents, not floats'],
  ]) {
    await page.getByRole('button', { name: verb, exact: true }).click()
    await page.getByRole('dialog').getByRole('textbox').fill(text)
    await page.keyboard.press('ControlOrMeta+Enter')
    await expect(page.getByRole('dialog')).toBeHidden()
    await expect(page.getByRole('region', { name: second })).toContainText(text)
  }
  await choose(page, 'Actions for test/**', 'Break the claim')
  await expect(page.getByText('Broke the claim')).toBeVisible()
  await expect(page.getByRole('button', { name: 'Actions for test/**' })).toBeHidden()
  expect(await claims()).toEqual([`src/** ${first}`])
  await page.keyboard.press('ControlOrMeta+z')
  await choose(page, 'Actions for test/**', `Move to ${first}`)
  await expect.poll(claims).toEqual([`src/** ${first}`, `test/** ${first}`])

  await startJoining('Third')
  await page.getByRole('radio', { name: `Replaces ${first}` }).check()
  await page.getByRole('button', { name: `Replace ${first}` }).click()
  await expect(page.getByRole('region', { name: 'Claims' })).toContainText(`From ${first}`)
  await expect(page.getByRole('button', { name: `Relief of ${first}` })).toBeVisible()
})

test('a claim that stops nobody says so, until set-up', async ({ home, stage, shop, launch }) => {
  await stage.join(stage.session(shop, 'First', 'Add coupons').reply('On it.').mark('idle'), 'coder', ['src/**'])
  const window = await launch()
  const { page } = window
  await window.go('Team')
  await expect(page.getByText('Claims not enforced')).toBeVisible()
  await window.screenshot('board-unenforced')
  await page.getByRole('button', { name: 'First', exact: true }).click()
  const claims = page.getByRole('region', { name: 'Claims' })
  await expect(claims).toContainText(/Not enforced.*do not stop Claude Code/s)
  await window.expectAccessible()
  await window.screenshot('claim-unenforced')
  await home.json(['setup', '--agent', 'claude-code', '--agent', 'codex', '--yes'])
  await expect(claims).not.toContainText('do not stop Claude Code')
  await expect(claims).toContainText('Codex waits for you to trust the hooks')
})
