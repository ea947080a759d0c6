import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { claudeSession } from '../src-main/testing/claude-session.ts'
import { expect, test } from './support/window.ts'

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
  await expect(region('Findings')).toContainText('Nothing to mend')

  await editor.getByLabel('Next action').fill('Continue above.')
  await expect(region('Findings')).toContainText('never saw this conversation')
  await expect(commit).toBeDisabled()
  await editor.getByRole('button', { name: 'Add a statement' }).click()
  await editor
    .getByLabel(/^Text of statement/)
    .last()
    .fill('All tests pass.')
  await expect(region('Findings')).toContainText('is contradicted: the last run of npm test failed')
  await screenshot('handoff-editor')
  await expectAccessible()

  await page.keyboard.press('Escape')
  await page.getByRole('button', { name: 'Edit handoff' }).click()
  await expect(editor.getByLabel('Next action')).toHaveValue('Continue above.')
  await editor.getByLabel('Next action').fill('Reject coupons that expired, and discounts above 50%.')
  await expect(region('Findings')).not.toContainText('never saw this conversation')
  await commit.click()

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

test('nothing that is typed in a review is lost, and a finding leads to its statement', async ({ home, launch }) => {
  const document = {
    objective: request,
    constraints: ['Keep totals in whole cents.'],
    state: [{ status: 'in_progress', text: 'Expiry is parsed in /home/sam/shop/src/coupon.js.' }],
    next: 'Reject expired coupons.',
  }
  const { page, instance, region, dialog, screenshot } = await openReview(home, launch, document)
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
  await expect(region('Findings')).toContainText('Statement 2 can have at most 8,192 characters.')
  await button('Go to it').click()
  await expect(statement).toBeFocused()
  await statement.fill('Refunds are not looked at.')
  await button('Start from the record').click()
  await button('Cancel', dialog('Replace what you typed?')).click()
  await expect(statement).toHaveValue('Refunds are not looked at.')
  await screenshot('handoff-findings')
  await page.keyboard.press('Escape')

  await expect(region('Handoff')).toContainText('You have edits that are not committed')
  await home.json(['settings', '--terminal', 'none'])
  await button('Approve').click()
  await screenshot('handoff-uncommitted')
  await expect(button('Commit and approve')).toBeFocused()
  await page.keyboard.press('Enter')
  await expect(region('Launch line')).toBeVisible()
  expect((await home.json(['packet', instance])).text).toMatch(
    /Ask before any migration[\s\S]*Cap the discount at half/,
  )
})

test('the review says where the work stopped, and a part can be left out of the packet', async ({ home, launch }) => {
  const { page, region, expectAccessible } = await openReview(home, launch)
  await expect(region('Where it stopped')).toContainText('Latest request')
  const packet = region("The packet's text")
  await expect(packet.locator('mark').filter({ hasText: prohibition })).toBeVisible()
  await expect(packet).toContainText('npm test FAILED')
  await page.getByRole('checkbox', { name: 'Checks' }).uncheck()
  await expect(packet).toContainText('left these parts out: checks')
  await expect(packet).not.toContainText('npm test FAILED')
  await expectAccessible()
})
