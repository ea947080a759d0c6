import type { Readable, Writable } from 'node:stream'
import type { z } from 'zod'
import type { AgentId, Launch } from '../agents/agent.ts'
import type { Baton } from '../catalog/baton.ts'

export type Caller = { kind: 'person' } | { kind: 'agent'; agent?: AgentId; session?: string }

export interface Progress {
  label: string
  done: number
  total?: number
  /** What the person must carry to another machine meanwhile. */
  code?: string
}

/** What the command line, the MCP server or the window supplies with each call. */
export interface Call {
  caller: Caller
  /** Relative paths in the input start here. */
  cwd: string
  /** A program reads the result, not a person or a model. */
  json?: boolean
  signal: AbortSignal
  progress(progress: Progress): void
  /** Prints a line while the operation runs. Absent where there is no terminal. */
  print?(line: string): void
  /** Shows `preview`, and `more` on request. Returns if the person agrees; throws a refusal if not, or if nobody can be asked. */
  confirm(preview: string, more?: string): Promise<void>
  /** Asks for one of these, and gives its index. Absent where the caller cannot ask. */
  choose?(question: string, options: string[]): Promise<number>
  /** Runs an agent in the caller's terminal, once the operation has ended. Absent where the caller has none. */
  runHere?(launch: Launch): void
  /** The caller's own input and output, for an operation that speaks on them. Absent where it has none. */
  takeStdio?(): { input: Readable; output: Writable }
  /** Asks for a secret without echoing it. Absent where the caller cannot ask. */
  secret?(prompt: string): Promise<string | undefined>
}

/** One thing that Baton does. The command line, MCP and the window all take their options from `input`. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Result = unknown> {
  summary: string
  /** Each field becomes a flag in kebab case, with its `describe` text as help. `.meta({short: 'o'})` adds `-o`. */
  input: Input
  /** Fields that the command line takes as arguments instead, in order. */
  args?: readonly string[]
  /** `person`: refused inside an agent's shell, and never an MCP tool. */
  who: 'anyone' | 'person'
  /**
   * Absent for an operation that adds to Baton's data. `reads`: the answer needs no write, though the index may be
   * refreshed on the way. `marks-read`: the same, but what was shown is noted where that is possible. `overwrites`: one
   * of the person's files may be replaced.
   */
  effect?: 'reads' | 'marks-read' | 'overwrites'
  /** Its name as an MCP tool, if it is one. */
  tool?: string
  /** Serves the window or Baton itself, so `--help` leaves it out. */
  hidden?: boolean
  run(baton: Baton, input: z.output<Input>, call: Call): Result | Promise<Result>
  /** The result as a person or a model reads it. Without this it is shown as JSON. */
  text?(result: Result, input: z.output<Input>): string
  /** Whether a result that was delivered still means exit code 1, as a failed check does. */
  failed?(result: Result): boolean
}

/** Has `start` open a terminal, unless the caller is at one: the agent then runs right there. */
export async function startHere<Result extends { launch: Launch | null }>(
  { runHere }: Call,
  launch: boolean,
  start: (open: boolean) => Promise<Result>,
): Promise<Result & { runsHere?: true }> {
  const result = await start(launch && !runHere)
  if (!launch || !runHere || !result.launch) return result
  runHere(result.launch)
  return { ...result, runsHere: true }
}

/** By their names on the command line. */
export type Operations = ReadonlyMap<string, Operation>

export function operation<Input extends z.ZodObject, Result>(
  definition: Operation<Input, Result>,
): Operation<Input, Result> {
  return definition
}
