import { attribute, type Said } from '../authorship.ts'
import { type Event, isEntry, type Line, type SessionFacts, textOf } from '../events.ts'
import type { Sink } from '../reader.ts'
import { fieldsNamed, type Skimming } from '../skim.ts'
import { asRecords } from '../values.ts'
import { windowOf } from './compaction.ts'
import { parseEnding } from './endings.ts'
import { notifiedEvents } from './jobs.ts'
import {
  isInterruption,
  saidIn,
  saidInFeedback,
  saidMidTurn,
  saidOnApproval,
  slashCommand,
  typedText,
} from './prompts.ts'
import { applyOperation, delivered, type PromptQueue, takeAbsorbed, unseenPrompts } from './queue.ts'
import {
  blocksOf,
  type ClaudeRecord,
  type ContentBlock,
  contentTexts,
  isClaudeRecord,
  namesAuthors,
  recordTime,
  stringOr,
} from './records.ts'
import { callOf, isApprovalNote, needsNoText, needsText, parseToolResult, type ToolState } from './tools.ts'
import { Tree, type TreeState } from './tree.ts'

export interface ClaudeState {
  tree?: TreeState
  tools: ToolState
  queue: PromptQueue
  /** Prompts that the agent scheduled for later, and whether a timer has just sent one. */
  timers: { prompts: string[]; fired: boolean }
  /** The calls of the last reply that have no result yet. */
  unanswered: { reply?: string; calls: string[] }
  about: SessionFacts
  titles: { custom?: string; generated?: string; summaries: { text: string; leaf: string }[] }
  /**
   * The id of the last reply counted, by subagent (`own` for the main agent). Every record of a reply repeats its
   * usage, which must count once.
   */
  replies: Record<string, { id?: string; tokens: number }>
  /** Whether any record so far was one that Claude Code writes. */
  recognised: boolean
}

const summaryStart = 'This session is being continued from a previous conversation'

const bulkyFields = fieldsNamed(
  ...['content', 'text', 'stdout', 'stderr', 'output', 'fullOutput', 'toolUseResult', 'data', 'base64'],
  ...['originalFile', 'oldString', 'newString', 'old_string', 'new_string', 'thinking', 'signature'],
)

const amount = (value: unknown): number => (typeof value === 'number' ? value : 0)

const inputTokensOf = (usage: Record<string, unknown> | undefined): number =>
  amount(usage?.input_tokens) + amount(usage?.cache_creation_input_tokens) + amount(usage?.cache_read_input_tokens)

/** Turns the records of one file into events. */
export class Interpreter {
  readonly #sink: Sink
  readonly #isSubagent: boolean
  readonly #state: ClaudeState
  readonly #tree: Tree
  #time: number | undefined
  /** The subagent whose record is being read, where an old version wrote those into the main file. */
  #by: string | undefined
  /** The session from which `/branch` copied the record that is being read. */
  #copiedFrom: string | undefined
  /** Where that record lies, if it can be read there again. */
  #line: Line | undefined

  constructor(sink: Sink, isSubagent: boolean, state?: ClaudeState, parent?: string) {
    this.#sink = sink
    this.#isSubagent = isSubagent
    this.#tree = new Tree(sink, state?.tree)
    this.#state = state ?? {
      tools: { open: [], tasks: [], jobs: [] },
      queue: { waiting: [], sent: [] },
      timers: { prompts: [], fired: false },
      unanswered: { calls: [] },
      about: { parent },
      titles: { summaries: [] },
      replies: {},
      recognised: false,
    }
  }

  readonly skimming: Skimming = {
    fields: bulkyFields,
    isWorthTrying: () =>
      !this.#sink.detail &&
      !this.#state.tools.open.some((open) => needsText(open) && this.#state.unanswered.calls.includes(open.id)),
    suffices: (record: ClaudeRecord) => {
      const { type, message, attachment } = record
      if (type === 'progress') return true
      if (type === 'attachment') return attachment?.type !== 'queued_command'
      const isPlain = (block: ContentBlock): boolean => needsNoText(this.#state.tools, block)
      return (
        (type === 'user' || type === 'assistant') && !this.#sink.detail && blocksOf(message?.content).every(isPlain)
      )
    },
  }

  take(record: ClaudeRecord, line?: Line): void {
    this.#line = line
    this.#state.recognised ||= isClaudeRecord(record)
    const { type } = record
    const uuid = stringOr(record.uuid)
    if (uuid && this.#tree.has(uuid)) return
    this.#by = record.isSidechain && !this.#isSubagent ? (stringOr(record.agentId) ?? 'inline') : undefined
    this.#copiedFrom = stringOr(record.forkedFrom?.sessionId)
    const before = this.#sink.next
    if (!this.#by) this.#place(record)
    if (type === 'assistant') this.#assistant(record)
    else if (type === 'user') this.#user(record)
    else if (type === 'attachment') this.#attachment(record)
    else if (type === 'system') this.#system(record)
    else this.#side(record)
    const spoken = this.#sink.next > before || type === 'assistant' || (type === 'user' && !record.isMeta)
    if (uuid) this.#tree.add(uuid, record, spoken && !this.#by)
  }

  /** Call after the last record of each read. */
  finish(): ClaudeState {
    const { custom, generated, summaries } = this.#state.titles
    // A summary record may describe another session, and only later records show which. So the title is chosen at the
    // end.
    const title = custom ?? generated ?? summaries.findLast(({ leaf }) => this.#tree.has(leaf))?.text
    if (!this.#isSubagent) this.#tell('title', title)
    const warnings = [
      this.#tree.isBroken &&
        'A record names an earlier one that the transcript lacks, so Claude Code may resume with only what follows it.',
      this.#state.unanswered.calls.length > 0 &&
        'The transcript ends in a tool call with no result, so Claude Code may drop that call or refuse to resume.',
    ].filter(Boolean)
    if (warnings.length > 0 || this.#state.about.resumeWarning) this.#tell('resumeWarning', warnings.join(' '))
    const unseen = this.#isSubagent ? [] : unseenPrompts(this.#state.queue, this.#state.timers.prompts)
    // The next read may find that they were sent after all.
    if (unseen.length > 0) for (const event of [{ type: 'provisional' } as const, ...unseen]) this.#sink.emit(event)
    return { ...this.#state, tree: this.#tree.save() }
  }

  #tell<Name extends keyof SessionFacts>(name: Name, value: SessionFacts[Name]): void {
    if (value === undefined || this.#state.about[name] === value) return
    this.#state.about[name] = value
    this.#sink.emit({ type: 'about', [name]: value })
  }

  #tellSetting(key: string, values: string[]): void {
    const { settings } = this.#state.about
    if (String(settings?.[key] ?? []) !== String(values)) this.#tell('settings', { ...settings, [key]: values })
  }

  #place(record: ClaudeRecord): void {
    if (typeof record.permissionMode === 'string') this.#tellSetting('permissionMode', [record.permissionMode])
    const folders = record.attachment?.snapshot?.additionalWorkingDirectories
    if (Array.isArray(folders)) this.#tellSetting('addedFolders', folders.map(String))
    // Only the first folder counts. Later records change theirs with every `cd`.
    if (!this.#state.about.cwd) this.#tell('cwd', stringOr(record.cwd))
    if (this.#isSubagent && !this.#state.about.parent) this.#tell('parent', stringOr(record.sessionId))
    if (record.sessionId !== this.#state.about.recordedId && record.uuid)
      this.#tell('recordedId', stringOr(record.sessionId))
    if (record.gitBranch !== this.#state.about.branch) this.#tell('branch', stringOr(record.gitBranch))
    if (record.entrypoint !== this.#state.about.app) this.#tell('app', stringOr(record.entrypoint))
    if (typeof record.entrypoint === 'string' && record.entrypoint.startsWith('sdk-') !== this.#state.about.headless) {
      this.#tell('headless', record.entrypoint.startsWith('sdk-'))
    }
  }

  /** Emits an event. For a subagent, prompts are not the person's, and its todos and ending are not the session's. */
  #emit(event: Event): void {
    if (event.type === 'instruction' && this.#copiedFrom) event.inheritedFrom = this.#copiedFrom
    const isPrompt = event.type === 'instruction' || event.type === 'unsure'
    if (isPrompt && (this.#by || this.#isSubagent)) this.#emit({ type: 'notice', text: event.text })
    else if (event.type === 'todos' || event.type === 'ending' || event.type === 'summary') {
      if (!this.#by) this.#sink.emit(event)
    } else if (event.type !== 'usage' && !isEntry(event)) this.#sink.emit(event)
    else {
      event.time = this.#time
      if (this.#by) event.by = this.#by
      this.#sink.emit(event)
    }
  }

  #say(said: Said): void {
    if (said.type === 'notice') this.#notified(said.text)
    this.#emit(said)
  }

  #notified(text: string): void {
    for (const event of notifiedEvents(this.#state.tools.jobs, text)) this.#emit(event)
  }

  /** Notes that a prompt has a record of its own, and tells whether a timer sent it. */
  #receive(content: unknown): boolean {
    const { queue, timers } = this.#state
    if (this.#by) return false
    const text = typedText(content)
    const isTimed = timers.fired || timers.prompts.includes(text)
    timers.fired = false
    delivered(queue, text)
    return isTimed
  }

  #user(record: ClaudeRecord): void {
    const blocks = blocksOf(record.message?.content)
    if (blocks.some(({ type }) => type === 'tool_result')) {
      this.#results(record, blocks)
      return
    }
    const said = saidIn(record, this.#receive(record.message?.content))
    const last = said.at(-1)
    if (!last) return
    this.#time = recordTime(record)
    if (!this.#by && (last.type === 'instruction' || last.text.startsWith('/'))) this.#tree.beginTurn(record)
    // The queue holds a command as it was typed, not in the tags that record it.
    if (last.text !== typedText(record.message?.content)) delivered(this.#state.queue, last.text)
    if (record.promptSource === 'typed' && !this.#by) this.#dropQueue()
    for (const one of said) this.#say(one)
    if (last.type === 'notice' && last.text.startsWith(summaryStart)) this.#emit({ type: 'summary', text: last.text })
    if (last.type === 'notice' && isInterruption(last.text))
      this.#emit({ type: 'ending', ending: { kind: 'interrupted' } })
  }

  /** A prompt that is typed to an idle agent shows that the queue was lost with an earlier process. */
  #dropQueue(): void {
    const { queue, timers } = this.#state
    if (queue.waiting.length === 0) return
    for (const unseen of unseenPrompts(queue, timers.prompts)) this.#emit(unseen)
    queue.waiting = []
  }

  #results(record: ClaudeRecord, blocks: ContentBlock[]): void {
    for (const block of blocks) {
      const text = block.type === 'text' && stringOr(block.text)
      if (block.type === 'tool_result') {
        const { unanswered } = this.#state
        unanswered.calls = unanswered.calls.filter((id) => id !== block.tool_use_id)
        for (const event of parseToolResult(this.#state.tools, block, record, this.#sink.detail, this.#line)) {
          if (event.type === 'instruction') this.#time = recordTime(record)
          const isFeedback = event.type === 'instruction' && event.kind === 'feedback'
          for (const one of isFeedback ? saidInFeedback(event.text) : [event]) this.#emit(one)
        }
      } else if (text && isInterruption(text)) this.#emit({ type: 'ending', ending: { kind: 'interrupted' } })
      else if (text && isApprovalNote(text, record)) {
        this.#time = recordTime(record)
        delivered(this.#state.queue, text)
        for (const said of saidOnApproval(text)) this.#say(said)
      }
    }
  }

  #assistant(record: ClaudeRecord): void {
    const { message } = record
    this.#time = recordTime(record)
    if (!this.#by) this.#tree.continueTurn(record)
    if (this.#state.queue.sent.length > 0 && !this.#by) this.#absorb(record)
    this.#state.timers.fired = false
    if (message?.model === '<synthetic>' || record.isApiErrorMessage) {
      this.#synthetic(record)
      return
    }
    if (!this.#by && message?.id !== this.#state.unanswered.reply)
      this.#state.unanswered = { reply: message?.id, calls: [] }
    let replied = false
    for (const block of blocksOf(message?.content)) {
      if (block.type === 'tool_use') {
        const call = callOf(this.#state.tools, block, record, this.#sink, this.#line !== undefined)
        // The shell stays where an earlier `cd` led it.
        if (call.command && record.cwd !== this.#state.about.cwd) call.folder = stringOr(record.cwd)
        this.#emit(call)
        this.#noteTimer(block)
        if (!this.#by && block.id) this.#state.unanswered.calls.push(block.id)
        replied = false
      } else if (block.type === 'text' && stringOr(block.text)?.trim()) {
        this.#emit({ type: 'reply', text: block.text as string })
        replied = true
      }
    }
    this.#usage(record)
    // Older versions write a reply before they know why it stopped.
    if (replied && (message?.stop_reason ? message.stop_reason !== 'tool_use' : !namesAuthors(record.version)))
      this.#emit({ type: 'ending', ending: { kind: 'answered' } })
  }

  #absorb(record: ClaudeRecord): void {
    const texts = takeAbsorbed(this.#state.queue)
    if (namesAuthors(record.version)) return
    for (const text of texts) {
      const origin = this.#state.timers.prompts.includes(text) ? 'timer' : 'turn'
      for (const said of attribute([text], origin)) this.#emit(said)
    }
  }

  #noteTimer({ name, input }: ContentBlock): void {
    const { timers } = this.#state
    const prompt = (name === 'ScheduleWakeup' || name === 'CronCreate') && stringOr(input?.prompt)
    if (prompt && !timers.prompts.includes(prompt)) timers.prompts.push(prompt)
  }

  #synthetic(record: ClaudeRecord): void {
    const text = contentTexts(record.message?.content).join('\n')
    const ending = parseEnding(record, text)
    if (!ending) return
    this.#emit({ type: 'notice', text })
    this.#emit({ type: 'ending', ending })
  }

  #usage({ message, requestedModel }: ClaudeRecord): void {
    const usage = message?.usage
    // When a reply took several requests, as with an advisor, the top-level usage is their sum. The context size is the
    // last request's.
    const lastRequest = asRecords(usage?.iterations).findLast(({ type }) => type === 'message')
    const contextTokens = inputTokensOf(lastRequest) || inputTokensOf(usage)
    const model = stringOr(requestedModel) ?? stringOr(message?.model)
    if (model && !this.#by && (model !== this.#state.about.model || contextTokens > 200_000)) {
      this.#tell('model', model)
      this.#tell('contextWindow', windowOf(model, contextTokens))
    }
    if (contextTokens === 0) return
    const last = this.#state.replies[this.#by ?? 'own']
    const total = inputTokensOf(usage) + amount(usage?.output_tokens)
    const tokens = last?.id && last.id === message?.id ? total - last.tokens : total
    this.#state.replies[this.#by ?? 'own'] = { id: stringOr(message?.id), tokens: total }
    if (tokens !== 0) this.#emit({ type: 'usage', contextTokens, tokens })
  }

  #attachment(record: ClaudeRecord): void {
    if (record.attachment?.type !== 'queued_command') return
    this.#time = recordTime(record)
    for (const said of saidMidTurn(record, this.#receive(record.attachment.prompt))) this.#say(said)
  }

  #system(record: ClaudeRecord): void {
    this.#time = recordTime(record)
    if (record.subtype === 'compact_boundary') {
      this.#tree.cut()
      const { trigger, preTokens, postTokens } = record.compactMetadata ?? {}
      const compactedAt = (trigger === 'auto' && amount(preTokens)) || undefined
      this.#emit({ type: 'compaction', contextTokens: amount(postTokens) || undefined, compactedAt })
    } else if (record.subtype === 'local_command') {
      const said = slashCommand(stringOr(record.content) ?? '', true)
      if (said && !this.#by) this.#tree.beginTurn(record)
      if (said) delivered(this.#state.queue, said.text)
      if (said) this.#say(said)
    } else if (record.subtype === 'scheduled_task_fire') this.#state.timers.fired = true
  }

  #side(record: ClaudeRecord): void {
    const { titles, queue } = this.#state
    if (record.type === 'custom-title') titles.custom = stringOr(record.customTitle)
    else if (record.type === 'ai-title') titles.generated = stringOr(record.aiTitle)
    else if (record.type === 'pr-link' && stringOr(record.prUrl))
      this.#emit({ type: 'link', url: record.prUrl as string })
    else if (record.type === 'api-request-route') this.#tell('customEndpoint', record.provider === 'customEndpoint')
    else if (record.type === 'relocated') this.#tell('cwd', stringOr(record.relocatedCwd))
    else if (record.type === 'summary' && stringOr(record.summary)) {
      titles.summaries.push({ text: record.summary as string, leaf: textOf(record.leafUuid) })
    } else if (record.type === 'queue-operation') {
      applyOperation(queue, record)
      if (record.operation === 'enqueue') this.#notified(stringOr(record.content) ?? '')
    }
  }
}
