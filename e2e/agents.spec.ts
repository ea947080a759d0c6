import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { prompts } from '../src-main/agents/envelope.ts'
import { enclosingAgents, agents as table } from '../src-main/agents/index.ts'
import { programs } from './support/agents.ts'
import { expect, test } from './support/test.ts'

// With nothing set up, as a new user has it. `members.spec.ts` has what set-up adds.

const request = 'Add a cart. Mail "sam@example.com" about $PRICE, and never touch @README.md'

for (const agent of ['gemini-cli', 'opencode']) {
  test(`${agent} takes over from Claude Code, and its own brief holds only the person's words`, async ({
    home,
    agents,
  }) => {
    const cwd = home.repository()
    const first = await agents.run('claude-code', request, { cwd })
    const { instance } = await home.json(['join', 'coder', '--session', first.session], { cwd })
    await home.json(['claim', 'src/**', '--as', instance], { cwd })
    await home.json(['note', 'add', 'Totals are in cents', '--as', instance], { cwd })
    const { id } = await home.json(['relief', 'request', instance], { cwd })
    const approved = await home.json(['relief', 'approve', id, '--agent', agent, '--yes', '--no-launch'], {
      cwd,
    })

    agents.model.on(prompts.takeOver, { text: 'I have the work.' })
    const { terminal, heard } = await agents.takeOver(approved)
    const { successor } = approved
    expect(heard).toContain((await home.json(['packet', successor])).text)
    for (const part of [request, 'src/**', 'Totals are in cents']) expect(heard).toContain(part)
    await terminal.waitFor('I have the work.')
    agents.model.on('Now add tax', { text: 'Tax added.' })
    await terminal.type('Now add tax')
    await terminal.waitFor('Tax added.', { lostKey: 'Enter' })

    const status = await home.json(['status'], { cwd })
    const { session, state, lead } = status.instances.find(({ id }) => id === successor)
    expect({ state, lead }).toEqual({ state: 'awake', lead: true })
    expect(status.claims).toMatchObject([{ target: 'src/**', holder: successor }])
    await expect
      .poll(() => home.json(['brief', session]))
      .toMatchObject({
        agent,
        cwd,
        instructions: [{ text: 'Now add tax', kind: 'prompt' }],
        lastReply: { text: 'Tax added.' },
      })
  })
}

for (const program of programs) {
  const agent = table[program.agent]
  test(`${program.name}'s work is read, and its shell is known`, async ({ home, agents }) => {
    agents.use(program)
    const cwd = home.repository()
    const environment = join(cwd, 'environment.json')
    const dump = `node -p "JSON.stringify(process.env)" > ${environment}`
    const file = join(cwd, 'cart.js')
    agents.model.on(
      'Add a cart',
      { write: { file, content: 'cart\n' } },
      { run: dump },
      { run: 'ls nowhere' },
      { text: 'Cart added.' },
    )
    const { session } = await agents.run(agent.id, 'Add a cart', { cwd })

    const env = JSON.parse(readFileSync(environment, 'utf8'))
    const tellsSession = !agent.needsHooks || program.generation === 2
    expect(enclosingAgents({ ...home.machine, env })).toEqual([
      { agent: agent.id, session: tellsSession ? session : undefined },
    ])
    expect(agent.presences(home.machine)).toEqual([])
    const brief = await home.json(['brief', session])
    expect(brief).toMatchObject({
      id: session,
      cwd,
      instructions: [{ text: 'Add a cart' }],
      filesChanged: ['cart.js'],
      commands: [
        { command: dump, outcome: 'passed' },
        { command: 'ls nowhere', outcome: 'failed' },
      ],
      ending: { kind: 'answered' },
      skippedLines: 0,
    })
    expect(await home.json(['sessions'])).toMatchObject([{ id: session }])
  })
}

for (const agent of [table['claude-code'], table.codex, table['copilot-cli']]) {
  test(`${agent.name} shows as live, then idle, then killed`, async ({ home, agents }) => {
    const reply = Promise.withResolvers()
    agents.model.on('Add a cart', { until: reply.promise, text: 'Cart added.' })
    const { terminal } = await agents.launch({
      argv: [agent.command, ...(agent.id === 'copilot-cli' ? ['-i'] : []), 'Add a cart'],
      cwd: home.repository(),
    })
    const statuses = async () => (await home.json(['sessions'])).map(({ status }) => status)

    await expect.poll(statuses).toEqual(['live'])
    reply.resolve()
    await expect.poll(statuses).toEqual(['idle'])
    await terminal.kill('SIGKILL')
    await expect.poll(statuses).toEqual(['killed'])
  })
}
