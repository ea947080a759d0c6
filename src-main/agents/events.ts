/** What every agent's records are turned into. Events hold plain JSON, as typed: redaction comes later. */

import type { LaunchSettings } from './launch-settings.ts'

export type InstructionKind = 'prompt' | 'feedback' | 'answer' | 'shell' | 'goal' | 'plan'
export type Outcome = 'passed' | 'failed' | 'rejected' | 'unknown'

export interface Todo {
  text: string
  status: 'pending' | 'in_progress' | 'completed'
}

/** How the transcript stops. */
export interface Ending {
  kind: 'answered' | 'mid-turn' | 'interrupted' | 'usage-limit' | 'throttled' | 'error'
  message?: string
  resetsAt?: number
}

/** How much of a subscription's allowance is used, where the agent records that. */
export interface Quota {
  usedPercent: number
  windowMinutes: number | null
  resetsAt: number | null
}

interface Common {
  /** Epoch milliseconds. */
  time?: number
  /** The subagent that did this, where its records lie inside its parent's transcript. */
  by?: string
}

/** The person's words, and nothing else. A packet's envelope may still be in them: the brief takes it out. */
export interface InstructionEvent extends Common {
  type: 'instruction'
  kind: InstructionKind
  text: string
  question?: string
  /** For a forked thread: the session in which the person said it. */
  inheritedFrom?: string
  /** It still waits in the agent's queue. Readers emit it as provisional. */
  unseen?: boolean
}

/** Why a prompt may not be the person's: its source, or failing that its form. */
export const unsureSources = ['channel', 'timer', 'thread', 'agent', 'markup', 'json'] as const

/** It came as a prompt, but nothing shows that the person wrote it. Kept and searched, never an instruction. */
export interface UnsureEvent extends Common {
  type: 'unsure'
  source: (typeof unsureSources)[number]
  text: string
}

export const unsureLabels: Record<UnsureEvent['source'], string> = {
  channel: 'from a chat channel',
  timer: 'from a timer',
  thread: 'from another thread',
  agent: 'from another agent',
  markup: "an app's markup",
  json: "a program's JSON",
}

interface ReplyEvent extends Common {
  type: 'reply'
  text: string
}

/**
 * Text from neither the person nor the agent, such as a subagent's task. It is shown and searched, but left out of
 * briefs.
 */
export interface NoticeEvent extends Common {
  type: 'notice'
  text: string
  /** The tokens of the packets that the catalog split off a prompt. */
  packetTokens?: string[]
}

export const checkKinds = ['tests', 'lint', 'types', 'build'] as const
export type CheckKind = (typeof checkKinds)[number]

/** A line in which a test runner, compiler or linter states its result. */
export interface ResultLine {
  runner: string
  says: 'failed' | 'passed' | 'passedSoFar'
  line: string
}

/** What the catalog keeps of a command's output. */
export interface Printed {
  /** How many lines it has, or -1 if its end is not on record. */
  lines: number
  /** It holds nothing but a task runner's announcements. */
  quiet?: boolean
  results?: ResultLine[]
  /** It shows that at least one test ran and passed. */
  testsPassed?: boolean
  /** The passage that tells why it failed. */
  error?: string
  /** What `echo $?` printed, in order. */
  exitCodes?: number[]
  commits?: { sha: string; subject: string }[]
  /** It shows a branch that went to a remote. */
  pushed?: boolean
  /** Pull requests and issues that it opened or changed. */
  links?: string[]
}

/** Where a line lies in its file, in bytes. */
export type Line = [offset: number, length: number]

/** A change to one file: a text and what replaces it, or else hunks of a unified diff. */
export interface Edit {
  /** As in the call's `files`. */
  path: string
  /** `written` is a whole file, which may have replaced another. */
  kind: 'created' | 'changed' | 'written' | 'deleted'
  movedTo?: string
  before?: string
  after?: string
  hunks?: string
}

/** The result of a call. For a command, the outcome comes from its exit code. A missing outcome means unknown. */
export interface Result {
  outcome?: Outcome
  /** It goes on in the background. A later result tells how it ended. */
  running?: boolean
  /** The commit that it made, where the record has a field for that. */
  commit?: string
  /**
   * The output without the agent's framing. Readers give it when the sink wants `detail`, and for a command whose output
   * it wants and that has no `outputAt`.
   */
  output?: string
  /** The line that holds a command's output, which is left there until a record needs it. See `Reader.outputIn`. */
  outputAt?: Line
  /** Set by the catalog, instead of `output`. */
  printed?: Printed
  /** Only while the sink wants `detail`. A call has what it asked for, and its result may have what was done. */
  edits?: Edit[]
}

/** A tool call. Its result is given here, or follows in a `result` with the same `id`. */
export interface CallEvent extends Common, Result {
  type: 'call'
  id?: string
  tool: string
  /** For a shell tool. */
  command?: string
  /** Where the command started, if not in the session's folder. */
  folder?: string
  /** What it changes if it passes: absolute, or relative to the session's folder. */
  files?: string[]
  /** Those of `files` that it deletes or moves away. */
  deletes?: string[]
  /** They are the agent's own memory or plans, not the project's. */
  ownFile?: 'memory' | 'plan'
  /** One short line for any other tool: the path read, the pattern sought. */
  subject?: string
  /** Its subject is a file that it reads. */
  reads?: boolean
  /** Only while the sink wants `detail`. See `textOf`. */
  input?: string
  /** Set by the catalog for a session's last calls, instead of `edits`: the text that they put into files. */
  written?: string
}

interface CompactionEvent extends Common {
  type: 'compaction'
  /** Tokens in context afterwards, if recorded. */
  contextTokens?: number
  /** Tokens in context before, if the agent compacted by itself. */
  compactedAt?: number
}

/** The events that a transcript shows. They are numbered from 1 as they come, and a ref is that number. */
export type Entry = InstructionEvent | UnsureEvent | ReplyEvent | NoticeEvent | CallEvent | CompactionEvent

/** A later one for the same call replaces an earlier one. */
export interface ResultEvent extends Result {
  type: 'result'
  id: string
}

export interface UsageEvent extends Common {
  type: 'usage'
  /** Tokens in context at this reply. */
  contextTokens: number
  /** Tokens spent since the last `usage`, input and output. They are summed. */
  tokens: number
}

/** Facts about the whole transcript. The last value of each wins, so send them when they change. */
export interface SessionFacts {
  /** The whole id, where discovery could not tell it. */
  id?: string
  /** Makes this the transcript of a subagent of that session. */
  parent?: string
  /** The folder that it runs in from here on. Not for a `cd` inside a shell. */
  cwd?: string
  /** For a subagent, its description. */
  title?: string
  branch?: string
  model?: string
  contextWindow?: number
  /** The program that runs the agent, where it has several. */
  app?: string
  /** Whether it reaches its model through another address than the vendor's. */
  customEndpoint?: boolean
  headless?: boolean
  /** Why the agent may resume it with less than the transcript holds, or not at all. Whole sentences; '' for no reason. */
  resumeWarning?: string
  /** The session id that its last records carry, which need not be its file's. */
  recordedId?: string
  quota?: Quota
  /** Those of its launch settings that the records show. */
  settings?: LaunchSettings
}

export type Event =
  | Entry
  | ResultEvent
  | UsageEvent
  | ({ type: 'about' } & SessionFacts)
  /** The whole list as it now stands. */
  | { type: 'todos'; todos: Todo[] }
  /** The turn stopped. An instruction or call after it means `mid-turn` again. */
  | { type: 'ending'; ending: Ending }
  /** It started a subagent whose transcript has this id. */
  | { type: 'subagent'; id: string; description?: string }
  /** What the agent wrote to itself at a compaction. */
  | { type: 'summary'; text: string }
  /** What a subagent reported back. */
  | { type: 'conclusion'; text: string; description?: string }
  /** A pull request or an issue that the session works on. */
  | { type: 'link'; url: string }
  /** Abandons entry number `from` (see `Sink.next`) and everything since. */
  | { type: 'rewind'; from: number }
  /** Takes back the rewind that abandoned this entry: work went on from it after all. */
  | { type: 'revive'; entry: number }
  /**
   * The events after this one are provisional, and the next read replaces them. For formats that rewrite their last
   * records. At most once in a read.
   */
  | { type: 'provisional' }

const entryTypes = new Set(['call', 'reply', 'instruction', 'unsure', 'notice', 'compaction'])

export function isEntry(event: Event): event is Entry {
  return entryTypes.has(event.type)
}

/** A tool's input or output as readable text: strings stay unescaped, so a draft can be found and copied. */
export function textOf(value: unknown): string {
  if (value === null || value === undefined) return ''
  if (typeof value !== 'object') return String(value)
  if (Array.isArray(value)) return value.map(textOf).join('\n')
  return Object.entries(value)
    .map(([name, inner]) => `${name}: ${textOf(inner)}`)
    .join('\n')
}
