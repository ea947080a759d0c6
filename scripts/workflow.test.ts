/** @module-tag programs */

import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { packageRoot } from '../src-main/system/programs.ts'
import { makeHome } from '../src-main/testing/home.ts'

test('the workflow passes actionlint', async () => {
  const home = makeHome()
  onTestFinished(home.remove)
  const argv = ['actionlint', join(packageRoot, '.github/workflows/ci.yml')]
  expect(await home.start(argv, { env: { PATH: process.env.PATH } }).done).toEqual({ code: 0, stdout: '', stderr: '' })
})
