import { isDeepStrictEqual } from 'node:util'
import type { Machine } from '../system/machine.ts'
import type { StatusReading } from './status-readings.ts'

/** An event inside an agent, in terms that are the same for every agent. */
export type Happening =
  | { kind: 'start'; source: string }
  /** `afterLimit`: the agent submits it by itself, since its usage limit has lifted. */
  | { kind: 'prompt'; prompt: string; afterLimit?: boolean }
  /** It is about to write these files, given as absolute paths. */
  | { kind: 'edit'; files: string[] }
  /** It has asked the person for something, such as `permission prompt`, and cannot go on without it. */
  | { kind: 'waiting'; waitingFor: string }
  /** `tool`: a tool has run, so a turn is under way. `stop`: the turn is over, by a reply or an error. */
  | { kind: 'tool' | 'stop' | 'compact' | 'end' }

export type HookEvent = Happening & {
  session: { id: string; file: string | null; cwd: string }
  /** The size of the model's window, where the agent tells it. */
  contextWindow?: number
}

/** `denial` refuses an edit or a prompt. Otherwise `context` goes to the model and `notice` to the person. */
export interface HookOutput {
  denial?: string
  context?: string
  notice?: string
}

/** A command for an agent's settings, as arguments and as a shell line. Each agent takes one of the two. */
export interface ShimCommand {
  argv: string[]
  line: string
}

/** What one hook's entry in an agent's settings holds. */
export interface HookGroup {
  matcher?: string
  hooks: ({ type: 'command'; command: string; args?: string[] } & Record<string, unknown>)[]
}

type Handler = HookGroup['hooks'][number]

/** Tells Baton's handlers, which all run the same command, from the person's. */
export function isOwnHandler(groups: Record<string, HookGroup>): (handler: Handler | null) => boolean {
  const own = Object.values(groups)[0]?.hooks[0]
  return (handler) => handler?.command === own?.command && isDeepStrictEqual(handler?.args, own?.args)
}

/** One of Baton's hooks as an agent's settings hold it: handler number `index` of the event's group number `group`. */
export interface InstalledHook {
  event: string
  group: number
  index: number
  matcher: string | undefined
  handler: Handler
}

/** A JSON or TOML file of the person's, in which Baton has entries. */
export interface SettingsFile {
  file: string
  /** For JSON: whether the agent reads past comments. */
  takesComments?: boolean
}

export interface HookEntries extends SettingsFile {
  groups: Record<string, HookGroup>
}

/** A file that holds nothing but Baton's. Its text must hold the `mark`, by which set-up knows it again. */
export interface OwnFile {
  file: string
  /** What it does, in a line for the preview. */
  detail: string
  text(mark: string): string
}

/** Rules in a list of the person's. Baton's own all start with `prefix`. */
export interface ListEntries extends SettingsFile {
  path: [table: string, key: string]
  prefix: string
}

/** Baton's MCP tools that change no files, which set-up offers to allow. */
export const allowedTools =
  `acknowledge brief checkpoint claim handoff_check handoff_commit handoff_draft handoff_show inbox
  join note notes packet release request_relief search send show status whoami`.split(/\s+/)

export const allowedToolsDetail = "let it use Baton's tools that change no files, without asking"

/** Where an agent looks for hooks, MCP servers and skills, and what Baton's entries there are. */
export interface Wiring {
  hooks: HookEntries | OwnFile
  /** The server is `entry`, under the key `table`. */
  server: SettingsFile & { table: string; entry: Record<string, unknown> }
  skillsFolder: string
  /** Absent where the agent calls `allowedTools` unasked anyway. */
  allowRules?: ListEntries | OwnFile
  /** The file whose `statusLine` is a command for a POSIX shell, where the agent tells that its allowance. */
  statusLine?: SettingsFile
}

/** How Baton gets inside one agent. */
export interface Hooks {
  /** Undefined for an event that is none of Baton's business. Throws, naming the shape, on one it does not know. */
  read(payload: unknown, machine: Machine): HookEvent | undefined
  /** The session and what is said of it, if the payload is a status line's and not a hook's. */
  readStatusLine?(payload: unknown): [session: string, StatusReading] | undefined
  /** What the hook prints, which is nothing where there is nothing to say. */
  reply(event: HookEvent, reply: HookOutput): string
  /** Whether no hook runs after a compaction, so that the one before it is the only sign. */
  silentAfterCompaction?: true
  /** Whether it takes a prompt while its start hook still runs, so that the hook's context can miss that turn. */
  promptsBeforeStartEnds?: true
  /** What the person types before a target, to hand over from inside it. Absent where no hook can take a prompt away. */
  command?: '/baton' | '$baton'
  /** A file for the repository, where the vendor's cloud containers run no other hooks. It sends each turn. */
  inContainer?: { path: string; text: string }
  /** Whether context for the model counts only from the hook after an edit, and not from the one before it. */
  takesContextAfterEdit?: true
  /** Whether it rewrites `<` and `>` in a hook's context, which mangles code and a packet's tags. */
  escapesContext?: true
  /** The process that runs the hook's session. With it, Baton tells an idle session from one that was killed. */
  pidOf?(machine: Machine, event: HookEvent): number | undefined
  /** The calling session, for an agent that names it in each MCP call's `_meta`. */
  sessionOfCall?(meta: Record<string, unknown>, machine: Machine): string | undefined
  /** `variables` are those of the environment that the server needs in order to find every agent's store. */
  wiring(machine: Machine, hook: ShimCommand, server: ShimCommand & { variables: string[] }): Wiring
  /** What the agent itself wrote down about these hooks, which stays when they are removed. */
  listTraces?(machine: Machine, groups: HookEntries['groups']): Promise<{ file: string; entries: string[] }[]>
  /** What the person must still do, such as trusting the hooks, before the agent runs them in this folder. */
  holdsBack?(machine: Machine, cwd: string, installed: InstalledHook[]): Promise<string | undefined>
}
