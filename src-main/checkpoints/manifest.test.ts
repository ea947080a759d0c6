import { expect, test } from 'vitest'
import { manifestWith } from '../testing/work.ts'
import { parseManifest, parseStoredManifest } from './manifest.ts'

const transcript = { role: 'transcript', path: 'transcript/a.jsonl', bytes: 0 }
const withFiles = (...files) => manifestWith({ files: [transcript, ...files] })
const side = (name, bytes = 0) => ({ role: 'side', path: `side/${name}`, bytes })
const withChange = (change) =>
  manifestWith({ work: { git: null, folder: '', omitted: [], supersedes: [], changes: [change] } })

test.each([
  '../up',
  '/root',
  'a//b',
  'a/./b',
  'C:/x',
  'a\\b',
  'a\0',
  '.git/config',
  'x/.GIT./y',
  'GIT~1/x',
  '.g\u200cit/x',
  '.git::$INDEX_ALLOCATION/x',
])('refuses the path %j', (path) => {
  expect(() => parseManifest(withChange({ path, file: null, index: 'head' }))).toThrow('leads out')
  expect(() => parseManifest(withFiles(side(path)))).toThrow('cannot be used')
})

test.each([
  ['a newer format', manifestWith({ version: 3 }), 'newer release'],
  ['no transcript', manifestWith({ files: [] }), 'one transcript'],
  ['an id that is a path', manifestWith({ nativeId: '../x' }), 'nativeId'],
  ['a file outside its role', withFiles({ role: 'side', path: 'memory/a', bytes: 0 }), 'not in its role'],
  ['a device name', withFiles(side('aux.txt')), 'Windows'],
  ['a file twice', withFiles(side('a'), side('a')), 'twice'],
  ['a file that is also a folder', withFiles(side('a'), side('a/b')), 'both a file and a folder'],
  ['over 8 GB', withFiles(side('a', 9e9)), '8 GB'],
  ['a change without its bytes', withChange({ path: 'a', file: 'file', index: 'head' }), 'work/a is missing'],
  ['no object at all', null, 'cannot be used'],
])('refuses %s', (_, manifest, cause) => {
  expect(() => parseManifest(manifest)).toThrow(cause)
})

test('refuses chunks that do not add up to their file', () => {
  const files = [{ ...transcript, bytes: 2, chunks: [{ hash: '0'.repeat(64), size: 1 }] }]
  expect(() => parseStoredManifest(manifestWith({ files }))).toThrow('sum of its chunks')
})

test('drops fields that a later release may add', () => {
  const manifest = withFiles(side('.gitignore'), side('a b/é.txt'))
  expect(parseManifest({ ...manifest, later: true })).toEqual(manifest)
})
