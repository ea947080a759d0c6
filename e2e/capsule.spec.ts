import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { packageRoot } from '../src-main/system/programs.ts'
import { claudeSession } from '../src-main/testing/claude-session.ts'
import { expect, test } from './support/window.ts'

const read = (...path) => readFileSync(join(...path), 'utf8')
const shelf = 'claude-code-sessions/aaaaaaaa-0000-4000-8000-000000000001/bbbbbbbb-0000-4000-8000-000000000001'

/** One project on two machines, at different paths. */
function shop(home, other) {
  const here = home.repository('shop', { 'cart.js': 'one\n' })
  const there = join(other.folder, 'code', 'store')
  other.git(other.folder, 'clone', '-q', here, there)
  return { here, there }
}

async function dropAndImport(window, file, folder?) {
  await window.drop(file)
  const dialog = window.page.getByRole('dialog')
  if (folder) {
    await window.pick(folder)
    await dialog.getByRole('button', { name: /Choose folder|Change/ }).click()
    await expect(dialog).toContainText('~/code/store')
  }
  await expect(dialog).toContainText('What would change')
  const shown = await dialog.innerText()
  await dialog.getByRole('button', { name: 'Import', exact: true }).click()
  await expect(window.page.getByText('Imported.')).toBeVisible()
  return shown
}

for (const agent of ['claude-code', 'codex']) {
  test(`a ${agent} session is dropped on another machine's window, goes on there, and comes back`, async ({
    home,
    agents,
    newComputer,
    launch,
  }) => {
    const other = await newComputer()
    const { here, there } = shop(home, other.home)
    const app = join(other.home.folder, '.config/Claude')
    cpSync(join(packageRoot, 'src-main/sidebar/fixtures/Claude'), app, { recursive: true })
    await other.home.json(['settings', '--sidebar', 'yes'])

    agents.model.on(
      'Add a discount',
      { write: { file: join(here, 'discount.js'), content: 'ten\n' } },
      { text: 'Ten percent it is.' },
    )
    const { session } = await agents.run(agent, 'Add a discount, and never use floats', { cwd: here })
    const out = await home.json(['export', session, '-o', join(home.root, 'out.baton'), '--yes'])

    const window = await launch({ home: other.home })
    expect(await dropAndImport(window, out.file, there)).toContain('Add a discount, and never use floats')
    expect(read(there, 'discount.js')).toBe('ten\n')
    const arrived = await other.home.json(['import', out.file])
    expect([arrived.relation, arrived.launch.cwd]).toEqual(['same', there])
    const listedIn = readdirSync(app, { recursive: true, encoding: 'utf8' }).filter(
      (name) => name.endsWith('.json') && read(app, name).includes(arrived.session),
    )
    expect(listedIn).toEqual(agent === 'claude-code' ? [expect.stringContaining(shelf)] : [])

    other.agents.model.on('Now the tax', { run: 'echo twenty > tax.js' }, { text: 'Tax is in.' })
    const { terminal, heard } = await other.agents.launch({
      ...arrived.launch,
      argv: [...arrived.launch.argv, 'Now the tax'],
    })
    expect(heard).toContain('Add a discount, and never use floats')
    expect(heard).toContain('Ten percent it is.')
    await terminal.waitFor('Tax is in.')
    await expect
      .poll(async () => (await other.home.json(['brief', arrived.session])).lastReply?.text)
      .toBe('Tax is in.')
    await terminal.kill('SIGTERM')
    expect(read(there, 'tax.js')).toBe('twenty\n')

    const back = await other.home.json(['export', arrived.session, '-o', join(home.root, 'back.baton'), '--yes'])
    expect(await dropAndImport(await launch(), back.file)).toContain('fast-forwarded')
    expect([read(here, 'discount.js'), read(here, 'tax.js')]).toEqual(['ten\n', 'twenty\n'])
    const sessions = await home.json(['sessions', '--all'])
    expect(sessions).toMatchObject([{ cwd: here }])
    await agents.run(agent, 'What is left?', { cwd: here, resume: sessions[0].id })
    const whole = await agents.model.heard('What is left?')
    for (const turn of ['Add a discount', 'Ten percent it is.', 'Now the tax', 'Tax is in.'])
      expect(whole).toContain(turn)
  })
}

const recorded = [
  { agent: 'claude-code', id: '70947c88', says: 'Remember that we always keep money in integer cents.' },
  { agent: 'claude-code', id: '5bf1fc5d', says: 'This session is being continued' },
  { agent: 'codex', id: '01a2ab5e-6598', says: 'Summary: work so far is on disk', never: 'Running the test.' },
  { agent: 'codex', id: '01a2ab5f-1cce', says: 'Keep RSS and add a sitemap.', never: 'Atom' },
  { agent: 'codex', id: '01a2ab5f-948c', says: 'Add a health check route.' },
  { agent: 'codex', id: '01a2ab60-ca0d', says: 'FINAL_ANSWER' },
]

test("recorded sessions resume on their live branch, under this machine's system prompt", async ({
  home,
  agents,
  newComputer,
}) => {
  const sender = (await newComputer()).home
  cpSync(join(packageRoot, 'src-main/agents/claude-code/fixtures'), join(sender.folder, '.claude'), { recursive: true })
  cpSync(join(packageRoot, 'src-main/agents/codex/fixtures'), join(sender.folder, '.codex'), { recursive: true })
  const cwd = home.repository()
  for (const { agent, id, says, never } of recorded) {
    const { file } = await sender.json(['export', id, '-o', join(sender.root, `${id}.baton`), '--yes'])
    const { session, launch } = await home.json(['import', file, '--cwd', cwd, '--yes'])
    const model = launch.argv.slice(launch.argv.indexOf('--model')).slice(0, 2)
    await agents.run(agent, `Go on with ${id}`, { cwd, resume: session, args: model })
    const heard = await agents.model.heard(`Go on with ${id}`)
    expect.soft(heard, id).toContain(says)
    if (never) expect.soft(heard, id).not.toContain(never)
    // In the recordings, the vendor's own text is replaced by a remark.
    const { system, instructions, tools, messages, input } = agents.model.requests.at(-1).body
    const authority = JSON.stringify([
      system,
      instructions,
      tools,
      (messages ?? input).filter(({ role }) => /system|developer/.test(role)),
    ])
    expect.soft(authority, id).not.toContain('[vendor text')
    expect.soft(authority, id).toMatch(/You are (Codex|Claude|a Claude|a coding agent)/)
  }
})

test("a compacted Codex session stays compacted, and gets this machine's instructions", async ({
  home,
  agents,
  newComputer,
}) => {
  const other = await newComputer()
  const { here, there } = shop(home, other.home)
  agents.model.on('Read the cart', { text: 'A long account of the cart.', tokens: 50_000 })
  const { session } = await agents.run('codex', 'Read the cart', { cwd: here })
  await agents.run('codex', 'Now fix it', {
    cwd: here,
    resume: session,
    args: ['-c', 'model_auto_compact_token_limit=40000'],
  })
  expect((await home.json(['brief', session])).compactions).toBe(1)

  const { file } = await home.json(['export', session, '-o', join(home.root, 'out.baton'), '--yes'])
  const arrived = await other.home.json(['import', file, '--cwd', there, '--yes'])
  await other.agents.run('codex', 'Go on', { cwd: there, resume: arrived.session })
  const heard = await other.agents.model.heard('Go on')
  for (const text of ['Read the cart', 'Now fix it', 'You are Codex']) expect(heard.includes(text), text).toBe(true)
  expect(heard.includes('A long account of the cart.')).toBe(false)
})

test('a capsule is sealed in one window, and imported and undone in another', async ({ home, newComputer, launch }) => {
  const other = (await newComputer()).home
  const { here, there } = shop(home, other)
  const session = claudeSession(home, { cwd: here })
    .title('Cart totals')
    .prompt('Cart totals are a cent off. Fix it, and leave the tax code alone.')
  session
    .edit('cart.js')
    .prompt('Round half up.')
    .todos(['Update the test'])
    .prompt('Add a test for the café order.')
    .reply('On it.')
  home.write(join(here, 'cart.js'), 'two\n')
  home.write(join(here, '.env'), 'KEY=1\n')
  const { instance } = await home.json(['join', 'coder', '--session', session.id])
  await home.json(['claim', 'cart.js', '--as', instance], { cwd: here })

  const file = join(home.root, 'cart.baton')
  const ours = await launch()
  await ours.go('Sessions')
  await ours.page.getByText('Cart totals').first().click()
  await ours.page.keyboard.press('ControlOrMeta+Shift+E')
  await ours.page.getByLabel('Anyone with a passphrase').check()
  await ours.page.getByLabel('Passphrase', { exact: true }).fill('correct horse')
  await ours.page.getByLabel('The same again').fill('correct horse')
  await ours.expectAccessible()
  await ours.screenshot('capsule-export')
  await ours.pick(file)
  await ours.page.getByRole('button', { name: 'Export…' }).click()
  await expect(ours.page.getByRole('dialog', { name: /Exported .*sealed/ })).toContainText(/Left out.*\.env/s)
  await ours.screenshot('capsule-exported')

  const window = await launch({ home: other, args: [file] })
  const dialog = window.page.getByRole('dialog')
  await dialog.getByLabel('Passphrase').fill('wrong horse')
  await window.page.keyboard.press('Enter')
  await expect(dialog).toContainText('Wrong passphrase')
  await window.screenshot('capsule-sealed')
  await dialog.getByLabel('Passphrase').fill('correct horse')
  await window.page.keyboard.press('Enter')
  await window.pick(there)
  await dialog.getByRole('button', { name: /Choose folder|Change/ }).click()
  await expect(dialog).toContainText(/~\/code\/store.*cart\.js.*arrives as a relief/s)
  await window.expectAccessible()
  await window.screenshot('capsule-preview')
  expect(read(there, 'cart.js')).toBe('one\n')
  await dialog.getByRole('button', { name: 'Import', exact: true }).click()
  await expect(dialog).toContainText(/Its relief waits for you.*Left out.*\.env/s)
  await dialog.getByRole('button', { name: 'Done' }).click()
  expect(read(there, 'cart.js')).toBe('two\n')

  await window.go('Settings')
  await window.page.getByText('Imports', { exact: true }).first().click()
  await window.screenshot('capsule-imports')
  await window.page.getByRole('region', { name: 'Imports' }).getByRole('button', { name: 'Undo' }).click()
  await expect(window.page.getByText('The import was undone.')).toBeVisible()
  expect([read(there, 'cart.js'), await other.json(['sessions'])]).toEqual(['one\n', []])

  await window.pick(join(there, 'cart.js'))
  await window.page.keyboard.press('ControlOrMeta+O')
  await expect(dialog).toContainText('This file is not a capsule')
})

test('stock age, zstd and tar open a capsule, and can pack one', async ({ home }) => {
  const session = claudeSession(home, { cwd: home.repository() }).prompt('Hello.').reply('Hi.')
  const env = { PATH: process.env.PATH }
  async function shell(line) {
    const { code, stdout, stderr } = await home.start(['bash', '-eo', 'pipefail', '-c', line], { env }).done
    expect(code, stderr).toBe(0)
    return stdout.trim()
  }
  const recipient = await shell('age-keygen -o key && age-keygen -y key')
  await home.json(['export', session.id, '-o', 'out.baton', '--recipient', recipient])
  await shell('mkdir files && age -d -i key out.baton | zstd -d | tar -x -C files')
  expect(read(home.folder, 'files/transcript', `${session.id}.jsonl`)).toBe(read(session.file))
  await shell(`tar -c -C files . | zstd | age -r ${recipient} > again.baton`)
  rmSync(session.file)
  expect(await home.json(['import', 'again.baton', '--identity', 'key', '--yes'])).toMatchObject({
    session: session.id,
    relation: 'new',
  })
})
