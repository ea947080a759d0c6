import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { redact } from '../system/secrets/redact.ts'
import { twoMachines } from '../testing/capsule.ts'

/** Replacing a file needs the person's say, which is asked between the two readings. */
function exportWhile(machine, session, change) {
  const output = machine.home.write(join(machine.home.root, 'out.baton'), 'before')
  return { output, done: machine.run('export', { session: session.id, output }, { confirm: async () => change() }) }
}

test('a session that goes on during its export is exported as it stood', async () => {
  const { a, b } = twoMachines()
  const session = a.claude().prompt('First')
  const { output, done } = exportWhile(a, session, () => session.prompt('Second'))
  await done
  expect(await b.instructions((await b.take(output)).session)).toEqual(['First'])
})

test('a transcript that is rewritten during its export is refused, and nothing is written', async () => {
  const { a } = twoMachines()
  const session = a.claude().prompt('First')
  const rewrite = () => writeFileSync(session.file, readFileSync(session.file, 'utf8').replace('First', 'Other'))
  const { output, done } = exportWhile(a, session, rewrite)
  await expect(done).rejects.toThrow('changed during the export')
  expect(readFileSync(output, 'utf8')).toBe('before')
})

test.each([
  'mysql -u root -p% shop',
  'curl -H "Accept: text/plain" -u admin:% https://example.com',
  'deploy Zx81kQpL%m2vB7hTy5RwQ0aNc',
])('asks before it writes unsealed what a packet redacts: %s', async (template) => {
  const { a } = twoMachines()
  const command = template.replace('%', 'k3Xq9Tz2')
  expect(redact(command)).not.toContain('k3Xq9Tz2')
  const output = join(a.home.root, 'out.baton')
  const { id } = a.claude().prompt('Go').command(command)
  await expect(a.run('export', { session: id, output })).rejects.toThrow(/likely secret.*transcript/s)
  expect(existsSync(output)).toBe(false)
})

test('names everything that it left out, however long the list', async () => {
  const { a } = twoMachines()
  const session = a.claude().prompt('Go')
  const secrets = Array.from({ length: 45 }, (_, index) => `key-${index}.pem`)
  for (const name of secrets) a.home.write(join(session.cwd, name), '')
  const input = { session: session.id, output: join(a.home.root, 'out'), yes: true }
  const { leftOut, text } = await a.run('export', input)
  expect(leftOut.map(({ path }) => path)).toEqual(secrets.toSorted())
  for (const name of secrets) expect(text).toContain(name)
  expect((await a.run('export', { ...input, format: 'switchboard' })).text).toContain(
    'uncommitted work (not in this format)',
  )
})
