import { join } from 'node:path'
import { claudeSession } from '../../src-main/testing/claude-session.ts'
import { chooseSuccessor, unfold } from '../support/review.ts'
import { expect, test } from '../support/stage.ts'

const button = (page, name) => page.getByRole('button', { name, exact: true })

test('a review keeps what was chosen and typed, and one click approves it', async ({ stage, shop, launch }) => {
  const script = stage.session(shop, 'Coupons', 'Add coupons').reply('On it.').mark('idle')
  script.raw({ type: 'permission-mode', permissionMode: 'plan' })
  const window = await launch()
  const { page } = window
  await button(page, 'Hand over').click()
  await expect(page.getByRole('region', { name: 'Review', exact: true })).toBeFocused()

  await unfold(page, 'Options')
  await page.getByText('Launch settings').click()
  await page.getByLabel('Denied tools', { exact: true }).fill('Bash(git push, rm)')
  await page.keyboard.press('Enter')
  await page.getByLabel('Permission mode').selectOption('Accept edits')
  await expect(page.getByText('the successor may do more than')).toBeVisible()
  await window.expectAccessible()
  await window.screenshot('launch-settings')
  await button(page, 'Save as preset').click()
  await page.getByRole('dialog').getByLabel('Name').fill('No pushing')
  await button(page, 'Save').click()
  await page.getByRole('combobox', { name: 'Preset' }).selectOption('No pushing')

  await button(page, 'More actions').click()
  await page.getByRole('menuitem', { name: 'Open the session' }).click()
  await expect(page.getByRole('region', { name: 'Your instructions' })).toBeVisible()
  await window.go('Reliefs')
  await unfold(page, 'Options')
  await expect(page.getByRole('combobox', { name: 'Preset' })).toHaveValue('No pushing')

  await page.getByLabel('Model').fill('')
  await button(page, 'Approve').click()
  const line = page.getByRole('region', { name: 'Launch line' })
  await expect(line).toContainText("--permission-mode acceptEdits --disallowedTools 'Bash(git push, rm)' --")
})

test('with no hooks, the window promises no fence and no /clear, and offers set-up', async ({
  home,
  stage,
  shop,
  launch,
}) => {
  const { id } = claudeSession(home, { cwd: shop }).prompt('Add coupons').reply('On it.').mark('idle')
  await stage.run('relief request', { instance: id })
  const window = await launch()
  const { page } = window
  await window.go('Reliefs')
  await window.resize(900, 600)
  const warning = page.getByText('Nothing will stop or tell the old session')
  for (const part of [
    page.getByRole('heading', { level: 2, name: 'Add coupons' }),
    page.getByRole('radiogroup', { name: 'Successor' }),
    warning,
    page.getByText(
      /^Approve hands this work to a new Claude Code session in ~.shop, with all that you and the agent said\.$/,
    ),
  ])
    await expect(part).toBeInViewport({ ratio: 1 })
  await expect(page.getByRole('main')).not.toContainText(/#\w{4}|UTC|the person|same terminal|What moves/i)
  await window.screenshot('review-without-hooks')
  await button(page, 'Approve').click()
  await expect(page.getByText('Handed over to')).toBeVisible()
  await expect(warning).toBeVisible()
  await expect(page.getByText('can no longer edit')).toBeHidden()
  await button(page, 'Set up').click()
  await expect(button(page, 'Set up Claude Code')).toBeVisible()
})

test('an approval that was refused at the end of the turn says why', async ({ stage, shop, launch }) => {
  const script = stage.session(shop, 'Coupons', 'Add coupons').mark('busy')
  const coder = await stage.join(script, 'coder', [])
  await stage.run('relief request', { instance: coder })
  const { page, go } = await launch()
  await go('Reliefs')
  await button(page, 'Approve when idle').click()
  await expect(page.getByText('Approved for when')).toBeVisible()
  await stage.run('claim', { target: 'task:LATE', as: coder })
  script.reply('Finished.').mark('idle')
  await expect(page.getByText('It now also claims task:LATE')).toBeVisible()
  await expect(page.getByRole('option', { name: 'Not approved' })).toBeVisible()
})

test('a group names the request that was refused, and those that waited go on after the reset', async ({
  home,
  stage,
  shop,
  launch,
}) => {
  const stop = (title, resetsAt) => stage.session(shop, title, `Build the ${title}`).usageLimit({ resetsAt })
  home.install('codex')
  stage.at(10)
  await stage.join(stop('Invoices', Date.now() - 60_000), 'clerk', [])
  await stage.run('relief list', {})
  stage.at(0)
  const scripts = ['Cart', 'Search', 'Login'].map((title) => stop(title, Date.now() + 3_600_000))
  const late = await stage.join(scripts[1], 'finder', ['src/search/**'])
  await stage.run('relief list', {})
  const window = await launch()
  const { page } = window

  await window.go('Team')
  await expect(page.getByRole('rowgroup', { name: 'Waiting for you' })).toContainText('Limit has reset')
  await window.screenshot('board-reset')
  await window.go('Reliefs')
  await page.getByRole('option', { name: /Invoices.*Waited/ }).click()
  await window.expectAccessible()
  await window.screenshot('reset')
  await button(page, 'Continue 1 session').click()
  await page.getByRole('button', { name: /Copy the launch line of Invoices/ }).click()
  await expect.poll(window.clipboard).toMatch(/claude --resume .*has reset/s)
  await page.getByRole('option', { name: /Invoices.*Waited/ }).click()
  await button(page, 'Leave as they are').click()
  await page.getByRole('option', { name: 'All 3 together' }).click()

  await expect(page.getByRole('heading', { level: 2 })).toHaveText('3 sessions to hand over')
  await chooseSuccessor(page, 'Codex')
  await expect(page.getByText('a new Codex session')).toHaveCount(3)
  await window.expectAccessible()
  await window.resize(900, 600)
  await window.screenshot('group')
  await stage.run('claim', { target: 'task:LATE', as: late })
  await button(page, 'Approve all').click()
  await expect(page.getByRole('heading', { level: 2 })).toHaveText('Approved 2, and 1 refused')
  await expect(page.getByRole('region', { name: 'Outcome' })).toContainText(/Refused: Search.*task:LATE/)
  await window.screenshot('group-outcome')
})

test('a profile is added in Settings, and named on its sessions', async ({ home, stage, shop, launch }) => {
  stage.session(shop, 'At home', 'Add coupons').reply('Done.')
  const env = { ...home.env, CLAUDE_CONFIG_DIR: join(home.folder, '.claude-work') }
  claudeSession({ env, machine: { ...home.machine, env } }, { cwd: shop })
    .prompt('At work')
    .reply('Done.')
  const window = await launch()
  const { page } = window
  await window.go('Settings')
  await page.getByRole('option', { name: 'Profiles' }).click()
  await button(page, 'Add a profile').click()
  await page.getByLabel('Config folder', { exact: true }).fill('~/.claude-work')
  await page.getByLabel('Name').fill('my work')
  await button(page, 'Add').click()
  await expect(
    page.getByText('A name has up to 48 letters, digits, dots, dashes and underscores.', { exact: true }),
  ).toBeAttached()
  await page.getByLabel('Name').fill('work')
  await button(page, 'Add').click()
  await expect(page.getByText('Claude Code · ~/.claude-work')).toBeVisible()
  await window.expectAccessible()
  await window.screenshot('profiles')
  await window.go('Sessions')
  await page.getByRole('option', { name: /At work.*Claude Code \(work\)/ }).click()
  await expect(page.getByRole('region', { name: 'Your instructions' })).toContainText('At work')
})
