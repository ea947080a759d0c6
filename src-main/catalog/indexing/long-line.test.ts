import { expect, test } from 'vitest'
import { programFile } from '../../system/programs.ts'
import { testBaton } from '../../testing/baton.ts'
import { claudeSession } from '../../testing/claude-session.ts'

const caps = {
  "Node's heap": [process.execPath, '--max-old-space-size=200'],
  // macOS does not enforce this one.
  ...(process.platform === 'linux' && {
    ulimit: ['/bin/sh', '-c', 'ulimit -d 716800; exec "$@"', 'sh', process.execPath],
  }),
}

test.each(Object.keys(caps))('a line that does not fit under %s is skipped and counted', async (cap) => {
  const { home } = testBaton()
  const { id } = claudeSession(home, { cwd: home.folder }).prompt('Before.').prompt('a'.repeat(60e6)).prompt('After.')
  const { stdout } = await home.start([...caps[cap], programFile('cli'), 'brief', id, '--json']).done
  expect(JSON.parse(stdout)).toMatchObject({ skippedLines: 1, instructions: [{ text: 'Before.' }, { text: 'After.' }] })
})
