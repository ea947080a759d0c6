import { join } from 'node:path'
import { expect, test } from 'vitest'
import { testBaton } from '../../testing/baton.ts'
import { files } from './files.ts'

test("a session's files include the one that a resume made, and no other session's", async () => {
  const { home } = testBaton()
  const names = ['session-1-aaaaaaaa.jsonl', 'session-2-aaaaaaaa.jsonl', 'session-3-bbbbbbbb.jsonl']
  const [file] = names.map((name) => home.write(join(home.folder, 'chats', name), '{}\n'))
  expect((await files.list({ id: 'aaaaaaaa-1234', file })).map(({ path }) => path)).toEqual(names.slice(0, 2))
})
