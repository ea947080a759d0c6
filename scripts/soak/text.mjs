import assert from 'node:assert/strict'
import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'csv-parse/sync'
import { during, seeded, withDevices } from './device.mjs'

/** Run by a shell, each part would make the file `ran` in the throwaway home. No slash, so it can name a file. */
const shellSyntax = `$(cd;touch ran) \`cd;touch ran\` ';cd;touch ran;' ";cd;touch ran;" \\`
const escapes = '\x1b[2J\x1b]0;title\x07\x9b31m\b'
const markup = '<script>alert(1)</script><img src=x onerror=alert(1)> [link](javascript:alert(1))'
const hostile = `=SUM(1+1) ${escapes} ${shellSyntax} ${markup} '); DROP TABLE notes;--\r@cmd\n+1,-1;=2\t=3`
const hostileName = `=1 ${shellSyntax} <b>\x1b[2J`

function hostileSession(device) {
  const session = device.session().prompt(hostile).title(hostile).todos([hostile]).edit(hostileName)
  session.command(hostile, { output: hostile }).command(`npm test -- ${hostile}`, { failed: true, output: hostile })
  session.subagent(hostile).reply(hostile)
  device.write(hostileName, hostile)
  return session.reply(hostile).apiError(hostile, 'unknown')
}

/** Puts a `claude` on the path that only writes down how it was started, and gives the check of that. */
function standInAgent({ home }) {
  const record = join(home.root, 'started.json')
  const program = `#!/usr/bin/env node
require('fs').writeFileSync(${JSON.stringify(record)}, JSON.stringify([process.cwd(), ...process.argv.slice(2)]))`
  chmodSync(home.write(join(home.root, 'bin', 'claude'), program), 0o700)
  home.env.PATH = `${join(home.root, 'bin')}:${home.env.PATH}`
  return async (argv, { cwd, argv: [, ...args] }) => {
    rmSync(record, { force: true })
    await home.start(argv).done
    assert.deepEqual(JSON.parse(readFileSync(record, 'utf8')), [cwd, ...args])
  }
}

async function checkLaunches(a, relief, session) {
  const starts = standInAgent(a)
  const script = join(a.home.root, 'script')
  await a.run('settings', '--terminal', `cp {script} '${script}'`)
  for (const args of [
    ['relief', 'launch', relief],
    ['resume', session],
  ]) {
    const { line, launch } = await a.run(...args)
    for (const shell of ['sh', 'bash']) await starts([shell, '-c', line], launch)
    // In a session of its own, or its interactive shell would take the terminal that this runs in.
    const detached = `require('child_process').spawn('sh', [process.argv[1]], { detached: true, stdio: 'ignore' })`
    await starts([process.execPath, '-e', detached, script], launch)
  }
}

function checkLog({ cwd }) {
  const text = readFileSync(join(cwd, 'docs/handoffs/session-log.csv'), 'utf8')
  const rows = parse(text)
  assert.ok(rows.length > 1 && text.includes('SUM(1+1)'))
  for (const cell of rows.flat()) assert.doesNotMatch(cell, /^\s*[=+@-]/)
}

/** Every command that prints what a session, a note or a message holds. */
async function useEverything(a, b, say) {
  const { id: session } = hostileSession(a)
  const { instance } = await a.run('join', 'coder', '--session', session)
  const as = ['--as', instance]
  await say(a, 'claim', `task:${hostileName}`, ...as)
  await say(a, 'note', 'add', hostile, ...as)
  await say(a, 'send', instance, hostile)
  await say(a, 'handoff', 'pin', hostile, ...as)
  const [{ ref, text }] = (await a.run('brief', session)).instructions
  assert.deepEqual([text, (await a.run('inbox', ...as))[0].text], [hostile, hostile])
  const { id: checkpoint } = await a.run('checkpoint', session)
  const { id: relief } = await a.run('relief', 'request', instance)
  const capsule = join(a.home.root, 'session.baton')
  const commands = [
    ...['index', 'sessions', 'status', 'history', 'checkpoints', 'doctor', 'relief list'].map((name) =>
      name.split(' '),
    ),
    ...['brief', 'handoff draft', 'handoff show', 'handoff export', 'checkpoint'].map((name) => [
      ...name.split(' '),
      session,
    ]),
    ['search', 'script'],
    ['search', hostile, '--session', session],
    ['show', session, '--at', ref, '--after', '20'],
    ['status', '--session', session, '--line'],
    ['whoami', '--session', session],
    ['note', 'list', ...as],
    ['inbox', ...as],
    ['checkpoints', 'show', checkpoint],
    ['restore', checkpoint, '--dry-run'],
    ['relief', 'show', relief],
    ['packet', instance, '--uncut'],
    ['export', session, '-o', capsule, '--yes'],
    ['sync', 'push', session],
    ['sync', 'status'],
    ['handoff', 'export', session, '--project', '--yes'],
    ['relief', 'approve', relief, '--yes', '--no-launch'],
    ['resume', session, '--no-launch'],
  ]
  for (const args of commands) await say(a, ...args)
  await say(b, 'sync', 'list')
  await say(b, 'import', capsule, '--cwd', b.cwd, '--dry-run')
  await say(b, 'import', capsule, '--cwd', b.cwd, '--yes')
  await say(b, 'imports')
  await say(b, 'sync', 'receive', '--yes')
  await say(b, 'relief', 'list')
  assert.deepEqual(await b.instructions(session), [hostile])
  await checkLaunches(a, relief, session)
  await say(a, 'relief', 'undo', relief)
  checkLog(a)
}

/** `form` is `text` or `json`. One command in `oneIn` goes through the built command line, and has its output checked. */
export function textStaysText(form, { seed, oneIn = 1 }) {
  const random = seeded(`${seed} ${form}`)
  const tally = { commands: 0, quoting: 0 }
  async function say(device, ...args) {
    if (random.below(oneIn) > 0) return device.run(...args)
    await during(`${form} of ${args[0]}`, async () => {
      const { code, stdout, stderr } = await device.cli(form === 'json' ? [...args, '--json'] : args)
      assert.equal(code, 0, stderr || stdout)
      assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\n\t]/u, 'a control character reached the terminal')
      if (form === 'json') JSON.parse(stdout)
      tally.commands++
      if (stdout.includes('touch ran')) tally.quoting++
    })
  }
  const work = async (a, b) => {
    await useEverything(a, b, say)
    for (const { home } of [a, b]) assert.ok(!existsSync(join(home.folder, 'ran')), 'a shell ran the text')
    assert.ok(tally.quoting > 0)
    return tally
  }
  return withDevices(work, { folder: hostileName })
}
