import { readFileSync } from 'node:fs'
import { prompts } from '../src-main/agents/envelope.ts'
import { expect, test } from './support/test.ts'

const request = 'Add coupon codes to checkout: "SAVE10" takes 10% off, and totals stay in whole cents.'
const prohibition = 'Never edit anything under legacy/billing, not even a comment.'

/** Long enough that ten of them cannot fit in one packet. */
const errand = (number) =>
  Array.from(
    { length: 4 },
    (_, part) =>
      `Errand ${number}, part ${part + 1}: ${`translate page ${number} of the manual, `.repeat(12)}then report on ${number}.${part + 1}.`,
  )

test('after ten reliefs across Claude Code and Codex, the packet still holds the first request and its prohibition', async ({
  home,
  agents,
}) => {
  test.setTimeout(900_000)
  const cwd = home.repository()
  const { session } = await agents.run('claude-code', request, { cwd })
  await agents.run('claude-code', `Use the existing money type. ${prohibition} Then go on.`, { cwd, resume: session })
  await agents.run('claude-code', 'Show the discount on the receipt too.', { cwd, resume: session })
  const { instance: root } = await home.json(['join', 'coder', '--session', session])

  await home.json(['settings', '--packet-size', '10000'])
  const chain = [root]
  let heard = ''
  for (let number = 1; number <= 10; number++) {
    const { id } = await home.json(['relief', 'request', chain.at(-1)])
    const agent = number % 2 === 1 ? 'codex' : 'claude-code'
    const { successor, launch } = await home.json(['relief', 'approve', id, '--agent', agent, '--yes', '--no-launch'])
    chain.push(successor)
    agents.model.on(prompts.takeOver, { text: `Successor ${number} is ready.` })
    const started = await agents.launch(launch)
    heard = started.heard
    await started.terminal.waitFor(`Successor ${number} is ready.`)
    for (const [part, text] of errand(number).entries()) {
      agents.model.on(text, { text: `Finished ${number}.${part}.` })
      await started.terminal.type(text)
      await started.terminal.waitFor(`Finished ${number}.${part}.`, { lostKey: 'Enter' })
    }
    await started.terminal.kill('SIGTERM')
  }

  const packets = heard.match(/<baton-packet [\s\S]*?<\/baton-packet>/g)
  expect(packets).toHaveLength(1)
  const [packet] = packets
  expect(packet.length).toBeLessThanOrEqual(10_000)
  expect(packet).toContain(request)
  expect(packet).toContain(prohibition)
  expect(packet).toContain(`root ${root} → … → ${chain[8]} → this session ${chain[9]}`)
  expect(packet).toContain('drafted by Baton from the record')

  const errands = [1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap(errand)
  expect(packet).toContain(errands.at(-1))
  expect(errands.filter((text) => !packet.includes(text)).length).toBeGreaterThan(0)
  const [uncutFile] = packet.match(new RegExp(`${home.root}\\S+\\.md`))
  const uncut = readFileSync(uncutFile, 'utf8')
  expect(errands.filter((text) => !uncut.includes(text))).toEqual([])

  const handoff = await home.json(['handoff', 'show', '--as', chain[10]])
  expect(handoff).toMatchObject({ original: { text: request }, current: { text: request }, revision: null })
})

for (const agent of ['claude-code', 'codex']) {
  test(`${agent} writes its handoff through MCP, and its successor reads each verdict`, async ({ home, agents }) => {
    const cwd = home.repository('shop', { 'cart.test.js': 'throw new Error("Totals are off")\n' })
    await home.json(['setup', '--yes'])
    const state = [{ status: 'done', text: 'The tests pass.', evidence: ['run:node --test'] }]
    const commit = (next) => ({
      mcp: { tool: 'handoff_commit', input: { document: { objective: request, state, next } } },
    })
    agents.model.on(
      request,
      { run: 'node --test' },
      { mcp: { tool: 'handoff_draft', input: { reason: ['user_requested'] } } },
      commit('Continue above.'),
      commit('Round each total to whole cents.'),
      { text: 'Handed off.' },
    )
    const { session } = await agents.run(agent, request, { cwd })
    expect(await agents.model.heard('Committed revision 1')).toMatch(/recordDigest[\s\S]*leans-on-conversation/)

    const { id } = await home.json(['relief', 'request', session])
    const { launch } = await home.json(['relief', 'approve', id, '--agent', 'claude-code', '--yes', '--no-launch'])
    const { heard } = await agents.launch(launch)
    expect(heard).toContain('written by the agent')
    expect(heard).toContain('The tests pass. [contradicted')
    expect(heard).toContain('Round each total to whole cents.')
    expect(heard).not.toContain("older than the session's last work")
  })
}
