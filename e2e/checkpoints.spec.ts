import { cpSync, existsSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { appFolders } from '../src-main/sidebar/app-store.ts'
import { storeFile } from '../src-main/store/store.ts'
import { packageRoot, programFile } from '../src-main/system/programs.ts'
import { claudeSession } from '../src-main/testing/claude-session.ts'
import { unfold } from './support/review.ts'
import { expect, test } from './support/window.ts'

test('watch alone keeps a killed session, which resumes after its files are lost', async ({ home, agents }) => {
  const cwd = home.repository()
  const file = join(cwd, 'cart.js')
  const watch = home.start([process.execPath, programFile('cli'), 'watch'])
  await expect.poll(() => existsSync(storeFile(home.machine))).toBe(true)
  agents.model.on('add a cart', { write: { file, content: 'cart\n' } }, { until: new Promise(() => {}) })
  const { terminal } = await agents.launch({
    argv: ['claude', '--permission-mode', 'acceptEdits', 'Please add a cart'],
    cwd,
  })
  await expect.poll(() => existsSync(file)).toBe(true)
  await expect.poll(() => home.json(['search', 'add a cart'])).not.toEqual([])
  await terminal.kill('SIGKILL')
  await expect.poll(async () => (await home.json(['checkpoints']))[0]?.reason).toBe('killed')
  watch.child.kill()
  await watch.done

  const [{ id, session }] = await home.json(['checkpoints'])
  rmSync(join(home.folder, '.claude', 'projects'), { recursive: true })
  rmSync(file)
  await home.json(['restore', id, '--yes'])
  expect(readFileSync(file, 'utf8')).toBe('cart\n')
  await agents.run('claude-code', 'Where were we?', { cwd, resume: session })
  expect(await agents.model.heard('Where were we?')).toContain('Please add a cart')
})

function sessionWithWork(home) {
  const cwd = home.repository('shop', { 'src/cart.js': 'export const total = (items) => sum(items)\n' })
  const session = claudeSession(home, { cwd }).prompt('Add coupons to the cart').title('Add coupons')
  const cart = 'export const total = (items, coupon) => sum(items) - coupon.cents\n'
  home.write(join(cwd, 'src/cart.js'), cart)
  home.write(join(cwd, 'src/coupon.js'), "export const banner = '<b>10% off</b>'\n")
  home.write(join(cwd, '.env'), 'KEY=1\n')
  session.edit('src/cart.js').edit('src/coupon.js').reply('Coupons are in.')
  return { session, cart, file: join(cwd, 'src/cart.js') }
}

test('a checkpoint is taken, pinned, restored, undone and forgotten in the window', async ({ home, launch }) => {
  const { cart, file } = sessionWithWork(home)
  const window = await launch()
  const { page } = window
  const press = (name) => page.getByRole('button', { name, exact: true }).click()
  await window.go('Checkpoints')
  await expect(page.getByText('No checkpoints yet')).toBeVisible()
  await window.go('Sessions')
  await page.getByRole('option', { name: /Add coupons/ }).click()
  await press('Checkpoint')
  await press('Show')
  const work = page.getByRole('region', { name: 'Uncommitted work' })
  await expect(work).toContainText('<b>10% off</b>')
  await expect(work).toContainText('looks like a secret')
  await press('Pin')
  await expect(page.getByRole('img', { name: 'Pinned' })).toBeVisible()
  await window.expectAccessible()
  await window.screenshot('checkpoints')

  home.write(file, 'broken\n')
  await press('Restore…')
  await expect(page.getByRole('dialog')).toContainText('Replace')
  await window.expectAccessible()
  await window.screenshot('restore')
  await press('Restore')
  await expect.poll(() => readFileSync(file, 'utf8')).toBe(cart)
  await expect(page.getByRole('dialog')).toContainText(/Left out.*\.env.*looks like a secret/s)
  await press('Done')
  await press('Undo restore')
  await expect.poll(() => readFileSync(file, 'utf8')).toBe('broken\n')

  await press('More actions')
  await page.getByRole('menuitem', { name: 'Forget session…' }).click()
  await press('Forget')
  await expect(page.getByText('No checkpoints yet')).toBeVisible()
})

test('the timeline marks the checkpoint before a loss, and Forget names it', async ({ home, launch }) => {
  const { session } = sessionWithWork(home)
  const { id } = await home.json(['checkpoint', session.id])
  home.git(session.cwd, 'clean', '-fdq')
  await home.json(['checkpoint', session.id])
  const window = await launch()
  const { page } = window
  await window.go('Checkpoints')
  await page.getByRole('option', { name: /Before a loss/ }).click()
  await expect(page.getByText('Work vanished after this')).toBeVisible()
  await window.screenshot('checkpoint-loss')
  await page.getByRole('button', { name: 'More actions' }).click()
  await page.getByRole('menuitem', { name: 'Forget session…' }).click()
  await expect(page.getByRole('dialog')).toContainText(new RegExp(`only copy.*${id}`, 's'))
  await window.screenshot('forget')
  await page.keyboard.press('Escape')
  await expect(page.getByRole('dialog')).toBeHidden()
  expect(await home.json(['checkpoints'])).toContainEqual(expect.objectContaining({ id }))
})

test('Locate shows what would follow a moved project, and can be undone', async ({ home, launch }) => {
  const { session } = sessionWithWork(home)
  const moved = join(home.folder, 'store')
  renameSync(session.cwd, moved)
  const window = await launch()
  const { app, page } = window
  await app.evaluate(({ dialog }, folder) => {
    dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [folder] })
  }, moved)
  const folder = async () => (await home.json(['brief', session.id])).cwd
  await window.go('Sessions')
  await page.getByRole('option', { name: /Add coupons/ }).click()
  await page.getByRole('button', { name: 'Locate' }).click()
  await expect(page.getByRole('dialog')).toContainText(`1 session: ${session.cwd} → ${moved}`)
  await window.screenshot('relocate')
  await page.getByRole('button', { name: 'Go ahead' }).click()
  await expect.poll(folder).toBe(moved)
  await page.getByRole('button', { name: 'Undo' }).click()
  await expect.poll(folder).toBe(session.cwd)
})

test("a relief's review shows the uncommitted work", async ({ home, launch }) => {
  const { session } = sessionWithWork(home)
  const { instance } = await home.json(['join', 'coder', '--session', session.id])
  await home.json(['relief', 'request', instance])
  const window = await launch()
  await window.go('Reliefs')
  await unfold(window.page, 'Uncommitted work')
  const work = window.page.getByRole('region', { name: 'Uncommitted work' })
  await expect(work).toContainText('coupon.cents')
  await work.scrollIntoViewIfNeeded()
  await window.screenshot('review-work')
})

test("the window asks once about the Claude app's sidebar, then unregisters and registers", async ({
  home,
  launch,
  newComputer,
}) => {
  const laptop = (await newComputer()).home
  const { session } = sessionWithWork(laptop)
  const [capsule, cwd] = [join(laptop.folder, 'coupons.baton'), join(home.folder, 'shop')]
  await laptop.json(['export', session.id, '-o', capsule, '--yes'])
  home.git(home.folder, 'clone', '-q', session.cwd, cwd)
  const [app] = appFolders(home.machine)
  cpSync(join(packageRoot, 'src-main', 'sidebar', 'fixtures', 'Claude'), app, { recursive: true })
  const [account, organisation] = ['aaaaaaaa', 'bbbbbbbb'].map((role) => `${role}-0000-4000-8000-000000000001`)
  const registered = () =>
    existsSync(join(app, 'claude-code-sessions', account, organisation, `local_${session.id}.json`))
  await home.json(['import', capsule, '--cwd', cwd, '--yes'])
  expect(registered()).toBe(false)
  const theirs = claudeSession(home, { cwd, id: 'cccccccc-0000-4000-8000-000000000001' }).prompt('Begun in the app')

  const window = await launch()
  const { page } = window
  const press = (name) => page.getByRole('button', { name, exact: true }).click()
  await window.go('Checkpoints')
  await page
    .getByRole('option', { name: /Add coupons/ })
    .last()
    .click()
  await expect(page.getByRole('region', { name: 'Uncommitted work' })).toContainText('coupon.cents')
  await window.screenshot('sidebar-question')
  await press('Show them')
  await expect.poll(registered).toBe(true)
  await expect(page.getByRole('button', { name: 'Show them' })).toBeHidden()

  await window.go('Sessions')
  await page.getByRole('option', { name: /Add coupons/ }).click()
  await page.getByRole('button', { name: 'More actions' }).click()
  await page.getByRole('menuitem', { name: /^Unregister/ }).click()
  await expect.poll(registered).toBe(false)

  await window.go('Settings')
  await page.getByRole('option', { name: "Agents' apps" }).click()
  await page.getByRole('checkbox', { name: /Add coupons/ }).check()
  await window.expectAccessible()
  await window.screenshot('sidebar-settings')
  await press('Register')
  await expect.poll(registered).toBe(true)

  await press('Select all')
  await press('Unregister')
  await expect(page.getByRole('dialog')).toContainText('The Claude app made its row')
  await window.screenshot('sidebar-skipped')
  expect([registered(), (await home.json(['sidebar', 'status'])).listed.includes(theirs.id)]).toEqual([false, true])

  await press('Done')
  home.write(join(app, 'config.json'), JSON.stringify({ lastKnownAccountUuid: account.replace(/1$/, '2') }))
  await page.reload()
  await window.go('Sessions')
  await expect(page.getByText('lists 1 session only under another account')).toBeVisible()
  await window.screenshot('sidebar-left-behind')
  await press('Show here too')
  await expect.poll(async () => (await home.json(['sidebar', 'status'])).listed).toContain(theirs.id)
})
