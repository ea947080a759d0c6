import { posix } from 'node:path'
import { type JsonRecord, parseRecord } from '../damaged-line.ts'
import { editsAskedFor, editsInDiff } from '../edits.ts'
import { type CallEvent, type Edit, type Line, type Outcome, textOf } from '../events.ts'
import { deletedByPatch, patchedFiles } from '../patch.ts'
import type { Sink } from '../reader.ts'
import {
  asList,
  asNumber,
  asRecord,
  asRecords,
  asText,
  filesOfServerTool,
  subjectOf,
  textsOf,
  todosOf,
} from '../values.ts'
import { firstCommand, planIn } from './script.ts'

/** A call whose outcome is still to come. */
export interface OpenCall {
  id: string
  tool: string
  command?: string
  patches?: boolean
  /** The process that it left running or, for `write_stdin`, that it asks about. */
  process?: string
  /** What that process has printed so far, which each poll adds to. */
  output?: string
  /** What it asked the person, by each question's id. */
  questions?: Record<string, string>
}

export interface CallContext {
  sink: Sink
  open: OpenCall[]
  time: number | undefined
  /** Where the record lies, if it can be read there again. */
  line?: Line
}

const shellTools = new Set(['exec_command', 'shell', 'shell_command', 'local_shell', 'container.exec'])
const mostOpenCalls = 200
const mostPolledOutput = 30_000

/** The script of `bash -lc SCRIPT`, or else the words. */
export function commandText(command: unknown): string {
  if (!Array.isArray(command)) return asText(command)
  return /^(-l?c|-Command|\/c)$/i.test(asText(command.at(-2))) ? asText(command.at(-1)) : command.join(' ')
}

/** A patch sent as a command is applied by Codex itself. */
function shellCall(args: JsonRecord): Pick<CallEvent, 'command' | 'folder' | 'files' | 'deletes'> {
  const command = commandText(args.cmd ?? args.command)
  const patch = /^\s*(?:cd +["']?([^\n&"']+?)["']? *&& *)?apply_?patch\b/.exec(command)
  if (!patch) return { command, folder: asText(args.workdir) || undefined }
  const within = (folder: string, path: string): string =>
    !folder || /^([\\/]|\w:)/.test(path) ? path : posix.join(folder, path)
  const folder = within(asText(args.workdir), patch[1] ?? '')
  return patchCall(command.replace('*** ', '\n*** '), (path) => within(folder, path))
}

const patchCall = (patch: string, locate = (path: string): string => path): Pick<CallEvent, 'files' | 'deletes'> => ({
  files: patchedFiles(patch).map(locate),
  deletes: deletedByPatch(patch)?.map(locate),
})

/** What Codex's own record of a patch says was done to each file. */
function editsInChanges(changes: unknown): Edit[] {
  return Object.entries(asRecord(changes)).map(([path, change]): Edit => {
    const { type, content, unified_diff, move_path } = asRecord(change)
    if (type === 'add') return { path, kind: 'created', after: asText(content) }
    if (type === 'delete') return { path, kind: 'deleted', before: asText(content) }
    return { path, kind: 'changed', movedTo: asText(move_path) || undefined, ...editsInDiff(path, unified_diff)?.[0] }
  })
}

export function readCall({ sink, open, time }: CallContext, item: JsonRecord): void {
  const tool = asText(item.name) || asText(item.type).replace(/_call$/, '')
  const source = asText(item.input)
  const args = parseRecord(asText(item.arguments) || '{}') ?? {}
  Object.assign(args, asRecord(item.action))
  const id = asText(item.call_id) || asText(item.id)
  const call: CallEvent = { type: 'call', id, tool, time, ...(sink.detail && { input: source || textOf(args) }) }

  const first = tool === 'exec' ? firstCommand(source) : undefined
  if (shellTools.has(tool)) Object.assign(call, shellCall(args))
  else if (tool === 'apply_patch') Object.assign(call, patchCall(source || asText(args.input)))
  else if (first) call.command = shellCall({ cmd: first }).command
  else call.files = filesOfServerTool(tool, args)
  if (call.files && sink.detail) {
    const patch = shellTools.has(tool) ? commandText(args.cmd ?? args.command) : source || asText(args.input)
    call.edits = editsAskedFor(call.files, patch || args)
  }
  if (!call.command && !call.files) call.subject = subjectOf(source ? { source } : args)

  const asked = tool === 'request_user_input' ? asRecords(args.questions) : undefined
  open.push({
    id,
    tool,
    command: call.command,
    patches: (call.files && (tool === 'apply_patch' || shellTools.has(tool))) || undefined,
    process: tool === 'write_stdin' ? String(args.session_id) : undefined,
    questions: asked && Object.fromEntries(asked.map(({ id, question }) => [asText(id), asText(question)])),
  })
  if (open.length > mostOpenCalls) open.shift()
  sink.emit(call)
  const todos = tool === 'update_plan' && args.plan ? todosOf(args.plan, 'step') : planIn(tool === 'exec' ? source : '')
  if (todos) sink.emit({ type: 'todos', todos })
}

function endCall({ sink, open }: CallContext, call: OpenCall, outcome: Outcome, output: string, line?: Line): void {
  open.splice(open.indexOf(call), 1)
  const isLeft = line && call.command && !sink.detail
  sink.emit({ type: 'result', id: call.id, outcome, ...(isLeft ? { outputAt: line } : { output }) })
}

/** The output of a command that ended within its own call, from a tool's report or from Codex's own record. */
export function outputIn(record: JsonRecord, call: string): string | undefined {
  const payload = asRecord(record.payload)
  const item = payload.type === 'item_completed' ? asRecord(payload.item) : payload
  if ((item.call_id ?? item.id) !== call) return undefined
  return record.type === 'event_msg'
    ? asText(item.aggregated_output)
    : readReport(textsOf(item.output).join('\n')).output
}

function noteStillRunning({ sink }: CallContext, call: OpenCall, output: string): void {
  if (sink.detail || sink.wantsOutput(call.command ?? ''))
    call.output = ((call.output ?? '') + output).slice(-mostPolledOutput)
  sink.emit({ type: 'result', id: call.id, running: true, output: call.output })
}

const outcomeOfCode = (code: number): Outcome => (code === 0 ? 'passed' : 'failed')
const refusal = /rejected by (?:the )?user|blocked by \w+ hook/i

/**
 * Reads the exit code from the header of the tool output. The command's own output follows the header, and could
 * imitate it.
 */
function readReport(report: string): { outcome?: Outcome; process?: string; output: string } {
  const wrapped = report.startsWith('{"output"') ? parseRecord(report) : undefined
  const wrappedCode = asNumber(asRecord(wrapped?.metadata).exit_code)
  if (wrappedCode !== undefined) return { outcome: outcomeOfCode(wrappedCode), output: asText(wrapped?.output) }
  const [header = ''] = report.split(/^Output:$/m, 1)
  const code = /^(?:Process exited with code|Exit code:) (-?\d+)$/m.exec(header)?.[1]
  const outcome = code
    ? outcomeOfCode(Number(code))
    : header === report && refusal.test(report)
      ? 'rejected'
      : undefined
  const process = /^Process running with session ID (\d+)$/m.exec(header)?.[1]
  return {
    outcome,
    process,
    output: (code || process) && header !== report ? report.slice(header.length + 'Output:\n'.length) : report,
  }
}

function readAnswers({ sink, time }: CallContext, questions: Record<string, string>, output: string): void {
  for (const [id, answer] of Object.entries(asRecord(parseRecord(output)?.answers))) {
    const text = asList(asRecord(answer).answers)
      .map((line) => asText(line).replace(/^user_note: /, ''))
      .join('\n')
    if (text) sink.emit({ type: 'instruction', kind: 'answer', text, question: asText(questions[id]), time })
  }
}

export function readOutput(context: CallContext, item: JsonRecord): void {
  const call = context.open.findLast(({ id }) => id === item.call_id)
  if (!call) return
  const { outcome, process, output } = readReport(textsOf(item.output).join('\n'))
  const polled =
    call.tool === 'write_stdin' && context.open.find((other) => other.command && other.process === call.process)
  if (polled && outcome) endCall(context, polled, outcome, (polled.output ?? '') + output)
  else if (polled && process) noteStillRunning(context, polled, output)
  if (call.tool === 'exec') {
    // A script can end, or be given up on, while its command still runs.
    const failed = output.startsWith('Script failed')
    if (!call.command)
      endCall(context, call, failed ? 'failed' : output.startsWith('Script comp') ? 'passed' : 'unknown', output)
    else if (failed && refusal.test(output)) endCall(context, call, 'rejected', output)
  } else if (outcome) endCall(context, call, outcome, output, context.line)
  else if (call.command) {
    call.process = process
    if (process) noteStillRunning(context, call, output)
  } else if (call.patches) endCall(context, call, /^Success\. Updated/m.test(output) ? 'passed' : 'failed', output)
  else endCall(context, call, output.startsWith('aborted') ? 'unknown' : 'passed', output)
  if (call.questions) readAnswers(context, call.questions, output)
}

function outcomeOfItem({ status, exit_code, success }: JsonRecord): Outcome {
  if (status === 'declined') return 'rejected'
  if (typeof exit_code === 'number') return outcomeOfCode(exit_code)
  if (status === 'failed' || success === false) return 'failed'
  return 'unknown'
}

/** Codex's own record of a command that exited. */
export function readExecution(context: CallContext, item: JsonRecord): void {
  const { sink, open, time } = context
  const command = commandText(item.command)
  const output = asText(item.aggregated_output)
  const outcome = outcomeOfItem(item)
  const own = open.find(({ id }) => id === (item.call_id ?? item.id))
  const call = own ?? open.findLast((other) => other.tool === 'exec' && other.command === command)
  if (call) endCall(context, call, outcome, output, own && context.line)
  else {
    const folder = asText(item.cwd).replace(/^file:\/\//, '') || undefined
    sink.emit({ type: 'call', tool: 'exec_command', command, folder, outcome, time, output })
  }
}

/** Codex's own record of a patch. */
export function readFileChange(context: CallContext, item: JsonRecord): void {
  const { sink, open, time } = context
  const outcome = item.status === 'completed' || item.success === true ? 'passed' : outcomeOfItem(item)
  const output = asText(item.stdout) + asText(item.stderr)
  const call = open.find(({ id }) => id === (item.call_id ?? item.id))
  const edits = sink.detail && item.changes ? editsInChanges(item.changes) : undefined
  if (call) endCall(context, call, outcome, output)
  if (call?.patches && edits) sink.emit({ type: 'result', id: call.id, outcome, edits })
  if (call?.patches) return
  // Codex writes them in no fixed order.
  const files = Object.entries(asRecord(item.changes))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([path, change]) => [path, asText(asRecord(change).move_path)])
    .filter(Boolean)
  const gone = files.filter((path) => {
    const { type, move_path } = asRecord(asRecord(item.changes)[path])
    return type === 'delete' || move_path
  })
  const detail = sink.detail && {
    input: textOf(item.changes),
    edits,
    output,
  }
  sink.emit({
    type: 'call',
    tool: 'apply_patch',
    files,
    deletes: gone.length > 0 ? gone : undefined,
    outcome,
    time,
    ...detail,
  })
}
