import { attribute, pictureOnly, type Said } from '../authorship.ts'
import type { JsonRecord } from '../damaged-line.ts'
import { editsAskedFor } from '../edits.ts'
import { type CallEvent, type Edit, type Ending, type Outcome, textOf } from '../events.ts'
import { limitEnding, tellsOfLimit } from '../limits.ts'
import { deletedByPatch } from '../patch.ts'
import type { Sink } from '../reader.ts'
import {
  asList,
  asNumber,
  asRecord,
  asRecords,
  asText,
  filesOfServerTool,
  subjectOf,
  tell,
  todosOf,
} from '../values.ts'

export interface OpenCodeMessage {
  id: string
  info: JsonRecord
  parts: JsonRecord[]
}

const refusedWith = /^(?:Error: )?The user rejected permission.*?following feedback: (.+)$/s

function outcomeOf(tool: string, state: JsonRecord): Outcome {
  const error = asText(state.error)
  if (state.status === 'error') {
    if (/^(?:Error: )?The user (?:rejected permission|has specified a rule|dismissed)/.test(error)) return 'rejected'
    if (error.startsWith('Baton: ')) return 'rejected'
    return /aborted|interrupted/i.test(error.slice(0, 40)) ? 'unknown' : 'failed'
  }
  if (state.status !== 'completed') return 'unknown'
  // A command is `completed` even when it failed, and has no exit code if it was stopped.
  const { exit } = asRecord(state.metadata)
  return tool !== 'bash' || exit === 0 ? 'passed' : typeof exit === 'number' ? 'failed' : 'unknown'
}

function filesOf(tool: string, input: JsonRecord, metadata: JsonRecord): string[] | undefined {
  if (tool === 'edit' || tool === 'write' || tool === 'multiedit') return [asText(input.filePath)].filter(Boolean)
  if (tool !== 'apply_patch') return filesOfServerTool(tool, input)
  return asRecords(metadata.files)
    .flatMap(({ filePath, movePath }) => [asText(filePath), asText(movePath)])
    .filter(Boolean)
}

/** The recorded diff is not used for an edit, since OpenCode takes the shared indentation out of it. */
function editsOf(files: string[], input: JsonRecord, { exists }: JsonRecord): Edit[] {
  const edits = editsAskedFor(files, asText(input.patchText) || input)
  return exists === false ? edits.map((edit) => ({ ...edit, kind: 'created' })) : edits
}

function readTool(sink: Sink, part: JsonRecord, time: number | undefined): void {
  const tool = asText(part.tool)
  const state = asRecord(part.state)
  const [input, metadata] = [asRecord(state.input), asRecord(state.metadata)]
  const output = asText(state.output) || asText(state.error)
  const call: CallEvent = {
    type: 'call',
    tool,
    outcome: outcomeOf(tool, state),
    files: filesOf(tool, input, metadata),
    deletes: tool === 'apply_patch' ? deletedByPatch(asText(input.patchText)) : undefined,
    time,
  }
  if (tool === 'bash') {
    call.command = asText(input.command)
    call.folder = asText(input.workdir) || undefined
    call.output = output
  } else if (!call.files) call.subject = subjectOf(input)
  else if (sink.detail) call.edits = editsOf(call.files, input, metadata)
  if (tool === 'read') call.reads = true
  sink.emit({ ...call, ...(sink.detail && { input: textOf(input), output }) })

  const feedback = refusedWith.exec(asText(state.error))?.[1]
  if (feedback) sink.emit({ type: 'instruction', kind: 'feedback', text: feedback, time })
  if (tool === 'todowrite' && call.outcome === 'passed')
    sink.emit({ type: 'todos', todos: todosOf(input.todos, 'content') })
  if (tool === 'task' && asText(metadata.sessionId))
    sink.emit({ type: 'subagent', id: asText(metadata.sessionId), description: asText(input.description) })
  for (const [index, chosen] of tool === 'question' ? asList(metadata.answers).entries() : []) {
    const text = asList(chosen).map(asText).join(', ')
    const question = asText(asRecords(input.questions)[index]?.question)
    if (text) sink.emit({ type: 'instruction', kind: 'answer', text, question, time })
  }
}

function endingOf({ error, finish, time }: JsonRecord): Ending {
  if (!error) {
    const goesOn = finish === 'tool-calls' || !asRecord(time).completed
    return { kind: goesOn ? 'mid-turn' : 'answered' }
  }
  const { name, data } = asRecord(error)
  if (name === 'MessageAbortedError') return { kind: 'interrupted' }
  const { statusCode, responseBody } = asRecord(data)
  const message = asText(asRecord(data).message) || asText(name)
  if (statusCode === 402 || [message, asText(responseBody)].some(tellsOfLimit))
    return limitEnding(message, asNumber(asRecord(time).created))
  return { kind: statusCode === 429 || statusCode === 529 ? 'throttled' : 'error', message }
}

function readUsage(sink: Sink, info: JsonRecord, time: number | undefined): void {
  const { total, input, output, reasoning, cache } = asRecord(info.tokens)
  const parts = [input, output, reasoning, asRecord(cache).read, asRecord(cache).write]
  const tokens = asNumber(total) ?? parts.reduce((sum: number, part) => sum + (asNumber(part) ?? 0), 0)
  // After a compaction the context is the summary that this message wrote, not all that it read.
  if (tokens > 0)
    sink.emit({ type: 'usage', contextTokens: info.summary ? (asNumber(output) ?? tokens) : tokens, tokens, time })
}

function readAssistant(sink: Sink, { info, parts }: OpenCodeMessage, time: number | undefined): void {
  if (info.summary) {
    const text = parts.flatMap((part) => (part.type === 'text' ? asText(part.text) : [])).join('\n')
    if (info.finish && !info.error) sink.emit({ type: 'compaction', time })
    if (info.finish && !info.error && text) sink.emit({ type: 'summary', text })
  } else {
    if (asText(info.agent)) tell(sink, { settings: { agent: [asText(info.agent)] } })
    if (info.providerID && info.modelID) tell(sink, { model: `${asText(info.providerID)}/${asText(info.modelID)}` })
    for (const part of parts) {
      if (part.type === 'tool') readTool(sink, part, time)
      else if (part.type === 'text' && asText(part.text).trim())
        sink.emit({ type: 'reply', text: asText(part.text), time })
    }
  }
  readUsage(sink, info, time)
  sink.emit({ type: 'ending', ending: endingOf(info) })
}

export const shellAnnouncement = 'The following tool was executed by the user'

export const announcesShell = ({ parts }: OpenCodeMessage): boolean =>
  parts.some(({ synthetic, text }) => synthetic && text === shellAnnouncement)

/** `opencode run` puts quotes around each argument that has a space in it. */
function unquoted(text: string): string {
  const inner = /^"(.* .*)"$/s.exec(text)?.[1]
  return inner === undefined || /(?<!\\)"/.test(inner) ? text : inner.replaceAll('\\"', '"')
}

export interface OpenCodeContext {
  cwd: string
  isSubagent: boolean
  headless: boolean
  /** The first message that `/undo` took back. */
  revertedFrom: string
}

/** A command that runs as a subtask has its text, with what was typed filled in, as that part's prompt. */
function saidInParts(parts: JsonRecord[], { isSubagent, headless }: OpenCodeContext): Said[] {
  const texts = parts
    .filter(({ type, synthetic, ignored }) => (type === 'text' || type === 'subtask') && !synthetic && !ignored)
    .map(({ text, prompt }) => asText(text ?? prompt))
  if (isSubagent) return attribute(texts, 'harness')
  const said = attribute(headless ? texts.map(unquoted) : texts, 'turn')
  const isPicture =
    said.length === 0 && parts.some(({ mime, synthetic }) => asText(mime).startsWith('image/') && !synthetic)
  return isPicture ? [{ type: 'instruction', kind: 'prompt', text: pictureOnly }] : said
}

/** `afterAnnouncement`: the message before these said that the person ran a shell line. */
export function readMessages(
  sink: Sink,
  messages: Iterable<OpenCodeMessage>,
  setting: OpenCodeContext,
  afterAnnouncement = false,
): void {
  let shellFollows = afterAnnouncement
  let reverted: number | undefined
  for (const message of messages) {
    const { id, info, parts } = message
    const time = asNumber(asRecord(info.time).created)
    if (id === setting.revertedFrom) reverted = sink.next
    if (info.role === 'user') {
      for (const said of saidInParts(parts, setting)) sink.emit({ ...said, time })
    } else if (shellFollows) {
      const text = asText(asRecord(asRecord(parts.find(({ tool }) => tool === 'bash')?.state).input).command)
      if (text) sink.emit({ type: 'instruction', kind: 'shell', text, time })
    } else readAssistant(sink, message, time)
    shellFollows = announcesShell(message)
  }
  if (reverted !== undefined) sink.emit({ type: 'rewind', from: reverted })
}
