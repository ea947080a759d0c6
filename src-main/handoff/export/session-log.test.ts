import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'csv-parse/sync'
import { expect, onTestFinished, test } from 'vitest'
import { decodeText } from '../../system/encoding.ts'
import { makeHome } from '../../testing/home.ts'
import { openLog } from './session-log.ts'

const header =
  'date,session,branch,completed,left,commits,subagent_tokens_exact,total_tokens_est,duration,memory_saved,handoff_doc,resume_prompt,notes'
const names = header.split(',')
const row = { ...Object.fromEntries(names.map((name) => [name, `new ${name}`])), left: 'café, "au lait"; 5 €' }
const old = names.map((name) => `old ${name} é`).join(',')

function appendTo(content, added = row) {
  const home = makeHome()
  onTestFinished(home.remove)
  const file = join(home.folder, 'session-log.csv')
  if (content !== undefined) home.write(file, content)
  openLog(file)(added)
  return readFileSync(file)
}

test.each([undefined, '', '\ufeff'])('a log that is missing or empty (%j) gets the header', (content) => {
  const text = decodeText(appendTo(content))
  expect(text.split('\n')[0]).toBe(header)
  expect(parse(text, { columns: true })).toEqual([row])
})

const plain = `${header}\r\n${old}\r\n`
const moved = `owner,${names.toReversed().join(',')}\nsam,${old}\n`

test.each([
  ['a BOM and CRLF', Buffer.from(`\ufeff${plain}`), {}],
  ['no last line end', Buffer.from(plain.trim()), {}],
  ['CR alone', Buffer.from(plain.replaceAll('\n', '')), {}],
  ['semicolons', Buffer.from(plain.replaceAll(',', ';')), { delimiter: ';' }],
  ['a sep line', Buffer.from(`sep=;\r\n${plain.replaceAll(',', ';')}`), { delimiter: ';', from_line: 2 }],
  ['a title row', Buffer.from(`Sessions${','.repeat(12)}\r\n${plain}`), { from_line: 2 }],
  ['every cell quoted', Buffer.from(plain.replaceAll(',', ';').replace(/[^;\r\n]+/g, '"$&"')), { delimiter: ';' }],
  ['UTF-16 and tabs', Buffer.from(`\ufeff${plain.replaceAll(',', '\t')}`, 'utf16le'), { delimiter: '\t' }],
  ['Windows-1252', Buffer.from(plain, 'latin1'), { legacy: true }],
  ['moved and added columns', Buffer.from(moved), {}],
])('a log saved with %s keeps its bytes and gets a row in its own layout', (_, before, { legacy, ...options }) => {
  const after = appendTo(before)
  expect(after.subarray(0, before.length)).toEqual(before)
  const text = legacy ? new TextDecoder('windows-1252').decode(after) : decodeText(after)
  const rows = parse(text, { columns: true, ...options })
  expect(rows).toHaveLength(2)
  expect(rows[1]).toMatchObject(row)
})

test.each(['=1+1', '+1', '-1+2', '@SUM(A1)', ' \t=1+1', '\r\n=1+1'])('%j does not become a formula', (notes) => {
  expect(parse(appendTo(undefined, { ...row, notes }), { columns: true })[0].notes).toBe(`'${notes.trim()}`)
})

test('a file that is no session log, or has an open quote, is refused', () => {
  expect(() => appendTo('name,price\ntea,3\n')).toThrow(/no header like date,session/)
  expect(() => appendTo(`${header}\n"half a row\n`)).toThrow(/Quote Not Closed/)
})
