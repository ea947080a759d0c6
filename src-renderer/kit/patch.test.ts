import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { testBaton } from '../../src-main/testing/baton.ts'
import { parsePatch } from './patch.ts'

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
