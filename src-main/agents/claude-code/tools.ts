import { clip } from '../../system/text.ts'
import { isHarnessText } from '../authorship.ts'
import { editsAskedFor, editsInHunks } from '../edits.ts'
import {
  type CallEvent,
  type Edit,
  type Event,
  type Line,
  type Outcome,
  type ResultEvent,
  type Todo,
  textOf,
} from '../events.ts'
import type { Sink } from '../reader.ts'
import { asRecord, filesOfServerTool, subjectOf } from '../values.ts'
import { type BackgroundTask, eventsOfJobCall, jobReadBy, startJob } from './jobs.ts'
import {
  blocksOf,
  type ClaudeRecord,
  type ContentBlock,
  contentTexts,
  namesAuthors,
  outputOf,
  stringOr,
} from './records.ts'

interface OpenCall {
  id: string
  name: string
  input: Record<string, unknown>
}

export interface ToolState {
  /** Calls whose result means more than an outcome. */
  open: OpenCall[]
  tasks: (Todo & { id: string })[]
  jobs: BackgroundTask[]
}

const editors = new Set(['Edit', 'Write', 'MultiEdit', 'NotebookEdit'])
const telling = new Set(['AskUserQuestion', 'ExitPlanMode', 'TodoWrite', 'TaskCreate', 'TaskUpdate'])
const delegating = new Set(['Agent', 'Task'])
const subjects = ['pattern', 'file_path', 'description', 'subject', 'url', 'query', 'skill', 'path']
const refusal = "The user doesn't want to "
/** A call that was cancelled, or stopped before it began, never ran. */
const neverRan = /^(?:<tool_use_error>(?:Cancelled|Sibling tool|Blocked)|Permission (?:to use|for this) )/

const isTodoStatus = (status: unknown): status is Todo['status'] =>
  status === 'pending' || status === 'in_progress' || status === 'completed'

function ownFileKind(file: string, { slug }: ClaudeRecord): CallEvent['ownFile'] {
  if (/[\\/]projects[\\/](?:-|[A-Za-z]--)[^\\/]*[\\/]memory[\\/]/.test(file)) return 'memory'
  if (!file.includes('plans')) return undefined
  const [, folder, name] = /([^\\/]+)[\\/]plans[\\/]([^\\/]+)\.md$/.exec(file) ?? []
  return name && (name === slug || (folder === '.claude' && !slug)) ? 'plan' : undefined
}

/** `canReturn` says that a command's output can be read from its line later. */
export function callOf(
  state: ToolState,
  block: ContentBlock,
  record: ClaudeRecord,
  sink: Sink,
  canReturn: boolean,
): CallEvent {
  const tool = stringOr(block.name) ?? 'tool'
  const input = block.input ?? {}
  const id = stringOr(block.id)
  const file = editors.has(tool) && stringOr(input.file_path ?? input.notebook_path)
  const command = (tool === 'Bash' || tool === 'PowerShell') && stringOr(input.command)
  const subject =
    !file &&
    !command &&
    (stringOr(input[subjects.find((name) => input[name]) ?? '']) ?? subjectOf({ questions: input.questions }))
  const call: CallEvent = {
    type: 'call',
    id,
    tool,
    command: command || undefined,
    files: file ? [file] : tool.startsWith('mcp__') ? filesOfServerTool(tool, asRecord(input)) : undefined,
    ownFile: file ? ownFileKind(file, record) : undefined,
    subject: subject ? clip(subject, 200) : undefined,
    reads: tool === 'Read' || undefined,
  }
  if (id && telling.has(tool)) state.open.push({ id, name: tool, input })
  const job = jobReadBy(state.jobs, tool, input)
  if (id && job) state.open.push({ id, name: 'job', input: { tool, task: job.task } })
  else if (id && command && (canReturn || sink.wantsOutput(command)))
    state.open.push({ id, name: canReturn ? 'later' : 'command', input: {} })
  if (id && delegating.has(tool)) state.open.push({ id, name: 'subagent', input: { description: call.subject } })
  if (id && tool.startsWith('mcp__')) state.open.push({ id, name: 'foreign', input: {} })
  if (sink.detail) call.input = command || textOf(input)
  if (sink.detail && call.files) call.edits = editsAskedFor(call.files, asRecord(input))
  return call
}

export const needsText = ({ name }: OpenCall): boolean => name !== 'later'

/** Whether a block's events follow from its short fields and the start of its text. */
export function needsNoText(state: ToolState, block: ContentBlock): boolean {
  if (block.type === 'tool_use') return editors.has(block.name ?? '')
  if (block.type !== 'tool_result') return block.type === 'thinking'
  const id = textOf(block.tool_use_id)
  const isRefusal = block.is_error && contentTexts(block.content).join('\n').startsWith(refusal)
  return !isRefusal && !state.open.some((open) => open.id === id && needsText(open))
}

function outcomeOf(block: ContentBlock, record: ClaudeRecord, output: () => string): Outcome {
  const { toolUseResult, toolCallEnded, toolDenialKind } = record
  if (toolCallEnded === 'end_unknown') return 'unknown'
  if (toolCallEnded === 'stopped_during_run' || toolUseResult?.interrupted) return 'failed'
  if (block.is_error)
    return toolDenialKind || output().startsWith(refusal) || neverRan.test(output()) ? 'rejected' : 'failed'
  return toolUseResult?.backgroundTaskId || output().startsWith('Command running in background') ? 'unknown' : 'passed'
}

/** The to-do list after a call that succeeded, if it changed the list. */
function todosAfter(state: ToolState, name: string, input: Record<string, unknown>, id: string): Todo[] | undefined {
  if (name === 'TodoWrite') {
    return (blocksOf(input.todos) as Record<string, unknown>[]).flatMap(({ content, status }) =>
      typeof content === 'string' && isTodoStatus(status) ? { text: content, status } : [],
    )
  }
  const subject = stringOr(input.subject)
  const task = state.tasks.find((other) => other.id === textOf(input.taskId))
  if (name === 'TaskCreate' && subject) {
    state.tasks = [...state.tasks.filter((other) => other.id !== id), { id, text: subject, status: 'pending' }]
  } else if (name === 'TaskUpdate' && task) {
    task.text = subject ?? task.text
    if (isTodoStatus(input.status)) task.status = input.status
    if (input.status === 'deleted') state.tasks = state.tasks.filter((other) => other !== task)
  } else return undefined
  return state.tasks.map(({ text, status }) => ({ text, status }))
}

function answersIn({ toolUseResult }: ClaudeRecord, output: string): Event[] {
  const answers = toolUseResult?.answers
  const pairs =
    typeof answers === 'object' && answers !== null
      ? Object.entries(answers)
      : [...output.matchAll(/"(.+?)"="([\s\S]*?)"(?=, "|\. )/g)].map(([, question = '', answer]) => [question, answer])
  return pairs.map(([question, answer]) => ({ type: 'instruction', kind: 'answer', text: textOf(answer), question }))
}

function consequencesOf(state: ToolState, call: OpenCall, record: ClaudeRecord, output: string): Event[] {
  const { name, input } = call
  if (name === 'AskUserQuestion') return answersIn(record, output)
  const plan = name === 'ExitPlanMode' && (stringOr(record.toolUseResult?.plan) ?? stringOr(input.plan))
  if (plan) return [{ type: 'instruction', kind: 'plan', text: plan }]
  if (!telling.has(name)) return []
  const todos = todosAfter(state, name, input, textOf(record.toolUseResult?.task?.id ?? /#(\d+)/.exec(output)?.[1]))
  return todos ? [{ type: 'todos', todos }] : []
}

/** A subagent reports at once, or later if it was sent to the background. */
function conclusionOf(
  state: ToolState,
  { id, input }: OpenCall,
  { toolUseResult }: ClaudeRecord,
  output: string,
): Event[] {
  const description = stringOr(input.description)
  if (toolUseResult?.status !== 'async_launched')
    return [{ type: 'conclusion', text: contentTexts(toolUseResult?.content).join('\n') || output, description }]
  startJob(state.jobs, { task: textOf(toolUseResult.agentId), call: id, description: description ?? '' })
  return []
}

/** An edit's result has its line numbers, and what a written file held before. */
function editsMadeIn({ toolUseResult }: ClaudeRecord): Edit[] | undefined {
  const { type, filePath, content, structuredPatch } = asRecord(toolUseResult)
  const path = stringOr(filePath)
  if (path && type === 'create' && typeof content === 'string') return [{ path, kind: 'created', after: content }]
  return editsInHunks(path, structuredPatch)
}

/** The events of one `tool_result` block. */
export function parseToolResult(
  state: ToolState,
  block: ContentBlock,
  record: ClaudeRecord,
  detail: boolean,
  line?: Line,
): Event[] {
  const id = textOf(block.tool_use_id)
  const output = (): string =>
    typeof block.content === 'string' ? block.content : contentTexts(block.content).join('\n')
  const result: ResultEvent = { type: 'result', id, outcome: outcomeOf(block, record, output) }
  const events: Event[] = [result]
  const call = state.open.find((open) => open.id === id)
  const commit = stringOr(record.toolUseResult?.gitOperation?.commit?.sha)
  if (commit) result.commit = commit
  if (detail || call?.name === 'command') result.output = outputOf(block, record)
  else if (call?.name === 'later') result.outputAt = line
  if (detail) result.edits = editsMadeIn(record)
  if (call) state.open = state.open.filter((open) => open !== call)
  const task =
    stringOr(record.toolUseResult?.backgroundTaskId) ??
    /^Command running in background with ID: (\w+)/.exec(output())?.[1]
  if (task) startJob(state.jobs, { task, call: id })
  if (task) Object.assign(result, { running: true, output: detail ? result.output : undefined, outputAt: undefined })
  if (call?.name === 'subagent' && record.toolUseResult?.status === 'async_launched') result.running = true
  if (call?.name === 'job') events.push(...eventsOfJobCall(state.jobs, call.input, record, output()))
  else if (call?.name === 'subagent' && result.outcome === 'passed')
    events.push(...conclusionOf(state, call, record, output()))
  else if (call && result.outcome === 'passed') events.push(...consequencesOf(state, call, record, output()))

  // An MCP server words its own errors, and so could put words in the person's mouth.
  const imitated = call?.name === 'foreign' && !record.toolDenialKind && namesAuthors(record.version)
  const refused = block.is_error && !imitated && output().startsWith(refusal)
  const feedback = stringOr(record.userFeedback) ?? (refused && /the user said:\n([\s\S]+)/.exec(output())?.[1])
  if (feedback) events.push({ type: 'instruction', kind: 'feedback', text: withoutReminders(feedback) })
  const agent = stringOr(record.toolUseResult?.agentId)
  if (agent) events.push({ type: 'subagent', id: agent })
  return events
}

const withoutReminders = (text: string): string =>
  text.replace(/\n\n<system-reminder>[\s\S]*<\/system-reminder>\s*$/, '')

/** Whether a text block beside a tool's result is a note that the person typed when approving the call. */
export function isApprovalNote(text: string, { permissionDecision, version }: ClaudeRecord): boolean {
  if (isHarnessText(text)) return false
  return !namesAuthors(version) || textOf(permissionDecision?.source).startsWith('user')
}
