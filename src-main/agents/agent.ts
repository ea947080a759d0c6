import type { Machine } from '../system/machine.ts'
import type { SessionFiles } from './files.ts'
import type { Hooks } from './hooks.ts'
import type { agents } from './index.ts'
import type { Installer } from './installer.ts'
import type { SettingsTable } from './launch-settings.ts'
import type { Reader } from './reader.ts'

export type AgentId = keyof typeof agents

/** A command to run in a terminal. `env` holds additions only. */
export interface Launch {
  argv: string[]
  cwd: string
  env: Record<string, string>
}

export interface LaunchRequest {
  cwd: string
  /** Stands in `argv` as one whole element, the last. */
  prompt?: string
  /** The id of the session to resume or, for an agent that `takesSessionId`, to create. */
  session?: string
  model?: string
  name?: string
  /** From `encodeLaunchSettings`. */
  flags?: string[]
  /** From there too. The caller adds them to the launch's environment. */
  variables?: Record<string, string>
}

/**
 * Whether a session runs. `running`: its process lives, but whether it is in a turn is not known.
 * `killed`: its process is gone and never said so. `stopped`: it ended in good order.
 */
export type Liveness = 'busy' | 'idle' | 'running' | 'killed' | 'stopped' | 'unknown'

/** The mark that an agent keeps of a process that holds, or held, a session. Only `catalog/liveness.ts` judges by it. */
export interface Presence {
  session: string
  liveness: Exclude<Liveness, 'stopped' | 'unknown'>
  /** While it lives. */
  pid?: number
  /** What it has asked the person for. */
  waitingFor?: string
  /** When it last began or finished a turn, or began to wait. */
  changedAt?: number
  headless?: boolean
}

/** What is known of a session that bears on where it compacts. */
export interface ContextFacts {
  model: string | null
  cwd: string
  /** The program that runs the agent, where it has several: a terminal, an editor, a desktop app. */
  app: string | null
  /** As the reader gave it. */
  contextWindow: number | null
  /** As a hook was told it. */
  reportedWindow?: number
}

export interface CompactionPoint {
  tokens: number
  /** `seen`: that model compacted there on this machine. `window`: it went past every lower figure. */
  basis: 'reported' | 'settings' | 'seen' | 'table' | 'window' | 'guess'
}

/** One product. Hooks load this table, so whatever is costly to load sits behind a function that imports it. */
export interface Agent {
  id: AgentId
  name: string
  /** The program that a launch starts. */
  command: string
  ruleFiles: readonly string[]
  /** The files and folders from which it takes settings, hooks or plugins, in lower case. An import never writes them. */
  settingsPaths: readonly [string, ...string[]]
  /** Whether its `/clear` starts a session that a hook can make the successor. */
  clearsInPlace?: boolean
  /** Where a subagent's transcript lies, below the folder of its session's. Absent where it lies in that folder. */
  subagentFolder?(session: string): string
  /** Whether it keeps no mark of its process and names no session in its shell, so that only hooks tell these. */
  needsHooks?: true
  /** Whether a new session's id can be chosen in advance. */
  takesSessionId: boolean
  /** Whether a session that `presences` lacks is known not to be running. */
  listsAllPresences: boolean
  /** The tool by which it asks the person a question, and waits. */
  questionTool?: string
  /** Whether it holds its transcript open, which on Windows keeps the file's modification time still. */
  holdsTranscriptOpen?: true
  /** The folder that holds the agent's sessions. */
  configFolder(machine: Machine): string
  /** The environment variable that moves `configFolder`, and so selects a profile. */
  configVariable: string
  /** At most one for each session. */
  presences(machine: Machine): Presence[]
  /** Set when this process runs inside the agent's shell, with the session's id where the agent tells it. */
  shellOf(machine: Machine): { session?: string } | undefined
  /** What a successor inherits of how a session was started. Absent where Baton can pass on nothing. */
  launchSettings?: SettingsTable
  /** Whether it is this agent that runs a hook meant for another. Its own hook answers too, so that one must not. */
  borrowsHook?(machine: Machine, hookOf: AgentId, payload: unknown): boolean
  start(machine: Machine, request: LaunchRequest): Launch
  /** Leaves the prompt out where the agent cannot take one on resuming. */
  resume(machine: Machine, request: LaunchRequest & { session: string }): Launch
  /** Whether the agent will go on with this session's unfinished turn by itself, even after a kill. */
  restartsTurn?(machine: Machine, session: string): boolean
  /** The memory index that sessions in this folder share, whether or not it exists yet. */
  memoryFile?(machine: Machine, cwd: string): string
  /** The context size at which the agent compacts, where that is known. */
  compactsAt(facts: ContextFacts, machine: Machine): CompactionPoint | null
  reader(): Promise<Reader>
  files(): Promise<SessionFiles>
  hooks(): Promise<Hooks>
  installer(): Promise<Installer>
}
