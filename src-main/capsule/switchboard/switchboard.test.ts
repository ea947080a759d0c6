import { cpSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { inflateSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { projectFolder } from '../../agents/claude-code/config.ts'
import { filesIn, twoMachines } from '../../testing/capsule.ts'
import { codexSession } from '../../testing/codex-session.ts'
import { parseSpilling, spillFile } from './spill.ts'

const id = '7c1e4a52-9b3d-4f60-8a27-5d0c6e91b4f3'
const fixture = (name) => join(import.meta.dirname, 'fixtures', name)
const text = readFileSync(fixture('session-7c1e4a52.capsule.json'), 'utf8')
const source = filesIn(fixture('source'))
const transcript = readFileSync(fixture(`source/${id}.jsonl`), 'utf8')

const withFiles = (change) => JSON.stringify({ ...JSON.parse(text), files: JSON.parse(text).files.map(change) })
const plain = ({ encoding, data, ...file }) => ({
  ...file,
  data: inflateSync(Buffer.from(data, 'base64')).toString('base64'),
})

test.each([
  ['a capsule', text],
  ["the viewer's envelope", readFileSync(fixture(`sessions-${id}.json`))],
  ['plain base64', withFiles(plain)],
  [
    'a BOM, CRLF and escaped slashes',
    `\ufeff\r\n${JSON.stringify(JSON.parse(text), null, 4).replaceAll('\n', '\r\n').replaceAll('/', '\\/')}`,
  ],
  ['UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
])('%s gives the files that were packed', async (_, content) => {
  const { b } = twoMachines()
  const { session, launch, format } = await b.take(b.home.write(join(b.home.root, 'capsule (1).txt'), content))
  expect([session, launch.cwd, format]).toEqual([id, b.cwd, 'switchboard'])
  const folder = projectFolder(b.home.machine, b.cwd)
  expect(filesIn(folder)).toEqual({ ...source, [`${id}.jsonl`]: expect.any(String) })
  const moved = JSON.stringify({ type: 'relocated', sessionId: id, relocatedCwd: b.cwd })
  expect(readFileSync(join(folder, `${id}.jsonl`), 'utf8')).toBe(`${transcript}${moved}\n`)
})

test('the preview has a brief, and says what stayed behind', async () => {
  const { b } = twoMachines()
  const preview = await b.run('import', { file: fixture('session-7c1e4a52.no-subagents.capsule.json'), dryRun: true })
  expect(preview).toMatchObject({ omittedSubagentFiles: 2, refusal: { code: 'no-folder' } })
  expect(preview.text).toContain('Cart totals are one cent off')
})

test('an export has the fields and files that Switchboard itself wrote', async () => {
  const { a } = twoMachines()
  cpSync(fixture('source'), projectFolder(a.home.machine, '/home/dev/projects/shop'), { recursive: true })
  const unpacked = (json) => ({
    ...json,
    exported_at: '',
    files: json.files.map((file) => ({ ...file, ...plain(file) })),
  })
  for (const [name, subagents] of [
    ['capsule', true],
    ['no-subagents.capsule', false],
  ]) {
    const ours = readFileSync(await a.send(id, { format: 'switchboard', subagents }), 'utf8')
    expect(JSON.parse(ours).exported_at).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/)
    expect(unpacked(JSON.parse(ours))).toEqual(
      unpacked(JSON.parse(readFileSync(fixture(`session-7c1e4a52.${name}.json`), 'utf8'))),
    )
  }
  const codex = codexSession(a.home, { cwd: a.cwd }).prompt('Hello').reply('Hi')
  await expect(a.send(codex.id, { format: 'switchboard' })).rejects.toThrow('only Claude Code sessions')
})

test('a session that goes through Switchboard and back is fast-forwarded', async () => {
  const { a, b } = twoMachines()
  const { id } = a.claude().prompt('Un café ☕').reply('Oui.')
  await b.take(await a.send(id, { format: 'switchboard' }))
  b.claude(id).prompt('Deux.').reply('Bien.')
  expect((await a.take(await b.send(id, { format: 'switchboard' }))).relation).toBe('ahead')
  expect(await a.instructions(id)).toEqual(['Un café ☕', 'Deux.'])
})

test('each kind of bad input is named, and nothing is installed', async () => {
  const { b } = twoMachines()
  const last = (fields) => withFiles((file, at) => (at === 2 ? { ...file, ...fields } : file))
  const before = b.files()
  for (const [content, message] of [
    [text.slice(0, -300), /truncated/],
    [text.replace('"files"', ',"files"'), /not valid JSON/],
    [text.replace('"capsule_version":1', '"capsule_version":2'), /version 2/],
    [text.replace('claude-code', 'cursor'), /"cursor"/],
    ['{"t":"session-handoff/1"}', /holds no session/],
    [last({ sha256: '0'.repeat(64) }), /does not match its hash/],
    [last({ bytes: 3 }), /larger than it says/],
    [last({ bytes: 2 ** 29 }), /256 MiB/],
    [last({ data: 'AAAA' }), /does not unpack/],
    [last({ encoding: 'gzip' }), /encoding is not valid/],
    [last({ relative_destination: 'memory/MEMORY.md' }), /outside its session/],
    [last({ relative_destination: `${id}/../../../settings.json` }), /leads out/],
    [last({ relative_destination: `${id}/tool-results/aux` }), /Windows reserves/],
  ]) {
    await expect.soft(b.take(b.home.write(join(b.home.root, 'bad.json'), content))).rejects.toThrow(message)
  }
  expect(b.files()).toEqual(before)
})

test('data is read alike wherever the stream is split', async () => {
  const { b } = twoMachines()
  const bytes = Buffer.from(`{"note":"é \\"data\\":\\" ${'x'.repeat(70)}","data" : "\\/\\u002B8A\\nYWI=","after":1}`)
  for (let at = 1; at < bytes.length; at++) {
    const folder = dirname(b.home.write(join(b.home.root, `split-${at}`, 'keep'), ''))
    const pieces = (async function* () {
      yield* [bytes.subarray(0, at), bytes.subarray(at)]
    })()
    expect(await parseSpilling(pieces, folder)).toEqual({ ...JSON.parse(String(bytes)), data: 1 })
    expect(readFileSync(spillFile(folder, 1), 'base64')).toBe('/+8AYWI=')
  }
})
