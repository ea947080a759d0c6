import { cpSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { trustFolder } from '../support/configure.ts'
import { turn } from '../support/inside.ts'
import { expect, test } from '../support/window.ts'

const button = (page, name) => page.getByRole('button', { name, exact: true })

/** Real time has to pass, since the agents and the window each read their own clock. It must outlast one approval. */
const limitSeconds = 45

/** A second Claude Code profile that is signed in and trusts the same folders. */
function workProfile(home) {
  const folder = join(home.folder, '.claude-work')
  cpSync(join(home.folder, '.claude/settings.json'), join(folder, 'settings.json'))
  cpSync(join(home.folder, '.claude.json'), join(folder, '.claude.json'))
  return folder
}

test('a day: one agent asks, a limit stops three, one action moves them, and one brings them back', async ({
  home,
  agents,
  launch,
}) => {
  test.slow()
  const { model } = agents
  const [shop, blog] = [home.repository('shop'), home.repository('blog')]
  for (const cwd of [shop, blog]) trustFolder(home, cwd)
  const work = workProfile(home)
  await home.json(['profiles', 'add', 'claude-code', work, '--name', 'work'])
  await home.json(['setup', '--agent', 'claude-code', '--yes'])
  // The terminal program only notes each script, which the test then runs in a terminal of its own.
  const opened = join(home.root, 'opened')
  await home.json(['settings', '--terminal', `echo {script} >> ${opened}`])
  const window = await launch()
  const { page } = window

  const jobs = [
    { task: 'Add coupons', cwd: shop, flags: [] },
    { task: 'Audit the checkout', cwd: shop, flags: ['--permission-mode', 'plan', '--disallowedTools', 'Bash'] },
    { task: 'Draft the post', cwd: blog, flags: [] },
  ]
  for (const job of jobs) {
    model.on(job.task, { text: `Started: ${job.task}.` })
    job.terminal = agents.open({ argv: ['claude', job.task, ...job.flags], cwd: job.cwd })
    await job.terminal.waitFor(`Started: ${job.task}.`)
  }

  await test.step('a permission prompt shows as waiting', async () => {
    model.on('Add prices', { write: { file: join(shop, 'prices.js'), content: 'new\n' } })
    const argv = ['claude', '--permission-mode', 'default', 'Add prices']
    await agents.open({ argv, cwd: shop, env: { CLAUDE_CONFIG_DIR: work } }).waitFor('Do you want to create')
    await window.go('Team')
    const waiting = page.getByRole('rowgroup', { name: 'Waiting for you' })
    await expect(waiting.getByRole('row', { name: /Needs permission/ })).toContainText('Claude Code (work)')
  })

  const limitUntil = Math.ceil(Date.now() / 1000) + limitSeconds
  await test.step('a limit stops three, and one action moves them', async () => {
    for (const { task, terminal } of jobs) {
      model.on(`Go on: ${task}`, { limitUntil })
      await terminal.type(`Go on: ${task}`)
    }
    await window.go('Reliefs')
    await page.getByRole('option', { name: 'All 3 together' }).click()
    await expect(page.getByRole('radio', { name: 'Claude Code (work)' })).toBeChecked()
    await expect(page.getByText('a new Claude Code (work) session')).toHaveCount(3)
    await expect(page.getByText('Permission mode: Plan; Denied tools: Bash')).toBeVisible()
    await window.screenshot('day-limit')
    await button(page, 'Approve all').click()
    await expect(page.getByRole('heading', { level: 2 })).toHaveText('Approved 3')
  })

  await test.step('they start in the other profile, and the restricted one stays restricted', async () => {
    for (const script of readFileSync(opened, 'utf8').trim().split('\n')) {
      const { terminal, heard } = await agents.launch({ argv: ['/bin/sh', script], cwd: home.folder })
      const job = jobs.find(({ task }) => heard.includes(`Go on: ${task}`))
      const tools = model.requests.at(-1).body.tools.map(({ name }) => name)
      const isRestricted = job.flags.length > 0
      expect(tools.includes('Bash')).toBe(!isRestricted)
      await terminal.waitFor(isRestricted ? 'plan mode on' : 'accept edits on')
      await terminal.waitFor('OK.')
      job.meanwhile = `Meanwhile, keep it short when you ${job.task}`
      await turn(agents, terminal, job.meanwhile)
      job.successor = terminal
    }
    await expect(page.getByText('It has started.')).toHaveCount(3)
    const profiles = (await home.json(['sessions'])).map(({ profile }) => profile).sort()
    expect(profiles).toEqual(['claude', 'claude', 'claude', 'work', 'work', 'work', 'work'])
  })

  await test.step('the limit resets, and one action brings them back with what was said meanwhile', async () => {
    await window.go('Team')
    await expect(page.getByText('Limit has reset')).toHaveCount(3, { timeout: (limitSeconds + 30) * 1000 })
    await window.go('Reliefs')
    await page.getByRole('option', { name: 'Continue or hand back' }).click()
    await expect(page.getByText('the original Claude Code (claude) session')).toHaveCount(3)
    await window.screenshot('day-reset')
    await button(page, 'Hand back all').click()
    await expect(page.getByRole('heading', { level: 2 })).toHaveText('Handed back 3')
    for (const { task, terminal, meanwhile } of jobs) {
      expect(await turn(agents, terminal, `Back to it: ${task}`)).toContain(meanwhile)
    }
    await expect(page.getByText('It has the packet.')).toHaveCount(3)

    const file = join(shop, 'late.js')
    const heard = await turn(agents, jobs[0].successor, 'Write late.js', { write: { file, content: 'late\n' } })
    expect([heard, existsSync(file)]).toEqual([expect.stringContaining('was replaced'), false])
  })
})
