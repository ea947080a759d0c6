import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { claudeCode } from '../agents/claude-code/index.ts'
import { Script, type ScriptOptions } from '../agents/claude-code/script.ts'

import { assertThrowaway } from './home.ts'

/** A Claude Code session in a test home. Each step is appended to its transcript at once. */
export function claudeSession(home, options: ScriptOptions) {
  assertThrowaway(home.env)
  return new Script(home.machine, options)
}

/** Registers a process for any session, as `Script.mark` does. Gives the file, whose removal ends the session. */
export function markProcess(home, { id, cwd }, status: 'busy' | 'idle' | 'killed') {
  return claudeSession(home, { id, cwd }).mark(status).markFile
}

const samples = join(import.meta.dirname, '..', 'agents', 'claude-code', 'fixtures')

/** Copies sessions recorded from the real Claude Code into a test home. Gives what each is known to hold, by id. */
export function claudeSamples(home) {
  assertThrowaway(home.env)
  cpSync(samples, claudeCode.configFolder(home.machine), { recursive: true })
  return JSON.parse(readFileSync(join(samples, 'expected.json'), 'utf8'))
}
