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

/** Only resolves the configuration: no request is made. */
async function endpointFor(config, env = {}) {
  const home = makeHome()
  onTestFinished(home.remove)
  home.write(join(home.folder, '.aws/config'), config)
  return (await readS3Target({ ...home.machine, env: { ...home.env, ...env } }, 's3://team')).endpoint
}

const local = (port) => `http://127.0.0.1:${port}`
const services = `[services own]\ndynamodb =\n  endpoint_url = ${local(9)}\ns3 =\n  endpoint_url = ${local(1)}\n`

test.each([
  ['a services section', `[default]\nservices = own\n${services}`, {}, 1],
  ['that, before the profile', `[default]\nservices = own\nendpoint_url = ${local(2)}\n${services}`, {}, 1],
  ['that, with keys in variables', `[default]\nservices = own\n${services}`, stray, 1],
  ["a named profile's", `${services}[profile work]\nservices = own\n`, { AWS_PROFILE: 'work' }, 1],
  ['one named the older way', `${services}[profile work]\nservices = own\n`, { AWS_DEFAULT_PROFILE: 'work' }, 1],
  [
    'the profile, where the section has none for S3',
    `[default]\nservices = own\nendpoint_url = ${local(2)}\n${services.split('s3')[0]}`,
    {},
    2,
  ],
  ["the profile's own s3 part", `[default]\ns3 =\n  endpoint_url = ${local(3)}\n`, {}, 3],
  ['a variable, before all', `[default]\nservices = own\n${services}`, { AWS_ENDPOINT_URL: local(4) }, 4],
])('the endpoint comes from %s', async (_, config, env, port) => {
  expect(await endpointFor(config, env)).toBe(local(port))
})

test('a services section that is missing is refused, since requests would go to Amazon', async () => {
  await expect(endpointFor(`[default]\nservices = mistyped\n${services}`)).rejects.toThrow('[services mistyped]')
})
