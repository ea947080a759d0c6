import { join } from 'node:path'
import { prompts } from '../src-main/agents/envelope.ts'
import { programFile } from '../src-main/system/programs.ts'
import { unfold } from './support/review.ts'
import { expect, test } from './support/window.ts'

// With BATON_APP naming a packaged app's executable, these run against that app.

const firstRequest = 'Add coupon codes to the checkout'
const prohibition = 'Never touch the payment module'
const note = 'Discounts round down to the cent'

/** A real Claude Code in a terminal, which claims, writes a note and edits. Baton was never set up in it. */
async function workingSession({ home, agents }) {
  const cwd = home.repository()
  const baton = `node ${programFile('cli')}`
  agents.model.on(
    firstRequest,
    { run: `${baton} claim 'src/checkout/**' && ${baton} note add '${note}'` },
    { write: { file: join(cwd, 'src/checkout/coupons.js'), content: 'export {}\n' } },
    { text: 'Coupons are started.' },
  )
  agents.model.on(prohibition, { text: 'Payments stay as they are.' })
  const { terminal } = await agents.launch({ argv: ['claude', firstRequest], cwd })
  await terminal.waitFor('Coupons are started.')
  await terminal.type(prohibition)
  await terminal.waitFor('Payments stay as they are.')
  return terminal
}

/** One click on Approve, then the line that the window shows, run in a terminal. */
async function approveAndStart(window, { home, agents }) {
  const { page } = window
  await unfold(page, 'What moves', 'Packet')
  const moves = page.getByRole('region', { name: 'What moves' })
  await expect(moves).toContainText('src/checkout/**')
  await expect(moves).toContainText(note)
  await expect(page.getByRole('region', { name: "The packet's text" })).toContainText(prohibition)
  await window.expectAccessible()
  await page.getByRole('button', { name: 'Approve', exact: true }).click()

  await page.getByRole('button', { name: 'Copy launch line' }).click()
  await expect(page.getByRole('button', { name: 'Copied' })).toBeVisible()
  const line = await window.clipboard()
  const { instances, claims } = await home.json(['status'])
  const successor = instances.find(({ state }) => state === 'starting')
  expect(claims).toMatchObject([{ target: 'src/checkout/**', holder: successor.id }])

  agents.open({ argv: ['/bin/sh', '-c', line], cwd: home.folder })
  const heard = await agents.model.heard(prompts.takeOver)
  for (const carried of [firstRequest, prohibition, 'src/checkout/**', note]) expect(heard).toContain(carried)
  await expect(page.getByText('It has started')).toBeVisible()
  expect((await home.json(['status'])).instances).toMatchObject([{ state: 'replaced' }, { state: 'awake', lead: true }])
}

test.beforeEach(({ home }) => home.json(['settings', '--terminal', 'none']))

test('one click hands a running Claude Code over, and its successor knows the work', async ({ computer, launch }) => {
  const [window] = await Promise.all([launch(), workingSession(computer)])
  await window.page.getByRole('listbox', { name: 'Sessions' }).getByRole('option').click()
  await expect(window.page.getByRole('region', { name: 'Your instructions' })).toContainText(prohibition)
  await window.page.getByRole('button', { name: 'Hand over' }).click()
  await approveAndStart(window, computer)
})

test('the same holds when the first agent was killed', async ({ computer, launch }) => {
  const terminal = await workingSession(computer)
  await expect.poll(async () => (await computer.home.cli(['search', prohibition])).stdout).toContain(prohibition)
  await terminal.kill('SIGKILL')
  const window = await launch()
  await window.go('Reliefs')
  await expect(window.page.getByText('Its process died.').first()).toBeVisible()
  await approveAndStart(window, computer)
})
