import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/test.ts'

/** What the real Codex answers to its editor extension's question. */
async function listedBy(home) {
  const questions = [
    { id: 1, method: 'initialize', params: { clientInfo: { name: 'test', version: '1' } } },
    { method: 'initialized' },
    { id: 2, method: 'thread/list', params: { useStateDbOnly: true } },
  ]
  const asked = home.write(join(home.root, 'asked'), questions.map((one) => `${JSON.stringify(one)}\n`).join(''))
  const answers = home.write(join(home.root, 'answers'), '')
  // The server ends with its input, so that stays open until the answer is there.
  const script = `(cat ${asked}; until grep -q '"id":2' ${answers}; do sleep 0.1; done) | codex app-server > ${answers}`
  await home.start(['/bin/sh', '-c', script]).done
  const lines = readFileSync(answers, 'utf8').trim().split('\n')
  const { result } = lines.map((line) => JSON.parse(line)).find(({ id }) => id === 2)
  return result.data.map(({ id, name }) => [id, name])
}

test("a received thread shows in Codex's own list, and can be taken out and resumed", async ({
  computer,
  newComputer,
}) => {
  const { home, agents } = await newComputer()
  const from = computer.home.repository()
  const { session: headless } = await computer.agents.run('codex', 'Add the quince discount', { cwd: from })
  const [{ file }] = await computer.home.json(['sessions'])
  const change = (who, ...args) => who.json(['sidebar', ...args, '--yes'])
  expect(await change(computer.home, 'register', headless)).toMatchObject({ changed: false, reason: 'hidden' })
  // As the terminal interface records it.
  computer.home.write(file, readFileSync(file, 'utf8').replace('"source":"exec"', '"source":"vscode"'))
  const capsule = (await computer.home.json(['export', headless, '-o', 'work.baton', '--yes'])).file

  const cwd = join(home.folder, 'shop')
  home.git(home.folder, 'clone', '-q', from, cwd)
  // Codex fills its index from the rollouts at its first start only.
  expect(await listedBy(home)).toEqual([])
  const { session } = await home.json(['import', capsule, '--cwd', cwd, '--yes'])
  expect(await listedBy(home)).toEqual([])
  await home.json(['sidebar', 'answer', '--show'])
  const listed = [[session, 'Add the quince discount']]
  expect(await listedBy(home)).toEqual(listed)
  expect(await change(home, 'register', session)).toMatchObject({ changed: false, reason: 'already-listed' })

  expect(await change(home, 'unregister', session)).toMatchObject({ changed: true })
  expect([await listedBy(home), await home.json(['sessions'])]).toMatchObject([[], [{ id: session }]])
  await home.json(['sidebar', 'undo'])
  expect(await listedBy(home)).toEqual(listed)

  await change(home, 'unregister', session)
  await home.json(['resume', session, '--no-launch'])
  await agents.run('codex', 'Carry on', { cwd, resume: session })
  expect(await agents.model.heard('Carry on')).toContain('quince discount')
  await home.json(['imports', 'undo'])
  expect(await listedBy(home)).toEqual([])
})
