import { readFileSync } from 'node:fs'
import { takeOverPrompt } from '../src-main/agents/envelope.ts'
import { claudeSession } from '../src-main/testing/claude-session.ts'
import { programs } from './support/agents.ts'
import { expect, test } from './support/test.ts'

// On Windows every packet goes this way. Here it takes one that is longer than an argument may be.

for (const program of programs) {
  test(`${program.name} hears a packet whole that no command line holds, with no set-up`, async ({ home, agents }) => {
    agents.use(program)
    const cwd = home.repository()
    // OpenCode's sessions are rows in a database that only it can make.
    if (program.agent === 'opencode') await agents.run('opencode', 'Hello', { cwd })
    const session = claudeSession(home, { cwd })
    for (let step = 0; step < 50; step++)
      session.prompt(`Step ${step}: ${'カートに "%PATH%" & <b> を足す。'.repeat(80)}`).reply('Done.')
    await home.json(['settings', '--packet-size', '100000'])
    const { id } = await home.json(['relief', 'request', session.id])
    const { successor, launch, paste } = await home.json([
      'relief',
      'approve',
      id,
      '--agent',
      program.agent,
      '--yes',
      '--no-launch',
    ])
    const packet = readFileSync(`${home.folder}/.local/share/baton/packets/${id}/packet.md`, 'utf8')
    expect(Buffer.byteLength(packet)).toBeGreaterThan(131_071)
    expect(launch.argv.join(' ')).toMatch(/^[^\n"%&<>]{1,1000}$/)
    const instance = async () => (await home.json(['status'])).instances.find((one) => one.id === successor)
    expect((await instance()).state).toBe('starting')

    const since = agents.model.requests.length
    const terminal = agents.open(launch)
    expect(Boolean(paste)).toBe(launch.argv.at(-1) !== takeOverPrompt)
    if (paste) {
      await terminal.waitFor('</baton-packet>')
      await terminal.type('Go on')
      await terminal.waitUntil(() => agents.model.requests.length > since, 'Nothing was sent', { lostKey: 'Enter' })
    }
    expect(await agents.model.heard(paste ? 'Go on' : takeOverPrompt, { since, inVain: terminal.ended })).toContain(
      packet,
    )
    await expect.poll(async () => (await instance()).state).toBe('awake')
    const { instructions } = await home.json(['brief', (await instance()).session])
    expect(instructions.map(({ text }) => text)).toEqual(paste ? ['Go on'] : [])
  })
}
