import { join } from 'node:path'
import Database from 'better-sqlite3'
import { expect, test } from 'vitest'
import {
  expectedOf,
  expectSample,
  fixturesOf,
  installOpenCode2Samples,
  installSamples,
  readingBaton,
} from '../../testing/samples.ts'
import { files } from './files.ts'
import expected from './fixtures/second/expected.json' with { type: 'json' }
import { opencode } from './index.ts'
import { permissions } from './permissions.ts'

const [basket, changelog] = Object.keys(expected)
const [old] = Object.keys(expectedOf('opencode'))

function start({ withFirst = false } = {}) {
  const test = readingBaton()
  if (withFirst) installSamples(test.home, 'opencode')
  const file = installOpenCode2Samples(test.home)
  function change(sql, ...values) {
    const database = new Database(file)
    database.prepare(sql).run(...values)
    database.close()
  }
  let seq = 1000
  const add = (session, type, data) =>
    change(
      'INSERT INTO session_message VALUES (?, ?, ?, ?, 1, 1, ?)',
      `msg_${++seq}`,
      session,
      type,
      seq,
      JSON.stringify(data),
    )
  return { ...test, file, change, add }
}

test.each(Object.keys(expected))('reads %s from the database and from its checkpoint', async (id) => {
  const { home, file, brief } = start()
  expectSample(await brief(id), expected[id])
  const [{ read }] = await files.list({ id, file })
  const elsewhere = readingBaton()
  expectSample(await elsewhere.brief(home.write(join(home.root, 'a.jsonl'), Buffer.concat([...read()]))), expected[id])
})

test('reads an export', async () => {
  expectSample(await readingBaton().brief(join(fixturesOf('opencode'), 'second/export.json')), expected[basket])
})

test('a session that both generations hold is listed once, as it last went on', async () => {
  const { run, brief, change, add } = start({ withFirst: true })
  const ids = async () => (await run('sessions')).map(({ id }) => id).sort()
  const before = await ids()
  expect(before).toEqual(expect.arrayContaining([basket, old]))
  change(
    `INSERT INTO session_v2 (id, project_id, slug, directory, version, time_created, time_updated)
     SELECT id, project_id, slug, directory, version, time_created, time_updated FROM session WHERE id = ?`,
    old,
  )
  add(old, 'user', { text: 'See this\n[Attachment unavailable after migration: a.png]' })
  expectSample(await brief(old), expectedOf('opencode')[old])
  change('UPDATE session_v2 SET time_updated = time_updated + 1 WHERE id = ?', old)
  expect((await brief(old)).instructions).toMatchObject([{ text: 'See this' }])
  expect(await ids()).toEqual(before)
  expect((await run('doctor')).ok).toBe(true)
})

test("a prompt that waits is the person's, and what the program says is not", async () => {
  const { brief, change, add } = start()
  add(basket, 'synthetic', { text: 'Continue.', metadata: { notice: 'restart' } })
  add(basket, 'idle', { outcome: 'failed', error: { type: 'provider.quota', status: 429, message: 'No credit' } })
  expect((await brief(basket)).ending).toEqual({ kind: 'usage-limit', message: 'No credit' })
  change("INSERT INTO session_inbox VALUES ('msg_q', ?, 'user', '{\"text\":\"Then tax\"}', 'queue', 2000, 1)", basket)
  const said = (await brief(basket)).instructions.map(({ text }) => text)
  expect(said).toEqual([...expected[basket].instructions, 'git status --short', 'Then tax'])
})

test('it is launched with a server of its own, which gets model, agent and permissions as settings', () => {
  const { home } = start()
  const settings = permissions.enforce(home.machine, home.folder, { agent: ['plan'], permission: ['{"bash":"ask"}'] })
  const { argv, env } = opencode.resume(home.machine, {
    cwd: '/shop',
    prompt: 'Go on',
    model: 'a/m1',
    settings,
    session: changelog,
  })
  expect(argv).toEqual(['opencode', '--standalone', '--session', changelog, '--prompt', 'Go on'])
  expect(JSON.parse(env.OPENCODE_CONFIG_CONTENT)).toMatchObject({
    model: 'a/m1',
    default_agent: 'plan',
    agents: { plan: { permissions: [{ action: 'shell', resource: '*', effect: 'ask' }] } },
  })
})

test("a model's name cannot make it read a file", () => {
  expect(
    opencode.resume(start().home.machine, { cwd: '/shop', session: changelog, model: '{file:~/.netrc}' }).env,
  ).toEqual({})
})

test('where `opencode` is OpenCode 1, a session of OpenCode 2 resumes under its other name', () => {
  const { home } = start({ withFirst: true })
  home.write(join(home.root, 'opencode-ai/bin/opencode'), '')
  home.env.PATH = join(home.root, 'opencode-ai/bin')
  const line = (session) => opencode.resume(home.machine, { cwd: '/shop', session }).argv.slice(0, 2)
  expect([line(old), line(basket)]).toEqual([
    ['opencode', '--session'],
    ['opencode2', '--standalone'],
  ])
})
