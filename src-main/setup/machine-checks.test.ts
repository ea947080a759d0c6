import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { testBaton } from '../testing/baton.ts'
import { checkGit } from './machine-checks.ts'

test.each([
  ['git version 2.9.5', 'problem'],
  ['git version 2.30.0', 'ok'],
  ['git version 2.39.5 (Apple Git-154)', 'ok'],
  ['git version 2.100.0.windows.1', 'ok'],
  ['', 'problem'],
])('doctor on "%s": %s', (printed, level) => {
  const { home } = testBaton()
  if (printed) chmodSync(home.write(join(home.root, 'git'), `#!/bin/sh\necho '${printed}'\n`), 0o700)
  expect(checkGit({ ...home.machine, env: { ...home.env, PATH: home.root } }).level).toBe(level)
})
