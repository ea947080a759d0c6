import { attribute, pictureOnly, type Said, sourceNamed } from '../authorship.ts'
import type { JsonRecord } from '../damaged-line.ts'
import { type Ending, type InstructionKind, type Line, type Quota, textOf } from '../events.ts'
import { findFullest, limitEnding, tellsOfLimit } from '../limits.ts'
import type { Sink } from '../reader.ts'
import {
  asList,
  asNumber,
  asRecord,
  asRecords,
  asText,
  asTime,
  filesOfServerTool,
  subjectOf,
  tell,
  textsOf,
} from '../values.ts'
import {
  type CallContext,
  commandText,
  type OpenCall,
  readCall,
  readExecution,
  readFileChange,
  readOutput,
} from './calls.ts'
import { settingsOfTurn } from './launch-settings.ts'
import { saidInMessage } from './prompts.ts'

/** What the reader remembers between records. It is saved in the cursor, so it must be plain JSON. */
export interface CodexState {
  open: OpenCall[]
  /** The entry at which each of the person's turns starts, for a rewind in place. */
  turns: number[]
  /** No person types in this thread. */
  automatic?: boolean
  /** A schedule started this thread, and its prompt is still to come. */
  scheduled?: boolean
  /** Set while reading records that a fork inherited: the thread that they came from. */
  inheritedFrom?: string
  /** An older fork starts with a copy of its parent's records, and nothing marks the copy's end. */
  fork?: { id: string; time: number }
  /** The plan that the agent last proposed. */
  plan?: string
  /** Records before this ordinal are a subagent's copy of its parent's context. */
  ownFrom?: number
  last?: { ordinal: number; time: number }
  /** How the last turn ended, while no other has started. */
  ending?: Ending
  /** Codex's folder, where the transcript lies in one. */
  store?: string
  totalTokens: number
  /** The latest reading of each allowance, by its id. Some models have one of their own. */
  quotas?: Record<string, Quota>
  goal?: string
}

export const freshState = (): CodexState => ({ open: [], turns: [], totalTokens: 0 })

interface Context extends CallContext {
  state: CodexState
}

/** The session that a thread is a subagent of. */
export function parentOf(meta: JsonRecord): string | undefined {
  const spawn = asRecord(asRecord(asRecord(meta.source).subagent).thread_spawn)
  const direct = asText(meta.parent_thread_id) || asText(spawn.parent_thread_id)
  const root = asText(meta.session_id)
  return direct && root && root !== meta.id ? root : direct || undefined
}

/** A file's first record. */
export function readMeta(state: CodexState, sink: Sink, meta: JsonRecord): void {
  const source = asRecord(meta.source)
  state.automatic =
    'subagent' in source || 'internal' in source || /subagent|guardian|memory/.test(asText(meta.thread_source))
  state.scheduled = meta.thread_source === 'automation'
  const isCopy = Boolean(meta.forked_from_id) && !meta.history_base && !state.automatic
  state.fork = isCopy ? { id: asText(meta.id), time: asTime(meta.timestamp) ?? 0 } : undefined
  state.ownFrom = state.automatic ? asNumber(meta.subagent_history_start_ordinal) : undefined
  tell(sink, { cwd: asText(meta.cwd), branch: asText(asRecord(meta.git).branch), model: asText(meta.model) })
}

function say({ sink, state, time }: Context, events: Said[]): void {
  const { automatic, inheritedFrom } = state
  for (const event of events) {
    if (automatic) sink.emit({ type: 'notice', text: event.text, time })
    else sink.emit({ ...event, time, ...(event.type === 'instruction' && inheritedFrom && { inheritedFrom }) })
  }
}

function said(context: Context, kind: InstructionKind, text: string): void {
  if (text) say(context, [{ type: 'instruction', kind, text }])
}

function prompted(context: Context, parts: string[], hasPicture: boolean): void {
  const { state } = context
  const origin = state.automatic ? 'harness' : state.scheduled ? 'timer' : 'turn'
  const events = saidInMessage(parts, origin, state.plan, state.store)
  Object.assign(state, { ending: undefined, scheduled: false, plan: undefined })
  say(context, events)
  if (hasPicture && events.length === 0) said(context, 'prompt', pictureOnly)
}

function replied({ sink, state, time }: Context, text: string): void {
  state.ending = undefined
  if (text) sink.emit({ type: text === '<EXTERNAL SESSION IMPORTED>' ? 'notice' : 'reply', text, time })
}

/** Ids start with the time, so a turn whose id sorts after the fork's is the fork's own. */
function leaveCopy({ state, time = 0 }: Context, turn: string): void {
  const { fork } = state
  if (!fork || !(turn.length === fork.id.length && turn[14] === '7' ? turn > fork.id : time > fork.time + 2000)) return
  Object.assign(state, { fork: undefined, inheritedFrom: undefined })
}

function end({ sink, state }: Context, ending: Ending): void {
  state.ending = ending
  sink.emit({ type: 'ending', ending })
}

function endingOf({ state, time }: Context, error: JsonRecord): Ending {
  const message = asText(error.message)
  const cause = JSON.stringify(error.codex_error_info ?? '')
  if (/usage_(?:limit|not_included)|quota|credits|spend/.test(cause) || tellsOfLimit(message)) {
    const ending = limitEnding(message, time)
    const quota = findFullest(Object.values(state.quotas ?? {}), time)
    // If no recorded allowance is used up, a different limit was hit, and their reset times do not apply.
    const isSpent = quota?.resetsAt && quota.usedPercent >= (ending.resetsAt ? 100 : 95)
    return isSpent ? { ...ending, resetsAt: quota.resetsAt as number } : ending
  }
  return { kind: /rate_limit|overloaded|\b429\b/.test(cause) ? 'throttled' : 'error', message }
}

function windowsOf(limits: JsonRecord): Quota[] {
  return [limits.primary, limits.secondary].map(asRecord).flatMap(({ used_percent, window_minutes, resets_at }) => {
    if (typeof used_percent !== 'number') return []
    const resetsAt = typeof resets_at === 'number' ? resets_at * 1000 : null
    return [{ usedPercent: used_percent, windowMinutes: asNumber(window_minutes) ?? null, resetsAt }]
  })
}

function readTokenCount({ sink, state, time }: Context, event: JsonRecord): void {
  const info = asRecord(event.info)
  const limits = asRecord(event.rate_limits)
  const read = findFullest(windowsOf(limits))
  if (read) state.quotas = { ...state.quotas, [asText(limits.limit_id) || 'codex']: read }
  // The account's own allowance says whether it has room, whatever is left of one model's.
  tell(sink, { quota: read && (state.quotas?.codex ?? read), contextWindow: asNumber(info.model_context_window) })
  const contextTokens = asNumber(asRecord(info.last_token_usage).total_tokens)
  if (contextTokens === undefined) return
  // Counts repeat, so what was spent is how far the running total moved. A resume can start that afresh.
  const total = asNumber(asRecord(info.total_token_usage).total_tokens) ?? state.totalTokens
  sink.emit({
    type: 'usage',
    contextTokens,
    tokens: total < state.totalTokens ? total : total - state.totalTokens,
    time,
  })
  state.totalTokens = total
}

function readCommand(context: Context, item: JsonRecord): void {
  if (item.source === 'user_shell') said(context, 'shell', commandText(item.command))
  else readExecution(context, item)
  // A slow command is recorded when it exits, which does not start its turn again.
  if (context.state.ending) end(context, context.state.ending)
}

function readMcpCall({ sink, open, time }: Context, item: JsonRecord): void {
  if (open.some(({ id }) => id === item.id)) return
  const detail = sink.detail && { input: textOf(item.arguments), output: textOf(item.result ?? item.error) }
  const tool = `mcp__${asText(item.server)}__${asText(item.tool)}`
  const outcome = item.status === 'completed' ? 'passed' : 'failed'
  sink.emit({
    type: 'call',
    tool,
    files: filesOfServerTool(tool, asRecord(item.arguments)),
    subject: subjectOf(asRecord(item.arguments)),
    outcome,
    time,
    ...detail,
  })
}

function readSpawn({ sink }: Context, item: JsonRecord): void {
  if (item.kind !== 'started' && item.tool !== 'spawn_agent') return
  for (const id of [item.agent_thread_id, ...asList(item.receiver_thread_ids)].map(asText)) {
    if (id) sink.emit({ type: 'subagent', id })
  }
}

type Readers = Record<string, (context: Context, payload: JsonRecord) => void>

function dispatch(readers: Readers, context: Context, payload: JsonRecord): void {
  const type = asText(payload.type)
  if (Object.hasOwn(readers, type)) readers[type]?.(context, payload)
}

const items: Readers = {
  UserMessage: (context, item) =>
    prompted(
      context,
      textsOf(item.content),
      asRecords(item.content).some(({ type }) => /image/i.test(asText(type))),
    ),
  AgentMessage: (context, item) => replied(context, textsOf(item.content).join('')),
  Plan(context, item) {
    context.state.plan = asText(item.text)
    replied(context, context.state.plan)
  },
  CommandExecution: readCommand,
  FileChange: readFileChange,
  McpToolCall: readMcpCall,
  SubAgentActivity: readSpawn,
  CollabAgentToolCall: readSpawn,
}

const olderEvents: Readers = {
  user_message(context, event) {
    context.state.turns.push(context.sink.next)
    prompted(context, [asText(event.message)], [event.images, event.local_images].flatMap(asList).length > 0)
  },
  agent_message: (context, event) => replied(context, asText(event.message)),
  exec_command_end(context, event) {
    // What the person ran is read from the message that tells the model.
    if (event.source !== 'user_shell') readCommand(context, event)
  },
  patch_apply_end: readFileChange,
  thread_rolled_back({ sink, state: { turns } }, event) {
    const [from] = turns.splice(Math.max(0, turns.length - (asNumber(event.num_turns) ?? 0)))
    if (from !== undefined) sink.emit({ type: 'rewind', from })
  },
}

const events: Readers = {
  ...olderEvents,
  item_completed: (context, event) => dispatch(items, context, asRecord(event.item)),
  token_count: readTokenCount,
  task_started(context, event) {
    const { state } = context
    leaveCopy(context, asText(event.turn_id))
    // A shell command that the person runs is recorded as a turn, but does not mean that the usage limit is over.
    if (state.ending?.kind !== 'usage-limit') state.ending = undefined
  },
  task_complete(context, { error }) {
    const { state } = context
    end(context, error ? endingOf(context, asRecord(error)) : (state.ending ?? { kind: 'answered' }))
  },
  error: (context, event) => end(context, endingOf(context, event)),
  turn_aborted: (context) => end(context, { kind: 'interrupted' }),
  thread_goal_updated(context, event) {
    const { state } = context
    const goal = asText(asRecord(event.goal).objective)
    if (goal !== state.goal) said(context, 'goal', goal)
    state.goal = goal
    if (state.ending) end(context, state.ending)
  },
  thread_name_updated: ({ sink }, event) => tell(sink, { title: asText(event.thread_name) }),
}

function readResponse(context: Context, item: JsonRecord, isOlderShape: boolean): void {
  const type = asText(item.type)
  // The app hands over another thread's message, or a timer's, as the output of a call that nobody made.
  if (type === 'function_call_output' && !item.call_id) {
    const output = textsOf(item.output)
    context.state.scheduled = false
    say(context, attribute(output, sourceNamed(`${asText(item.name)} ${output[0]?.slice(0, 30)}`) ?? 'thread'))
    return
  }
  if (/^(function|custom_tool|local_shell)_call$/.test(type)) readCall(context, item)
  else if (type.endsWith('_call_output')) readOutput(context, item)
  else if (type === 'agent_message')
    context.sink.emit({ type: 'notice', text: textsOf(item.content).join('\n'), time: context.time })
  else if (isOlderShape && item.role === 'user') {
    const shell = /^<user_shell_command>\n<command>\n(.*?)\n<\/command>/s.exec(textsOf(item.content)[0] ?? '')
    if (shell?.[1]) said(context, 'shell', shell[1])
  }
}

/** Any record but a file's first. */
export function readCodexRecord(state: CodexState, sink: Sink, record: JsonRecord, line?: Line): void {
  const time = asTime(record.timestamp)
  const ordinal = asNumber(record.ordinal)
  if (ordinal !== undefined) {
    const repeated = state.last && ordinal <= state.last.ordinal && (time ?? 0) <= state.last.time
    if (repeated || ordinal < (state.ownFrom ?? 0)) return
    state.last = { ordinal, time: time ?? 0 }
  }
  const context: Context = { sink, state, open: state.open, time, line }
  const payload = asRecord(record.payload)
  if (record.type === 'event_msg') dispatch(events, context, payload)
  else if (record.type === 'response_item') readResponse(context, payload, ordinal === undefined)
  else if (record.type === 'turn_context')
    tell(sink, { cwd: asText(payload.cwd), model: asText(payload.model), settings: settingsOfTurn(payload) })
  else if (record.type === 'session_meta' && state.fork) state.inheritedFrom = asText(payload.id)
  else if (record.type === 'compacted') {
    sink.emit({ type: 'compaction', time })
    // It is empty where the vendor's server compacts, and keeps the summary sealed.
    if (asText(payload.message)) sink.emit({ type: 'summary', text: asText(payload.message) })
  }
}
