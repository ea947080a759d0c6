import { cpSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { prompts } from '../src-main/agents/envelope.ts'
import { programFile } from '../src-main/system/programs.ts'
import { programs } from './support/agents.ts'
import { trustFolder } from './support/configure.ts'
import { installBaton, startOpened } from './support/guide.ts'
import { trustCodexHooks, turn } from './support/inside.ts'
import { expect, test } from './support/test.ts'

const request = 'Add coupon codes to the cart'
const baton = (...args) => [process.execPath, programFile('cli'), ...args]

/** A second profile that is signed in as the first is. OpenCode's settings lie outside its profile. */
async function addProfile(home, agent, cwd) {
  trustFolder(home, cwd)
  const folder = join(home.folder, 'work', { 'gemini-cli': '.gemini', opencode: 'opencode' }[agent] ?? '')
  const copied = {
    'claude-code': ['.claude/settings.json', '.claude.json'],
    codex: ['.codex/config.toml'],
    'gemini-cli': ['.gemini/settings.json'],
    'copilot-cli': ['.copilot/config.json'],
  }
  home.write(join(folder, '.keep'), '')
  for (const file of copied[agent] ?? []) cpSync(join(home.folder, file), join(folder, file.split('/').at(-1)))
  await home.json(['profiles', 'add', agent, folder, '--name', 'work'])
}

for (const program of programs) {
  const { agent, name } = program
  test(`another profile of ${name} hears all that a plain resume gives`, async ({ home, agents }) => {
    agents.use(program)
    const cwd = home.repository()
    await addProfile(home, agent, cwd)
    agents.model.on(request, { run: 'seq -f "okapi-%g" 300' }, { text: 'I counted them.' })
    const { session } = await agents.run(agent, request, { cwd })
    const approved = await home.json(['pass', session, '--to', 'work', '--yes', '--no-launch'])
    expect(approved.carry).toBe('whole')
    const { terminal, heard } = await agents.takeOver(approved)
    await terminal.waitFor('OK.')
    await turn(agents, terminal, 'Now add tax')

    await agents.run(agent, 'Where were we?', { cwd, resume: session })
    const conversation = (text) => text.match(new RegExp(`okapi-\\d+|${request}|I counted them`, 'g'))
    const resumed = conversation(await agents.model.heard('Where were we?'))
    expect(resumed.length).toBeGreaterThan(300)
    expect(conversation(heard)).toEqual(resumed)
    const next = await home.json(['pass', approved.successor, '--to', 'fresh', '--yes', '--no-launch'])
    const { text } = await home.json(['packet', next.successor])
    expect([...text.matchAll(/<person>(.*?)<\/person>/g)].map(([, said]) => said).sort()).toEqual([
      request,
      'Now add tax',
    ])
  })
}

for (const agent of ['claude-code', 'codex']) {
  test(`at a terminal one key starts ${agent} right there, and a copy that is refused is followed by a packet`, async ({
    home,
    agents,
  }) => {
    const cwd = home.repository()
    await addProfile(home, agent, cwd)
    await agents.run(agent, request, { cwd })
    // Claude Code tries once more, without its optional features.
    for (let tries = agent === 'codex' ? 1 : 2; tries > 0; tries--)
      agents.model.on(prompts.takeOver, { refusal: 'The reasoning belongs to another account' })
    const first = agents.open({ argv: baton('pass', '--to', 'work'), cwd, env: { PAGER: 'cat' } })
    await first.waitFor('y approves')
    first.press('p')
    await first.waitFor(/<\/baton-packet>\s+y approves/)
    first.press('y')
    await first.waitFor('belongs to another account')
    await first.kill()

    const second = agents.open({ argv: baton('pass'), cwd })
    await second.waitFor(/vendor refused the copy.*all that you and the agent said.*y approves/s)
    agents.model.on(prompts.takeOver, { text: 'I have the work.' })
    second.press('y')
    await second.waitFor('I have the work.')
    expect(agents.model.requests.at(-1).text).toContain(`<person>${request}</person>`)
  })
}

for (const [agent, program, command] of [
  ['claude-code', 'claude', '/baton'],
  ['codex', 'codex', '$baton'],
]) {
  test(`${command} fresh inside ${agent} needs no model, and /resume gives the full packet there`, async ({
    home,
    agents,
  }) => {
    await home.json(['setup', '--yes'])
    const cwd = home.repository()
    if (agent === 'codex') await trustCodexHooks(agents, cwd)
    const long = `Start of the plan. ${'Coupons stack with one another. '.repeat(500)}End of the plan.`
    agents.model.on(request, { text: long })
    const { terminal } = await agents.launch({ argv: [program, request], cwd })
    await terminal.waitFor('End of the plan.')
    const limitUntil = Math.floor(Date.now() / 1000) + 3600
    agents.model.on('Keep going', { limitUntil })
    await terminal.type('Keep going')
    await terminal.waitFor('usage limit', { lostKey: 'Enter' })
    await expect.poll(() => home.json(['relief', 'list'])).toMatchObject([{ cause: 'usage-limit' }])
    agents.model.on('Try again', { limitUntil })
    await terminal.type('Try again')
    await terminal.waitFor('to go on at once, type', { lostKey: 'Enter' })
    await expect.poll(async () => (await home.json(['sessions']))[0].status).toBe('rate-limited')

    const before = agents.model.requests.length
    await terminal.type(`${command} fresh`)
    await terminal.waitFor('To undo: baton relief undo', { lostKey: 'Enter' })
    expect(agents.model.requests).toHaveLength(before)
    if (agent === 'claude-code') terminal.press('C-c')
    await terminal.type(/\/resume [\w-]{36}/.exec(terminal.screen())[0])
    await terminal.waitFor('</baton-packet>', { lostKey: 'Enter' })
    const file = join(cwd, 'coupons.js')
    await turn(agents, terminal, 'Go on', { write: { file, content: 'new\n' } })
    expect(agents.model.requests.at(-1).text).toContain(long)
    expect(existsSync(file)).toBe(true)
    expect((await home.json(['status'])).instances).toMatchObject([{ state: 'replaced' }, { state: 'awake' }])
  })
}

test('/baton codex opens Codex with the work, and a target that does not exist is named', async ({ home, agents }) => {
  await installBaton(home)
  await home.json(['setup', '--yes'])
  const cwd = home.repository()
  await trustCodexHooks(agents, cwd)
  const { terminal } = await agents.launch({ argv: ['claude', request], cwd })
  await terminal.waitFor('OK.')
  await terminal.type('/baton nobody')
  await terminal.waitFor('There is no profile or agent "nobody"', { lostKey: 'Enter' })
  terminal.press('C-c')
  await terminal.type('/baton codex')
  await terminal.waitFor('has the work, in a new terminal', { lostKey: 'Enter' })
  startOpened({ home, agents })
  expect(await agents.model.heard(prompts.takeOver, { agent: 'codex' })).toContain(`<person>${request}</person>`)
})
