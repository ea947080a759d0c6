import { pictureOnly } from '../agents/authorship.ts'
import type {
  CallEvent,
  Ending,
  Entry,
  Event,
  InstructionEvent,
  Result,
  SessionFacts,
  Todo,
  UnsureEvent,
} from '../agents/events.ts'
import { isEntry } from '../agents/events.ts'
import { isContextFull } from '../agents/limits.ts'
import type { ReadOutput } from './commands.ts'
import { isReadOnlyTool } from './tools.ts'

/** `at` is the number of the entry, or of the last entry before it. */
export type Numbered<T> = T & { at: number }

/** A call of any tool that is not known to be read-only. */
export interface CallRecord extends Omit<Result, 'output'> {
  id?: string
  at: number
  time?: number
  by?: string
  /** The session's folder at the time. */
  cwd: string
  tool: string
  command?: string
  folder?: string
  files?: string[]
  deletes?: string[]
  ownFile?: CallEvent['ownFile']
}

/** An entry's number, after its subagent's id if it has a transcript of its own. */
export const refOf = (at: number, subagent?: string): string => (subagent ? `${subagent}:${at}` : String(at))

export interface Digested {
  id: string
  digest: Digest
  skippedLines: number
  readOutput: ReadOutput
}

/**
 * Merges a result into its call. A later result replaces the outcome, and fields that it lacks keep their earlier
 * values.
 */
export function takeResult(call: Result, { outcome, running, commit, printed, outputAt }: Result): void {
  call.outcome = outcome
  call.running = running
  call.commit = commit ?? call.commit
  if (!printed && !outputAt) return
  call.printed = printed
  call.outputAt = outputAt
}

/** Something that the agent or a subagent wrote. */
export interface Reply {
  at: number
  text: string
  /** The reply was the last of its turn. */
  endsTurn: boolean
}

/** Entries from the first number up to, but not including, the second. */
export type Span = [from: number, to: number]

export const isWithin = (spans: Span[], at: number): boolean => spans.some(([from, to]) => from <= at && at < to)

/** The last value of each turn, so that a rewind can bring an earlier one back. */
class History<T> {
  readonly #values: { turn: number; at: number; value: T }[] = []

  set(turn: number, at: number, value: T): void {
    const { length } = this.#values
    this.#values[this.#values[length - 1]?.turn === turn ? length - 1 : length] = { turn, at, value }
  }

  last(abandoned: Span[]): { at: number; value: T } | undefined {
    return this.#values.findLast(({ at }) => !isWithin(abandoned, at))
  }
}

export const todoKey = ({ text, status }: Todo): string => `${status} ${text}`

/** Not so a greeting, or a key that was hit by mistake. */
const saysSomething = (text: string): boolean =>
  /[\p{L}\p{N}].*[\p{L}\p{N}]/su.test(text) && !/^\s*(?:hi|hey|hello)[\s.!]*$/i.test(text)

const midTurn: Ending = { kind: 'mid-turn' }

/**
 * Accumulates one transcript's events. A rewind only marks entries as abandoned, since a later event may cancel the
 * rewind.
 */
export class Digest {
  entries = 0
  about: SessionFacts = {}
  abandoned: Span[] = []
  startedAt: number | null = null
  lastActiveAt: number | null = null
  tokens: number | null = null
  /** Of subagents whose records lie in this transcript. */
  inlineTokens: number | null = null
  /** Where its present model last compacted by itself, and the most that it has had in context since. */
  reach: { peakTokens: number; compactedAt: number | null } = { peakTokens: 0, compactedAt: null }
  readonly instructions: Numbered<InstructionEvent>[] = []
  readonly unsure: Numbered<UnsureEvent>[] = []
  readonly work: CallRecord[] = []
  readonly replies: Reply[] = []
  readonly summaries: Numbered<{ text: string }>[] = []
  readonly conclusions: Numbered<{ text: string; description?: string }>[] = []
  /** The files that read tools were given, each with the place of its last reading. */
  readonly reads = new Map<string, number>()
  readonly links = new Set<string>()
  /** When each todo came to have its text and status, by `todoKey`. */
  readonly todoTimes = new Map<string, { at: number; time: number | null }>()
  readonly compactions: number[] = []
  readonly packetTokens: string[] = []
  repliedSincePacket = false
  readonly subagents = new Map<string, string | undefined>()
  readonly #calls = new Map<string, CallRecord>()
  readonly #todos = new History<Todo[]>()
  readonly #ending = new History<Ending>()
  readonly #context = new History<number | null>()
  #turn = 0

  add(event: Event): void {
    if (isEntry(event)) this.#entry(event)
    const at = this.entries
    switch (event.type) {
      case 'usage':
        if (event.by) this.inlineTokens = (this.inlineTokens ?? 0) + event.tokens
        else {
          this.tokens = (this.tokens ?? 0) + event.tokens
          this.#context.set(this.#turn, at, event.contextTokens)
          this.reach.peakTokens = Math.max(this.reach.peakTokens, event.contextTokens)
        }
        break
      case 'result': {
        const work = this.#calls.get(event.id)
        if (work) takeResult(work, event)
        break
      }
      case 'about': {
        const { type: _, ...about } = event
        if (about.model && about.model !== this.about.model) this.reach = { peakTokens: 0, compactedAt: null }
        for (const [name, value] of Object.entries(about))
          if (value !== undefined) Object.assign(this.about, { [name]: value })
        break
      }
      case 'todos':
        this.#todos.set(this.#turn, at, event.todos)
        for (const key of event.todos.map(todoKey))
          if (!this.todoTimes.has(key)) this.todoTimes.set(key, { at, time: this.lastActiveAt })
        break
      case 'summary':
        this.summaries.push({ at, text: event.text })
        break
      case 'conclusion':
        this.conclusions.push({ at, text: event.text, description: event.description })
        break
      case 'link':
        this.links.add(event.url)
        break
      case 'ending':
        this.#ending.set(this.#turn, at, event.ending)
        break
      case 'subagent':
        this.subagents.set(event.id, event.description ?? this.subagents.get(event.id))
        break
      case 'rewind':
        this.abandoned.push([event.from, at + 1])
        this.#turn++
        break
      case 'revive':
        this.abandoned = this.abandoned.filter((span) => !isWithin([span], event.entry))
    }
  }

  isLive(at: number): boolean {
    return !isWithin(this.abandoned, at)
  }

  workOf(call: string): CallRecord | undefined {
    return this.#calls.get(call)
  }

  /** The title that the agent or the person gave it. */
  get givenTitle(): string | undefined {
    const { title } = this.about
    return title && /[\p{L}\p{N}]/u.test(title) ? title : undefined
  }

  /** The title that the session was given, else its first instruction that could be one. */
  get title(): string | null {
    if (this.givenTitle) return this.givenTitle
    const live = this.instructions.filter(({ at, text }) => this.isLive(at) && text !== pictureOnly)
    return (live.find(({ kind, text }) => kind !== 'shell' && saysSomething(text)) ?? live[0])?.text || null
  }

  get lastReply(): Reply | undefined {
    return this.replies.findLast(({ at }) => this.isLive(at))
  }

  get todos(): Todo[] {
    return this.#todos.last(this.abandoned)?.value ?? []
  }

  get ending(): Ending {
    return this.#ending.last(this.abandoned)?.value ?? { kind: 'answered' }
  }

  get contextTokens(): number | null {
    return this.#context.last(this.abandoned)?.value ?? null
  }

  #entry(entry: Entry): void {
    const at = ++this.entries
    if (entry.time !== undefined) {
      this.startedAt ??= entry.time
      this.lastActiveAt = Math.max(this.lastActiveAt ?? 0, entry.time)
    }
    if (entry.type === 'call') this.#call(entry, at)
    if (entry.by) return
    // A prompt that the agent never saw starts no turn, and leaves the ending as it is.
    if (entry.type === 'instruction' && entry.unseen) return void this.instructions.push({ ...entry, at })
    if (entry.type === 'instruction' || entry.type === 'unsure' || entry.type === 'notice') {
      this.#turn++
      const reply = this.replies.at(-1)
      if (reply && (entry.type !== 'notice' || reply.at === at - 1)) reply.endsTurn = true
    }
    if (entry.type === 'instruction') this.instructions.push({ ...entry, at })
    else if (entry.type === 'unsure') this.unsure.push({ ...entry, at })
    else if (entry.type === 'reply') this.replies.push({ at, text: entry.text, endsTurn: false })
    else if (entry.type === 'compaction') {
      this.compactions.push(at)
      if (entry.compactedAt) this.reach = { peakTokens: 0, compactedAt: entry.compactedAt }
      this.#context.set(this.#turn, at, entry.contextTokens ?? null)
      // An agent that compacts by itself then tries the request again.
      if (isContextFull(this.ending))
        this.#ending.set(this.#turn, at, entry.compactedAt ? midTurn : { kind: 'answered' })
    }
    const packets = entry.type === 'notice' ? entry.packetTokens : undefined
    if (packets) this.packetTokens.push(...packets)
    // The turns before a packet may have run under another account.
    if (packets?.length) this.about.quota = undefined
    this.repliedSincePacket =
      entry.type === 'reply' || entry.type === 'call' || (this.repliedSincePacket && !packets?.length)
    // A shell line is run by the person, and need not set the agent working.
    const prompted = packets || entry.type === 'unsure' || (entry.type === 'instruction' && entry.kind !== 'shell')
    if (prompted || entry.type === 'call') this.#ending.set(this.#turn, at, midTurn)
  }

  #call(call: CallEvent, at: number): void {
    const { id, time, by, tool, command, folder, files, deletes, ownFile } = call
    if (call.reads && call.subject && !by) this.reads.set(call.subject, at)
    if (command === undefined && !files && (call.reads || isReadOnlyTool(tool))) return
    const work: CallRecord = {
      id,
      at,
      time,
      by,
      cwd: this.about.cwd ?? '',
      tool,
      command,
      folder,
      files,
      deletes,
      ownFile,
    }
    takeResult(work, call)
    this.work.push(work)
    if (id) this.#calls.set(id, work)
  }
}
