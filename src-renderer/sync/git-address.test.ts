import { expect, test } from 'vitest'
import { gitTargetOf } from './git-address.ts'

test.each([
  [' git@github.com:me/sync.git ', 'git+ssh://git@github.com/me/sync.git'],
  ['me@devbox:sync.git', 'git+ssh://me@devbox/~/sync.git'],
  ['devbox:/srv/sync.git', 'git+ssh://devbox/srv/sync.git'],
  ['https://host:8443/me/sync', 'git+https://host:8443/me/sync'],
  ['git+ssh://git@host/me/sync', 'git+ssh://git@host/me/sync'],
])('%j names the store %s', (address, target) => expect(gitTargetOf(address)).toBe(target))
