import { cpSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { expect } from 'vitest'
import { agents } from '../agents/index.ts'
import { testBaton } from './baton.ts'

export const fixturesOf = (agent) => join(import.meta.dirname, '..', 'agents', agent, 'fixtures')
export const expectedOf = (agent) => JSON.parse(readFileSync(join(fixturesOf(agent), 'expected.json'), 'utf8'))

/** Puts the recorded sessions of an agent into a test home. Gives the agent's folder. */
export function installSamples(home, agent) {
  const folder = agents[agent].configFolder(home.machine)
  if (agent !== 'opencode') cpSync(fixturesOf(agent), folder, { recursive: true })
  else {
    mkdirSync(folder, { recursive: true })
    const database = new Database(join(folder, 'opencode.db'))
    database.pragma('synchronous = OFF')
    database.exec(readFileSync(join(fixturesOf(agent), 'opencode.sql'), 'utf8')).pragma('journal_mode = WAL')
    database.close()
  }
  return folder
}

/** Adds the sessions recorded from OpenCode 2 to a home's database, beside any of OpenCode 1. Gives that file. */
export function installOpenCode2Samples(home) {
  const folder = agents.opencode.configFolder(home.machine)
  mkdirSync(folder, { recursive: true })
  const database = new Database(join(folder, 'opencode.db'))
  database.exec('PRAGMA synchronous = OFF; DROP TABLE IF EXISTS session_message')
  database.exec(readFileSync(join(fixturesOf('opencode'), 'second/opencode.sql'), 'utf8')).pragma('journal_mode = WAL')
  database.close()
  return database.name
}

/** A test's Baton, and `brief(name)` for the brief of a session as it now stands on disk. */
export function readingBaton() {
  const test = testBaton()
  const { catalog } = test.baton
  return { ...test, catalog, brief: async (name) => catalog.brief(await catalog.find(name, test.home.folder)) }
}

export const textsOfKind = (brief, kind) =>
  brief.instructions.filter((one) => one.kind === kind).map(({ text }) => text)

/** Holds a brief to a recorded session's entry in `expected.json`. */
export function expectSample(brief, expected) {
  const outcomes = { true: 'failed', false: 'passed', null: expect.any(String) }
  expect(textsOfKind(brief, 'prompt')).toEqual(expected.instructions)
  expect(textsOfKind(brief, 'shell')).toEqual((expected.userCommands ?? []).map(({ command }) => command))
  expect(brief.instructions).toHaveLength(expected.instructions.length + (expected.userCommands?.length ?? 0))
  expect(brief.todos.filter(({ status }) => status !== 'completed').map(({ text }) => text)).toEqual(expected.openTodos)
  expect(brief.subagents.flatMap(({ filesChanged }) => filesChanged)).toEqual(expected.filesChangedBySubagents ?? [])
  expect(brief.ending.kind === 'usage-limit').toBe(expected.endedBy === 'usage limit')
  expect(brief).toMatchObject({
    cwd: expected.cwd,
    filesChanged: expected.filesChanged,
    commands: expected.commands.map(({ command, failed }) => ({ command, outcome: outcomes[failed] })),
    compactions: expected.compactions,
    skippedLines: 0,
    ...(expected.title && { title: expected.title }),
  })
}

/** A file of JSON lines as editors, formatters and Windows save it. */
export const resavings = {
  'a byte order mark and CRLF': (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
  'blank lines and no last newline': (text) => `\n${text.replaceAll('\n', '\n\n').trimEnd()}`,
  'UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  indentation: (text) => text.replace(/^.+$/gm, (line) => JSON.stringify(JSON.parse(line), null, 2)),
}
