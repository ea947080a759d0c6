import type { AgentId, Liveness } from '../agents/agent.ts'
import type { Ending, Entry, Quota } from '../agents/events.ts'
import type { LaunchSettings } from '../agents/launch-settings.ts'
import type { Report } from '../agents/reports.ts'
import type { Span } from '../record/digest.ts'
import type { Ref } from '../record/record.ts'

export type SessionStatus = 'live' | 'idle' | 'ended' | 'killed' | 'rate-limited'

/** One row of the catalog: enough to list a session without opening its transcript. */
export interface Session extends RunState {
  /** The agent's own id on this machine. */
  id: string
  agent: AgentId
  /** The name of the profile that holds it. Null for one that lies outside every profile. */
  profile: string | null
  /** The session's title, else the start of its first instruction. Redacted. */
  title: string | null
  /** Whether its agent or the person gave it that title. */
  named: boolean
  cwd: string
  branch: string | null
  model: string | null
  status: SessionStatus
  /** ISO time of the last change. */
  updatedAt: string
  /** The time of its last prompt, reply or call. Its file also changes when it is only opened or closed. */
  lastRecordAt: number
  /** If it stops at a usage limit: when that resets or, if no reset was named, stops counting. */
  limitedUntil: number | null
  /** The main transcript, or the database that holds it. */
  file: string
  bytes: number
  headless: boolean
  ending: Ending
  openTodos: number
  doneTodos: number
  compactions: number
  contextTokens: number | null
  contextWindow: number | null
  /** The program that runs the agent, where it has several. */
  app: string | null
  /** Whether the agent reaches its model through another address than the vendor's, where its records say. */
  customEndpoint: boolean | null
  /** Where its present model last compacted by itself, and the most that it has had in context since. */
  compactedAt: number | null
  peakTokens: number
  /** Why its agent may resume it with less than the transcript holds, or not at all. */
  resumeWarning: string | null
  /** Tokens of the verified packets that it received as prompts. */
  packetTokens: string[]
  repliedSincePacket: boolean
  quota: Quota | null
  /** The launch settings that its transcript shows. See `readLaunchSettings` for all that is known. */
  recordedSettings: LaunchSettings
  /** The session lies outside its agent's store, so it can be read but not resumed. */
  consulted: boolean
  /** The agent deleted the session, and this is Baton's copy. The copy counts as consulted until a resume restores it. */
  kept: boolean
}

/** The summary that the catalog stores beside a transcript's pages. */
export interface Summary {
  session: Omit<
    Session,
    | 'id'
    | 'agent'
    | 'profile'
    | 'status'
    | 'updatedAt'
    | 'file'
    | 'bytes'
    | 'consulted'
    | 'kept'
    | 'lastRecordAt'
    | 'limitedUntil'
    | keyof RunState
  >
  /** The session id that its last records carry, where they carry one. */
  recordedId?: string
  /** Null where its records carry no time. */
  lastRecordAt: number | null
  entries: number
  skippedLines: number
  abandoned: Span[]
  /** The ids of those that its records name. */
  subagents: string[]
}

/** A session as its records show it, whether or not it runs. */
export type Recorded = Summary['session'] & Pick<Session, 'id' | 'agent' | 'file'>

export interface Hit {
  session: string
  agent: AgentId
  title: string | null
  cwd: string
  branch: string | null
  /** ISO times: the session's last change, and the hit's own time or else that one. */
  updatedAt: string
  time: string
  /** `start` for a title, a folder or a branch. For a file, the call that last changed it. */
  ref: Ref
  /** Where the phrase was found. */
  kind: Entry['type'] | 'title' | 'folder' | 'branch' | 'file'
  /**
   * `words`: all of them, in any order and form. `spread`: some of them, with the others elsewhere in the session.
   * `some`: the session lacks a few.
   */
  match: 'phrase' | 'words' | 'spread' | 'some'
  excerpt: string
  /** What matched in the excerpt and the title, as it is spelt there. */
  words: string[]
  /** A rewind took it out of the conversation. */
  abandoned: boolean
}

/** One entry of a transcript, redacted. */
export type ShownEntry = Entry & { ref: Ref; abandoned: boolean; reports?: Report[] }

/** A run of entries from a session's transcript, or from one of its subagents'. */
export interface Excerpt {
  session: string
  subagent: string | null
  /** The number of the first entry here, out of `total` that are numbered from 1. */
  first: number
  total: number
  entries: ShownEntry[]
}

/** Context use over a session's life, in order. */
export interface ContextPoint {
  ref: Ref
  time: number | null
  contextTokens: number | null
  compaction: boolean
}

/** Whether a session is running at one moment, and what it is waiting for. */
export interface RunState {
  liveness: Liveness
  /** The agent's request to the person, in the agent's words, such as `permission prompt`. */
  waitingFor: string | null
  /** The session is in a turn, and has been silent for long. */
  stalled: boolean
  /** The time of the last record or hook. A file's own time is no guide: Windows holds it still while the file is open. */
  lastSignAt: number
  /** The process that holds it, where that is known. */
  pid: number | null
}
