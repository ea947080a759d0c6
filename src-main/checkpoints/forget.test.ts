import { spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { listChunkFiles } from '../chunks/sweep.ts'
import { dataFolder } from '../system/machine.ts'
import { programFile } from '../system/programs.ts'
import { day } from '../system/time.ts'
import { packetsFolder } from '../team/packet-files.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { testTeam } from '../testing/team.ts'
import { tidyIfDue } from './retention.ts'

const prompt = 'The customer is Zebulon Quackenbush.'

const filesThatName = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter(
      (entry) => entry.isFile() && /quackenbush/i.test(readFileSync(join(entry.parentPath, entry.name), 'latin1')),
    )
    .map(({ name }) => name)

test('forget asks first, and names what exists nowhere else', async () => {
  const { home, run, cwd } = testTeam()
  const { id, file } = claudeSession(home, { cwd }).prompt(prompt).edit('bill.js').reply('Noted.')
  home.write(join(cwd, 'bill.js'), 'work')
  await run('checkpoint', { session: id })
  await expect(run('forget', { session: id })).rejects.not.toThrow('the conversation')
  rmSync(file)
  await run('sessions')
  await expect(run('forget', { session: id.slice(0, 2) })).rejects.toThrow(
    new RegExp(`${id}.*Quackenbush.*only copy.*the conversation.*1 changed file`, 's'),
  )
  expect(await run('checkpoints')).toHaveLength(1)

  await run('forget', { session: id, yes: true })
  expect([await run('sessions'), listChunkFiles(home.machine).size]).toEqual([[], 0])
  expect(filesThatName(dataFolder(home.machine))).toEqual([])
})

test('forget takes the conversation out of every packet and handoff of its chain, which can still be undone', async () => {
  const { home, run, joinSession, relieve, claims } = testTeam()
  const [first, second, third] = [await joinSession('a', { prompt }), await joinSession('b'), await joinSession('c')]
  await run('claim', { target: 'src/**', as: first.id })
  await run('note add', { text: 'Totals round down.', as: first.id })
  const draft = home.write(
    join(home.folder, 'draft.json'),
    (await home.cli(['handoff', 'draft', '--as', first.id, '--json'])).stdout,
  )
  await home.json(['handoff', 'commit', draft, '--as', first.id])
  await relieve(first.id, { to: second.id })
  await relieve(second.id, { to: third.id })
  expect(filesThatName(dataFolder(home.machine))).toEqual(expect.arrayContaining(['packet.md', 'team.backup.db']))

  await run('forget', { session: first.session.id, yes: true })
  // The index holds the successors' own transcripts, into which their packets were written.
  expect(filesThatName(dataFolder(home.machine))).toEqual(['catalog.db'])
  expect((await run('verify')).ok).toBe(true)
  expect((await run('status')).instances.find(({ id }) => id === third.id).notes).toBe(1)
  await run('relief undo', { id: (await run('relief list'))[0].id })
  expect(await claims()).toEqual({ 'src/**': second.id })
})

test('forget refuses while a successor has yet to get the packet', async () => {
  const { run, joinSession, relieve } = testTeam()
  const { id, session } = await joinSession()
  await relieve(id)
  await expect(run('forget', { session: session.id, yes: true })).rejects.toMatchObject({ code: 'packet-awaited' })
})

test("a packet's files go once its successor has been silent for 30 days", async () => {
  const { home, baton, run, joinSession, relieve } = testTeam()
  const [first, second] = [await joinSession('a'), await joinSession('b')]
  await relieve(first.id, { to: second.id })
  const [{ id }] = await run('relief list')
  const isThereOn = async (days) => {
    home.clock.offset = days * day
    await tidyIfDue(baton.store)
    return existsSync(join(packetsFolder(home.machine), id))
  }
  expect(await isThereOn(20)).toBe(true)
  second.session.prompt('Go on.').reply('Done.')
  expect([await isThereOn(40), await isThereOn(51)]).toEqual([true, false])
})

// Only Linux lets a user without privileges make a small disk, in a namespace that no other process sees.
const canMount = spawnSync('unshare', ['--map-root-user', '--mount', 'true']).status === 0

test.runIf(canMount).each([
  ['enough room', 0],
  ['too little room to rewrite the database', 500_000],
])('with no free byte, a claim is enforced and forget works, making %s', async (_, ballast) => {
  const { home, baton, run, cwd, joinSession } = testTeam()
  const [{ id, session }, other] = [await joinSession('a', { prompt }), await joinSession('b')]
  await run('claim', { target: 'src/**', as: id })
  for (const one of [session, other.session]) await run('checkpoint', { session: one.id })
  home.write(join(cwd, 'photo.jpg'), randomBytes(300_000))
  await run('checkpoint', { session: session.id })
  // The database has outgrown its backup.
  baton.store.run("INSERT INTO settings (key, value) VALUES ('ballast', json_quote(hex(zeroblob(?))))", ballast)
  await baton.close()
  const [disk, after] = ['disk', 'after'].map((name) => join(home.root, name))
  mkdirSync(disk)
  const script = `mount -t tmpfs -o size=4m small "$1"; cp -a "$BATON_DATA" "$1/baton"
    cat /dev/zero >"$1/filler" || true
    export BATON_HOME="$1/baton"
    node "$3" hook claude-code
    node "$3" forget "$4" --yes
    cp -a "$1/baton" "$2"`
  const edit = {
    session_id: 'other',
    cwd,
    hook_event_name: 'PreToolUse',
    tool_name: 'Edit',
    tool_input: { file_path: 'src/cart.ts' },
  }
  const argv = [
    'unshare',
    '--map-root-user',
    '--mount',
    'sh',
    '-ec',
    script,
    'sh',
    disk,
    after,
    programFile('cli'),
    session.id,
  ]
  const { stdout, stderr } = await home.start(argv, {
    env: { BATON_DATA: dataFolder(home.machine) },
    input: JSON.stringify(edit),
  }).done
  expect(stderr).toMatch(/^cat: .*No space left on device/)
  expect(stdout.includes('no room to rewrite'), stderr).toBe(ballast > 0)
  expect(stdout).toMatch(/is claimed by.*Forgot/s)
  expect(filesThatName(after)).toEqual([])
  const env = { BATON_HOME: after }
  expect(await home.json(['checkpoints'], { env })).toMatchObject([{ session: other.session.id }])
  expect((await home.json(['verify'], { env })).ok).toBe(true)
  expect(await home.json(['forget', session.id, '--yes'], { env })).toMatchObject({ traces: null })
})
