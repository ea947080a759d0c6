import { once } from 'node:events'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { claudeSession } from '../../src-main/testing/claude-session.ts'
import { unfold } from '../support/review.ts'
import { expect, test } from '../support/stage.ts'

test('a first launch offers the demo, shows a session as it appears, and offers set-up', async ({
  home,
  shop,
  launch,
}) => {
  const window = await launch()
  const { page } = window
  await expect(page.getByRole('button', { name: 'Try the demo' })).toBeVisible()
  await window.expectAccessible()

  claudeSession(home, { cwd: shop }).prompt('Add coupons').reply('On it.')
  await expect(page.getByRole('region', { name: 'Your instructions' })).toContainText('Add coupons')
  await page.getByRole('button', { name: 'See what changes' }).click()
  await expect(page.getByRole('region', { name: 'Claude Code' })).toContainText('~/.claude/settings.json')
  await page.getByRole('button', { name: 'Set up Claude Code' }).click()
  await expect(page.getByRole('button', { name: 'Remove from Claude Code' })).toBeVisible()
  expect(readFileSync(join(home.folder, '.claude', 'settings.json'), 'utf8')).toContain('PreToolUse')
  await page.getByRole('button', { name: 'Undo' }).click()
  await expect(page.getByRole('region', { name: 'Claude Code' })).toContainText('Not set up')
})

test('a long transcript is searched, linked into and followed, by keyboard', async ({ stage, shop, home, launch }) => {
  stage.at(60)
  stage.finish(stage.session(home.repository('plugin'), 'Noise', 'Summarise'), 'Done.')
  stage.at(0)
  const script = stage.session(shop, 'Long work', 'Step 0').mark('idle')
  for (let step = 1; step <= 600; step++) {
    script
      .command('npm test', { output: step === 77 ? 'the lost draft' : 'ok' })
      .reply(`Did it.${'\nAnd more.'.repeat(step % 5)}`)
    script.prompt(step === 300 ? 'Mind the 税 rounding (really)' : `Step ${step}`)
  }
  const { page } = await launch()
  const entries = page.getByRole('region', { name: 'Entries' })
  const current = entries.locator('[aria-current=true]')

  await page.getByRole('button', { name: 'Show in the transcript' }).nth(1).click()
  await expect(current).toContainText('Step 1')
  await page.keyboard.press('ControlOrMeta+f')
  await expect(page.getByLabel('Search all sessions')).toBeFocused()
  await page.keyboard.insertText('税 rounding (')
  await expect(page.getByRole('listbox', { name: 'Search results' })).toBeVisible()
  await page.keyboard.press('ArrowDown')
  await page.keyboard.press('ArrowDown')
  await page.keyboard.press('ArrowDown')
  await expect(current.locator('mark')).toHaveText('税 rounding (')
  await expect(current).toBeInViewport()
  expect(await entries.locator('[data-index]').count()).toBeLessThan(100)

  await page.getByLabel('Find, also in tool output').fill('lost draft')
  await expect(current.locator('mark', { hasText: 'lost draft' })).toBeInViewport()
  await page.getByRole('button', { name: 'Go to the end' }).click()
  script.reply('A fresh turn.')
  await expect(entries.getByText('A fresh turn.')).toBeInViewport()

  await page.getByLabel('Search all sessions').clear()
  await page.getByLabel('Search all sessions').blur()
  await page.keyboard.press('j')
  await expect(page.getByRole('option', { selected: true })).toContainText('Noise')
  await page.keyboard.press('r')
  await expect(page.getByRole('dialog')).toContainText('claude --resume')
  await page.keyboard.press('Escape')
  await page.keyboard.press('ControlOrMeta+k')
  await page.getByRole('combobox').fill('hide plugin')
  await expect(page.getByRole('option', { selected: true })).toHaveText('Hide plugin')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('listbox', { name: 'Sessions' }).getByRole('option')).toHaveCount(1)
})

test('search groups hits by session and follows the filter, and a table is drawn', async ({
  stage,
  shop,
  home,
  launch,
}) => {
  const table =
    'Two cases fail:\n\n| Coupon | Expiry | Total |\n|---|---|--:|\n| `SPRING` | <b>none</b> | 12.50 |\n| WINTER | **past** | 9.00 |'
  stage.at(3 * 24 * 60)
  stage.finish(
    stage.session(home.repository('blog'), 'Announce the sale', 'Write about the expiry of each coupon'),
    'Done.',
  )
  stage.at(0)
  stage.finish(stage.session(shop, 'Fix coupons', 'Enforce coupon expiry').edit('src/coupon.ts'), table)
  const { page } = await launch()
  const results = page.getByRole('listbox', { name: 'Search results' }).getByRole('option')
  await page.getByLabel('Search all sessions').fill('coupon expiry')
  await expect(results).toHaveText([
    /Fix coupons/,
    /Enforce coupon expiry/,
    /Coupon/,
    /Announce the sale/,
    /expiry of each/,
  ])
  await results.nth(2).click()
  await expect(page.getByRole('cell')).toHaveText(['SPRING', '<b>none</b>', '12.50', 'WINTER', 'past', '9.00'])
  await page.getByRole('button', { name: 'Filter' }).click()
  await page.getByRole('menuitem', { name: 'In blog' }).click()
  await expect(results).toHaveText([/Announce the sale/, /expiry of each/])
})

test('an edit is a coloured diff, a report has no markup, and any project or title can be reached', async ({
  stage,
  shop,
  home,
  launch,
}) => {
  stage.at(60)
  stage.finish(stage.session(home.repository('archive'), 'Deprecation of the okapi', 'Go'), 'Done.')
  stage.at(30)
  for (let count = 0; count < 200; count++)
    claudeSession(home, { cwd: `/work/app${count % 8}` }).prompt(`Task ${count}`)
  stage.at(0)
  const file_path = join(shop, 'vat.ts')
  const script = stage
    .session(shop, 'Lower the rate', 'Lower it')
    .call('Edit', { file_path, old_string: 'const rate = 19', new_string: 'const rate = 7' })
    .command('echo 7 > rate.txt')
  script.raw({
    type: 'user',
    origin: { kind: 'task-notification' },
    message: {
      content: '<task-notification><summary>Audit</summary><result>All **fine**.</result></task-notification>',
    },
  })
  const { page, expectAccessible } = await launch()
  await page.getByRole('option', { name: 'Lower the rate' }).click()
  await page.getByRole('tab', { name: 'Transcript' }).click()
  await expect(page.locator('.diff-line')).toHaveText(['−const rate = 19', '+const rate = 7'])
  await expect(page.locator('.diff-line.added .changed .hljs-number')).toHaveText('7')
  await expect(page.locator('.report')).toHaveText('AuditAs recordedAll fine.')
  await expectAccessible()

  await page.getByRole('tab', { name: 'Changes' }).click()
  const changes = page.getByRole('region', { name: 'Changes to the file' })
  await expect(changes).toContainText('echo 7 > rate.txt')
  await page.getByRole('option', { name: 'vat.ts' }).click()
  await expect(changes).toContainText('const rate = 7')

  await page.keyboard.press('ControlOrMeta+k')
  await page.getByRole('combobox').fill('deprecate okapi')
  await page.getByRole('option', { name: 'Deprecation of the okapi' }).click()
  await expect(page.getByRole('heading', { name: 'Deprecation of the okapi' })).toBeVisible()
  await page.getByRole('button', { name: 'Filter' }).click()
  await page.getByRole('menuitem', { name: 'In another project' }).click()
  await page.getByRole('combobox').fill('archive')
  await page.getByRole('option', { name: '1 session' }).click()
  await expect(page.getByRole('listbox', { name: 'Sessions' }).getByRole('option')).toHaveText([/okapi/])
})

test('history is kept on one click, outlasts its deletion, and is resumed', async ({ stage, shop, launch }) => {
  stage.at(25 * 24 * 60)
  const script = stage.session(shop, 'Price the okapi', 'Keep prices in cents')
  stage.finish(script, 'Done.')
  const { page } = await launch()
  const offer = page.getByRole('region', { name: 'Keep your history' })
  await expect(offer).toContainText('1 session will be deleted within a week')
  await offer.getByRole('button', { name: 'Keep them' }).click()
  await expect(offer).toBeHidden()
  rmSync(script.file)
  const row = page.getByRole('listbox', { name: 'Sessions' }).getByRole('option')
  await expect(row).toContainText('Kept by Baton')
  await expect(page.getByText('Claude Code deleted this session')).toBeVisible()
  await page.getByRole('button', { name: 'Resume' }).click()
  await expect(page.getByRole('dialog')).toContainText('claude --resume')
  await page.keyboard.press('Escape')
  await expect(row).not.toContainText('Kept by Baton')
  expect(existsSync(script.file)).toBe(true)
})

test('hostile text stays text, and the page can neither load nor leave', async ({ stage, shop, launch }) => {
  const requests = []
  const server = createServer((request, response) => response.end(String(requests.push(request.url))))
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  const url = `http://127.0.0.1:${server.address().port}/`
  const hostile = `<img src="${url}" onerror="document.title='x'"> <script>document.title='x'</script> [a](javascript:alert(1)) ![b](${url}) =1+1 $(id) \x1b[31m`
  const script = stage.session(shop, hostile, hostile).command(hostile, { output: hostile }).reply(hostile)
  const coder = await stage.join(script, 'coder', [])
  await stage.run('note add', { text: hostile, as: coder })
  await stage.run('relief request', { instance: coder })
  const { page, app, go } = await launch()

  async function expectText(region) {
    await expect(page.getByRole('region', { name: region })).toContainText("<script>document.title='x'</script>")
    await expect(page.locator('main :is(img, script, a, iframe)')).toHaveCount(0)
  }
  await expectText('Your instructions')
  await page.getByRole('tab', { name: 'Transcript' }).click()
  await expectText('Entries')
  await go('Team')
  await page.getByRole('table').getByRole('button').first().click()
  await expectText('Notes')
  await go('Reliefs')
  await unfold(page, 'Where it stopped', 'What moves', 'Objective', 'Handoff', 'Packet')
  await expectText("The packet's text")

  const reach = await page.evaluate(async (url) => {
    const inline = document.createElement('script')
    inline.textContent = "document.title = 'x'"
    document.head.append(inline)
    const image = Object.assign(new Image(), { src: url })
    const loads = (work) =>
      work.then(
        () => true,
        () => false,
      )
    return {
      fetch: await loads(fetch(url)),
      image: await loads(image.decode()),
      popup: window.open(url) !== null,
      node: 'require' in window || 'process' in window,
      unknownAction: await loads(window.baton.desktop('constructor', {})),
      badInput: await loads(window.baton.desktop('copy', { text: 1 })),
    }
  }, url)
  expect(Object.entries(reach).filter(([, reached]) => reached)).toEqual([])
  const left = app.evaluate(
    ({ webContents }) =>
      new Promise((resolve) =>
        webContents.getAllWebContents()[0].once('will-frame-navigate', (event) => resolve(!event.defaultPrevented)),
      ),
  )
  await app.evaluate(
    ({ webContents }, url) => webContents.getAllWebContents()[0].executeJavaScript(`location.href = '${url}'`),
    url,
  )
  expect(await left).toBe(false)
  expect(await page.evaluate(() => [document.title, location.origin])).toEqual(['Baton', 'baton://window'])
  expect(requests).toEqual([])
  server.close()
})

test('a brief marks a check that may be stale, and a prompt that the agent never saw', async ({
  home,
  shop,
  launch,
}) => {
  const session = claudeSession(home, { cwd: shop }).prompt('Add coupons').command('npm test', { output: '5 passing' })
  session.command('git reset --hard HEAD~1').command('echo 5 > rate.txt')
  session.raw({ type: 'queue-operation', operation: 'enqueue', content: 'Leave the orders table alone.' })
  session.command('npm run lint').command('python3 fix.py')
  const { page } = await launch()
  await expect(page.getByRole('region', { name: 'Your instructions' })).toContainText('Not seen by the agent')
  await expect(page.getByTitle('Ran later: python3 fix.py')).toHaveText('Possibly stale')
})
