import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { testBaton } from '../../src-main/testing/baton.ts'
import { colourLines } from './grammars.ts'
import { parseHunks, parsePatch, splitAtChange } from './patch.ts'

test("reads git's own patch: numbered lines, odd names, binary files and a patch inside a patch", () => {
  const { home } = testBaton()
  const cwd = home.repository('shop', { 'a b/cart.js': 'one\n-- two\nthree\n' })
  home.write(join(cwd, 'a b/cart.js'), 'one\ndiff --git a/x b/x\nthree\n')
  home.write(join(cwd, 'logo.png'), Buffer.from([0, 1, 2]))
  home.write(join(cwd, 'é.txt'), 'new\n')
  home.git(cwd, 'add', '-A')
  const patch = execFileSync('git', ['diff', '--cached', '--binary'], { cwd, env: home.env, encoding: 'utf8' })
  const [cart, logo, accented] = parsePatch(patch)
  expect(cart).toMatchObject({ path: 'a b/cart.js', added: 1, removed: 1 })
  expect(cart.lines.slice(1)).toEqual([
    { kind: 'kept', text: 'one', number: 1 },
    { kind: 'removed', text: '-- two', number: 2 },
    { kind: 'added', text: 'diff --git a/x b/x', number: 2 },
    { kind: 'kept', text: 'three', number: 3 },
  ])
  expect(logo).toMatchObject({ path: 'logo.png', lines: [{ kind: 'note', text: 'Binary file' }] })
  expect(accented.path).toBe('é.txt')
})

test('a hunk may lack numbers, and a replaced line shows which words changed', () => {
  expect(parseHunks('@@ total\n-const vat = 0.19 * net\n+const vat = rate * net\n\n-a\n+b')).toEqual([
    { kind: 'note', text: '@@ total' },
    { kind: 'removed', text: 'const vat = 0.19 * net', changed: [12, 16] },
    { kind: 'added', text: 'const vat = rate * net', changed: [12, 16] },
    { kind: 'kept', text: '' },
    { kind: 'removed', text: 'a' },
    { kind: 'added', text: 'b' },
  ])
})

test('colours keep every character, also across lines and around a change', () => {
  const code = 'const a = `one\ntwo` // 🛒\n\nreturn a'
  const lines = colourLines(code, 'ts')
  const textOf = (spans) => spans.map(({ text }) => text).join('')
  expect(lines.map(textOf).join('\n')).toBe(code)
  expect(lines[1][0]).toEqual({ text: 'two`', className: 'hljs-string' })
  expect(splitAtChange(lines[0], [3, 7]).map(textOf)).toEqual(['con', 'st a', ' = `one'])
  expect(colourLines(code, 'constructor')).toBeUndefined()
})
