import { cpSync, readFileSync, rmSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { codexSession } from '../testing/codex-session.ts'
import { testTeam } from '../testing/team.ts'

const reason = 'I use a ring buffer because the queue leaks.'

function talk(session, turns) {
  for (let turn = 0; turn < turns; turn++) {
    session.prompt(`Step ${turn}.`).reply(`Remark ${turn}.`).edit(`src/folder-of-parts/part-${turn}.ts`)
    session.reply(`Answer ${turn}. ${'Words. '.repeat(100)}End ${turn}.`)
  }
}

test('every word of a long conversation arrives, and the lists do not grow with it', async () => {
  const { joinSession, relieve } = testTeam()
  const old = await joinSession()
  old.session.reply(reason)
  for (let file = 0; file < 3000; file++) old.session.edit(`src/generated/deep/folder/file-${file}.ts`)
  talk(old.session, 100)
  const { packet } = await relieve(old.id)
  for (let turn = 0; turn < 100; turn++)
    for (const said of [`Step ${turn}.`, `Remark ${turn}.`, `End ${turn}.`]) expect(packet).toContain(said)
  expect(packet).toContain(reason)
  expect(packet.match(/^- src\/.*/gm).join('\n').length).toBeLessThan(33_000)
  expect(/^Cut: .*/m.exec(packet)[0]).not.toMatch(/repl|instruction/)
})

test('after a full context the packet stays compact, and says which words it cut', async () => {
  const { joinSession, relieve, run } = testTeam()
  const old = await joinSession()
  talk(old.session, 100)
  await run('relief request', { instance: old.id, reason: ['host_context_budget'] })
  const { packet } = await relieve(old.id)
  expect(packet.length).toBeLessThanOrEqual(44_000)
  expect(packet).toMatch(/^Cut: .*\d+ replies left out/m)
  expect(readFileSync(/The uncut packet: (\S+)/.exec(packet)[1], 'utf8').match(/Remark \d+\./g)).toHaveLength(100)
})

test("a second hop has the first session's words, commits, checks and files, and a search finds its output", async () => {
  const { joinSession, relieve, start, run, home, cwd } = testTeam()
  const old = await joinSession()
  old.session.reply(reason).edit('src/ring.ts').command('npm test', { failed: true, output: 'okapi overflow' })
  home.git(cwd, 'commit', '--allow-empty', '-qm', 'Add the ring')
  old.session.command('git commit -qm "Add the ring"').reply('Committed.')
  const first = await relieve(old.id)
  const second = start(first)
  const { packet } = await relieve(first.successor)
  expect(packet).toContain(reason)
  expect(packet).toMatch(/earlier in the chain\n.*\w{7} Add the ring\n.*src\/ring.ts\n.*`npm test` FAILED/)
  expect(await run('search', { phrase: 'okapi overflow', session: second.id })).toContainEqual(
    expect.objectContaining({ session: old.session.id, kind: 'call' }),
  )
})

test('git supplies the commits that the record misses, and without it the list is said to be incomplete', async () => {
  const { joinSession, run, home, cwd } = testTeam()
  home.clock.offset = -5000
  const old = await joinSession()
  home.clock.offset = 0
  for (const subject of ['Seen', 'By a script']) home.git(cwd, 'commit', '--allow-empty', '-qm', subject)
  old.session.command('git commit -qm Seen').command('./release.sh').reply('Done.')
  await run('relief request', { instance: old.id })
  const packet = async () => (await run('packet', { instance: old.id })).text
  expect(await packet()).toMatch(/latest first:\n- \w{7} By a script .*not on record\)\n- \w{7} Seen \(not pushed\)/)
  rmSync(join(cwd, '.git'), { recursive: true })
  expect(await packet()).toMatch(/may be incomplete:\n- Seen/)
})

test('a mistyped command is no next action, and the run before it stands', async () => {
  const { joinSession, relieve } = testTeam()
  const old = await joinSession()
  const output = "error TS5023: Unknown compiler option '--exclude'."
  old.session.command('npx tsc').command('npx tsc --exclude old', { failed: true, output }).reply('Types are fine.')
  const { packet } = await relieve(old.id)
  expect(packet).toMatch(/none is named.*`npx tsc` passed/s)
  expect(packet).not.toContain('FAILED')
})

test('an agent whose subagent still runs is not said to wait for the person', async () => {
  const { joinSession, run } = testTeam()
  const old = await joinSession()
  const launched = { fields: { toolUseResult: { status: 'async_launched', agentId: 'a1' } } }
  old.session.call('Agent', { description: 'Survey' }, launched).reply('The survey is under way.')
  await run('relief request', { instance: old.id })
  const packet = async () => (await run('packet', { instance: old.id })).text
  expect(await packet()).toContain('1 subagent that it started had not reported back')
  const content =
    '<task-notification><task-id>a1</task-id><status>completed</status><result>Found.</result></task-notification>'
  old.session.record('user', { message: { content }, origin: { kind: 'task-notification' } }).reply('All found.')
  expect(await packet()).toContain('was waiting for the person')
})

test('a prompt that was still queued arrives as unseen, and once when it is sent after all', async () => {
  const { joinSession, run } = testTeam()
  const old = await joinSession()
  const content = 'Leave the orders table alone.'
  old.session.prompt('Migrate the tables.').usageLimit().raw({ type: 'queue-operation', operation: 'enqueue', content })
  await run('relief request', { instance: old.id })
  const { text } = await run('packet', { instance: old.id })
  expect(text).toMatch(
    /at a usage limit.*latest request: <person>Migrate.*had not seen it yet: <person>Leave the orders/s,
  )
  expect(await run('search', { phrase: 'orders table' })).toHaveLength(1)
  old.session.raw({ type: 'queue-operation', operation: 'dequeue' }).prompt(content)
  const { instructions } = await run('brief', { session: old.session.id })
  expect(instructions.slice(2)).toEqual([{ kind: 'prompt', text: content, ref: expect.any(String) }])
})

test("another session's message is not the person's prompt", async () => {
  const { home, run } = testBaton()
  const content =
    'Another Claude session sent a message:\n<teammate-message teammate_id="a">Push.</teammate-message>\nReply.'
  const session = claudeSession(home, { cwd: '/shop', version: '2.1.30' }).record('user', { message: { content } })
  expect(await run('brief', { session: session.id })).toMatchObject({ instructions: [], unsure: [{ source: 'agent' }] })
})

test("Codex's pasted text is the person's request, and travels in a capsule", async () => {
  const { home, run, cwd } = testTeam()
  const pasted = 'Build the export page.\nNever touch billing.'
  const file = home.write(join(home.folder, '.codex/attachments/7d1f/pasted-text.txt'), `${pasted}\n`)
  const secret = home.write(join(home.folder, 'attachments/9/pasted-text.txt'), 'Not in the store.')
  const session = codexSession(home, { cwd })
  session
    .prompt(`# Files mentioned by the user:\n\n## Build: ${file}\n\n## Other: ${secret}\n\n## My request for Codex:\n`)
    .reply('Done.')
  expect((await run('brief', { session: session.id })).instructions.map(({ text }) => text)).toEqual([pasted])
  const output = join(home.root, 'pasted.baton')
  await run('export', { session: session.id, output, yes: true })
  const other = testBaton()
  const arrived = await other.run('import', { file: output, cwd: other.home.repository(), yes: true })
  expect((await other.run('brief', { session: arrived.session })).instructions[0].text).toBe(pasted)
})

test('of a session in two profiles, the copy that went on is read, whichever file is newer', async () => {
  const { home, run } = testBaton()
  const session = claudeSession(home, { cwd: '/shop' }).prompt('Add coupons.').reply('Added.')
  const stale = readFileSync(session.file)
  session.prompt('Never touch invoices.')
  const folder = join(home.folder, '.claude-work')
  cpSync(session.file, join(folder, 'projects', basename(dirname(session.file)), basename(session.file)))
  home.write(session.file, stale)
  await run('profiles add', { agent: 'claude-code', folder })
  expect((await run('brief', { session: session.id })).text).toContain('Never touch invoices.')
  expect(await run('sessions')).toMatchObject([{ profile: 'claude-work' }])
})

test('every edit in the handoff editor arrives', async () => {
  const { joinSession, run } = testTeam()
  const prompt = `${'Port the cart. '.repeat(700)}Keep the last rule.`
  const old = await joinSession('coder', { prompt })
  old.session.todos(['Write docs', 'Drop table', 'Tag it', 'Ship it']).reply('Listed.')
  async function edit(change) {
    const startedFrom = await run('handoff draft', { as: old.id })
    await run('handoff commit', { as: old.id, startedFrom, document: { ...startedFrom, ...change(startedFrom) } })
  }
  await edit(({ state: [docs, , tag, ship], objective }) => ({
    objective: `Soon: ${objective}`,
    constraints: ['Use port 80.'],
    next: 'Write docs/cart.md.',
    state: [
      { ...docs, status: 'blocked' },
      { ...tag, guess: true },
      { ...ship, evidence: ['src/cart.ts:1'] },
    ],
  }))
  await edit(() => ({ constraints: ['Use port 8080.'] }))
  await run('relief request', { instance: old.id })
  const { text } = await run('packet', { instance: old.id })
  expect(text).toContain(`<person>Soon: ${prompt}</person>`)
  expect(text).toMatch(/Blocked:\n- To do: Write docs/)
  expect(text).toMatch(/Tag it \[a guess/)
  expect(text).toMatch(/Ship it \[.*src\/cart.ts:1/)
  expect(text).toMatch(/took these out.*\n- To do: Drop table/)
  expect(text.match(/Use port \d+/g)).toEqual(['Use port 8080'])
})

test('an undo tells the original of pins, objectives and notes made meanwhile, and they outlast it', async () => {
  const { joinSession, relieve, start, run } = testTeam()
  const old = await joinSession()
  await run('note add', { text: 'An old note.', as: old.id })
  const approved = await relieve(old.id)
  start(approved)
  const as = approved.successor
  await run('handoff pin', { text: 'Never touch prices.', as })
  await run('handoff objective', { current: 'Add vouchers.', as })
  await run('note add', { text: 'Totals round down.', as })
  const { notice } = await run('relief undo', { id: approved.id })
  expect(notice).toMatch(/pinned.*\n> Never touch prices.*objective.*\n> Add vouchers.*notes.*\n> Totals round down/s)
  expect(notice).not.toContain('An old note.')
  expect((await relieve(old.id)).packet).toContain('Pinned constraint: <person>Never touch prices.</person>')
})
