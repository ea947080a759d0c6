import { existsSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { prompts } from '../src-main/agents/envelope.ts'
import { shimFile } from '../src-main/agents/shim.ts'
import { claudeSession } from '../src-main/testing/claude-session.ts'
import { programs } from './support/agents.ts'
import { trustCodexHooks, turn } from './support/inside.ts'
import { expect, test } from './support/test.ts'

// Every real CLI, after set-up. Starting one is what takes time, so each test follows one terminal through a story.

const request = 'Add a cart. Mail "sam@example.com" about $PRICE, and never touch @README.md'

/** The others ask before they write outside their folder. */
const needsLeave = {
  'OpenCode 2': {
    tool: {
      name: 'question',
      input: {
        questions: [{ question: 'Euros?', header: 'Money', options: [{ label: 'Yes', description: 'Euros' }] }],
      },
    },
  },
  'Gemini CLI': {
    tool: {
      name: 'replace',
      input: { file_path: 'late.js', instruction: 'Age it', old_string: 'new', new_string: 'old' },
    },
  },
}

async function setUp({ home, agents }, program) {
  agents.use(program)
  await home.json(['setup', '--yes'])
  symlinkSync(shimFile(home.machine), join(home.root, 'bin/baton'))
  const cwd = home.repository('shop', { 'README.md': '# shop\n', 'src/cart.js': 'export const cart = []\n' })
  if (program.agent === 'codex') await trustCodexHooks(agents, cwd)
  return cwd
}

/** A Claude Code session that has joined under this name and claims the target. */
async function holder(home, cwd, member, target) {
  const { id } = claudeSession(home, { cwd }).prompt(request)
  const { instance } = await home.json(['join', member, '--session', id], { cwd })
  await home.json(['claim', target, '--as', instance], { cwd })
  return instance
}

/** The person lets each successor edit and run commands, and nothing more. */
const allowances = { opencode: ['permission='], 'copilot-cli': ['allowedTools=write', 'allowedTools=shell'] }

async function relieve(home, instance, agent) {
  // Gemini CLI's own rules allow it both, and leave it one tool to ask for.
  const allowed = [
    '--access',
    agent === 'gemini-cli' ? 'ask' : 'edit',
    ...(allowances[agent] ?? ['ignoredRules=']).flatMap((one) => ['--set', one]),
  ]
  const { id } = await home.json(['relief', 'request', instance])
  return { id, ...(await home.json(['relief', 'approve', id, '--agent', agent, ...allowed, '--yes', '--no-launch'])) }
}

const statusOf = async (home, session) => (await home.json(['sessions'])).find(({ id }) => id === session)?.status

async function expectNoProblem(home) {
  const { checks } = JSON.parse((await home.cli(['doctor', '--json'])).stdout)
  expect(checks.filter(({ level }) => level === 'problem')).toEqual([])
}

for (const program of programs) {
  const { name, agent } = program

  test(`${name} takes a packet, works as a member, and hands over`, async ({ computer, home, agents }) => {
    const cwd = await setUp(computer, program)
    const write = (path) => ({ write: { file: join(cwd, path), content: 'new\n' } })
    const writer = await holder(home, cwd, 'writer', 'docs/**')
    const { successor: me, ...approved } = await relieve(home, await holder(home, cwd, 'coder', 'src/**'), agent)
    const holders = async () =>
      Object.fromEntries((await home.json(['status'])).claims.map(({ target, holder }) => [target, holder]))

    const reply = Promise.withResolvers()
    agents.model.on(prompts.takeOver, { until: reply.promise, text: 'I have the work.' })
    const { terminal, heard } = await agents.takeOver(approved)
    const { session } = await test.step('it takes the packet', async () => {
      expect(heard).toContain((await home.json(['packet', me])).text)
      expect(heard).toContain(request)
      expect(JSON.stringify(agents.model.requests.at(-1).body)).toMatch(/- baton: |<name>baton</)
      const instance = (await home.json(['status'])).instances.find(({ id }) => id === me)
      expect(instance).toMatchObject({ state: 'awake', lead: true })
      await expect.poll(() => statusOf(home, instance.session)).toBe('live')
      reply.resolve()
      await terminal.waitFor('I have the work.')
      await expect.poll(() => statusOf(home, instance.session)).toBe('idle')
      return instance
    })

    await test.step("it gets a message, is denied another's file, and claims through MCP", async () => {
      await home.json(['send', me, 'The API moved to v2'])
      const claim = { mcp: { tool: 'claim', input: { target: 'task:SHOP-1' } } }
      const told = await turn(agents, terminal, 'Carry on', write('docs/cart.md'), write('src/tax.js'), claim)
      expect(told).toContain('The API moved to v2')
      expect(told).toMatch(new RegExp(`Baton: .*${writer}`))
      expect(home.git(cwd, 'status', '--short')).toBe('?? src/tax.js')
      expect(await holders()).toEqual({ 'docs/**': writer, 'src/**': me, 'task:SHOP-1': me })
    })

    await test.step('its shell knows who it is', async () => {
      const told = await turn(agents, terminal, 'Who are you?', { run: 'baton whoami; baton setup --yes' })
      expect(told).toContain(`This is ${me}`)
      expect(told).toContain('Only a person')
    })

    await test.step('once replaced it is fenced, until it is let go', async () => {
      const next = await relieve(home, me, 'claude-code')
      expect((await home.json(['packet', next.successor])).text).toContain('Carry on')
      await turn(agents, terminal, 'One more change', write('late.js'))
      expect(agents.model.requests.at(-1).fresh).toContain(next.successor)
      expect(existsSync(join(cwd, 'late.js'))).toBe(false)
      await home.json(['relief', 'let-go', next.id])
      await turn(agents, terminal, 'Try it again', write('late.js'))
      expect(readFileSync(join(cwd, 'late.js'), 'utf8')).toBe('new\n')
    })

    await test.step("its brief holds only the person's words, and a hook has taken a checkpoint", async () => {
      const prompts = ['Carry on', 'Who are you?', 'One more change', 'Try it again']
      await expect
        .poll(() => home.json(['brief', session]))
        .toMatchObject({
          agent,
          cwd,
          instructions: prompts.map((text) => ({ text })),
          filesChanged: ['src/tax.js', 'late.js'],
          ending: { kind: 'answered' },
          skippedLines: 0,
        })
      await expect.poll(async () => (await home.json(['checkpoints', session])).length).toBeGreaterThan(0)
    })

    await test.step('a question for the person shows, and so does a kill', async () => {
      agents.model.on('Go outside', needsLeave[name] ?? write('../outside.js'))
      await terminal.type('Go outside')
      const row = async () => (await home.json(['sessions'])).find(({ id }) => id === session)
      await terminal.waitUntil(async () => Boolean((await row()).waitingFor), 'It never waited', {
        lostKey: 'Enter',
        isTaken: () => agents.model.requests.at(-1).fresh.includes('Go outside'),
      })
      // The process that holds the session may be a server, which would end in good order with its terminal.
      process.kill((await row()).pid, 'SIGKILL')
      await expect.poll(() => statusOf(home, session)).toBe('killed')
    })
    await expectNoProblem(home)
  })

  test(`${name} resumes a capsule in another home, which then comes back ahead`, async ({ computer, newComputer }) => {
    const [a, b] = [computer, await newComputer()]
    const here = a.home.repository()
    const there = join(b.home.folder, 'code', 'store')
    b.home.git(b.home.folder, 'clone', '-q', here, there)
    for (const { agents } of [a, b]) agents.use(program)
    a.agents.model.on(
      'Add a cart',
      { write: { file: join(here, 'cart.js'), content: 'cart\n' } },
      { text: 'Cart added.' },
    )
    const [{ session }] = await Promise.all([
      a.agents.run(agent, 'Add a cart', { cwd: here }),
      // Only OpenCode can make its database.
      agent === 'opencode' && b.agents.run(agent, 'Hello', { cwd: b.home.folder }),
    ])
    async function carry(from, id, to, cwd) {
      const file = join(from.home.root, 'session.baton')
      await from.home.json(['export', id, '-o', file, '--yes'])
      return to.home.json(['import', file, '--cwd', cwd, '--yes'])
    }

    const arrived = await carry(a, session, b, there)
    expect(arrived).toMatchObject({ as: 'session', relation: 'new' })
    if (agent === 'opencode') {
      const { stdout } = await b.home.start(['opencode', 'session', 'list'], { cwd: there }).done
      expect(stdout).toContain(arrived.session)
    }
    const mayWrite = agent === 'copilot-cli' ? ['--allow-tool', 'write'] : []
    const terminal = b.agents.open({ ...arrived.launch, argv: [...arrived.launch.argv, ...mayWrite] })
    await terminal.waitFor('Cart added.')
    await turn(b.agents, terminal, 'Now add tax', { write: { file: join(there, 'tax.js'), content: 'tax\n' } })
    expect(b.agents.model.requests.at(-1).text).toMatch(/Add a cart.*cart\.js.*Cart added\..*Now add tax/s)
    expect(b.home.git(there, 'status', '--short')).toBe('?? cart.js\n?? tax.js')
    const whole = { instructions: [{ text: 'Add a cart' }, { text: 'Now add tax' }], ending: { kind: 'answered' } }
    await expect.poll(() => b.home.json(['brief', arrived.session])).toMatchObject({ ...whole, cwd: there })

    const back = await carry(b, arrived.session, a, here)
    expect(back.relation).toBe('ahead')
    await a.agents.run(agent, 'And a total', { cwd: here, resume: back.session })
    expect(await a.agents.model.heard('And a total')).toMatch(/Add a cart.*Now add tax/s)
  })
}

test('a killed turn of OpenCode 2 is not woken by Baton, and meets its fence when OpenCode restarts it', async ({
  computer,
  home,
  agents,
}) => {
  const cwd = await setUp(computer, { agent: 'opencode', generation: 2 })
  const write = (file) => ({ write: { file, content: 'new\n' } })
  agents.model.on('Add a cart', { run: 'true' }, { until: new Promise(() => {}) })
  const { terminal } = await agents.launch({ argv: ['opencode', '--prompt', 'Add a cart'], cwd })
  await expect.poll(() => agents.model.requests.length).toBe(2)
  const [{ id: session }] = await home.json(['sessions'])
  const { instance } = await home.json(['join', 'coder', '--session', session], { cwd })
  await terminal.kill()
  expect(await statusOf(home, session)).toBe('live')
  await agents.killService()
  expect(await statusOf(home, session)).toBe('killed')

  const { id } = await home.json(['relief', 'request', instance])
  expect((await home.cli(['relief', 'show', id])).stdout).toContain('go on with its turn by itself')
  const approval = ['relief', 'approve', id, '--set', 'agent=plan', '--yes', '--no-launch']
  const { successor, launch } = await home.json(approval)
  agents.model.on(prompts.takeOver, write('planned.js'), { text: 'I have the work.' })
  await (await agents.launch(launch)).terminal.waitFor('I have the work.')
  await expectNoProblem(home)
  expect(await statusOf(home, session)).toBe('killed')

  agents.model.on('restart', write('late.js'), { text: 'I was replaced.' })
  await home.start(['opencode', 'session', 'list'], { cwd }).done
  expect(await agents.model.heard('was replaced')).toContain(successor)
  expect(home.git(cwd, 'status', '--short')).toBe('')
})

const task = { description: 'Coupons', prompt: 'Write the coupon files' }
const delegations = {
  'Gemini CLI': { name: 'invoke_agent', input: { agent_name: 'generalist', prompt: task.prompt } },
  'OpenCode 1': { name: 'task', input: { ...task, subagent_type: 'general' } },
  'OpenCode 2': { name: 'subagent', input: { ...task, agent: 'general' } },
  'Copilot CLI': { name: 'task', input: { ...task, name: 'coupons', agent_type: 'general-purpose' } },
}

for (const program of programs) {
  test(`${program.name} is told once who else is in a file, and is not blocked`, async ({ computer, home, agents }) => {
    const cwd = await setUp(computer, program)
    const other = claudeSession(home, { cwd }).prompt('Add a cart').edit('src/new.js').mark('busy')
    await home.json(['index'])
    const write = (content) => ({ write: { file: join(cwd, 'src/new.js'), content } })
    agents.model.on('Add coupons', write('one\n'), { run: 'rm src/new.js' }, write('two\n'), { text: 'Done.' })
    const args = {
      'claude-code': ['--permission-mode', 'acceptEdits'],
      codex: ['--sandbox', 'workspace-write'],
      'copilot-cli': ['--allow-all-tools'],
    }
    await agents.run(program.agent, 'Add coupons', { cwd, args: args[program.agent] })
    expect(readFileSync(join(cwd, 'src/new.js'), 'utf8')).toBe('two\n')
    const notice = `src/new.js is also being edited by Claude Code session ${other.id}`
    expect(JSON.stringify(agents.model.requests.at(-1)).includes(notice)).toBe(true)
    expect(agents.model.requests.filter(({ fresh }) => fresh.includes(notice))).toHaveLength(1)
  })
}

for (const program of programs.filter(({ name }) => name in delegations)) {
  test(`a subagent of ${program.name} edits and calls Baton as its session`, async ({ computer, home, agents }) => {
    const cwd = await setUp(computer, program)
    const write = (path) => ({ write: { file: join(cwd, path), content: 'new\n' } })
    await holder(home, cwd, 'writer', 'docs/**')
    const claim = (target) => ({ mcp: { tool: 'claim', input: { target } } })
    const delegate = { tool: delegations[program.name] }
    agents.model.on('Add coupons', { run: 'baton claim "src/**"' }, delegate, { text: 'Done.' })
    const finish =
      program.agent === 'gemini-cli'
        ? { tool: { name: 'complete_task', input: { result: { response: 'Done.' } } } }
        : {}
    agents.model.on(
      task.prompt,
      write('src/coupon.js'),
      write('docs/coupon.md'),
      claim('task:A'),
      { run: 'baton claim task:B' },
      { text: 'Done.', ...finish },
    )
    const { session } = await agents.run(program.agent, 'Add coupons', { cwd })
    expect(home.git(cwd, 'status', '--short')).toBe('?? src/coupon.js')
    const { instances, claims } = await home.json(['status'])
    const { id } = instances.find((one) => one.session === session)
    expect(claims.flatMap(({ target, holder }) => (holder === id ? target : [])).sort()).toEqual([
      'src/**',
      'task:A',
      'task:B',
    ])
    expect((await home.json(['brief', session])).subagents).toMatchObject([{ filesChanged: ['src/coupon.js'] }])
    // The service of OpenCode 2 keeps a session loaded.
    const { liveness } = (await home.json(['sessions'])).find((one) => one.id === session)
    expect(liveness).toBe(program.generation === 2 ? 'idle' : 'stopped')
  })
}

test('Gemini CLI is resumed with no prompt, which would delete the session, and has the packet in its history', async ({
  computer,
  home,
  agents,
}) => {
  const cwd = await setUp(computer, { agent: 'gemini-cli' })
  const { session } = await agents.run('gemini-cli', 'Add tax', { cwd })
  const { instance } = await home.json(['join', 'tester', '--session', session], { cwd })
  const { id } = await home.json(['relief', 'request', await holder(home, cwd, 'coder', 'src/**')])
  const { launch } = await home.json(['relief', 'approve', id, '--to', instance, '--yes', '--no-launch'])
  expect(launch.argv.join(' ')).toMatch(new RegExp(`^gemini (?!.*( -i |--prompt)).*--resume ${session}`))
  const terminal = agents.open(launch)
  await terminal.waitFor('</baton-packet>')
  await turn(agents, terminal, 'Carry on')
  expect(agents.model.requests.at(-1).text).toMatch(/Add tax.*baton-packet/s)
  await terminal.kill()
  // Its next start is when it would delete the session.
  await agents.run('gemini-cli', 'Once more', { cwd, resume: session })
  expect(await agents.model.heard('Once more')).toMatch(/Add tax.*Carry on/s)
})

test('a nearly full context of OpenCode 1, whose size only its plugin knows, raises a request', async ({
  computer,
  home,
  agents,
}) => {
  const cwd = await setUp(computer, { agent: 'opencode' })
  agents.model.on('Read it all', { run: 'baton claim task:A' }, { text: 'That was a lot.', tokens: 185_000 })
  await agents.launch({ argv: ['opencode', '--prompt', 'Read it all'], cwd })
  await expect.poll(() => home.json(['relief', 'list', '--no-refresh'])).toMatchObject([{ cause: 'context' }])
})

for (const program of programs.filter(({ agent }) => agent === 'opencode')) {
  test(`the plugin gives ${program.name} its packet again after a compaction`, async ({ computer, home, agents }) => {
    const cwd = await setUp(computer, program)
    const approved = await relieve(home, await holder(home, cwd, 'coder', 'src/**'), program.agent)
    agents.model.on(prompts.takeOver, { text: 'I have the work.' })
    const { terminal } = await agents.takeOver(approved)
    await terminal.waitFor('I have the work.')
    await turn(agents, terminal, 'Carry on')
    // OpenCode 2 asks with its tools in view, and insists on these headings.
    if (program.generation === 2) agents.model.on('', { text: '## Objective\n- A cart\n\n## Next Move\n1. Tax' })
    await terminal.type('/compact')
    await terminal.waitFor('Compact', { lostKey: 'Enter' })
    const [{ session }] = (await home.json(['status'])).instances.filter(({ lead }) => lead)
    await expect.poll(async () => (await home.json(['brief', session])).compactions).toBe(1)
    await turn(agents, terminal, 'Where were we?')
    const system = agents.model.requests.at(-1).body.messages.filter(({ role }) => role === 'system')
    expect(JSON.stringify(system)).toContain('<baton-packet')
  })
}
