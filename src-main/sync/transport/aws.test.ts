import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { makeHome } from '../../testing/home.ts'
import { credentialsFor, s3Target } from './aws.ts'

const stray = { AWS_ACCESS_KEY_ID: 'stray', AWS_SECRET_ACCESS_KEY: 'dummy', AWS_SESSION_TOKEN: 'dummy' }

function keyUsed(atSetUp, later) {
  const home = makeHome()
  onTestFinished(home.remove)
  const profile = (name) => `[${name}]\naws_access_key_id = ${name}\naws_secret_access_key = dummy\n`
  home.write(join(home.folder, '.aws/credentials'), profile('default') + profile('work'))
  const machineWith = (env) => ({ ...home.machine, env: { ...home.env, ...env } })
  return credentialsFor(machineWith(later), s3Target(machineWith(atSetUp), 's3://team')).accessKeyId
}

test("a remembered profile wins over the keys in an agent's environment", () => {
  expect(keyUsed({ AWS_PROFILE: 'work' }, stray)).toBe('work')
  expect(keyUsed({}, stray)).toBe('default')
  expect(() => keyUsed({ AWS_PROFILE: 'keyless' }, stray)).toThrow('There are no keys')
})

test('a store that was set up with variables goes on using them', () => {
  expect(keyUsed(stray, stray)).toBe('stray')
  const named = { ...stray, AWS_PROFILE: 'keyless' }
  expect(keyUsed(named, named)).toBe('stray')
})
