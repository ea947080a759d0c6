import { expect, onTestFinished, test } from 'vitest'
import { makeHome } from './home.ts'
import { startSshd } from './sshd.ts'

test('ssh in a test reaches only a throwaway home, by the name that was admitted', { tags: ['programs'] }, async () => {
  const [near, far] = [makeHome(), makeHome()]
  const sshd = await startSshd(far)
  onTestFinished(async () => {
    await sshd.remove()
    for (const home of [near, far]) home.remove()
  })
  const ssh = (...args) => near.start(['ssh', ...args]).done
  expect((await ssh('devbox', 'true')).stderr).toBe('This home has no ssh.\n')

  sshd.admit(near)
  expect((await ssh('devbox', 'pwd; echo "$HOME $SSH_CONNECTION"')).stdout).toBe(`${far.folder}\n${far.folder} \n`)
  expect((await ssh('other', 'true')).code).toBe(255)
  for (const name of ['devbox', 'other']) {
    expect((await ssh('-G', name)).stdout).toContain('hostname 127.0.0.1\n')
    expect((await ssh('-G', name)).stdout).not.toMatch(/\/\.ssh\//)
  }
})
