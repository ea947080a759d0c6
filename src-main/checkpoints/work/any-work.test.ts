import { chmodSync, existsSync, lstatSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { testBaton } from '../../testing/baton.ts'
import { checkoutOf, snapshotOfWork } from '../../testing/work.ts'
import { applyWork } from './apply.ts'
import { planWork } from './plan.ts'
import { foldersAbove } from './tree.ts'
import { undoWork } from './undo.ts'

const action = fc.record({
  verb: fc.constantFrom('write', 'write', 'write', 'remove', 'chmod', 'stage', 'stage', 'commit'),
  path: fc.constantFrom('a', 'a/inner', 'b', 'dir', 'dir/c', 'dir/new', 'new'),
  text: fc.constantFrom('one', 'two', ''),
})

function act(home, cwd, { verb, path, text }) {
  const file = join(cwd, path)
  const isFile = (name) => existsSync(join(cwd, name)) && lstatSync(join(cwd, name)).isFile()
  if (verb === 'write' || verb === 'remove') {
    for (const folder of foldersAbove(path)) if (isFile(folder)) rmSync(join(cwd, folder))
    rmSync(file, { recursive: true, force: true })
  }
  if (verb === 'write') home.write(file, text)
  if (verb === 'chmod' && isFile(path)) chmodSync(file, 0o755)
  if (verb === 'stage') home.git(cwd, 'add', '-A')
  if (verb === 'commit') home.git(cwd, 'commit', '-qm', `Change ${path}`, '--allow-empty')
}

test('whatever was done before and after a checkpoint, restoring gives it back, and undo gives back the rest', async () => {
  const { home, baton } = testBaton()
  let runs = 0
  const actions = fc.array(action, { minLength: 2, maxLength: 7 })
  const property = fc.asyncProperty(actions, actions, async (earlier, later) => {
    const cwd = home.repository(`shop${++runs}`, { a: 'a', b: 'b', 'dir/c': 'c' })
    for (const step of earlier) act(home, cwd, step)
    const [snapshot, then] = [await snapshotOfWork(baton, cwd), checkoutOf(home, cwd)]
    for (const step of later) act(home, cwd, step)
    const now = checkoutOf(home, cwd)
    const plan = await planWork(baton, snapshot, { cwd, restoring: { own: 'all', others: new Set() } })
    await applyWork(baton, snapshot, plan, 'undo')
    expect(checkoutOf(home, plan.cwd)).toEqual(then)
    await undoWork(baton, 'undo')
    expect(checkoutOf(home, cwd)).toEqual(now)
  })
  await fc.assert(property, { seed: 7, numRuns: 8 })
})
