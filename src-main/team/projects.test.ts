import { join } from 'node:path'
import { expect, test } from 'vitest'
import { testBaton } from '../testing/baton.ts'
import { ensureProject, plainRemote } from './projects.ts'

test.each([
  'git@example.com:Acme/shop.git',
  'https://user:secret@example.com/acme/shop/',
  'ssh://git@example.com:2222/acme/shop.git',
])('%s has one spelling, without credentials', (url) => {
  expect(plainRemote(url)).toBe('example.com/acme/shop')
})

test('worktrees, subfolders and clones are one project; a repository from the same template is another', () => {
  const { home, baton } = testBaton()
  const shop = home.repository('shop', { 'src/a.ts': '' })
  const at = (name) => join(home.folder, name)
  home.git(shop, 'worktree', 'add', '-q', at('tree'))
  for (const name of ['clone', 'template']) home.git(shop, 'clone', '-q', shop, at(name))
  home.git(shop, 'remote', 'add', 'origin', 'git@example.com:acme/shop.git')
  home.git(at('template'), 'remote', 'set-url', 'origin', 'git@example.com:acme/blog.git')
  const [first, ...others] = ['shop', 'shop/src', 'tree', 'clone', 'template'].map(
    (name) => ensureProject(baton.store, at(name)).id,
  )
  expect(others.map((id) => id === first)).toEqual([true, true, true, false])
})
