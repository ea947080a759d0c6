// agent.mjs PROGRAM ARGUMENT...: stands in for an agent that Baton starts. It answers its prompt in the session named.
import { globSync } from 'node:fs'
import { join } from 'node:path'
import { Script } from '../../src-main/agents/claude-code/script.ts'
import { thisMachine } from '../../src-main/system/machine.ts'
import { codexSession } from '../../src-main/testing/codex-session.ts'

const [program, _resume, id, ...rest] = process.argv.slice(2)
const [cwd, folder] = [process.cwd(), process.env.HOME]
const home = { env: process.env, folder, machine: thisMachine() }
const session =
  program === 'codex'
    ? codexSession(home, { cwd, id, written: globSync(join(folder, `.codex/sessions/**/*${id}.jsonl`))[0] })
    : new Script(home.machine, { cwd, id })
session.prompt(rest.at(-1)).reply('Understood.')
