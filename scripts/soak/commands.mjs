// The main commands and the hooks, on a team at work. Each has `args`, and `done`, which is true of its JSON only if
// its work is all there.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'

const has = (items, field, value) => items.some((item) => item[field] === value)

async function stage(a, b) {
  const [coder, tester, reader, carried, sent] = [a, a, a, b, b].map((device) =>
    device.session().prompt('Add coupons.').reply('On it.'),
  )
  const { instance: keeper } = await a.run('join', 'coder', '--session', coder.id)
  const { instance: leaver } = await a.run('join', 'tester', '--session', tester.id)
  await a.run('claim', 'src/**', '--as', keeper)
  await a.run('note', 'add', 'Kept note', '--as', keeper)
  await a.run('send', keeper, 'Kept message')
  await a.run('join', 'reader', '--session', reader.id)
  await a.run('send', 'reader', 'While you were away')
  a.write('src/cart.js', 'two\n')
  const { id: checkpoint } = await a.run('checkpoint', coder.id)
  coder.prompt('And vouchers.')
  const { id: relief } = await a.run('relief', 'request', leaver)
  await b.run('sync', 'push', sent.id)
  b.write('carried.js', 'carried\n')
  const { file: capsule } = await b.run('export', carried.id, '-o', join(b.home.root, 'in.baton'), '--yes')
  await a.run('index')
  return { coder, reader, carried, sent, keeper, checkpoint, relief, capsule }
}

function hooksOf(a, { coder, reader }) {
  const hook = (session_id, hook_event_name, fields, done) => ({
    name: `hook ${hook_event_name}`,
    args: ['hook', 'claude-code'],
    input: JSON.stringify({ session_id, transcript_path: null, cwd: a.cwd, hook_event_name, ...fields }),
    done,
  })
  const edit = { tool_name: 'Edit', tool_input: { file_path: join(a.cwd, 'src/cart.js') } }
  const tells = (words) => (reply) => JSON.stringify(reply).includes(words)
  return [
    hook(coder.id, 'UserPromptSubmit', { prompt: 'Go on.' }, tells('Kept message')),
    hook(reader.id, 'SessionStart', { source: 'resume' }, tells('While you were away')),
    hook('stranger', 'PreToolUse', edit, tells('"deny"')),
  ]
}

export async function teamAtWork(a, b) {
  const scene = await stage(a, b)
  const { coder, carried, sent, keeper, checkpoint, relief, capsule } = scene
  const as = ['--as', keeper]
  const output = join(a.home.folder, 'out.baton')
  // On a slow machine a lease may run out, which is no loss.
  const claims = () => a.run('status').then(({ claims, lapsed }) => [...claims, ...lapsed])
  const holds = async ({ id }) => (await a.instructions(id)).includes('Add coupons.')
  const command = (args, done) => ({ name: args[0], args: [...args, '--json'], done })
  const commands = [
    ...hooksOf(a, scene),
    command(['sessions'], (sessions) => has(sessions, 'id', coder.id)),
    command(['brief', coder.id], ({ instructions }) => instructions.length === 2),
    command(['search', 'vouchers'], (hits) => has(hits, 'session', coder.id)),
    command(['status'], (status) => has(status.claims, 'holder', keeper)),
    command(['claim', 'task:NEW', ...as], async () => has(await claims(), 'target', 'task:NEW')),
    command(['note', 'add', 'New', ...as], async () => has(await a.run('note', 'list', ...as), 'text', 'New')),
    command(['send', keeper, 'New'], async () => has(await a.run('inbox', ...as), 'text', 'New')),
    command(['handoff', 'show', coder.id], (handoff) => JSON.stringify(handoff).includes('Add coupons.')),
    command(['checkpoint', coder.id], async ({ id }) => has(await a.run('checkpoints'), 'id', id)),
    command(['relief', 'approve', relief, '--yes', '--no-launch'], async ({ launch }) =>
      has(await a.run('sessions'), 'id', launch.argv[2]),
    ),
    command(['export', coder.id, '-o', output, '--yes'], () => b.run('import', output, '--cwd', b.cwd, '--dry-run')),
    command(['sync', 'push', coder.id], async ({ id }) => has(await b.run('sync', 'list', '--all'), 'id', id)),
    command(['import', capsule, '--cwd', a.cwd, '--yes'], () => holds(carried)),
    command(['sync', 'receive', sent.id, '--cwd', a.cwd, '--yes'], () => holds(sent)),
  ]
  const transcript = readFileSync(coder.file, 'utf8')

  async function checkNothingLost() {
    assert.ok(has(await claims(), 'target', 'src/**'), 'a claim is lost')
    assert.ok(has(await a.run('note', 'list', ...as), 'text', 'Kept note'), 'a note is lost')
    assert.ok(has(await a.run('inbox', ...as), 'text', 'Kept message'), 'a message is lost')
    assert.ok(has(await a.run('checkpoints'), 'id', checkpoint), 'a checkpoint is lost')
    assert.equal(readFileSync(coder.file, 'utf8'), transcript)
    assert.equal(readFileSync(join(a.cwd, 'src/cart.js'), 'utf8'), 'two\n')
    assert.deepEqual((await a.run('verify')).faults, [])
  }
  return { commands, checkNothingLost }
}
