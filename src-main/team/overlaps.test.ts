import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { agents } from '../agents/index.ts'
import { catalogFile } from '../catalog/editors.ts'
import { answerHook } from '../hooks/answer.ts'
import { dataFolder } from '../system/machine.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { testTeam } from '../testing/team.ts'

async function start() {
  const team = testTeam()
  const { home, cwd, run } = team
  const tree = join(home.folder, 'shop-tax')
  home.git(cwd, 'worktree', 'add', '-q', tree)
  await run('setup', { agent: ['claude-code'], yes: true })
  const live = (folder = cwd) => claudeSession(home, { cwd: folder }).prompt('Work').mark('busy')
  const hook = async ({ id, cwd }, happening, agent = agents['claude-code']) =>
    answerHook(home.machine, agent, await agent.hooks(), { ...happening, session: { id, cwd, file: null } })
  const edit = (session, path, agent?) => hook(session, { kind: 'edit', files: [join(session.cwd, path)] }, agent)
  const overlaps = async () => (await run('status')).overlaps
  return { ...team, tree, live, hook, edit, overlaps }
}

test('status finds the files that running sessions or their subagents both changed, with no index and no claim', async () => {
  const { home, cwd, live, overlaps, text } = await start()
  const scratch = join(home.root, 'tmp/out.txt')
  const one = live().edit('a.ts').edit('b.ts').edit('src/index.ts').edit(scratch)
  const two = live().edit('lib/index.ts').edit(scratch)
  two.subagent('Help').edit('a.ts')
  live().edit('b.ts').mark('ended')
  live(home.repository('other')).edit('a.ts')
  expect(await overlaps()).toMatchObject([
    { path: join(cwd, 'a.ts'), sessions: [one.id, two.id].sort(), acrossWorktrees: false, claimed: false },
  ])
  for (const command of ['status', 'board', 'front'])
    expect(await text(command)).toMatch(/Overlap: .*a\.ts.*baton claim /s)
})

test('an overlap across worktrees is settled by one claim, which stops the other session', async () => {
  const { cwd, tree, live, edit, overlaps, run, text } = await start()
  const [one, two] = [live().edit('src/cart.ts'), live(tree).edit('src/cart.ts')]
  expect(await overlaps()).toMatchObject([{ target: 'src/cart.ts', acrossWorktrees: true }])
  expect(await text('status')).toContain('--all-worktrees')
  const input = { target: join(cwd, 'src/cart.ts'), as: one.id, allWorktrees: true }
  const { holder } = await run('claim', input)
  expect(await overlaps()).toMatchObject([{ claimed: true }])
  expect(await text('status')).not.toContain('Overlap')
  expect((await edit(two, 'src/cart.ts')).denial).toContain(holder)
  await run('release', input)
  expect((await run('status')).claims).toEqual([])
})

test('an agent is told once of each other session in a file, and is never blocked', async () => {
  const { tree, live, edit, run } = await start()
  const [indexed, me] = [live().edit('a.ts'), live()]
  live().edit('a.ts').mark('ended')
  await run('index')
  expect(await edit(me, 'b.ts')).toEqual({})
  expect(await edit(me, 'a.ts')).toEqual({
    context: expect.stringContaining(
      `a.ts is also being edited by Claude Code session ${indexed.id}, in this checkout.`,
    ),
  })
  expect(await edit(me, 'a.ts')).toEqual({})
  // The index has not read this one yet.
  const late = live(tree)
  expect((await edit(late, 'a.ts')).context).toContain(me.id)
  expect((await edit(me, 'a.ts')).context).toContain(`by Claude Code session ${late.id}, in another worktree.`)
  expect(await edit(me, 'a.ts')).toEqual({})
})

test('an agent that takes no context before an edit is told after it', async () => {
  const { live, edit, hook, cwd } = await start()
  const [other, me, agent] = [live(), { id: 'g', cwd }, agents['gemini-cli']]
  await edit(other, 'a.ts')
  expect(await edit(me, 'a.ts', agent)).toEqual({})
  expect((await hook(me, { kind: 'tool' }, agent)).context).toContain(other.id)
  expect(await hook(me, { kind: 'tool' }, agent)).toEqual({})
})

test('a successor does not overlap with its predecessor', async () => {
  const { live, edit, relieve, start: begin, overlaps } = await start()
  const old = live().edit('a.ts')
  await edit(old, 'a.ts')
  const next = begin(await relieve(old.id))
    .edit('a.ts')
    .mark('busy')
  expect([await overlaps(), await edit(next, 'a.ts')]).toEqual([[], {}])
})

test('a damaged index does not stop the hook, and a session that ends leaves no log', async () => {
  const { home, baton, live, edit, hook } = await start()
  await baton.close()
  writeFileSync(catalogFile(home.machine), 'not a database'.repeat(100))
  const [one, two] = [live(), live()]
  await edit(one, 'a.ts')
  expect((await edit(two, 'a.ts')).context).toContain(one.id)
  await hook(one, { kind: 'end' })
  expect(readdirSync(join(dataFolder(home.machine), 'edits'))).toEqual([two.id])
})
