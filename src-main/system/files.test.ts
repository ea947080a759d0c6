import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { makeHome } from '../testing/home.ts'
import { temporaryName, writeFileAtomic } from './files.ts'

test('a write clears what a dead process left beside it, and nothing else', () => {
  const home = makeHome()
  onTestFinished(home.remove)
  const file = join(home.root, 'folder', 'file')
  const live = home.write(temporaryName(file), '')
  const { pid } = spawnSync(process.execPath, ['--version'], { env: home.env })
  home.write(live.replace(`.baton-${process.pid}-`, `.baton-${pid}-`), '')
  home.write(`${file}.tmp`, '')
  writeFileAtomic(file, 'new')
  expect(readdirSync(join(file, '..')).sort()).toEqual([basename(live), 'file', 'file.tmp'])
})
