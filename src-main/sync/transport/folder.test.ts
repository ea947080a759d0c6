import { readdirSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { makeHome } from '../../testing/home.ts'
import { FolderTransport } from './folder.ts'
import { formatFolder } from './transport.ts'

test('a write clears the temporary files beside it that no machine can still be writing', async () => {
  const home = makeHome()
  onTestFinished(home.remove)
  const takes = join(home.root, formatFolder, 'takes')
  home.write(join(takes, '.baton-1-recent.tmp'), '')
  for (const name of ['.baton-1-old.tmp', 'old']) utimesSync(home.write(join(takes, name), ''), 1, 1)
  await new FolderTransport({ kind: 'folder', path: home.root }).create('takes/new', Buffer.from('take'))
  expect(readdirSync(takes).sort()).toEqual(['.baton-1-recent.tmp', 'new', 'old'])
})
