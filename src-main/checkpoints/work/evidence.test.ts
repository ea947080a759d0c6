import { expect, test } from 'vitest'
import { deletedByPatch } from '../../agents/patch.ts'
import { evidenceOf } from './evidence.ts'

function removedBy(call) {
  const calls = [{ cwd: '/shop', time: 1, outcome: 'passed', ...call }]
  const { touched } = evidenceOf({ calls, writes: [], startedAt: 0, endedAt: 2 })
  return touched.flatMap(({ file, removed }) => (removed ? file : []))
}

test.each([
  ['rm -rf build Makefile', ['/shop/build', '/shop/Makefile']],
  ['cd src && mv a.js b.js', ['/shop/src/a.js']],
  ['git restore --source HEAD a.js', ['/shop/a.js']],
  ['git checkout main -- Makefile', ['/shop/Makefile']],
  ['git rm -q a.js', ['/shop/a.js']],
  ['git rm --cached a.js', []],
  ['git restore --staged a.js', []],
  ['git clean -fdn src', []],
  ['git checkout feature', []],
  ['git -C ../other rm a.js', []],
  ['git stash -u', []],
  ['echo "rm a.js"', []],
])('`%s` removes %j', (command, files) => {
  expect(removedBy({ command })).toEqual(files)
})

test('a patch removes what it deletes or moves, and a call that failed removes nothing', () => {
  const patch = '*** Delete File: a.js\n*** Update File: b.js\n*** Move to: c.js\n*** Update File: d.js\n@@'
  expect(removedBy({ files: [], deletes: deletedByPatch(patch) })).toEqual(['/shop/a.js', '/shop/b.js'])
  expect(removedBy({ command: 'rm a.js', outcome: 'failed' })).toEqual([])
})
