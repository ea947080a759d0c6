import type { Machine } from '../system/machine.ts'
import type { AppList } from './app-list.ts'
import type { Prompt } from './envelope.ts'
import type { SessionFiles } from './files.ts'
import type { Hooks } from './hooks.ts'
import type { Installer } from './installer.ts'
import type { LaunchSettings, SettingsTable } from './launch-settings.ts'
import type { Permissions } from './permissions.ts'
import type { Reader } from './reader.ts'

/**
 * Each agent's folder adds its own id here, so that nothing in this file depends on the list of agents.
 * @public
 */
// biome-ignore lint/suspicious/noEmptyInterface: the agents' folders declare its members
export interface AgentIds {}
export type AgentId = keyof AgentIds

/** A command to run in a terminal. `env` holds additions only. */
export interface Launch {
  argv: string[]
  cwd: string
  env: Record<string, string>
}

export interface LaunchRequest {
  cwd: string
  session: string
  /** Submitted once the session is open. */
  prompt?: Prompt
  model?: string
  settings?: LaunchSettings
}

/**
 * Whether a session runs. `running`: its process lives, but whether it is in a turn is not known.
 * `killed`: its process is gone and never said so. `stopped`: it ended in good order.
 */
export type Liveness = 'busy' | 'idle' | 'running' | 'killed' | 'stopped' | 'unknown'

/**
 * An agent's own record, such as a lock file, of the process that runs or ran a session. Read it through
 * `catalog/liveness.ts`.
 */
export interface Presence {
  session: string
  liveness: Exclude<Liveness, 'stopped' | 'unknown'>
  /** Set only while the process is alive. */
  pid?: number
  /** What it has asked the person for. */
  waitingFor?: string
  /** When it last began or finished a turn, or began to wait. */
  changedAt?: number
  headless?: boolean
}

/** The facts that decide at what context size a session compacts. */
export interface ContextFacts {
  model: string | null
  cwd: string
  /** The program that runs the agent, where it has several: a terminal, an editor, a desktop app. */
  app: string | null
  /** The model's window, as the transcript records it. */
  contextWindow: number | null
  /** The model's window, as a hook reported it. */
  reportedWindow?: number
  /** Whether it reaches its model through another address than the vendor's, where its transcript says. */
  customEndpoint: boolean | null
}

export interface CompactionPoint {
  tokens: number
  /**
   * Where the figure comes from. `seen`: that model compacted at this size on this machine. `window`: the session has
   * grown past every lower estimate. A `guess` is never shown: it only tells which sessions have grown past it.
   */
  basis: 'reported' | 'settings' | 'seen' | 'table' | 'window' | 'guess'
}

/**
 * Everything that Baton knows about one agent. Hooks load this table, so slow modules are imported only inside its
 * functions.
 */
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
  /** What the person types before a session's id, to open that session in the same terminal. */
  resumeCommand?: string
  /** Whether an open session goes on by itself when its usage limit resets. */
  wakesAfterLimit?: true
  /** Where a subagent's transcript lies, below the folder of its session's. Absent where it lies in that folder. */
  subagentFolder?(session: string): string
  /** True if only its hooks can tell whether a session is running, or which session a shell belongs to. */
  needsHooks?: true
  /** True if a session that is missing from `presences` is certainly not running. */
  listsAllPresences: boolean
  /** The tool by which it asks the person a question, and waits. */
  questionTool?: string
  /** The tool by which it asks the person to approve its plan. */
  planTool?: string
  /** Whether `presences` shows its permission prompts. Otherwise only its hooks do. */
  showsPrompts?: true
  /** Whether it holds its transcript open, which on Windows keeps the file's modification time still. */
  holdsTranscriptOpen?: true
  /** The folder that holds the agent's sessions. */
  configFolder(machine: Machine): string
  /** Files by which a `configFolder` is known before it holds a session. */
  configFiles: readonly string[]
  /** The environment variable that moves `configFolder`, and so selects a profile. */
  configVariable: string
  /** At most one for each session. */
  presences(machine: Machine): Presence[]
  /** Set when this process runs inside the agent's shell, with the session's id where the agent tells it. */
  shellOf(machine: Machine): { session?: string } | undefined
  /** What a successor inherits of how a session was started. Absent where Baton can pass on nothing. */
  launchSettings?: SettingsTable
  /**
   * True if this agent is running a hook that was set up for another agent. That hook must stay silent, since this
   * agent's own answers.
   */
  borrowsHook?(machine: Machine, hookOf: AgentId, payload: unknown): boolean
  /** Leaves the prompt out where the agent cannot take one on resuming. A new session is written first, and resumed. */
  resume(machine: Machine, request: LaunchRequest): Launch
  /** Whether the agent will go on with this session's unfinished turn by itself, even after a kill. */
  restartsTurn?(machine: Machine, session: string): boolean
  /** The memory index that sessions in this folder share, whether or not it exists yet. */
  memoryFile?(machine: Machine, cwd: string): string
  /** The context size at which the agent compacts, where that is known. */
  compactsAt(facts: ContextFacts, machine: Machine): CompactionPoint | null
  reader(): Promise<Reader>
  permissions?(): Promise<Permissions>
  /** Without this, a checkpoint holds the transcript alone. */
  files?(): Promise<SessionFiles>
  /** Without these, set-up leaves the agent alone, and no claim stops its edits. */
  hooks?(): Promise<Hooks>
  /** Without this, Baton writes no session for the agent: its sessions arrive as packets, and it takes over through a command profile. */
  installer?(): Promise<Installer>
  /** With this, its sessions can be registered in its own apps. */
  appList?(): Promise<AppList>
}
