import type { AgentId } from '../agents/agent.ts'
import type { CheckKind, Ending, InstructionKind, Outcome, Todo, UnsureEvent } from '../agents/events.ts'

export type { Ending, Outcome }

/** A place in a transcript, as `show --at` takes it. It stays valid while the session grows. */
export type Ref = string

export interface Instruction {
  text: string
  kind: InstructionKind
  ref: Ref
  /** For an answer: what the agent had asked. These are not the person's words. */
  question?: string
  /** For a forked thread: the session in which the person said it. */
  inheritedFrom?: string
}

/** A prompt that may not be the person's. */
export interface Unsure {
  text: string
  source: UnsureEvent['source']
  ref: Ref
}

export interface Command {
  command: string
  outcome: Outcome
  ref: Ref
}

/** The last run of one check in one folder. The outcome is its own, where its command ran others too. */
export interface Check extends Command {
  kind: CheckKind
  /** The check alone, without the rest of its command. */
  step: string
  /** Where it ran. Empty for the session's folder. */
  folder: string
  /** It names files or tests, so it shows nothing of the others. */
  partial: boolean
  /** A later run of the whole suite has replaced this result. */
  superseded: boolean
  /** The lines of its output that state the outcome. */
  lines: string[]
  /** For one that failed: the passage of its output that tells why. */
  error?: string
  /** Files that the session or its subagents changed after that run. */
  editedSince: string[]
}

export interface SubagentWork {
  id: string
  description: string | null
  filesChanged: string[]
  commands: Command[]
}

/** What a session was for and where it stands. Redacted; paths inside `cwd` are relative. */
export interface Brief {
  id: string
  agent: AgentId
  title: string | null
  cwd: string
  branch: string | null
  /** As the agent's own model flag takes it. */
  model: string | null
  startedAt: number | null
  lastActiveAt: number | null
  instructions: Instruction[]
  unsure: Unsure[]
  filesChanged: string[]
  /** Absolute paths of the agent's memory files that the session wrote. */
  memoryFiles: string[]
  commands: Command[]
  checks: Check[]
  commits: { sha: string; ref: Ref }[]
  subagents: SubagentWork[]
  todos: Todo[]
  lastReply: { text: string; ref: Ref } | null
  compactions: number
  contextTokens: number | null
  contextWindow: number | null
  /** Tokens that the transcript reports, counted once for each reply; null where it reports none. */
  tokens: { main: number | null; subagents: number | null }
  ending: Ending
  skippedLines: number
}

/** The session's folder as git sees it now. */
export interface GitState {
  branch: string | null
  head: string | null
  dirty: { own: string[]; others: { path: string; session: string }[]; unknown: string[] }
}
