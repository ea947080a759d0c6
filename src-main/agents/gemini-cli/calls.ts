import { type JsonRecord, parseRecord } from '../damaged-line.ts'
import { editsAskedFor, editsInDiff } from '../edits.ts'
import { type CallEvent, type Event, type Outcome, textOf } from '../events.ts'
import { asRecord, asRecords, asText, filesOfServerTool, subjectOf, todosOf } from '../values.ts'

/** Gemini CLI reports `success` even for a failed command. The exit code is in the last lines of the output. */
function outcomeOfCommand(output: string): Outcome {
  const end = output.slice(-400).replace(/\n<\/untrusted_context>$/, '')
  const code = /(?:^|\n)Exit Code: (-?\d+|\(none\))(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*$/.exec(
    end,
  )?.[1]
  if (code) return code === '0' ? 'passed' : code === '(none)' ? 'unknown' : 'failed'
  const unfinished = /^(?:<untrusted_context>\n)?Command (?:is running in|moved to|was (?:automatically )?cancelled)/
  return !output || unfinished.test(output) || /\nSignal: .*(\n.*){0,2}$/.test(end) ? 'unknown' : 'passed'
}

/** What a command printed, without the lines that Gemini CLI puts around it. */
const printedIn = (output: string): string =>
  output
    .replace(/^(?:<untrusted_context>\n)?(?:Output: (?:\(empty\))?)?/, '')
    .replace(/\n(?:Process Group PGID: .*|<\/untrusted_context>)$/gm, '')

function outcomeOf({ status, name }: JsonRecord, output: string): Outcome {
  if (status === 'cancelled') return /denied|did not allow/i.test(output) ? 'rejected' : 'unknown'
  if (status === 'error')
    return /^Tool execution (?:blocked|denied)|denied by policy/i.test(output) ? 'rejected' : 'failed'
  if (status !== 'success') return 'unknown'
  return name === 'run_shell_command' ? outcomeOfCommand(output) : 'passed'
}

/** The extra events of a finished call: a list of todos, a subagent, or the person's answer. */
function consequences(call: JsonRecord, output: string, time: number | undefined): Event[] {
  const args = asRecord(call.args)
  const id = asText(call.agentId)
  if (id) return [{ type: 'subagent', id, description: asText(args.agent_name) || asText(call.name) }]
  if (call.status !== 'success') return []
  if (call.name === 'write_todos') return [{ type: 'todos', todos: todosOf(args.todos, 'description') }]
  if (call.name === 'ask_user') {
    return Object.entries(asRecord(parseRecord(output)?.answers)).map(([index, answer]) => {
      const question = asText(asRecords(args.questions)[Number(index)]?.question)
      return { type: 'instruction', kind: 'answer', text: asText(answer), question, time }
    })
  }
  const feedback =
    call.name === 'exit_plan_mode' && /^Plan rejected\. User feedback: (.*)\n\nThe plan is/s.exec(output)?.[1]
  return feedback ? [{ type: 'instruction', kind: 'feedback', text: feedback, time }] : []
}

export function eventsOfCall(call: JsonRecord, time: number | undefined, detail: boolean): Event[] {
  const tool = asText(call.name)
  const args = asRecord(call.args)
  const response = asRecord(asRecord(asRecords(call.result)[0]?.functionResponse).response)
  const output = asText(response.output) || asText(response.error)
  const event: CallEvent = { type: 'call', tool, outcome: outcomeOf(call, output), time }
  if (tool === 'run_shell_command') {
    event.command = asText(args.command)
    event.folder = asText(args.dir_path ?? args.directory) || undefined
    event.output = printedIn(output)
  } else if (tool === 'write_file' || tool === 'replace') {
    const file = asText(asRecord(call.resultDisplay).filePath) || asText(args.file_path)
    event.files = file ? [file] : []
    const kept = /[\\/]\.gemini[\\/]tmp[\\/].*[\\/](memory|plans)[\\/]/.exec(file)?.[1]
    if (kept) event.ownFile = kept === 'memory' ? 'memory' : 'plan'
  } else Object.assign(event, { subject: subjectOf(args), files: filesOfServerTool(tool, args) })
  if (detail && event.files) {
    const { fileDiff, isNewFile } = asRecord(call.resultDisplay)
    event.edits = editsInDiff(event.files[0], fileDiff, isNewFile === true) ?? editsAskedFor(event.files, args)
  }
  if (tool === 'read_file') event.reads = true
  return [{ ...(detail && { input: textOf(args), output }), ...event }, ...consequences(call, output, time)]
}
