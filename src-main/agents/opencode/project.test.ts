import { hash } from 'node:crypto'
import { expect, onTestFinished, test } from 'vitest'
import { makeHome } from '../../testing/home.ts'
import { readProjectRow } from './project.ts'

test('a project is known by its remote however that is spelled, else by its root commit', () => {
  const home = makeHome()
  onTestFinished(home.remove)
  const cwd = home.repository()
  const idAt = (folder) => readProjectRow(home.machine, folder).id
  expect([idAt(home.folder), idAt(cwd)]).toEqual(['global', home.git(cwd, 'rev-parse', 'HEAD')])
  for (const url of ['git@Example.com:Sam/shop.git', 'https://example.com/Sam/shop/']) {
    home.git(cwd, 'config', 'remote.origin.url', url)
    expect(idAt(cwd)).toBe(hash('sha1', 'git-remote:example.com/Sam/shop'))
  }
})
