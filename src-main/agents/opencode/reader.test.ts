import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { expect, onTestFinished, test } from 'vitest'
import {
  expectedOf,
  expectSample,
  fixturesOf,
  installSamples,
  readingBaton,
  textsOfKind,
} from '../../testing/samples.ts'
import { files } from './files.ts'

const expected = expectedOf('opencode')
const [market, site, surveyor] = Object.keys(expected)

function withSamples() {
  const test = readingBaton()
  const file = join(installSamples(test.home, 'opencode'), 'opencode.db')
  /** A connection that stays open, as OpenCode's does, so that what it writes lies in the log. */
  const connect = () => {
    const database = new Database(file)
    onTestFinished(() => void database.close())
    return database
  }
  return { ...test, file, connect }
}

function addMessage(database, id, info, parts) {
  const time = 1_800_000_000_000
  database.prepare('INSERT INTO message VALUES (?, ?, ?, ?, ?)').run(id, market, time, time, JSON.stringify(info))
  for (const [index, part] of parts.entries()) {
    database
      .prepare('INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)')
      .run(id + index, id, market, time, time, JSON.stringify(part))
  }
}

test('every recorded session gives its brief, a subagent is not listed, and the database is untouched', async () => {
  const { brief, catalog, file } = withSamples()
  const before = readFileSync(file)
  for (const id of [market, site, surveyor]) expectSample(await brief(id), expected[id])
  await catalog.refresh()
  expect(catalog.list().map(({ id }) => id)).toEqual([site, market])
  expect(await brief(market)).toMatchObject({ model: 'mock/m1', contextTokens: 8229 })
  expect(await brief(site)).toMatchObject({ lastReply: { text: 'Survey finished.' }, subagents: [{ id: surveyor }] })
  expect((await catalog.refresh()).bytesRead).toBe(0)
  expect(readFileSync(file).equals(before)).toBe(true)
})

test('reads an export, and the rows that a checkpoint holds', async () => {
  const { home, brief, file } = withSamples()
  expectSample(await brief(join(fixturesOf('opencode'), 'export.json')), expected[market])
  const [rows] = await files.list({ id: site, file })
  expectSample(
    await brief(home.write(join(home.folder, 'rows.jsonl'), Buffer.concat([...rows.read()]))),
    expected[site],
  )
  await expect(brief(file)).rejects.toThrow('Name one by its id')
})

test('notices rows that change in place, and an undo', async () => {
  const { brief, connect } = withSamples()
  const database = connect()
  const bash = (state) => ({ type: 'tool', tool: 'bash', state: { input: { command: 'npm test' }, ...state } })
  addMessage(database, 'msg_x', { role: 'user' }, [{ type: 'text', text: 'Test it' }])
  addMessage(database, 'msg_y', { role: 'assistant', time: {} }, [bash({ status: 'running' })])
  expect((await brief(market)).commands.at(-1).outcome).toBe('unknown')
  expect((await brief(market)).ending.kind).toBe('mid-turn')

  const finished = JSON.stringify(bash({ status: 'completed', metadata: { exit: 0 } }))
  database.prepare("UPDATE part SET data = ?, time_updated = time_updated + 1 WHERE id = 'msg_y0'").run(finished)
  expect((await brief(market)).commands.at(-1).outcome).toBe('passed')
  database.prepare('UPDATE session SET revert = ? WHERE id = ?').run('{"messageID":"msg_x"}', market)
  expectSample(await brief(market), expected[market])
})

test("finds the person's answers and feedback, and tells a throttle from a limit", async () => {
  const { brief, connect } = withSamples()
  const error = 'The user rejected permission to use this specific tool call with the following feedback: keep it'
  const input = { questions: [{ question: 'Which database?' }] }
  addMessage(connect(), 'msg_x', { role: 'assistant', error: { name: 'APIError', data: { statusCode: 429 } } }, [
    { type: 'tool', tool: 'bash', state: { status: 'error', input: { command: 'rm a' }, error } },
    { type: 'tool', tool: 'question', state: { status: 'completed', input, metadata: { answers: [['SQLite']] } } },
  ])
  const read = await brief(market)
  expect([textsOfKind(read, 'feedback'), textsOfKind(read, 'answer')]).toEqual([['keep it'], ['SQLite']])
  expect([read.commands.at(-1).outcome, read.ending.kind]).toEqual(['rejected', 'throttled'])
})

test('takes off the quotes that a headless run put around its prompt', async () => {
  const { brief, catalog, connect } = withSamples()
  const database = connect()
  addMessage(database, 'msg_x', { role: 'user' }, [{ type: 'text', text: '"say \\"hi\\" to me"' }])
  database.prepare('UPDATE session SET permission = ?').run('[{"permission":"question","action":"deny"}]')
  expect((await brief(market)).instructions.at(-1).text).toBe('say "hi" to me')
  expect(catalog.get(market).headless).toBe(true)
})

test('counts a damaged row, and keeps the session', async () => {
  const { brief, connect } = withSamples()
  connect().prepare("UPDATE part SET data = '{\"type' WHERE data LIKE '%Totals fixed.%'").run()
  const read = await brief(market)
  expect([read.skippedLines, textsOfKind(read, 'prompt')]).toEqual([1, expected[market].instructions])
})

test('names the generations that it cannot read, and reads what it can', async () => {
  const { home, catalog, connect, file } = withSamples()
  connect().exec(
    `DROP TABLE session_message; CREATE TABLE session_message (type); INSERT INTO session_message VALUES ('user')`,
  )
  home.write(file.replace('.db', '-beta.db'), 'This is no database, though it is named like one.')
  await catalog.refresh()
  expect(catalog.list()).toHaveLength(2)
  expect(
    catalog
      .unreadable()
      .map(({ message }) => message)
      .sort(),
  ).toEqual([expect.stringContaining('not a database'), expect.stringContaining('OpenCode 2')])

  const older = readingBaton()
  older.home.write(join(older.home.folder, '.local/share/opencode/storage/session/abc/ses_1.json'), '{}')
  await older.catalog.refresh()
  expect(older.catalog.unreadable()).toMatchObject([{ message: expect.stringContaining('before 1.2') }])
})

test('reading message by message gives what reading once does, and rereads only what is unfinished', async () => {
  const { catalog, brief, connect } = withSamples()
  const view = async () => {
    const session = await catalog.find(market, '/')
    const { entries } = await catalog.excerpt(session, { at: 'start', before: 0, after: 1000, detail: false })
    return { brief: await brief(market), entries, context: await catalog.context(session) }
  }
  const once = await view()
  const database = connect()
  database.pragma('foreign_keys = OFF')
  const rows = database.prepare('SELECT * FROM message WHERE session_id = ? ORDER BY time_created, id').all(market)
  database.prepare('DELETE FROM message WHERE session_id = ?').run(market)
  const put = database.prepare(
    'INSERT OR REPLACE INTO message VALUES (@id, @session_id, @time_created, @time_updated, @data)',
  )
  for (const row of rows) {
    const unfinished = JSON.stringify({ ...JSON.parse(row.data), finish: undefined, time: { created: 1 } })
    for (const state of [{ ...row, time_updated: row.time_updated - 1, data: unfinished }, row]) {
      put.run(state)
      await catalog.refresh()
    }
  }
  expect(await view()).toEqual(once)
  addMessage(database, 'msg_z', { role: 'user' }, [{ type: 'text', text: 'One more.' }])
  expect((await catalog.refresh()).bytesRead).toBeLessThan(100)
  expect((await brief(market)).instructions.at(-1).text).toBe('One more.')
})
