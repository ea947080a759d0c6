import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { expect, test } from 'vitest'
import { testBaton } from '../testing/baton.ts'
import { agents } from './index.ts'

const fixtures = (agent) => join(import.meta.dirname, agent, 'fixtures')

async function filesOf(agent, id, ending) {
  const path = readdirSync(fixtures(agent), { recursive: true }).find((name) => name.endsWith(ending))
  const files = await (await agents[agent].files()).list({ id, file: join(fixtures(agent), path) })
  return files.map(({ role, path }) => `${role} ${path.replace(/^rollout-.{19}-/, '')}`)
}

test('Claude Code: subagents, side files, tasks, plan and file history, but not the log of model calls', async () => {
  const list = (id) => filesOf('claude-code', id, `${id}.jsonl`)
  expect(await list('d41e4ea7-93a9-4d9a-abc9-b0a186461298')).toEqual(
    expect.arrayContaining([
      'subagent agent-aaa2d3a0e1b26e662.jsonl',
      'side tool-results/bn5unu06n.txt',
      'history c202e8005f2b0146@v2',
    ]),
  )
  expect(await list('c29d98c2-bb3d-4f4f-b18b-fb8b23c59909')).toEqual(
    expect.arrayContaining(['task 1.json', 'task .highwatermark']),
  )
  expect((await list('5bf1fc5d-26b1-4740-b633-2a3e9acb7a03')).join()).not.toContain('model-calls')
  expect(await list('70947c88-9523-4e9d-b70d-96bea1a51a2f')).toContain('plan plan-how-to-add-typed-pearl.md')
})

test('Codex: a fork with the chain that it rests on, and a thread with its subagent', async () => {
  const list = (id) => filesOf('codex', id, `-${id}.jsonl`)
  expect(await list('01a2ab5f-1cce-72d1-9a15-e1a744de7486')).toEqual([
    'transcript 01a2ab5f-1cce-72d1-9a15-e1a744de7486.jsonl',
    'base 01a2ab5e-cef3-75f2-8ff3-277721410f63_01a2ab5e-fbc0-7752-8178-4352e8d6af19.jsonl',
    'base 01a2ab5e-cef3-75f2-8ff3-277721410f63.jsonl',
  ])
  expect(await list('01a2ab60-ca0d-7ca0-8d4d-ecb7b50d4f9c')).toEqual([
    'transcript 01a2ab60-ca0d-7ca0-8d4d-ecb7b50d4f9c.jsonl',
    'subagent 01a2ab60-ca67-7f70-9fd4-40caf5b12e0d.jsonl',
  ])
})

test('Gemini CLI: the chat and its subagents', async () => {
  expect(await filesOf('gemini-cli', 'a1f3db37-7aff-4140-b8ef-bbfbd037b735', '-a1f3db37.jsonl')).toEqual([
    'transcript session-2026-12-25T04-06-a1f3db37.jsonl',
    'subagent c48520df-ffa5-49ec-bf36-fe802725153f.jsonl',
  ])
})

test("OpenCode: the rows of the session and its subagents, and nothing of the database's credentials", async () => {
  const file = join(testBaton().home.folder, 'opencode.db')
  const database = new Database(file)
  database.exec(readFileSync(join(fixtures('opencode'), 'opencode.sql'), 'utf8'))
  database.exec("CREATE TABLE tokens AS SELECT 'PRIVATE' AS token; UPDATE session SET share_url = 'PRIVATE'")
  const { id, parent } = database.prepare('SELECT id, parent_id AS parent FROM session WHERE parent NOT NULL').get()
  const parts = database.prepare('SELECT count(*) FROM part WHERE session_id = ?').pluck().get(parent)
  database.close()
  const files = await (await agents.opencode.files()).list({ id: parent, file })
  expect(files.map(({ role, path }) => `${role} ${path}`)).toEqual([
    `transcript ${parent}.jsonl`,
    `subagent ${id}.jsonl`,
  ])
  const text = Buffer.concat([...files[0].read()]).toString()
  expect(text.match(/^\{"table":"part"/gm)).toHaveLength(parts)
  expect(text).not.toContain('PRIVATE')
})
