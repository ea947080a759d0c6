import { appendFileSync, closeSync, openSync, renameSync, truncateSync, writeFileSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { zstdCompressSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { makeHome } from '../testing/home.ts'
import { holds, maxLineBytes, maxTranscriptBytes, readRecords } from './lines.ts'

function scratch(content: string | Buffer = '') {
  const home = makeHome()
  onTestFinished(home.remove)
  return home.write(join(home.folder, 'lines.jsonl'), content)
}

async function read(file, options = {}) {
  const records = []
  const meter = { bytesRead: 0, full: false }
  return { records, ...(await readRecords(file, meter, (record) => records.push(record), options)), ...meter }
}

const records = [{ a: 'one\u2028two "}{" \\' }, { b: { c: ['日本語 🛒'] } }, { d: '\ud800' }]
const [a, b, c] = records.map((record) => JSON.stringify(record))
const clean = `${a}\n${b}\n${c}\n`

test.each([
  ['clean', clean],
  ['without a last newline', clean.trimEnd()],
  ['with a BOM, CRLF and blank lines', `\ufeff${a}\r\n\r\n  \n${b}\r\n\ufeff${c}\r\n\r\n`],
  ['with two records on a line', `${a}${b} ${c}\n`],
  ['in UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
  ['in big-endian UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le').swap16()],
  ['indented', records.map((record) => JSON.stringify(record, null, 2)).join('\n')],
  [
    'indented with CRLF',
    records.map((record) => `${JSON.stringify(record, null, 2)}\n`.replaceAll('\n', '\r\n')).join(''),
  ],
  ['compressed', zstdCompressSync(clean)],
])('a file %s gives every record', async (_name, content) => {
  expect(await read(scratch(content))).toMatchObject({ records, skippedLines: 0 })
})

test.each([
  ['a torn line', `${a}\n{"torn":"li\n${b}\n${c}\n`],
  ['a record straight after a torn one', `${a}\n{"torn":{"in":"a \\"string${b}${c}\n`],
  ['NUL blocks', `${a}${'\0'.repeat(4096)}${b}\n${c}\n`],
  ['a line that is no record', `${a}\n[1, 2]\n${b}\n${c}\n`],
  ['a half-written last line', `${clean}{"half":`],
])('%s is counted, and the records around it are kept', async (_name, content) => {
  expect(await read(scratch(content))).toMatchObject({ records, skippedLines: 1 })
})

test('reading in steps gives what reading once does, at every split point', async () => {
  const bytes = Buffer.from(`\ufeff${a}\r\n${b}${c}\n{"torn":"x${a}\n\0\0${b}\n\n${c} junk\n${a}${b}{"half`)
  const file = scratch(bytes)
  const once = await read(file)
  for (let split = 0; split <= bytes.length; split++) {
    writeFileSync(file, bytes.subarray(0, split))
    const first = await read(file)
    appendFileSync(file, bytes.subarray(split))
    const second = await read(file, { from: first.position })
    expect({ split, records: [...first.records, ...second.records], skipped: second.skippedLines }).toEqual({
      split,
      records: once.records,
      skipped: once.skippedLines,
    })
  }
})

test.each([
  ['grows', true, (file) => appendFileSync(file, clean)],
  ['shrinks', false, (file) => truncateSync(file, 10)],
  ['has its tail rewritten', false, (file) => writeFileSync(file, `${a}\n${c}\n${b}\n${a}\n`)],
  [
    'is replaced',
    false,
    (file) => {
      writeFileSync(`${file}.new`, clean + clean)
      renameSync(`${file}.new`, file)
    },
  ],
])('when the file %s, a position holds: %s', async (_name, expected, change) => {
  const file = scratch(clean)
  const { position } = await read(file)
  change(file)
  expect(holds(file, position)).toBe(expected)
})

test('a line over 64 MB is skipped and counted', async () => {
  const file = scratch(`${a}\n`)
  const descriptor = openSync(file, 'a')
  writeSync(descriptor, `{"huge":"${'x'.repeat(maxLineBytes)}"}\n${b}\n${c}\n`)
  closeSync(descriptor)
  expect(await read(file)).toMatchObject({ records, skippedLines: 1 })
})

test('a file over 4 GB is refused by name', async () => {
  const file = scratch(clean)
  truncateSync(file, maxTranscriptBytes + 1)
  await expect(read(file)).rejects.toThrow(`${file} is over 4 GB`)
})
