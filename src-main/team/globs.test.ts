import * as fc from 'fast-check'
import picomatch from 'picomatch'
import { expect, test } from 'vitest'
import { isTooComplex, matches, overlap } from './globs.ts'

test.each([
  ['src/**', 'src/cart/*.ts', true],
  ['src/*.ts', 'src/cart.*', true],
  ['**/*.test.ts', 'src/**', true],
  ['src/{a,b}/**', 'src/b/x.ts', true],
  ['app/[id]/page.tsx', 'app/*/page.tsx', true],
  ['src/[ab].ts', 'src/a.ts', true],
  ['src/*.ts', 'src/*.css', false],
  ['src/*.ts', '**/*.css', false],
  ['src/*', 'src/a/b.ts', false],
  ['src/cart/**', 'src/cart-old/**', false],
  ['src/[!a].ts', 'src/a.ts', false],
])('%s and %s overlap: %s', (a, b, expected) => {
  expect([overlap(a, b), overlap(b, a)]).toEqual([expected, expected])
})

test('brackets and stars in a file name are only characters', () => {
  expect(matches('app/[id]/page.tsx', 'app/[id]/page.tsx')).toBe(true)
  expect(matches('src/a.ts', 'src/*.ts')).toBe(false)
})

const segments = (...parts) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 3 }).map((list) => list.join('/'))
const pattern = segments('a', 'b', 'ab', '*', 'a*', '*b', '?', '{a,ab}', '**').filter((text) => !text.endsWith('**'))
const names = ['a', 'b', 'ab', 'ba']

test('a path matches as it does for picomatch, and patterns that share a path overlap', async () => {
  await fc.assert(
    fc.property(pattern, pattern, segments(...names), (a, b, path) => {
      expect(matches(a, path)).toBe(picomatch.isMatch(path, a))
      if (matches(a, path) && matches(b, path)) expect(overlap(a, b)).toBe(true)
    }),
    { seed: 1, numRuns: 2000 },
  )
})

test('a pattern of many stars is decided without backtracking for ever', () => {
  expect(overlap(`${'*a'.repeat(200)}b`, `${'a*'.repeat(200)}c`)).toBe(false)
})

test('nested braces count toward the limit, and a stored claim past it covers its folder', () => {
  const nested = '{{a,b},c,d,e,f,g,h}'
  expect([2, 3, 50].map((times) => isTooComplex(nested.repeat(times)))).toEqual([false, true, true])
  expect(['{a,b}'.repeat(8), '{a,a}'.repeat(200), '*a'.repeat(600)].map(isTooComplex)).toEqual([false, false, true])
  expect(['src/b.ts', 'src/c.ts', 'src/d.ts'].map((path) => matches('src/{{a,b},c}.ts', path))).toEqual([
    true,
    true,
    false,
  ])
  expect(['src/x/y', 'docs/y'].map((path) => matches(`src/${nested.repeat(6)}`, path))).toEqual([true, false])
})
