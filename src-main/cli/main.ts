#!/usr/bin/env node
import * as nodeModule from 'node:module'
import { argumentsVariable } from '../system/detach.ts'

// Checked before anything else loads: on an older Node the SQLite binding crashes without a word.
const [major = 0, minor = 0] = process.versions.node.split('.').map(Number)
if (major < 24 && !(major === 22 && minor >= 21)) {
  process.stderr.write(
    `baton: needs Node.js 24 or newer, or 22.21 or a later 22, and this is ${process.version}. See https://nodejs.org\n`,
  )
  process.exit(1)
}

nodeModule.enableCompileCache()

// The shim sets it. Left in a terminal that Baton opens, it would break every Electron program started there.
delete process.env.ELECTRON_RUN_AS_NODE

async function main(args: string[]): Promise<void> {
  const [command, agent = '-'] = args
  // A hook runs before every edit, and has no time to load the commands.
  if (command === 'hook' && !agent.startsWith('-')) return (await import('../hooks/run.ts')).runHook(agent)
  process.exitCode = await (await import('./run.ts')).run(args)
}

// On Windows they may come as JSON, which no shell's quoting can change.
const passed = process.env[argumentsVariable]
delete process.env[argumentsVariable]

void main(passed ? JSON.parse(passed) : process.argv.slice(2))
