import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { dataFolder } from '../src-main/system/machine.ts'
import { claudeSession } from '../src-main/testing/claude-session.ts'
import { unfold } from './support/review.ts'
import { expect, test } from './support/stage.ts'

const request = 'Add coupon codes to checkout.'
const prohibition = 'Never edit anything under legacy/billing.'

async function openReview(home, launch, document?) {
  const cwd = home.repository('shop', { 'src/coupon.js': 'export const codes = []\nexport const expiry = null\n' })
  const session = claudeSession(home, { cwd })
    .prompt(request)
    .title('Coupon codes')
    .edit('src/coupon.js')
    .command('npm run lint')
    .prompt(prohibition)
    .command('npm test', { failed: true, output: 'FAIL an expired coupon still takes 10% off' })
    .reply('One test fails.')
  const { instance } = await home.json(['join', 'coder', '--session', session.id])
  if (document) {
    await home.json([
      'handoff',
      'commit',
      home.write(join(home.root, 'handoff.json'), JSON.stringify(document)),
      '--as',
      instance,
    ])
  }
  await home.json(['relief', 'request', instance])
  await home.json(['settings', '--setup-offered'])
  const window = await launch()
  await window.go('Reliefs')
  await unfold(window.page, 'Objective', 'Handoff')
  const region = (name) => window.page.getByRole('region', { name, exact: true })
  return { ...window, cwd, instance, region, dialog: (name) => window.page.getByRole('dialog', { name }) }
}

test('a person edits a draft, sees the findings change, and follows a statement to its proof', async ({
  home,
  launch,
}) => {
  const { page, go, instance, region, dialog, screenshot, expectAccessible } = await openReview(home, launch)
  await expect(region('Handoff')).toContainText('Drafted from the record')
  await page.getByRole('button', { name: 'Edit handoff' }).click()
  const editor = dialog('Edit the handoff')
  const commit = editor.getByRole('button', { name: 'Commit' })

  await editor.getByLabel('Next action').fill('Continue above.')
  await expect(editor.getByRole('alert')).toContainText('never saw this conversation')
  await expect(commit).toBeDisabled()
  await editor.getByRole('button', { name: 'Add a statement' }).click()
  await expect(editor.getByLabel(/^Text of statement/).last()).toBeInViewport({ ratio: 0.9 })
  await page.keyboard.type('All tests pass.')
  await expect(editor.locator('.handoff-item').last()).toContainText('Contradicted')
  await screenshot('handoff-editor')
  await expectAccessible()

  await page.keyboard.press('Escape')
  await page.getByRole('button', { name: 'Edit handoff' }).click()
  await expect(editor.getByLabel('Next action')).toHaveValue('Continue above.')
  await editor.getByLabel('Next action').fill('Reject coupons that expired, and discounts above 50%.')
  await expect(editor.getByRole('alert')).toHaveCount(0)
  await page.keyboard.press('ControlOrMeta+Enter')
  await expect(editor).toBeHidden()
  await expect(page.getByRole('button', { name: 'Edit handoff' })).toBeFocused()
  await page.keyboard.press('ControlOrMeta+Enter')
  await expect(page.getByRole('button', { name: 'Approve', exact: true })).toBeFocused()

  await expect(region('Handoff')).toContainText('Revision 1, by you')
  const statement = region('Handoff').locator('.row', { hasText: 'All tests pass.' })
  await expect(statement).toContainText('Contradicted')
  await statement.getByRole('button', { name: 'Transcript' }).click()
  await expect(dialog('Proof')).toContainText('FAIL an expired coupon still takes 10% off')
  await screenshot('handoff-proof')
  await expectAccessible()
  expect((await home.json(['packet', instance])).text).toContain(
    '<person>Reject coupons that expired, and discounts above 50%.</person>',
  )

  expect(await home.json(['relief', 'list'])).toMatchObject([{ state: 'requested' }])

  await page.keyboard.press('Escape')
  await go('Sessions')
  await page.getByRole('button', { name: 'More actions' }).click()
  await page.getByRole('menuitem', { name: 'Show handoff' }).click()
  await expect(dialog('Handoff')).toContainText('discounts above 50%')
  await screenshot('handoff-session')
})

test('a person confirms an objective, pins an instruction and exports the handoff', async ({ home, launch }) => {
  const { page, cwd, instance, region, dialog, clipboard, screenshot, expectAccessible } = await openReview(
    home,
    launch,
    {
      objective: 'Add coupon codes and gift cards to checkout.',
      constraints: ['Keep totals in whole cents.'],
      state: [
        { status: 'done', text: 'Lint is clean.' },
        { status: 'in_progress', text: 'Expiry is parsed but not enforced.', evidence: ['src/coupon.js:2'] },
        { status: 'unknown', text: 'Refunds probably ignore the discount.', guess: true },
      ],
      next: { text: 'Reject expired coupons.', approach: 'Start from the failing test.', check: 'npm test' },
    },
  )
  await expect(region('Objective')).toContainText('proposes a new objective')
  await region('Handoff').scrollIntoViewIfNeeded()
  await screenshot('handoff-review')
  await expectAccessible()
  await region('Objective').getByRole('button', { name: 'Confirm' }).click()
  await expect(region('Objective')).toContainText('Current objective · an agent’s words, confirmed by you')

  await page.getByRole('button', { name: 'Change an objective' }).click()
  await page.getByRole('menuitem', { name: 'Correct the original objective' }).click()
  await dialog('Correct').getByRole('textbox').fill('Add coupon codes to the web checkout.')
  await page.getByRole('button', { name: 'Save' }).click()
  await expect(region('Objective')).toContainText('Original objective · your words')

  await page.getByRole('button', { name: 'Pin an instruction' }).click()
  await dialog('Pin').locator('.row', { hasText: prohibition }).getByRole('button', { name: 'Pin' }).click()
  await expect(dialog('Pin').getByRole('button', { name: 'Unpin' })).toBeVisible()
  await screenshot('handoff-pins')
  await page.keyboard.press('Escape')
  expect((await home.json(['packet', instance])).text).toContain(`Pinned constraint: <person>${prohibition}</person>`)

  await region('Handoff').getByRole('button', { name: 'src/coupon.js:2' }).click()
  await expect(dialog('Proof').locator('.cited')).toContainText('export const expiry')
  await page.keyboard.press('Escape')

  await page.getByRole('button', { name: 'Export handoff' }).click()
  await page.getByRole('menuitem', { name: 'Copy as one block' }).click()
  await expect.poll(clipboard).toContain('This is a handoff from another session')
  await page.getByRole('button', { name: 'Export handoff' }).click()
  await page.getByRole('menuitem', { name: 'Write into the project' }).click()
  await screenshot('handoff-export')
  await page.getByRole('button', { name: 'Preview' }).click()
  await expect(region('Preview')).toContainText('coupon-codes-resume-prompt.md')
  await page.getByRole('button', { name: 'Write', exact: true }).click()
  await expect.poll(() => existsSync(join(cwd, 'docs/handoffs/session-log.csv'))).toBe(true)
})

test('nothing that is typed in a review is lost, not even by closing the window', async ({ home, launch }) => {
  const document = {
    objective: request,
    constraints: ['Keep totals in whole cents.'],
    state: [{ status: 'in_progress', text: 'Expiry is parsed in /home/sam/shop/src/coupon.js.' }],
    next: 'Reject expired coupons.',
  }
  const window = await openReview(home, launch, document)
  const { app, instance, screenshot } = window
  let { page } = window
  const region = (name) => page.getByRole('region', { name, exact: true })
  const dialog = (name) => page.getByRole('dialog', { name })
  const button = (name, within = page) => within.getByRole('button', { name, exact: true })
  await expect(region('Handoff').locator('.row', { hasText: 'Expiry is parsed' })).toContainText(
    'Holds a personal path',
  )

  await button('Lift this constraint').click()
  await expect(region('Objective')).not.toContainText('whole cents')
  await button('Undo').click()
  await expect(region('Objective')).toContainText(`Constraint · from the handoff of ${instance}`)

  await button('Pin an instruction').click()
  await page.getByLabel('Or write a new constraint').fill('Ask before any migration.')
  await expect(button('Done')).toBeHidden()
  await page.keyboard.press('Escape')
  await button('Pin an instruction').click()
  await button('Pin this text').click()
  await expect(region('Objective')).toContainText('Ask before any migration.')

  await button('Edit handoff').click()
  await button('Add a statement').click()
  const statement = page.getByLabel('Text of statement 2')
  await statement.fill('x'.repeat(9000))
  await page.getByLabel('Next action').fill('Cap the discount at half.')
  await expect(page.locator('.handoff-item', { has: statement })).toContainText('at most 8,192 characters.')
  await statement.fill('Refunds are not looked at.')
  await button('Start from the record').click()
  await button('Cancel', dialog('Replace what you typed?')).click()
  await expect(statement).toHaveValue('Refunds are not looked at.')
  await screenshot('handoff-findings')
  await page.keyboard.press('Escape')

  await button('Change an objective').click()
  await page.getByRole('menuitem', { name: 'Change the current objective' }).click()
  await dialog('Change').getByRole('textbox').fill('Gift cards too.')
  await page.keyboard.press('Escape')

  const closed = page.waitForEvent('close')
  await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].close())
  await closed
  ;[page] = await Promise.all([app.waitForEvent('window'), app.evaluate(({ app }) => app.emit('activate'))])
  await expect(region('Decision')).toContainText('Your edit of the handoff is only a draft')
  await button('Go on editing').last().click()
  await expect(dialog('Change').getByRole('textbox')).toHaveValue('Gift cards too.')
  await button('Discard').click()
  await page.keyboard.press('Escape')
  expect(statSync(join(dataFolder(home.machine), 'window')).mode & 0o777).toBe(0o700)

  await home.json(['settings', '--terminal', 'none'])
  await button('Approve').click()
  await expect(button('Commit and approve')).toBeFocused()
  await page.keyboard.press('Enter')
  await expect(region('Launch line')).toBeVisible()
  expect((await home.json(['packet', instance])).text).toMatch(
    /Ask before any migration[\s\S]*Cap the discount at half/,
  )
})

test('the review says where the work stopped, and a part can be left out of the packet', async ({ home, launch }) => {
  const { page, region, expectAccessible } = await openReview(home, launch)
  await expect(region('Where it stopped')).toContainText(`You: ${prohibition}`)
  await unfold(page, 'Packet')
  const packet = region("The packet's text")
  await expect(packet.locator('mark').filter({ hasText: prohibition })).toBeVisible()
  await expect(packet).toContainText('npm test FAILED')
  await page.getByRole('checkbox', { name: 'Checks' }).uncheck()
  await expect(packet).toContainText('left these parts out: checks')
  await expect(packet).not.toContainText('npm test FAILED')
  await expectAccessible()
})

test('Hand back asks about edits that were made in Sessions', async ({ home, stage, shop, launch }) => {
  const coder = await stage.join(stage.session(shop, 'Coupons', request).reply('On it.'), 'coder', [])
  const { id } = await stage.run('relief request', { instance: coder })
  await stage.run('relief approve', { id, yes: true, launch: false })
  const successor = await stage.succeed(id)
  successor.raw({ type: 'custom-title', customTitle: 'Second go', sessionId: successor.id })
  const { page, go } = await launch()
  const button = (name) => page.getByRole('button', { name, exact: true })
  await page.getByRole('option', { name: 'Second go' }).click()
  await button('More actions').click()
  await page.getByRole('menuitem', { name: 'Show handoff' }).click()
  await button('Edit handoff').click()
  await page.getByLabel('Next action').fill('Cap the discount at half.')
  await button('Add a statement').click()
  await page.keyboard.type('Refunds are not looked at.')
  await button('Cancel').click()
  await button('Done').click()

  await go('Reliefs')
  await button('Hand back').click()
  await expect(page.getByText('Your edit of the handoff is only a draft')).toBeVisible()
  await button('Hand back').click()
  await button('Commit and approve').click()
  await expect(page.getByRole('heading', { level: 2 })).toHaveText('Handed back 1')
  expect((await home.json(['packet', coder])).text).toContain('Cap the discount at half.')
})
