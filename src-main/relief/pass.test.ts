import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { prompts } from '../agents/envelope.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { testTeam } from '../testing/team.ts'

const hour = 3_600_000

async function setUp() {
  const team = testTeam()
  const { home, run, cwd } = team
  for (const program of ['claude', 'codex']) home.write(join(home.folder, '.local/bin', program), '')
  home.env.PATH = '/usr/bin:/bin'
  const work = dirname(home.write(join(home.folder, 'work/settings.json'), '{}'))
  await run('profiles add', { agent: 'claude-code', folder: work, name: 'work' })
  const inWork = { ...home, env: { ...home.env, CLAUDE_CONFIG_DIR: work } }
  inWork.machine = { ...home.machine, env: inWork.env }
  return {
    ...team,
    work,
    inWork,
    pass: (input = {}) => run('pass', { yes: true, launch: false, ...input }, { cwd }),
    startCopy: ({ launch }) => claudeSession(inWork, { cwd, id: launch.argv[2] }).prompt(prompts.takeOver),
    packetOf: async (instance) => (await run('packet', { instance })).text,
  }
}

test("with no session it takes this folder's that needs it, else its only live one, else asks", async () => {
  const { home, cwd, run, pass } = await setUp()
  await expect(pass()).rejects.toThrow('No session has worked in')
  const session = (prompt, folder = cwd) => claudeSession(home, { cwd: folder }).prompt(prompt).reply('Done.')
  session('Elsewhere', home.repository('blog')).usageLimit().mark('idle')
  const [first, second, third] = ['First', 'Second', 'Third'].map((prompt) => session(prompt).mark('idle'))
  await expect(pass()).rejects.toThrow(/Several sessions(?=.*First)(?=.*Second)(?!.*Elsewhere)/s)
  const sessionOf = async ({ predecessor }) =>
    (await run('status')).instances.find(({ id }) => id === predecessor).session

  second.prompt('Go on').usageLimit({ resetsAt: Date.now() + hour })
  expect(await sessionOf(await pass())).toBe(second.id)
  const choose = async (_question, options) => options.findIndex((line) => line.includes('Third'))
  expect(await sessionOf(await run('pass', { yes: true, launch: false }, { cwd, choose }))).toBe(third.id)
  expect(await sessionOf(await pass())).toBe(first.id)
})

test('at a limit it takes another profile, then another agent, and never the limited account', async () => {
  const { home, cwd, inWork, pass, run } = await setUp()
  const stop = (where) =>
    claudeSession(where, { cwd })
      .prompt('Go')
      .usageLimit({ resetsAt: Date.now() + hour }).id
  const first = await pass({ session: stop(home) })
  expect([first.carry, first.launch.env.CLAUDE_CONFIG_DIR]).toEqual(['whole', expect.stringContaining('work')])
  expect(await run('relief list')).toMatchObject([{ cause: 'usage-limit', state: 'approved' }])
  expect(await pass({ session: stop(inWork) })).toMatchObject({
    carry: 'packet',
    line: expect.stringContaining('codex resume'),
  })
  await expect(pass({ session: stop(home), to: 'nowhere' })).rejects.toThrow('Name one of: fresh, claude, work')
})

test('a nearly full context goes to a fresh session, and is not copied by default', async () => {
  const { home, cwd, pass } = await setUp()
  const full = () =>
    claudeSession(home, { cwd, model: 'claude-sonnet-4-6' }).prompt('Go').reply('Done.', { contextTokens: 165_000 }).id
  expect(await pass({ session: full() })).toMatchObject({ carry: 'packet', launch: { env: {} } })
  expect((await pass({ session: full(), to: 'work' })).carry).toBe('packet')
  await expect(pass({ session: full(), to: 'codex', carry: 'whole' })).rejects.toThrow(
    'Codex cannot resume a session of Claude Code',
  )
})

test('its review is short, names what the other profile lacks, and leaves no request when it is declined', async () => {
  const { home, cwd, run, joinSession } = await setUp()
  const { id } = await joinSession()
  await run('claim', { target: 'src/**', as: id })
  home.write(join(home.folder, '.claude/CLAUDE.md'), 'Use tabs.')
  home.write(join(home.folder, '.claude.json'), JSON.stringify({ mcpServers: { linear: {}, baton: {} } }))
  const { message } = await run('pass', { to: 'work' }, { cwd }).catch((error) => error)
  expect(message).toMatch(
    /From +Claude Code.*To +Claude Code \(work\).*Access.*Carries +a copy of the whole session.*1 claim/s,
  )
  expect(message).toContain('lacks what claude has: the instructions in CLAUDE.md, the MCP server linear.')
  expect(message.split('\n').length).toBeLessThanOrEqual(10)
  expect(await run('relief list')).toEqual([])
})

test('a whole session is copied with its side files, and the original stays as it is', async () => {
  const { home, run, joinSession, pass, packetOf, instance, work } = await setUp()
  const { id, session } = await joinSession()
  const spilled = home.write(session.file.replace('.jsonl', '/tool-results/b1.txt'), 'All 1,256 lines')
  session
    .command('npm test', { output: `Saved to ${spilled}` })
    .subagent('Coupons')
    .reply('Found it.')
  await run('note add', { text: 'Totals round down.', as: id })
  const before = readFileSync(session.file, 'utf8')
  const { successor, launch } = await pass({ to: 'work' })

  const copy = (await run('sessions')).find((one) => one.id === launch.argv[2])
  expect([copy.profile, (await instance(successor)).state, readFileSync(session.file, 'utf8')]).toEqual([
    'work',
    'starting',
    before,
  ])
  const moved = spilled.replace(join(home.folder, '.claude'), work).replace(session.id, copy.id)
  const text = readFileSync(copy.file, 'utf8')
  expect(text.startsWith(before.replaceAll(spilled, moved).replaceAll(session.id, copy.id))).toBe(true)
  expect([readFileSync(moved, 'utf8'), existsSync(copy.file.replace('.jsonl', '/subagents'))]).toEqual([
    'All 1,256 lines',
    true,
  ])
  const packet = await packetOf(successor)
  expect([
    packet.includes('Totals round down.'),
    packet.includes('Add coupons'),
    text.includes(JSON.stringify(packet)),
  ]).toEqual([true, false, true])
})

test.each(['pass on', 'hand-back', 'undo'])('after a copy, %s tells each turn once', async (way) => {
  const { run, joinSession, pass, startCopy, packetOf, inbox } = await setUp()
  const old = await joinSession()
  old.session.edit('src/before.ts').reply('The field is in.')
  const first = await pass({ to: 'work' })
  startCopy(first).reply('Understood.').prompt('Now add tax.').edit('src/after.ts').reply('Tax is in.')
  const times = (text) =>
    ['Add coupons to the cart.', 'The field is in.', 'Now add tax.'].map((said) => text.split(said).length - 1)
  if (way === 'pass on') {
    expect(times(await packetOf((await pass({ session: first.successor, to: 'codex' })).successor))).toEqual([1, 1, 1])
  } else if (way === 'hand-back') {
    await run('relief hand-back', { id: first.id, yes: true, launch: false })
    expect(times(await packetOf(old.id))).toEqual([0, 0, 1])
  } else {
    await run('relief undo', { id: first.id })
    const [notice] = await inbox(old.id)
    expect([times(notice), /after\.ts/.test(notice), /before\.ts/.test(notice)]).toEqual([[0, 0, 1], true, false])
  }
})

test('a copy that never started passes all of the conversation on', async () => {
  const { joinSession, pass, packetOf } = await setUp()
  await joinSession()
  const { successor } = await pass({ session: (await pass({ to: 'work' })).successor, to: 'codex' })
  expect(await packetOf(successor)).toContain('<person>Add coupons to the cart.</person>')
})

test("`words` carries the person's words and the state of the work, and nothing of the agent's account", async () => {
  const { run, joinSession, pass, packetOf } = await setUp()
  const { id, session } = await joinSession()
  session.reply('I will rewrite it in Rust.').edit('src/cart.ts').command('npm test').prompt('No. Keep TypeScript.')
  await run('note add', { text: 'Rust is the way.', as: id })
  const packet = await packetOf((await pass({ carry: 'words' })).successor)
  for (const kept of ['Add coupons to the cart.', 'Keep TypeScript.', 'src/cart.ts', 'npm test'])
    expect(packet).toContain(kept)
  expect(packet).not.toContain('Rust')
})

test('a transcript that an editor saved as UTF-16 goes as a packet, and a hand-back adds nothing to it', async () => {
  const { home, cwd, run, pass, packetOf, startCopy } = await setUp()
  const { file } = claudeSession(home, { cwd }).prompt('Add coupons').reply('Done.')
  const saved = Buffer.from(`\ufeff${readFileSync(file, 'utf8')}`, 'utf16le')
  writeFileSync(file, saved)
  await expect(pass({ to: 'work', carry: 'whole' })).rejects.toThrow('an editor has saved its transcript')
  const approved = await pass({ to: 'work' })
  expect(await packetOf(approved.successor)).toContain('<person>Add coupons</person>')
  startCopy(approved).reply('I have it.')
  await run('relief hand-back', { id: approved.id, yes: true, launch: false })
  expect(readFileSync(file)).toEqual(saved)
})

test('a transcript that lies in no profile gets a packet by default, and a copy only for another profile', async () => {
  const { home, cwd, run, packetOf } = await setUp()
  const { file, id } = claudeSession(home, { cwd }).prompt('Round the total down.').reply('Done.')
  const outside = home.write(join(home.folder, 'Downloads', `${id}.jsonl`), readFileSync(file))
  rmSync(file)
  const relief = await run('relief request', { instance: outside })
  expect(await packetOf(relief.predecessor)).toContain('<person>Round the total down.</person>')
  expect((await run('relief show', { id: relief.id, profile: 'work' })).review.carry).toBe('whole')
})
