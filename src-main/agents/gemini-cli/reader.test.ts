import { hash } from 'node:crypto'
import { appendFileSync, copyFileSync, globSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import {
  expectedOf,
  expectSample,
  installSamples,
  readingBaton,
  resavings,
  textsOfKind,
} from '../../testing/samples.ts'

const expected = expectedOf('gemini-cli')
const [store, wiki] = Object.keys(expected)
const touch = { $set: { lastUpdated: '2026-12-25T05:00:00.000Z' } }
const linesOf = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('')
const user = (id, text, more = {}) => ({ id, type: 'user', content: [{ text }], ...more })
const tool = (name, args, output, status = 'success') => ({
  name,
  args,
  status,
  result: [{ functionResponse: { response: { output } } }],
})

function withSamples() {
  const test = readingBaton()
  const root = installSamples(test.home, 'gemini-cli')
  const [file] = globSync(join(root, 'tmp/store/chats/*.jsonl'))
  /** The brief of the recorded session after more records. */
  const after = (...records) => {
    appendFileSync(file, linesOf(records))
    return test.brief(store)
  }
  return { ...test, root, file, after }
}

test('every recorded session gives its brief, and a subagent is not listed', async () => {
  const { brief, catalog } = withSamples()
  for (const id of [store, wiki]) expectSample(await brief(id), expected[id])
  await catalog.refresh()
  expect(
    catalog
      .list()
      .map(({ id }) => id)
      .sort(),
  ).toEqual([store, wiki])
  expect(await brief(store)).toMatchObject({
    model: 'gemini-2.5-pro',
    contextTokens: 13_390,
    ending: { kind: 'interrupted' },
  })
  expect(await brief(wiki)).toMatchObject({
    lastReply: { text: 'Nothing is left.' },
    ending: { kind: 'answered' },
    subagents: [{ description: 'generalist', commands: [{ command: 'ls src', outcome: 'passed' }] }],
  })
})

test.each(Object.entries(resavings))('a file saved with %s gives the same brief', async (_, save) => {
  const { brief, file } = withSamples()
  writeFileSync(file, save(readFileSync(file, 'utf8')))
  expectSample(await brief(store), expected[store])
})

test('no prefix of the log shows a prompt twice', async () => {
  const { brief, file } = withSamples()
  const lines = readFileSync(file, 'utf8').split('\n')
  const compression = lines.findIndex((line) => line.includes('<state_snapshot>'))
  for (let length = compression; length < compression + 8; length++) {
    writeFileSync(file, lines.slice(0, length).join('\n'))
    expect(textsOfKind(await brief(store), 'prompt')).toEqual(expected[store].instructions.slice(0, 2))
  }
})

test("keeps the person's words, whatever they look like, and nothing else", async () => {
  const { root, after } = withSamples()
  const typed = ['Please continue.', '<state_snapshot> is a tag']
  writeFileSync(
    join(root, 'tmp/store/logs.json'),
    JSON.stringify(typed.map((message) => ({ sessionId: store, message }))),
  )
  const calls = [
    tool('ask_user', { questions: [{ question: 'Which database?' }] }, '{"answers":{"0":"SQLite"}}'),
    tool('exit_plan_mode', {}, 'Plan rejected. User feedback: keep the column\n\nThe plan is stored at: p.md'),
  ]
  const messages = [
    user('a', '<hook_context>From a hook</hook_context>'),
    user('b', '<hook_context>From a hook</hook_context>\n\nAgain'),
    user('c', 'Again'),
    user('d', 'The hook says go on', { displayContent: [{ text: 'Again' }] }),
    user('e', 'System: Please continue.'),
    ...typed.map((text) => user(text, text)),
    { id: 'f', type: 'gemini', content: '', toolCalls: calls },
  ]
  const { instructions, compactions } = await after(...messages.flatMap((message) => [message, touch]))
  expect(instructions.slice(5).map(({ text }) => text)).toEqual([
    'Again',
    'Again',
    ...typed,
    'SQLite',
    'keep the column',
  ])
  expect(compactions).toBe(1)
})

test('a command passes only on what Gemini CLI itself reports', async () => {
  const shell = (output, status?) => tool('run_shell_command', { command: 'make' }, output, status)
  const toolCalls = [
    shell('Command: make\nOutput: ok\nError: (none)\nExit Code: 0\nSignal: (none)\nProcess Group PGID: 7'),
    shell('Output: Exit Code: 3\nwas only printed\nProcess Group PGID: 7'),
    shell('Output: no\nExit Code: 2\nProcess Group PGID: 7'),
    shell('Command moved to background (PID: 7). Output hidden.'),
    shell('[Operation Cancelled] Reason: User denied execution.', 'cancelled'),
    shell(undefined, 'scheduled'),
  ]
  const { commands } = await withSamples().after({ id: 'a', type: 'gemini', content: '', toolCalls })
  expect(commands.slice(3).map(({ outcome }) => outcome)).toEqual([
    'passed',
    'passed',
    'failed',
    'unknown',
    'rejected',
    'unknown',
  ])
})

test('a rewind to a turn that compression copied drops its original, and an unknown one drops nothing', async () => {
  const { file, after } = withSamples()
  expectSample(await after({ $rewindTo: 'nowhere' }), expected[store])
  const copy = /"id":"(f004[^"]+)"/.exec(readFileSync(file, 'utf8'))[1]
  expect(textsOfKind(await after({ $rewindTo: copy }), 'prompt')).toEqual(expected[store].instructions.slice(0, 1))
})

test('reads a prompt that went to a second file of the same session', async () => {
  const { file, brief, catalog } = withSamples()
  utimesSync(file, 1, 1)
  writeFileSync(file.replace('-2d97', '-1-2d97'), linesOf([{ sessionId: store }, user('a', 'Carry on'), touch]))
  expect(textsOfKind(await brief(store), 'prompt')).toEqual([...expected[store].instructions, 'Carry on'])
  expect(catalog.get(store).file).toBe(file)
})

test('a session in which nothing was typed is headless', async () => {
  const { root, catalog } = withSamples()
  rmSync(join(root, 'tmp/wiki/logs.json'))
  await catalog.refresh()
  expect([store, wiki].map((id) => catalog.get(id).headless)).toEqual([false, true])
})

test('reads a title and a usage limit', async () => {
  const error = { id: 'a', type: 'error', content: '[API Error: You have exhausted your daily quota on this model.]' }
  const read = await withSamples().after(error, touch, { $set: { summary: 'Totals and tax' } })
  expect(read).toMatchObject({ title: 'Totals and tax', ending: { kind: 'usage-limit' } })
})

test('a file outside the store shows its folder by its hash', async () => {
  const { home, root, brief, file } = withSamples()
  copyFileSync(file, join(home.folder, 'copy.jsonl'))
  rmSync(root, { recursive: true })
  expectSample(await brief('./copy.jsonl'), expected[store])
})

test('reads the older shapes: one JSON object, its conversion, and lists that replace the whole', async () => {
  const { home, brief } = readingBaton()
  const header = { sessionId: '0123abcd-0000-4000-8000-000000000000', projectHash: hash('sha256', '/old/shop') }
  const toolCalls = [tool('write_file', { file_path: '/old/shop/src/a.js' }, 'ok')]
  const messages = [
    { id: 'a', type: 'user', content: 'Add a.js' },
    { id: 'b', type: 'gemini', content: 'Added', toolCalls },
  ]
  const file = join(home.folder, '.gemini/tmp', header.projectHash, 'chats/session-2025-09-01T10-00-0123abcd.json')
  const start = { cwd: '/old/shop', filesChanged: ['src/a.js'] }

  home.write(file, JSON.stringify({ ...header, messages }, null, 2))
  expect(await brief('0123abcd')).toMatchObject({
    ...start,
    id: header.sessionId,
    instructions: [{ text: 'Add a.js' }],
  })
  const replaced = { $set: { messages: [user('s', '<state_snapshot>…'), user('copy', 'Test it')] } }
  home.write(`${file}l`, linesOf([header, ...messages, touch, user('c', 'Test it'), touch, replaced]))
  expect(await brief('0123abcd')).toMatchObject({
    ...start,
    compactions: 1,
    instructions: [{ text: 'Add a.js' }, { text: 'Test it' }],
  })
})

test('reading line by line gives what reading once does, and a new turn costs only its own bytes', async () => {
  const { catalog, brief, file } = withSamples()
  const view = async () => {
    const session = await catalog.find(store, '/')
    const { entries } = await catalog.excerpt(session, { at: 'start', before: 0, after: 1000, detail: false })
    return { brief: await brief(store), entries, context: await catalog.context(session) }
  }
  const once = await view()
  const lines = readFileSync(file, 'utf8').split(/(?<=\n)/)
  writeFileSync(file, '')
  for (const line of lines) {
    appendFileSync(file, line)
    await catalog.refresh()
  }
  expect(await view()).toEqual(once)
  const turn = linesOf([user('new', 'One more.'), touch])
  appendFileSync(file, turn)
  expect((await catalog.refresh()).bytesRead).toBe(turn.length)
  expect((await brief(store)).instructions.at(-1).text).toBe('One more.')
})
