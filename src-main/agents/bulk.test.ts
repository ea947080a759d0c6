import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { programFile } from '../system/programs.ts'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { bulkSkipper, leastLineBytes } from './bulk.ts'
import { readRecords } from './lines.ts'

async function read(file, bulk?) {
  const records = []
  const meter = { bytesRead: 0, full: false }
  return { records, ...(await readRecords(file, meter, (record) => records.push(record), { bulk })) }
}

function skipperOf(...keys) {
  const skip = bulkSkipper({ keys, suffices: () => true })
  return (record) => {
    const line = Buffer.from(JSON.stringify(record))
    return skip(line, 0, line.length)
  }
}

const long = 'x'.repeat(leastLineBytes)
const start = 'x'.repeat(32)

test('only the strings of the named keys are cut, after 32 bytes or before an escape', () => {
  const kept = { bulks: long, abulk: long, list: ['bulk', long] }
  expect(skipperOf('bulk', 'fifteen_letters')({ bulk: long, ...kept, fifteen_letters: `ab\n${long}` })).toEqual({
    bulk: start,
    ...kept,
    fifteen_letters: 'ab',
  })
})

test('a string ends at its own quote, wherever backslashes and the edge of the memory fall', () => {
  const skip = skipperOf('bulk')
  for (let length = 2 ** 16 - 100; length < 2 ** 16; length++) {
    for (const end of ['', '"', '\\', '\\"', '\\\\'])
      expect(skip({ after: 1, bulk: 'x'.repeat(length) + end })).toEqual({ after: 1, bulk: start })
  }
})

test('two readers take turns, also after one has met a longer line than any before', () => {
  const [one, other] = [skipperOf('one'), skipperOf('other')]
  const record = { one: long, other: long }
  expect(one(record)).toEqual({ one: start, other: long })
  expect(other({ other: long.repeat(2000) })).toEqual({ other: start })
  expect(one(record)).toEqual({ one: start, other: long })
})

test('skipping bulk keeps the same records as a full parse, however a line is damaged', async () => {
  const file = join(testBaton().home.folder, 'lines.jsonl')
  const piece = fc.constantFrom(
    '"',
    '\\',
    '\\\\"',
    '\n',
    '\t',
    '\0',
    '\x01',
    'é',
    '🛒',
    '"bulk":"',
    '"}',
    '":"',
    '\\u12',
    'x'.repeat(900),
  )
  const text = fc
    .array(piece, { minLength: 4, maxLength: 20 })
    .map((pieces) => pieces.join('') + 'y'.repeat(leastLineBytes / 3))
  const line = fc
    .tuple(text, text, text, fc.array(fc.tuple(fc.nat(), fc.nat(3), piece), { maxLength: 2 }))
    .map(([bulk, kept, inner, flaws]) =>
      flaws.reduce(
        (json, [at, removed, added]) =>
          json.slice(0, at % json.length) + added + json.slice((at % json.length) + removed),
        JSON.stringify({ bulk, kept, nested: [{ bulk: inner }] }),
      ),
    )
  const withoutBulk = (found) => JSON.stringify(found.records, (key, value) => (key === 'bulk' ? typeof value : value))
  let skips = 0
  const bulk = { keys: ['bulk'], suffices: () => ++skips > 0 }
  await fc.assert(
    fc.asyncProperty(fc.array(line, { maxLength: 4 }), async (lines) => {
      writeFileSync(file, `${lines.join('\n')}\n`)
      const [full, quick] = [await read(file), await read(file, bulk)]
      expect([withoutBulk(quick), quick.skippedLines]).toEqual([withoutBulk(full), full.skippedLines])
    }),
    { seed: 3, numRuns: 1000 },
  )
  expect(skips).toBeGreaterThan(500)
})

test.runIf(process.platform === 'linux')(
  'with too little address space to skip bulk, the brief is the same',
  async () => {
    const { home } = testBaton()
    const { id } = claudeSession(home, { cwd: '/work/shop' }).prompt(long).command('npm test', { output: long })
    const limited = (...args) =>
      home.start(['sh', '-c', 'ulimit -v 4000000 && exec "$@"', 'sh', process.execPath, ...args]).done
    expect((await limited('-e', 'new WebAssembly.Memory({ initial: 1 })')).stderr).toContain('RangeError')
    const { stdout } = await limited(programFile('cli'), 'brief', id, '--json')
    expect(JSON.parse(stdout)).toMatchObject({ instructions: [{ text: long }], commands: [{ outcome: 'passed' }] })
  },
)
