import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { claudeCode } from '../agents/claude-code/index.ts'
import { Script, type ScriptOptions } from '../agents/claude-code/script.ts'
import { processStart } from '../system/processes.ts'
import { assertThrowaway } from './home.ts'

/** A Claude Code session in a test home. Each step is appended to its transcript at once. */
export function claudeSession(home, options: ScriptOptions) {
  assertThrowaway(home.env)
  return new Script(home.machine, options)
}

let marks = 0

/** Registers a process for the session as Claude Code does: this one, or for `killed` one that is gone. Gives the file. */
export function markProcess(home, { id, cwd }, status: 'busy' | 'idle' | 'killed') {
  const procStart = status === 'killed' ? '1' : processStart(home.machine, process.pid)
  const mark = { pid: process.pid, procStart, sessionId: id, cwd, status: status === 'killed' ? 'busy' : status }
  return home.write(join(claudeCode.configFolder(home.machine), 'sessions', `${++marks}.json`), JSON.stringify(mark))
}

const samples = join(import.meta.dirname, '..', 'agents', 'claude-code', 'fixtures')

/** Copies sessions recorded from the real Claude Code into a test home. Gives what each is known to hold, by id. */
export function claudeSamples(home) {
  assertThrowaway(home.env)
  cpSync(samples, claudeCode.configFolder(home.machine), { recursive: true })
  return JSON.parse(readFileSync(join(samples, 'expected.json'), 'utf8'))
}
