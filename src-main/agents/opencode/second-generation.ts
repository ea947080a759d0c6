import type { JsonRecord } from '../damaged-line.ts'
import { asRecord, asRecords, asText, textsOf } from '../values.ts'
import { type OpenCodeMessage, shellAnnouncement } from './messages.ts'

// OpenCode 2 keeps a message with its parts in one row. These give it the shape of OpenCode 1, so one reader serves both.

const renamedTools: Record<string, string> = { shell: 'bash', patch: 'apply_patch', subagent: 'task' }

function toolPart({ name, state }: JsonRecord): JsonRecord {
  const { status, input, content, error, metadata } = asRecord(state)
  const { files, sessionID } = asRecord(metadata)
  const { path, filePath = path } = asRecord(input)
  const { type, message } = asRecord(error)
  return {
    type: 'tool',
    tool: renamedTools[asText(name)] ?? name,
    state: {
      status,
      input: { ...asRecord(input), ...(asText(filePath) && { filePath }) },
      output: textsOf(content)
        .filter((text) => !/^Exited with code -?\d+$/.test(text))
        .join('\n'),
      error: type === 'permission.rejected' ? `The user rejected permission: ${asText(message)}` : message,
      metadata: {
        ...asRecord(metadata),
        ...(sessionID !== undefined && { sessionId: sessionID }),
        files: asRecords(files).map((one) => ({ filePath: one.file, ...one })),
      },
    },
  }
}

function errorOf(error: unknown): JsonRecord | undefined {
  if (!error) return undefined
  const { type, status, message, response } = asRecord(error)
  if (type === 'aborted') return { name: 'MessageAbortedError' }
  const statusCode = type === 'provider.quota' ? 402 : status
  return { name: type, data: { statusCode, message, responseBody: asRecord(response).body } }
}

type Shape = Omit<OpenCodeMessage, 'id'>

const ended = (data: JsonRecord): JsonRecord => ({ ...asRecord(data.time), completed: true })

/** Rows of other types hold what the program said to the model. */
const shapes: Record<string, (data: JsonRecord) => Shape[]> = {
  user({ text, files, time }) {
    const typed = asText(text).replace(/(\s*\[Attachment unavailable after migration: .*\])+$/, '')
    return [{ info: { role: 'user', time }, parts: [{ type: 'text', text: typed }, ...asRecords(files)] }]
  },
  assistant({ content, model, error, ...info }) {
    const { id: modelID, providerID } = asRecord(model)
    const parts = asRecords(content).map((part) => (part.type === 'tool' ? toolPart(part) : part))
    return [{ info: { ...info, role: 'assistant', modelID, providerID, error: errorOf(error) }, parts }]
  },
  shell: ({ command, time }) => [
    { info: { role: 'user', time }, parts: [{ type: 'text', synthetic: true, text: shellAnnouncement }] },
    { info: { role: 'assistant', time }, parts: [{ tool: 'bash', state: { input: { command } } }] },
  ],
  compaction(data) {
    const info = { role: 'assistant', summary: true, finish: 'stop', tokens: data.tokens, time: ended(data) }
    return data.status === 'completed' ? [{ info, parts: [{ type: 'text', text: data.summary }] }] : []
  },
  idle(data) {
    const error = errorOf(data.outcome === 'interrupted' ? { type: 'aborted' } : data.error)
    return [{ info: { role: 'assistant', error, time: ended(data) }, parts: [] }]
  },
}

export function messagesOfRow(id: string, type: string, data: JsonRecord): OpenCodeMessage[] {
  const made = Object.hasOwn(shapes, type) ? (shapes[type]?.(data) ?? []) : []
  return made.map((shape, index) => ({ id: index === 0 ? id : `${id}.${index}`, ...shape }))
}

/** `opencode run` leaves out a field that the terminal's prompts have. Prompts copied from OpenCode 1 have neither. */
export const isHeadlessPrompt = (data: JsonRecord): boolean => 'files' in data && !('agents' in data)
