import { chooseSuccessor, unfold } from '../support/review.ts'
import { expect, test } from '../support/stage.ts'

const button = (page, name) => page.getByRole('button', { name, exact: true })
const holders = async (stage) => (await stage.run('status', {})).claims.map(({ holder }) => holder)

test('an approval covers only what was shown, and can be undone', async ({ home, stage, shop, launch }) => {
  home.install('codex')
  await stage.run('setup', { agent: ['claude-code'], yes: true })
  const script = stage.session(shop, 'Coupons', 'Add coupons').reply('On it.').mark('idle')
  const coder = await stage.join(script, 'coder', ['src/**'])
  const { page } = await launch()
  await button(page, 'Hand over').dblclick({ delay: 200 })
  await expect(page.getByRole('region', { name: 'What moves' })).toContainText('src/**')

  await stage.run('claim', { target: 'task:LATE', as: coder })
  await expect(page.getByRole('region', { name: 'What moves' })).toContainText('task:LATE')
  await button(page, 'Approve').click()
  await expect(page.getByRole('alert')).toContainText('It now also claims task:LATE')
  expect(await holders(stage)).toEqual([coder, coder])

  await unfold(page, 'Objective', 'Options')
  await stage.run('handoff pin', { as: coder, text: 'Add coupons' })
  await expect(
    page.getByRole('region', { name: 'Objective' }).getByRole('button', { name: /lift|unpin/i }),
  ).toBeVisible()
  await button(page, 'Approve').click()
  await expect(page.getByRole('alert')).toContainText('Its handoff, objective or constraints changed')

  // What the person changes in the review itself needs no second look.
  await page
    .getByRole('region', { name: 'Objective' })
    .getByRole('button', { name: /lift|unpin/i })
    .click()
  await expect(page.getByText('Constraint lifted')).toBeVisible()
  await chooseSuccessor(page, 'Codex')
  await page.getByLabel('Model').fill('small-model')
  await page.getByLabel('Model').press('Enter')
  await expect(page.getByText('· small-model')).toBeVisible()
  await button(page, 'Approve').click()
  await expect(page.getByRole('region', { name: 'Launch line' })).toContainText(/codex .*small-model/)
  expect(await holders(stage)).not.toContain(coder)

  await button(page, 'Let it edit').click()
  await expect(page.getByText('can no longer edit')).toBeHidden()
  await page.locator('.pane-head').getByRole('button', { name: 'Undo' }).click()
  await expect(page.getByRole('dialog')).toContainText('Undo this handover?')
  expect(await holders(stage)).not.toContain(coder)
  await button(page.getByRole('dialog'), 'Undo').click()
  await expect(page.getByText('You undid this relief')).toBeVisible()
  expect(await holders(stage)).toEqual([coder, coder])
})

test('a working predecessor can be relieved when idle, by an instance that runs', async ({ stage, shop, launch }) => {
  await stage.run('setup', { agent: ['claude-code'], yes: true })
  const script = stage.session(shop, 'Coupons', 'Add coupons').mark('busy')
  const coder = await stage.join(script, 'coder', ['src/**'])
  const tester = await stage.join(stage.session(shop, 'Tests', 'Test it').reply('Done.').mark('idle'), 'tester', [])
  await stage.run('relief request', { instance: coder })
  const { page, go } = await launch()
  await go('Reliefs')
  await expect(page.getByText('The old session is still working')).toBeVisible()
  await chooseSuccessor(page, 'The same terminal')
  await expect(page.getByText('once you type /clear there')).toBeVisible()
  await chooseSuccessor(page, tester)
  await button(page, 'Approve when idle').click()
  await expect(page.getByText('Approved for when')).toBeVisible()
  expect(await holders(stage)).toEqual([coder])

  script.reply('Finished.').mark('idle')
  await expect(page.getByText('Handed over to Claude Code')).toBeVisible()
  await stage.run('ack', { ids: ['packet'], as: tester })
  await expect(page.getByText('It has the packet')).toBeVisible()
})

test('where no hook will bring the packet, the window says what to type, whoever approved', async ({
  stage,
  shop,
  launch,
}) => {
  const joinAs = (member) => stage.join(stage.session(shop, member, 'Go').reply('Done.').mark('idle'), member, [])
  const [coder, tester] = [await joinAs('coder'), await joinAs('tester')]
  const { id } = await stage.run('relief request', { instance: coder })
  await stage.run('relief approve', { id, to: tester, yes: true, launch: false })
  const { page, go } = await launch()
  await go('Reliefs')
  await page.getByRole('option', { name: 'coder' }).click()
  await expect(page.getByText(/Read the packet in \S+packet\.md/)).toBeVisible()
})

test('requests are grouped and can be snoozed, and a successor that never starts is said', async ({
  stage,
  shop,
  launch,
}) => {
  stage.at(5)
  const early = await stage.join(stage.session(shop, 'Stalled work', 'Do it').reply('Done.'), 'early', [])
  const { id } = await stage.run('relief request', { instance: early })
  await stage.run('relief approve', { id, yes: true, launch: false })
  stage.at(0)
  const window = await launch()
  const { page } = window
  await window.go('Reliefs')
  await expect(page.getByText('has not started')).toBeVisible()
  await window.expectAccessible()
  await button(page, 'Launch again').click()
  await expect(page.getByText('has not started')).toBeHidden()

  const resetsAt = Date.now() + 3_600_000
  for (const title of ['First', 'Second']) stage.session(shop, title, 'Go').usageLimit({ resetsAt })
  const waiting = page.getByRole('navigation').getByRole('button', { name: 'Reliefs' })
  await expect(waiting).toHaveText('Reliefs2')
  await expect(page.getByRole('listbox').getByText('Claude Code usage limit')).toHaveCount(1)
  await page.getByRole('option', { name: 'First' }).click()
  await page.keyboard.press('s')
  await expect(waiting).toHaveText('Reliefs1')
  await expect(page.getByText('Snoozed for an hour')).toBeVisible()
  // The list and the count are asked for apart, and the next request is taken from the list.
  const snoozed = page.getByRole('listbox').getByText('Snoozed')
  await expect(snoozed).not.toHaveCount(0)
  await page.keyboard.press('ControlOrMeta+z')
  await expect(waiting).toHaveText('Reliefs2')
  await expect(snoozed).toHaveCount(0)

  // The selection moved on with the snooze, and moves on again.
  const heading = page.getByRole('heading', { level: 2 })
  await expect(heading).toHaveText('Second')
  await button(page, 'Reject').click()
  await expect(heading).toHaveText('First')
  await expect(waiting).toHaveText('Reliefs1')
  await page.getByRole('status').filter({ hasText: 'Rejected' }).getByRole('button', { name: 'Undo' }).click()
  await expect(waiting).toHaveText('Reliefs2')

  const [second] = await stage.run('relief list', {})
  await stage.run('relief snooze', { id: second.id, minutes: 0.08 })
  await expect(waiting).toHaveText('Reliefs1')
  await expect(waiting).toHaveText('Reliefs2')
})

test('Approve all keeps what was chosen for one request alone, and leaves out one that was unticked', async ({
  home,
  stage,
  shop,
  launch,
}) => {
  home.install('codex', 'gemini')
  const resetsAt = Date.now() + 3_600_000
  for (const title of ['Careful', 'Waiting', 'Usual']) {
    const script = stage.session(shop, title, 'Go').raw({ type: 'permission-mode', permissionMode: 'acceptEdits' })
    await stage.join(script, title.toLowerCase(), [])
    script.usageLimit({ resetsAt })
  }
  await stage.run('relief list', {})
  const window = await launch()
  const { page } = window
  await window.go('Reliefs')
  const group = page.getByRole('option', { name: 'All 3 together' })
  const member = (title) => page.getByRole('region', { name: title, exact: true })
  await group.click()
  await chooseSuccessor(page, 'Codex')
  await member('Waiting').getByRole('checkbox').uncheck()
  await member('Careful').getByRole('button', { name: 'Review alone' }).click()
  await expect(page.getByRole('heading', { level: 2 })).toHaveText('Careful')
  await chooseSuccessor(page, 'Gemini')
  await unfold(page, 'Options')
  await page.getByRole('combobox', { name: 'Access' }).selectOption('read')
  await expect(page.getByText('Approval mode: Plan')).toBeVisible()
  await window.screenshot('review-access')

  await group.click()
  await expect(member('Careful')).toContainText('Approval mode: Plan')
  await window.expectAccessible()
  await window.screenshot('group-own-choice')
  await button(page, 'Approve 2').click()
  await expect(page.getByRole('heading', { level: 2 })).toHaveText('Approved 2')
  const lines = Object.fromEntries((await stage.run('relief list', {})).map(({ title, line }) => [title, line]))
  expect(lines).toEqual({
    Careful: expect.stringContaining('--approval-mode plan'),
    Waiting: null,
    Usual: expect.stringContaining('--sandbox workspace-write'),
  })
})
