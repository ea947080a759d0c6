import { attribute, type Origin, pictureOnly, sourceNamed } from '../authorship.ts'
import type { JsonRecord } from '../damaged-line.ts'
import { type Ending, type Event, isEntry, type SessionFacts } from '../events.ts'
import type { LaunchSettings } from '../launch-settings.ts'
import { limitEnding, tellsOfLimit } from '../limits.ts'
import type { Sink } from '../reader.ts'
import { asList, asNumber, asRecord, asText, asTime, tell } from '../values.ts'
import { type Calls, endBackground, endCall, startCall } from './calls.ts'

/** What one read hands to the next. Plain JSON. */
export interface CopilotState extends Calls {
  /** The entry at which each prompt starts, by its record's id, for a rewind. */
  prompts: Record<string, number>
  /** How the first prompt starts. */
  opening?: string
  settings?: LaunchSettings
}

export const freshState = (): CopilotState => ({ open: {}, background: {}, prompts: {} })

interface Context {
  state: CopilotState
  sink: Sink
  record: JsonRecord
}

function placeOf({ cwd, branch }: JsonRecord): SessionFacts {
  return { cwd: asText(cwd), branch: asText(branch) }
}

/** Only messages from programs have a `source`. */
function originOf({ source, isAutopilotContinuation }: JsonRecord): Origin {
  const name = asText(source)
  if (isAutopilotContinuation || /^(skill|system)/.test(name)) return 'harness'
  return name === '' || name === 'user' ? 'turn' : (sourceNamed(name) ?? 'markup')
}

function endingOfError(
  { errorType, errorCode, statusCode, message: text }: JsonRecord,
  time: number | undefined,
): Ending {
  const message = asText(text)
  const isSpent = errorType === 'quota' || statusCode === 402 || /weekly|global|quota/.test(asText(errorCode))
  if (isSpent || tellsOfLimit(message)) return limitEnding(message, time)
  return { kind: errorType === 'rate_limit' || statusCode === 429 ? 'throttled' : 'error', message }
}

function started(data: JsonRecord, { sink }: Context): Event[] {
  tell(sink, { ...placeOf(asRecord(data.context)), model: asText(data.selectedModel) })
  return []
}

function withSettings(state: CopilotState, changed: LaunchSettings): Event[] {
  state.settings = { ...state.settings, ...changed }
  return [{ type: 'about', settings: state.settings }]
}

const feedbackOf = ({ feedback }: JsonRecord): Event[] =>
  asText(feedback).trim() ? [{ type: 'instruction', kind: 'feedback', text: asText(feedback) }] : []

/** The record types that Baton reads. The others are duplicates, the system prompt, hook traffic or accounting. */
const readers: Record<string, (data: JsonRecord, context: Context) => Event[]> = {
  'session.start': started,
  'session.resume': started,
  'session.context_changed': (data, context) => started({ context: data }, context),
  'session.model_change': (data, context) => started({ selectedModel: data.newModel }, context),
  'session.mode_changed': ({ newMode }, { state }) => withSettings(state, { mode: [asText(newMode)] }),
  'session.permissions_changed'({ allowAllPermissions, mode }, { state }) {
    const value = allowAllPermissions === true || mode === 'allow-all' ? ['on'] : []
    return withSettings(state, {
      allTools: value,
      allPaths: value,
      allUrls: value,
      ignoresAllowAll: value.length > 0 ? [] : ['on'],
    })
  },
  'system.message'({ content }) {
    return [{ type: 'about', headless: asText(content).slice(0, 300).includes('running in non-interactive mode') }]
  },
  'user.message'(data, { state, sink, record }) {
    const text = asText(data.content)
    if (record.agentId) return attribute([text], 'harness')
    state.prompts[asText(record.id)] = sink.next
    state.opening ??= text.slice(0, 200)
    const isPicture = text.trim() === '' && asList(data.attachments).length > 0
    return attribute([isPicture ? pictureOnly : text], originOf(data))
  },
  'assistant.message'({ content, toolRequests }) {
    const reply: Event[] = asText(content).trim() ? [{ type: 'reply', text: asText(content) }] : []
    return [...reply, { type: 'ending', ending: { kind: asList(toolRequests).length > 0 ? 'mid-turn' : 'answered' } }]
  },
  'tool.execution_start': (data, { state, sink }) => [startCall(state, data, sink.detail)],
  'tool.execution_complete': (data, { state, sink }) => endCall(state, data, sink.detail),
  'tool.user_requested'({ arguments: input }) {
    const text = asText(asRecord(input).command)
    return text ? [{ type: 'instruction', kind: 'shell', text }] : []
  },
  'system.notification': ({ kind }, { state }) => endBackground(state, asRecord(kind)),
  'permission.completed': ({ result }) => feedbackOf(asRecord(result)),
  'exit_plan_mode.completed': feedbackOf,
  'session.usage_record'({ usage }) {
    const { inputTokens, outputTokens, maxPromptTokens, interactionType } = asRecord(usage)
    const contextTokens = asNumber(inputTokens)
    if (!contextTokens || /compaction|background/.test(asText(interactionType))) return []
    const tokens = contextTokens + (asNumber(outputTokens) ?? 0)
    const contextWindow = asNumber(maxPromptTokens)
    return [
      { type: 'usage', contextTokens, tokens },
      ...(contextWindow ? [{ type: 'about' as const, contextWindow }] : []),
    ]
  },
  'session.compaction_complete'({ success, summaryContent, postCompactionTokens }) {
    if (!success) return []
    const summary: Event[] = asText(summaryContent) ? [{ type: 'summary', text: asText(summaryContent) }] : []
    return [{ type: 'compaction', contextTokens: asNumber(postCompactionTokens) }, ...summary]
  },
  'session.snapshot_rewind'({ upToEventId }, { state }) {
    const from = state.prompts[asText(upToEventId)]
    return from ? [{ type: 'rewind', from }] : []
  },
  // Earlier versions record the context's size only here.
  'session.shutdown'({ currentTokens }) {
    const contextTokens = asNumber(currentTokens)
    return contextTokens ? [{ type: 'usage', contextTokens, tokens: 0 }] : []
  },
  'session.task_complete': () => [{ type: 'ending', ending: { kind: 'answered' } }],
  'session.error': (data, { record }) => [{ type: 'ending', ending: endingOfError(data, asTime(record.timestamp)) }],
  abort: () => [{ type: 'ending', ending: { kind: 'interrupted' } }],
}

/** A subagent's records lie among its session's. Only its words and calls count, not its model, context or ending. */
const ofSubagent = /^(user\.message|assistant\.message|tool\.execution_\w+|system\.notification|permission\.completed)$/

export function readCopilotRecord(state: CopilotState, sink: Sink, record: JsonRecord): void {
  const type = asText(record.type)
  const data = asRecord(record.data)
  const by = asText(record.agentId) || asText(data.parentToolCallId) || undefined
  if (type === 'subagent.started' && by)
    sink.emit({ type: 'subagent', id: by, description: asText(data.agentDescription) })
  if (!Object.hasOwn(readers, type) || (by && !ofSubagent.test(type))) return
  const time = asTime(record.timestamp)
  for (const event of readers[type]?.(data, { state, sink, record }) ?? []) {
    if (event.type === 'instruction' || event.type === 'usage') sink.emit({ ...event, time })
    else if (isEntry(event)) sink.emit({ ...event, time, ...(by && { by }) })
    else if (!by || event.type === 'result') sink.emit(event)
  }
}
