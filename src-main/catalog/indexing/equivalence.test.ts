import { appendFileSync, globSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { crc32 } from 'node:zlib'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Interpreter } from '../../agents/claude-code/interpreter.ts'
import { reader } from '../../agents/claude-code/reader.ts'
import { skim } from '../../agents/skim.ts'
import { testBaton } from '../../testing/baton.ts'
import { claudeSamples, claudeSession } from '../../testing/claude-session.ts'
import { readBriefOfFile } from '../outside.ts'
import { NumberingSink } from './sink.ts'

const piece = fc.constantFrom(
  'a "quoted" \\ word',
  '\n',
  '日本語 🛒',
  '"content":"',
  'Do not push. ',
  'x'.repeat(2200),
  '\\',
)
const text = fc.array(piece, { minLength: 1, maxLength: 6 }).map((pieces) => pieces.join(''))
const refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
const queue = (script, operation, content?) => script.raw({ type: 'queue-operation', operation, content })

const steps = {
  prompt: (script, words) => script.prompt(words),
  oldPrompt: (script, words) => script.record('user', { message: { content: [{ type: 'text', text: words }] } }),
  midTurn: (script, words) =>
    script.record('attachment', { attachment: { type: 'queued_command', prompt: [{ type: 'text', text: words }] } }),
  queued: (script, words) => queue(queue(script, 'enqueue', words), 'remove'),
  reply: (script, words) => script.reply(words),
  edit: (script, words) => script.edit(`src/${words.length % 5}.ts`, words),
  command: (script, output) => script.command('npm test', { output, failed: output.length % 2 === 0 }),
  piped: (script, words) =>
    script.command(`npm test -- ${words.length % 3} 2>&1 | tail -5`, {
      output: `${words}\n Test Files  ${words.length % 2 ? '1 failed (1)' : '1 passed (1)'}`,
    }),
  commit: (script, words) => script.command('git commit', { output: `${words}\n[main abc${words.length}000] x` }),
  unanswered: (script) => script.command('sleep 9', { pending: true }),
  refused: (script, words) => script.call('Edit', {}, { output: refusal + words, failed: true }),
  answer: (script, words) => script.call('AskUserQuestion', {}, { output: `${words} "Which?"="This". ` }),
  todos: (script, words) => script.todos([words]),
  task: (script, words) => script.call('TaskCreate', { subject: 'Task' }, { output: `${words} Task #${words.length}` }),
  compact: (script) => script.compact(),
  limit: (script) => script.usageLimit(),
  title: (script, words) => script.title(words),
  rewind: (script, words, parents) =>
    Object.assign(script, { parent: parents[words.length % parents.length] }).prompt(words),
  pageful: (script) => script.reply('long '.repeat(14_000)),
  tear: (script, words) => appendFileSync(script.file, `{"torn":"${words.length % 2 ? '\n' : ''}`),
}

const session = fc.record({
  version: fc.constantFrom('2.1.30', '2.1.358'),
  script: fc.array(fc.tuple(fc.constantFrom(...Object.keys(steps)), text), {
    minLength: 5,
    maxLength: 40,
    size: 'max',
  }),
})

function write(home, { version, script }) {
  const writer = claudeSession(home, { cwd: '/work/shop', version }).prompt('Start.')
  const parents = [null]
  for (const [step, words] of script) {
    if (step === 'prompt') parents.push(writer.parent)
    steps[step](writer, words, parents)
  }
  return writer.reply('End.')
}

test('reading in steps gives the same brief, entries and chart as reading once', async () => {
  const { home, baton } = testBaton()
  const { catalog } = baton
  const view = async (file) => {
    const found = await catalog.find(file, '/')
    const { entries } = await catalog.excerpt(found, { at: 'start', before: 0, after: 1000, detail: false })
    return { brief: await catalog.brief(found), entries, context: await catalog.context(found) }
  }
  await fc.assert(
    fc.asyncProperty(
      session,
      fc.array(fc.double({ min: 0.1, max: 1, noNaN: true }), { minLength: 1, maxLength: 6 }),
      async (one, shares) => {
        const { file, id } = write(home, one)
        const bytes = readFileSync(file)
        const once = await view(home.write(join(home.folder, 'once', `${id}.jsonl`), bytes))
        let written = 0
        writeFileSync(file, '')
        for (const share of [...shares.sort(), 1]) {
          const end = Math.floor(bytes.length * share)
          appendFileSync(file, bytes.subarray(written, end))
          written = end
          await catalog.refresh()
        }
        expect(await view(file)).toEqual(once)
        rmSync(file)
      },
    ),
    { seed: 7, numRuns: 40 },
  )
})

test('outputs that are left in the file give the same brief as outputs that are read at once', async () => {
  const { home } = testBaton()
  const outcomes = new Set()
  await fc.assert(
    fc.asyncProperty(session, async (one) => {
      const { file, id } = write(home, { ...one, script: one.script.filter(([step]) => step !== 'tear') })
      // UTF-16 cannot be read from the middle.
      const wide = Buffer.from(`\ufeff${readFileSync(file, 'utf8')}`, 'utf16le')
      const brief = await readBriefOfFile(home.machine, file)
      expect(brief).toEqual(await readBriefOfFile(home.machine, home.write(join(home.folder, `${id}.jsonl`), wide)))
      for (const { command, outcome } of brief.commands) if (command.includes('|')) outcomes.add(outcome)
    }),
    { seed: 3, numRuns: 30 },
  )
  expect([...outcomes].sort()).toEqual(['failed', 'passed'])
})

test("an output that another call's line has replaced since the index read it proves nothing", async () => {
  const { home, baton } = testBaton()
  const output = ' Test Files  1 passed (1)'
  const { file } = claudeSession(home, { cwd: '/work/shop' }).prompt('Test.').command('npm test | tail', { output })
  await baton.catalog.refresh()
  writeFileSync(file, readFileSync(file, 'utf8').replaceAll('toolu_', 'other_'))
  expect((await baton.catalog.record(baton.catalog.list()[0])).checks).toMatchObject([{ outcome: 'unknown' }])
})

/** The same value, with the keys of every object in an order that the seed decides. */
function shuffled(value, seed) {
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) return value.map((item) => shuffled(item, seed))
  const entries = Object.entries(value).sort(([a], [b]) => crc32(a, seed) - crc32(b, seed))
  return Object.fromEntries(entries.map(([key, item]) => [key, shuffled(item, seed)]))
}

test('leaving long texts unparsed gives the same events as a whole parse, whatever the order of keys', async () => {
  const { home } = testBaton()
  let skimmed = 0
  await fc.assert(
    fc.asyncProperty(session, fc.nat(), fc.boolean(), async (one, seed, isTemporary) => {
      const script = one.script.filter(([step]) => step !== 'tear').map(([step, words]) => [step, words.repeat(4)])
      const { file, id } = write(home, { ...one, script })
      const records = readFileSync(file, 'utf8')
        .trim()
        .split('\n')
        .map((line) => shuffled(JSON.parse(line), seed))
      writeFileSync(file, records.map((record) => `${JSON.stringify(record)}\n`).join(''))
      class Collecting extends NumberingSink {
        events = []
        wantsOutput = () => true
        take(event) {
          this.events.push(structuredClone(event))
        }
      }
      const [quick, whole] = [new Collecting(), new Collecting()]
      await reader.read(home.machine, { id, file, isTemporary }, undefined, quick)
      const interpreter = new Interpreter(whole, false)
      let offset = 0
      for (const record of records) {
        const line = Buffer.from(JSON.stringify(record))
        const cut = skim(line, 0, line.length, interpreter.skimming)
        if (cut && !isDeepStrictEqual(cut, record)) skimmed++
        interpreter.take(record, isTemporary ? undefined : [offset, line.length])
        offset += line.length + 1
      }
      interpreter.finish()
      expect(quick.events).toEqual(whole.events)
    }),
    { seed: 11, numRuns: 60 },
  )
  expect(skimmed).toBeGreaterThan(20)
})

test('no field of an unexpected type costs more than its record', async () => {
  const { home } = testBaton()
  claudeSamples(home)
  const lines = globSync(join(home.folder, '.claude/projects/*/*.jsonl'))
    .flatMap((file) => readFileSync(file, 'utf8').trim().split('\n'))
    .filter((line) => !/^\{"type":"api-request|"attachment":\{"type":"(?!queued)/.test(line))
  const file = join(home.folder, 'odd.jsonl')
  for (const [round, odd] of [null, 7, 'text', [], [null], {}, true, { length: 1, toString: 1 }].entries()) {
    for (const stride of [3, 7, 23]) {
      let field = round
      const records = lines.map((line) =>
        JSON.parse(line, (key, value) => (key !== '' && field++ % stride === 0 ? odd : value)),
      )
      const last = { type: 'user', uuid: 'last', origin: { kind: 'human' }, message: { content: 'Still here.' } }
      home.write(file, [...records, last].map((record) => JSON.stringify(record)).join('\n'))
      expect((await readBriefOfFile(home.machine, file)).instructions.findLast(({ unseen }) => !unseen).text).toBe(
        'Still here.',
      )
    }
  }
})
