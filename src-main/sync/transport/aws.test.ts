import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { makeHome } from '../../testing/home.ts'
import { readCredentials, readS3Target } from './aws.ts'

const stray = { AWS_ACCESS_KEY_ID: 'stray', AWS_SECRET_ACCESS_KEY: 'dummy', AWS_SESSION_TOKEN: 'dummy' }

const profile = (name) => `[${name}]\naws_access_key_id = ${name}\naws_secret_access_key = dummy\n`
const both = profile('default') + profile('work')

async function keyUsed(atSetUp, later, saved = both) {
  const home = makeHome()
  onTestFinished(home.remove)
  home.write(join(home.folder, '.aws/credentials'), saved)
  const machineWith = (env) => ({ ...home.machine, env: { ...home.env, ...env } })
  return (await readCredentials(machineWith(later), await readS3Target(machineWith(atSetUp), 's3://team'))).accessKeyId
}

test("a remembered profile wins over the keys in an agent's environment", async () => {
  expect(await keyUsed({ AWS_PROFILE: 'work' }, stray)).toBe('work')
  expect(await keyUsed({}, stray)).toBe('default')
  await expect(keyUsed({ AWS_PROFILE: 'keyless' }, stray)).rejects.toThrow('There are no keys')
})

test('a store that was set up with variables goes on using them', async () => {
  expect(await keyUsed(stray, stray)).toBe('stray')
  const named = { ...stray, AWS_PROFILE: 'keyless' }
  expect(await keyUsed(named, named)).toBe('stray')
})

test.each([
  ['comments and blanks', `# keys\n\n${both.replaceAll('\n', '  ; a note\n\n')}`],
  ['keys in capitals', both.replace(/aws_\w+/g, (key) => key.toUpperCase())],
])('a credentials file saved with %s gives the same keys', async (_, saved) => {
  expect(await keyUsed({}, {}, saved)).toBe('default')
  expect(await keyUsed({ AWS_PROFILE: 'work' }, {}, saved)).toBe('work')
})
