import type { AgentId } from '../agents/agent.ts'
import type { CheckKind, Ending, InstructionKind, Outcome, Todo, UnsureEvent } from '../agents/events.ts'
import type { CallRecord } from './digest.ts'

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
  /** The prompt was typed, and still waited in the agent's queue when the record ended. */
  unseen?: boolean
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
  /** The run names files or tests, so it shows nothing of the others. */
  partial: boolean
  /** A later run of the whole suite has replaced this result. */
  superseded: boolean
  /** The lines of its output that state the outcome. */
  lines: string[]
  /** For one that failed: the passage of its output that tells why. */
  error?: string
  /** Files that the session or its subagents changed after that run. */
  editedSince: string[]
  /** The last later step that is not known to be read-only, such as a script or `git reset`. */
  possiblyChangedBy?: string
}

export interface SubagentWork {
  id: string
  description: string | null
  filesChanged: string[]
  commands: Command[]
}

/** A text that an agent wrote: a `reply` that ended a turn, a `remark` on the way, a `summary`, or a subagent's `conclusion`. */
export interface AgentText {
  kind: 'reply' | 'remark' | 'summary' | 'conclusion'
  ref: Ref
  text: string
  /** For a conclusion: what the subagent was for. */
  description?: string
}

export interface CommitMade {
  /** Null after `git commit -q`, which prints none. */
  sha: string | null
  subject: string
  ref: Ref
  /** A `git push` passed afterwards. */
  pushFollowed: boolean
  bySubagent: boolean
}

/** One call's writing or deleting of one file. */
export interface Write {
  /** Relative if the file lies inside the session's folder. */
  path: string
  /** The call, and the file's absolute path. Absent where only a brief is left of the session. */
  source?: { call: CallRecord; ref: Ref; file: string }
  by: 'tool' | 'shell'
  /** Made by the main agent, in a turn that no rewind abandoned. Other writes are on disk all the same. */
  isOwn: boolean
}

/** The part of a record that a brief shows. Paths inside `cwd` are relative. */
export interface Standing {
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
  /** Absolute paths of the agent's memory files that the session wrote. */
  memoryFiles: string[]
  commands: Command[]
  checks: Check[]
  subagents: SubagentWork[]
  /** How many subagents were started and have no end on record. */
  subagentsRunning: number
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

/** All that a session's transcripts say happened. Nothing in it is redacted, so only a view may show it. */
export interface SessionRecord extends Standing {
  /** Whether the agent or the person gave the title. Otherwise the title is the first instruction. */
  isNamed: boolean
  /** In order. Of the summaries, only the last. */
  said: AgentText[]
  /** In order, with those of subagents and of rewound turns: every call that is not known to be read-only. */
  calls: CallRecord[]
  /** The files that those calls wrote or deleted. */
  writes: Write[]
  /** In order, with those of subagents. A script or an alias may have made more. */
  commits: CommitMade[]
  /** When the last subagent or the session itself was last at work. */
  endedAt: number | null
  /** Pull requests and issues, in the order in which they first appear. */
  links: string[]
  /** Commands that were left running. */
  jobs: { ref: Ref; command: string }[]
  /** The files that were read, by tool or plainly by shell, the latest first. */
  filesRead: string[]
  /** Each with the place and time at which it last changed. */
  openTodos: (Todo & { ref: Ref | null; time: number | null })[]
}

/** Every file that the session or its subagents are known to have written or deleted, the latest first. */
export const changedFiles = ({ writes }: Pick<SessionRecord, 'writes'>): string[] => [
  ...new Set(writes.map(({ path }) => path).reverse()),
]

/** The session's folder as git sees it now. */
export interface GitState {
  branch: string | null
  head: string | null
  dirty: { own: string[]; others: { path: string; session: string }[]; unknown: string[] }
}
