import { type Command, CommanderError, Option } from 'commander'
import manifest from '../../package.json' with { type: 'json' }
import type { Launch } from '../agents/agent.ts'
import type { Operations } from '../api/define-operation.ts'
import { performFrom } from '../api/perform.ts'
import { openBaton } from '../catalog/baton.ts'
import { refreshShim } from '../setup/refresh-shim.ts'
import { codeOf, messageOf, UsageError } from '../system/errors.ts'
import { thisMachine } from '../system/machine.ts'
import { limitOldMemory, limitYoungMemory } from '../system/v8-flags.ts'
import { identifyShellCaller } from './caller.ts'
import { buildProgram, loadOperations, type Perform } from './commands.ts'
import { overview } from './help.ts'
import { allowForSandbox } from './sandbox.ts'
import { askSecret, askToChoose, askToConfirm, clearProgress, printJson, printProgress, printText } from './terminal.ts'

/** Returns the exit code: 0 done, 1 refused or failed, 2 wrong usage. */
export async function run(typed: string[]): Promise<number> {
  const args = typed.every((word) => word === '--json') ? ['front', ...typed] : typed
  // `baton sessions | head` is no failure.
  process.stdout.on('error', (error) => process.exit(codeOf(error) === 'EPIPE' ? 0 : 1))
  let code = 0
  const operations = await loadOperations(args[0])
  const onCommand: Perform = async (name, input, json) => {
    code = await runOperation(operations, name, input, json)
  }
  const program = buildProgram(manifest.version, operations, onCommand)
  addDoors(program)
  program.helpInformation = () => overview(program)
  try {
    await program.parseAsync(args, { from: 'user' })
    return code
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2
    clearProgress()
    printText(process.stderr, `baton: ${messageOf(error)}`)
    return error instanceof UsageError ? 2 : 1
  }
}

/** Adds `hook` and `mcp`. They speak an agent's own protocol, which is JSON with or without `--json`. */
function addDoors(program: Command): void {
  const json = new Option('--json').hideHelp()
  program
    .command('hook <agent>')
    .description("Answer an agent's hook, whose payload comes on stdin")
    .addOption(json)
    .action(async (agent: string) => (await import('../hooks/run.ts')).runHook(agent))
  program
    .command('mcp')
    .description('Serve the MCP tools on stdio')
    .addOption(json)
    .action(async () => (await import('../mcp/serve.ts')).serveMcp())
}

async function runOperation(operations: Operations, name: string, input: unknown, json: boolean): Promise<number> {
  limitYoungMemory()
  limitOldMemory()
  const machine = thisMachine()
  const caller = identifyShellCaller(machine)
  const baton = openBaton(allowForSandbox(machine, caller, operations.get(name)))
  const cancel = new AbortController()
  // The first signal lets the operation clean up; a second one ends the process.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => cancel.abort())
  const launches: Launch[] = []
  try {
    refreshShim(baton.store)
    const call = {
      caller,
      cwd: process.cwd(),
      json,
      signal: cancel.signal,
      progress: printProgress,
      print(line: string) {
        clearProgress()
        printText(json ? process.stderr : process.stdout, line)
      },
      confirm: askToConfirm,
      secret: askSecret,
      // A reader that has gone must not end the process in the middle of its work.
      takeStdio: () => ({ input: process.stdin, output: process.stdout.removeAllListeners('error') }),
      choose: process.stdin.isTTY ? askToChoose : undefined,
      runHere:
        process.stdin.isTTY && process.stdout.isTTY && !json ? (launch: Launch) => launches.push(launch) : undefined,
    }
    const { result, text, failed } = await performFrom(operations, baton, name, input, call)
    clearProgress()
    if (json) printJson(result)
    else printText(process.stdout, text())
    if (!launches[0]) return failed ? 1 : 0
  } finally {
    await baton.close()
  }
  return (await import('./foreground.ts')).runInForeground(machine, launches[0])
}
