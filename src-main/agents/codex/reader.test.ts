import {
  appendFileSync,
  copyFileSync,
  globSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { basename, join } from 'node:path'
import { zstdCompressSync } from 'node:zlib'
import Database from 'better-sqlite3'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { codexSession } from '../../testing/codex-session.ts'
import {
  expectedOf,
  expectSample,
  installSamples,
  readingBaton,
  resavings,
  textsOfKind,
} from '../../testing/samples.ts'
import { firstCommand, planIn } from './script.ts'

const expected = expectedOf('codex')
const [shop, blog, fork, audit, auditor, legacy] = Object.keys(expected)

function withSamples() {
  const test = readingBaton()
  const root = installSamples(test.home, 'codex')
  const files = globSync(join(root, 'sessions/**/*.jsonl')).sort()
  const expectAll = async () => {
    for (const id of Object.keys(expected)) expectSample(await test.brief(id), expected[id])
  }
  return { ...test, root, files, expectAll, fileOf: (id) => files.find((file) => file.endsWith(`${id}.jsonl`)) }
}

function withSession(meta = {}) {
  const test = readingBaton()
  const session = codexSession(test.home, { cwd: '/shop', meta })
  const output = (call_id, output) => session.record('response_item', { type: 'function_call_output', call_id, output })
  return { ...test, session, output, read: () => test.brief(session.id) }
}

test('every recorded session gives its brief, and a subagent is not listed', async () => {
  const { catalog, brief, expectAll } = withSamples()
  await expectAll()
  await catalog.refresh()
  expect(
    catalog
      .list()
      .map(({ id }) => id)
      .sort(),
  ).toEqual([shop, blog, fork, audit, legacy].sort())
  expect(catalog.get(audit).headless).toBe(true)
  expect(catalog.get(shop).quota).toEqual({ usedPercent: 100, windowMinutes: 300, resetsAt: 1798178615000 })
  expect(await brief(shop)).toMatchObject({
    model: 'gpt-6.3-astra',
    branch: 'main',
    contextWindow: 258_400,
    tokens: { main: 327_918 },
    ending: { kind: 'usage-limit', resetsAt: 1798178615000 },
  })
  expect((await brief(audit)).subagents).toMatchObject([{ id: auditor, description: 'audit' }])
})

test.each(Object.entries(resavings))('files saved with %s give the same briefs', async (_, save) => {
  const { files, expectAll } = withSamples()
  for (const file of files) writeFileSync(file, save(readFileSync(file, 'utf8')))
  await expectAll()
})

test('follows sessions and their bases when they are compressed and archived', async () => {
  const { root, files, expectAll } = withSamples()
  await expectAll()
  mkdirSync(join(root, 'archived_sessions'))
  for (const file of files) {
    writeFileSync(join(root, 'archived_sessions', `${basename(file)}.zst`), zstdCompressSync(readFileSync(file)))
    rmSync(file)
  }
  await expectAll()
})

test('reading in steps gives what reading once gives', async () => {
  const { brief, fileOf } = withSamples()
  for (const id of [shop, fork, legacy]) {
    const [file, once] = [fileOf(id), await brief(id)]
    const bytes = readFileSync(file)
    const cuts = fc.uniqueArray(fc.nat(bytes.length), { minLength: 12, maxLength: 12 })
    for (const sample of await fc.sample(cuts, { seed: 3, numRuns: 2 })) {
      writeFileSync(file, '')
      let at = 0
      for (const cut of [...sample.sort((a, b) => a - b), bytes.length]) {
        appendFileSync(file, bytes.subarray(at, cut))
        at = cut
        await brief(id).catch((error) => expect(error.code).toBe('no-session'))
      }
      expect(await brief(id)).toEqual(once)
    }
  }
})

test('an appended turn costs about its own size', async () => {
  const { session, catalog } = withSession()
  session
    .prompt('Start')
    .command('cat big', { output: 'x'.repeat(2e6) })
    .reply('Done')
  await catalog.refresh()
  session.prompt('Go on').reply('Done')
  expect((await catalog.refresh()).bytesRead).toBeLessThan(10_000)
})

test('damage costs only the damaged lines, and repeated records count once', async () => {
  const { brief, fileOf } = withSamples()
  const lines = readFileSync(fileOf(shop), 'utf8').split('\n')
  const damaged = [
    ...lines.slice(0, 30),
    lines[30].slice(0, 40),
    '\0\0\0\0',
    ...lines.slice(5, 30),
    lines[30] + lines[31],
    ...lines.slice(32),
  ]
  writeFileSync(fileOf(shop), damaged.join('\n'))
  const read = await brief(shop)
  expect(read.skippedLines).toBe(2)
  expectSample({ ...read, skippedLines: 0 }, expected[shop])
})

test('a fork whose base is missing gives its own turns, and counts the rest', async () => {
  const { brief, files } = withSamples()
  rmSync(files.find((file) => file.includes(`${blog}_`)))
  const read = await brief(fork)
  expect([textsOfKind(read, 'prompt'), read.skippedLines]).toEqual([['In this fork, try JSON Feed.'], 69])
})

test('of several files, it reads the one that Codex would resume', async () => {
  const { brief, root, fileOf } = withSamples()
  const index = new Database(join(root, 'state_5.sqlite'))
  index.exec('CREATE TABLE threads (id, rollout_path, name)')
  index.prepare('INSERT INTO threads VALUES (?, ?, ?)').run(blog, fileOf(blog), 'Feeds')
  index.close()
  const read = await brief(blog)
  expect([read.title, textsOfKind(read, 'prompt').at(-1)]).toEqual(['Feeds', 'Switch it to Atom instead.'])
})

test("a sync tool's copy counts only when the original is gone", async () => {
  const { brief, catalog, fileOf } = withSamples()
  const copy = fileOf(shop).replace('.jsonl', '.sync-conflict-20261225.jsonl')
  copyFileSync(fileOf(shop), copy)
  await catalog.refresh()
  expect(catalog.list().filter(({ id }) => id === shop)).toMatchObject([{ file: fileOf(shop) }])
  rmSync(fileOf(shop))
  expectSample(await brief(shop), expected[shop])
})

test('files outside the store find their bases and subagents beside them', async () => {
  const { home, brief, files, fileOf } = withSamples()
  for (const file of files) renameSync(file, join(home.folder, basename(file)))
  for (const id of [fork, audit])
    expectSample(await brief(`./${basename(fileOf(id))}`), { ...expected[id], title: null })
})

test('names the format of the first releases', async () => {
  const { session, read } = withSession()
  writeFileSync(session.file, `${JSON.stringify({ id: session.id, instructions: null })}\n`)
  await expect(read()).rejects.toThrow('first Codex releases')
})

test("keeps the person's words, whatever they look like, and nothing else", async () => {
  const { session, output, read } = withSession()
  session.prompt('<environment_context> is what I typed')
  session.item('HookPrompt', { fragments: [{ text: 'Keep going' }] })
  session.prompt('# Context from my IDE setup:\n\n## Open tabs:\n- a.js\n\n## My request for Codex:\nWhy so slow?')
  for (const status of ['active', 'complete'])
    session.event('thread_goal_updated', { goal: { objective: 'Ship it', status } })
  session.call('request_user_input', { questions: [{ id: 'db', question: 'Which database?' }] }, 'ask')
  output('ask', JSON.stringify({ answers: { db: { answers: ['SQLite'] } } }))
  expect((await read()).instructions).toMatchObject([
    { kind: 'prompt', text: '<environment_context> is what I typed' },
    { kind: 'prompt', text: 'Why so slow?' },
    { kind: 'goal', text: 'Ship it' },
    { kind: 'answer', text: 'SQLite', question: 'Which database?' },
  ])
})

test('a command is unknown until Codex says how it ended', async () => {
  const { session, output, read } = withSession()
  session.prompt('Check it').call('exec_command', { cmd: 'npm test' }, 'slow')
  output('slow', 'Process running with session ID 7\nOutput:\nProcess exited with code 0\n')
  session.call('exec_command', { cmd: 'rm -r src' }, 'denied')
  output('denied', 'Command blocked by PreToolUse hook: no')
  session.record('response_item', {
    type: 'custom_tool_call',
    name: 'exec',
    call_id: 'x',
    input: 'await tools.exec_command({ cmd: "npm run lint" })',
  })
  const outcomes = async () => (await read()).commands.map(({ outcome }) => outcome)
  expect(await outcomes()).toEqual(['unknown', 'rejected', 'unknown'])

  session.edit('cart.js').command('npm run lint').call('write_stdin', { session_id: 7 }, 'poll')
  output('poll', 'Process exited with code 1\nOutput:\n')
  session.command('git commit -m Cart', { output: '[main 1a2b3c4] Cart\n' })
  expect(await outcomes()).toEqual(['failed', 'rejected', 'passed', 'passed'])
  expect(await read()).toMatchObject({
    commits: [{ sha: '1a2b3c4' }],
    checks: [{ editedSince: ['cart.js'] }, { editedSince: ['cart.js'] }],
  })
})

test('a polled command is judged by all that it printed, in the folder that it ran in', async () => {
  const { session, output, read } = withSession()
  session.prompt('Check it').call('exec_command', { cmd: 'go test ./... | cat', workdir: 'api' }, 'slow')
  output('slow', 'Process running with session ID 7\nOutput:\n')
  session.call('write_stdin', { session_id: 7 }, 'first').call('write_stdin', { session_id: 7 }, 'second')
  output('first', 'Process running with session ID 7\nOutput:\nFAIL\tshop/cart\t0.1s\n')
  output('second', 'Process exited with code 0\nOutput:\nok  \tshop/tax\t0.1s\n')
  expect((await read()).checks).toMatchObject([{ step: 'go test ./...', folder: 'api', outcome: 'failed' }])
})

test('tells a usage limit from a passing throttle', async () => {
  const { session, read } = withSession()
  const error = {
    message: 'exceeded retry limit',
    codex_error_info: { response_too_many_failed_attempts: { http_status_code: 429 } },
  }
  session.prompt('Go').event('task_complete', { error })
  expect((await read()).ending.kind).toBe('throttled')
  session.prompt('Again').usageLimit()
  session
    .event('task_started')
    .item('CommandExecution', { source: 'user_shell', command: ['sh', '-c', 'ls'] })
    .event('task_complete')
  expect((await read()).ending.kind).toBe('usage-limit')
  session.prompt('Once more').reply('Done')
  expect((await read()).ending.kind).toBe('answered')
})

test("reads literals out of code mode's JavaScript", () => {
  expect(firstCommand("const r = await tools.exec_command({cmd: 'echo \\'a\\'\\nls', workdir: '/'})")).toBe(
    "echo 'a'\nls",
  )
  expect(firstCommand('await tools.exec_command({cmd: "ls " + folder})')).toBeUndefined()
  expect(firstCommand('if (ready) await tools.exec_command({cmd: "ls"})')).toBeUndefined()
  const plan = [
    { text: 'Fix {it}', status: 'completed' },
    { text: 'Test', status: 'pending' },
  ]
  const steps = "[{ status: 'completed', step: `Fix {it}` }, { step: \"Test\", status: 'pending' },]"
  expect(planIn(`await tools.update_plan({ plan: ${steps} })`)).toEqual(plan)
  expect(planIn(`const plan = ${steps}\nawait tools.update_plan({ plan })`)).toEqual(plan)
  expect(planIn(`text("tools.update_plan(${steps.replaceAll('"', "'")})")`)).toBeUndefined()
})
