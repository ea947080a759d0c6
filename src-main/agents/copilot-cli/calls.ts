import type { JsonRecord } from '../damaged-line.ts'
import { editsAskedFor, editsInDiff } from '../edits.ts'
import { type CallEvent, type Event, type Result, textOf } from '../events.ts'
import { deletedByPatch } from '../patch.ts'
import { asNumber, asRecord, asText, filesOfServerTool, subjectOf } from '../values.ts'
import { editTools, filesNamedIn, patchIn, shellTools } from './edits.ts'

/** What must be remembered of a call until its result comes. */
interface OpenCall {
  tool: string
  /** What it asked the person, a subagent's task, or the file that it edits. */
  about?: string
}

export interface Calls {
  open: Record<string, OpenCall>
  /** The call that runs in each shell that went to the background. */
  background: Record<string, string>
}

export function startCall(calls: Calls, data: JsonRecord, detail: boolean): CallEvent {
  const [id, tool] = [asText(data.toolCallId), asText(data.toolName)]
  const input = asRecord(data.arguments)
  calls.open[id] = { tool, about: asText(tool === 'task' ? input.description : (input.question ?? input.message)) }
  const call: CallEvent = { type: 'call', id, tool, ...(detail && { input: textOf(data.arguments) }) }
  const files = editTools.includes(tool) ? filesNamedIn(tool, data.arguments) : filesOfServerTool(tool, input)
  if (shellTools.includes(tool)) call.command = asText(input.command)
  else if (files?.length) {
    call.files = files
    if (tool === 'apply_patch') call.deletes = deletedByPatch(patchIn(data.arguments))
    if (/[\\/]session-state[\\/][\w-]+[\\/]/.test(files[0] ?? '')) call.ownFile = 'plan'
    if (detail) call.edits = editsAskedFor(files, patchIn(data.arguments) || input)
    if (detail && tool === 'edit') calls.open[id] = { tool, about: files[0] }
  } else call.subject = subjectOf(input)
  if (tool === 'view') call.reads = true
  return call
}

const exitLine = /(?:^|\n)<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>\s*$/
const backgroundLine = /(?:^|\n)<command (?:with|started in [^\n]*with) shellId: ([^\s>]+)[^\n]*>\s*$/

const byExitCode = (code: number | undefined): Result['outcome'] =>
  code === undefined ? 'unknown' : code === 0 ? 'passed' : 'failed'

/** `success` is true even when a command failed. Earlier versions give its exit code only in its last line. */
function resultOfCommand(calls: Calls, id: string, data: JsonRecord, content: string): Result {
  const end = content.slice(-1000)
  const [exited, printed] = exitLine.exec(end) ?? []
  const code = asNumber(asRecord(data.shellExecution).exitCode) ?? (printed ? Number(printed) : undefined)
  const [waiting, shell] = (code === undefined && backgroundLine.exec(end)) || []
  if (shell) calls.background[shell] = id
  const output = content.slice(0, content.length - (exited ?? waiting ?? '').length)
  return shell ? { running: true, output } : { outcome: byExitCode(code), output }
}

export function endCall(calls: Calls, data: JsonRecord, detail: boolean): Event[] {
  const id = asText(data.toolCallId)
  const { tool, about } = calls.open[id] ?? {}
  if (!tool) return []
  delete calls.open[id]
  const content = asText(asRecord(data.result).content)
  if (!data.success) {
    const { code, message } = asRecord(data.error)
    const outcome = code === 'denied' || code === 'rejected' ? 'rejected' : 'failed'
    return [{ type: 'result', id, outcome, output: asText(message) }]
  }
  if (shellTools.includes(tool)) return [{ type: 'result', id, ...resultOfCommand(calls, id, data, content) }]
  const result: Event = { type: 'result', id, outcome: 'passed', ...(detail && { output: content }) }
  if (detail && tool === 'edit') result.edits = editsInDiff(about || undefined, asRecord(data.result).detailedContent)
  const answer = tool === 'ask_user' && /^User (?:responded|selected): (.+)$/s.exec(content)?.[1]
  if (answer) return [result, { type: 'instruction', kind: 'answer', text: answer, question: about }]
  const concludes = tool === 'task' && content && !content.startsWith('Agent started in background')
  return concludes ? [result, { type: 'conclusion', text: content, description: about }] : [result]
}

/** The result of a command that ended in the background. */
export function endBackground(calls: Calls, { type, shellId, exitCode }: JsonRecord): Event[] {
  const id = type === 'shell_completed' && calls.background[asText(shellId)]
  if (!id) return []
  delete calls.background[asText(shellId)]
  return [{ type: 'result', id, outcome: byExitCode(asNumber(exitCode)) }]
}
