import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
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
