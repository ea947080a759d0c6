import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { appFolders } from '../../src-main/sidebar/app-store.ts'
import { dataFolder } from '../../src-main/system/machine.ts'
import { packageRoot } from '../../src-main/system/programs.ts'
import { claudeSession } from '../../src-main/testing/claude-session.ts'
import { expect, test } from '../support/window.ts'

const read = (...path) => readFileSync(join(...path), 'utf8')

function controls({ page }) {
  const dialog = page.getByRole('dialog').last()
  return { page, dialog, press: (name, within = page) => within.getByRole('button', { name, exact: true }).click() }
}

function clone(home, origin) {
  home.git(home.folder, 'clone', '-q', origin, 'blog')
  return join(home.folder, 'blog')
}

test('work that needs a fetch waits in sight, and is applied after another turn', async ({
  home,
  newComputer,
  launch,
}) => {
  const laptop = (await newComputer()).home
  const origin = laptop.repository('origin')
  const cwd = clone(home, origin)
  laptop.git(origin, 'commit', '-qm', 'Later', '--allow-empty')
  const from = clone(laptop, origin)
  laptop.write(join(from, 'post.md'), 'draft')
  const { id } = claudeSession(laptop, { cwd: from }).title('Write the post').prompt('Write the post').reply('Done.')
  for (const [one, other, name] of [
    [home, laptop, 'laptop'],
    [laptop, home, 'desk'],
  ]) {
    await one.json(['sync', 'use', join(home.root, 'share')])
    await one.json(['device', 'add', (await other.json(['device', 'show'])).code, '--name', name])
  }
  await laptop.json(['sync', 'push', id])
  // The fetch that the preview tries brings nothing.
  home.git(cwd, 'remote', 'set-url', 'origin', cwd)
  claudeSession(home, { cwd }).prompt('Something else').reply('Done.')

  const window = await launch()
  const { page, dialog, press } = controls(window)
  await window.go('Checkpoints')
  await page.getByRole('option', { name: /1 session waiting/ }).click()
  await press('Continue here…')
  await expect(dialog).toContainText(
    /lacks a commit.*cannot be applied yet.*fences the copy on laptop.*What was asked/s,
  )
  await window.expectAccessible()
  await window.screenshot('install-fetch')
  await press('Install')
  await expect(dialog).toContainText('Installed, without its uncommitted work')
  await window.screenshot('install-result-pending')
  await press('Done')

  const session = claudeSession(home, { cwd, id })
  session.parent = [...read(session.file).matchAll(/"uuid":"([^"]+)"/g)].at(-1)[1]
  session.prompt('One more turn').reply('Done.')
  const banner = page.getByText('The uncommitted work of “Write the post” is waiting')
  await expect(banner).toBeVisible()
  await window.expectAccessible()
  await window.screenshot('install-pending')
  home.git(cwd, 'remote', 'set-url', 'origin', origin)
  await press('Apply…')
  await press('Fetch')
  await expect(dialog).toContainText('post.md')
  await window.screenshot('install-apply')
  await press('Apply')
  await expect(banner).toBeHidden()
  expect([read(cwd, 'post.md'), read(session.file)]).toEqual(['draft', expect.stringContaining('One more turn')])
})

test('a second capsule of one project shows its new plan, then says where its work went', async ({
  home,
  newComputer,
  launch,
}) => {
  const laptop = (await newComputer()).home
  const from = laptop.repository('blog')
  const cwd = clone(home, from)
  const files = []
  for (const title of ['First', 'Second']) {
    laptop.write(join(from, 'README.md'), title)
    const { id } = claudeSession(laptop, { cwd: from }).title(title).prompt(title).reply('Done.')
    files.push((await laptop.json(['export', id, '-o', `${title}.baton`])).file)
  }
  const window = await launch()
  const { page, dialog, press } = controls(window)
  await window.drop(...files)
  await expect(page.getByText('The work goes into ~/blog.')).toHaveCount(2)
  await press('Import', dialog)
  await expect(page.getByText('Imported.')).toBeVisible()
  const first = read(cwd, 'README.md')

  await press('Import', dialog)
  await expect(dialog).toContainText(/Nothing was changed.*a new worktree/s)
  expect(await home.json(['imports'])).toHaveLength(1)
  await window.screenshot('install-changed')
  await dialog.getByLabel('Go ahead with the new plan').check()
  await press('Import', dialog)
  await expect(dialog).toContainText(/Imported, with these differences.*Put elsewhere.*~\/blog-/s)
  await window.expectAccessible()
  await window.screenshot('install-result')
  expect(read(cwd, 'README.md')).toBe(first)
  await press('Undo', dialog)
  await expect.poll(() => readdirSync(home.folder).filter((name) => name.startsWith('blog'))).toEqual(['blog'])
})

test('a double click on Restore does not delete a file that was made after its preview opened', async ({
  home,
  launch,
}) => {
  const cwd = home.repository()
  home.write(join(cwd, 'cart.js'), 'then')
  await home.json(['checkpoint', claudeSession(home, { cwd }).prompt('Add a cart').edit('cart.js').reply('Done.').id])
  const many = Array.from({ length: 40 }, (_, n) => `page${n}.txt`)
  for (const path of ['cart.js', 'notes.txt', ...many]) home.write(join(cwd, path), 'now')
  const window = await launch()
  const { page, dialog, press } = controls(window)
  await window.go('Checkpoints')
  await press('Restore…')
  await expect(dialog).toContainText(/notes\.txt.*not among this session's paths/s)
  await dialog.getByLabel('Every path').check()
  await expect(dialog).toContainText(/notes\.txt\s*Delete/)
  home.write(join(cwd, 'thesis.txt'), 'mine')
  await dialog.getByText('What was asked').scrollIntoViewIfNeeded()
  const restore = dialog.getByRole('button', { name: 'Restore', exact: true })
  const { x, y } = await restore.boundingBox()
  await page.mouse.click(x + 10, y + 10)
  await expect(dialog.getByText('It would now delete thesis.txt')).toBeInViewport()
  await page.mouse.click(x + 10, y + 10)
  await page.keyboard.press('Control+Enter')
  await expect(restore).toBeDisabled()
  await window.expectAccessible()
  await window.screenshot('restore-changed')
  expect([read(cwd, 'thesis.txt'), read(cwd, 'cart.js')]).toEqual(['mine', 'now'])

  await dialog.getByLabel('Go ahead with the new plan').check()
  home.write(join(cwd, 'thesis.txt'), 'a second chapter')
  await restore.click()
  await expect(dialog.getByText('It would still delete thesis.txt, which has been edited since')).toBeInViewport()
  await expect(restore).toBeDisabled()
  await dialog.getByLabel('Go ahead with the new plan').check()
  await restore.click()
  await expect.poll(() => read(cwd, 'cart.js')).toBe('then')
})

test('a send with no device paired, and a bulk register, say what they did not do', async ({ home, launch }) => {
  const cwd = home.repository()
  const [app] = appFolders(home.machine)
  cpSync(join(packageRoot, 'src-main', 'sidebar', 'fixtures', 'Claude'), app, { recursive: true })
  const session = (title, id?) => claudeSession(home, { cwd, id }).title(title).prompt(title).reply('Done.').id
  const [shown, hidden] = [session('Cart totals'), session('Tax rules')]
  session('Cart deleted in the app', 'cccccccc-0000-4000-8000-000000000007')
  await home.json(['sync', 'use', join(home.root, 'share')])
  const window = await launch()
  const { page, dialog, press } = controls(window)
  await window.go('Sessions')
  await page.getByRole('option', { name: /Cart totals/ }).click()
  await press('More actions')
  await page.getByRole('menuitem', { name: 'Send to my devices' }).click()
  await expect(page.getByText('no device of yours is paired to take it')).toBeVisible()

  await window.go('Settings')
  await page.getByRole('option', { name: "Agents' apps" }).click()
  await expect(page.getByRole('checkbox', { name: /Tax rules/ })).toBeVisible()
  await press('Select all')
  await page.getByLabel('Filter sessions').fill('cart')
  await press('Register')
  await expect(dialog).toContainText(/1 session changed, 1 skipped.*Cart deleted in the app.*row was deleted/s)
  await window.screenshot('sidebar-skipped')
  const { listed } = await home.json(['sidebar', 'status'])
  expect([listed.includes(shown), listed.includes(hidden)]).toEqual([true, false])
})

test('set-up names a link into dotfiles, and leaving is one step', async ({ home, launch }) => {
  const dotfile = home.write(join(home.folder, 'dotfiles/claude.json'), '{ "model": "opus" }')
  rmSync(join(home.folder, '.claude/settings.json'), { force: true })
  symlinkSync(dotfile, join(home.folder, '.claude/settings.json'))
  await home.json(['setup', '--agent', 'codex', '--yes'])
  const window = await launch()
  const { page, dialog, press } = controls(window)
  await window.go('Settings')
  await expect(page.getByText('is a link to ~/dotfiles/claude.json')).toBeVisible()
  await window.screenshot('setup-link')
  await press('Set up Claude Code')
  await expect.poll(() => read(dotfile)).toContain('hooks')
  await press('Remove…')
  await expect(dialog).toContainText(/What remains.*Baton's data.*What is removed.*\.claude.*\.codex/s)
  await window.expectAccessible()
  await window.screenshot('leave')
  await press('Remove')
  await expect(dialog).toContainText('Baton has left your agents')
  expect([read(dotfile), existsSync(join(home.folder, '.codex/hooks.json'))]).toEqual(['{ "model": "opus" }', false])
})

test('a resume on another branch, and an approval without its checkpoint, both warn', async ({ home, launch }) => {
  const cwd = home.repository()
  const { id } = claudeSession(home, { cwd }).title('Add coupons').prompt('Add coupons').reply('Done.')
  home.git(cwd, 'switch', '-qc', 'other')
  await home.json(['relief', 'request', id])
  home.write(join(dataFolder(home.machine), 'checkpoints', 'chunks'), 'not a folder')
  const window = await launch()
  const { page, dialog, press } = controls(window)
  await window.go('Sessions')
  await page.getByRole('option', { name: /Add coupons/ }).click()
  await press('Resume')
  await expect(dialog).toContainText('its folder is now on other')
  await press('Done')
  await window.go('Reliefs')
  await page
    .getByRole('button', { name: /^Approve/ })
    .first()
    .click()
  await expect(page.getByRole('alert').filter({ hasText: "The predecessor's checkpoint failed" })).toBeVisible()
})
