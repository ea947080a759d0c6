import { clip, oneLine } from '../system/text.ts'
import type { JsonRecord } from './damaged-line.ts'
import type { SessionFacts, Todo } from './events.ts'
import type { Sink } from './reader.ts'

// Another program's records may hold anything anywhere. These give a harmless value where the shape is not as expected.

export const asText = (value: unknown): string => (typeof value === 'string' ? value : '')
export const asNumber = (value: unknown): number | undefined => (typeof value === 'number' ? value : undefined)
export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])
export const asRecord = (value: unknown): JsonRecord =>
  typeof value === 'object' && value !== null ? (value as JsonRecord) : {}
export const asRecords = (value: unknown): JsonRecord[] => asList(value).map(asRecord)
export const asTime = (value: unknown): number | undefined => Date.parse(asText(value)) || undefined

/** The `text` of each part, or the content itself where that is a string. */
export function textsOf(content: unknown): string[] {
  const texts = typeof content === 'string' ? [content] : asRecords(content).map((part) => asText(part.text))
  return texts.filter(Boolean)
}

/** Cancelled items are left out. */
export function todosOf(items: unknown, textField: string): Todo[] {
  return asRecords(items).flatMap(({ [textField]: text, status }): Todo[] => {
    if (!asText(text) || status === 'cancelled') return []
    return [{ text: asText(text), status: status === 'completed' || status === 'in_progress' ? status : 'pending' }]
  })
}

/** The first text among a tool's arguments, which is usually what it acts on. */
export function subjectOf(input: JsonRecord): string | undefined {
  const first = [asRecords(input.questions)[0]?.question, ...Object.values(input)].find(
    (value) => typeof value === 'string',
  )
  return first === undefined ? undefined : clip(oneLine(first.slice(0, 400)), 120)
}

/** Emits the facts that have a value. */
export function tell(sink: Sink, about: SessionFacts): void {
  const known = Object.entries(about).filter(([, value]) => value !== undefined && value !== '')
  if (known.length > 0) sink.emit({ type: 'about', ...Object.fromEntries(known) })
}

const editsFiles =
  /(?:write|edit|create|move|rename|delete|replace|insert|patch).*(?:file|symbol|text|lines|content|block)|file.*(?:write|edit)/i
const pathArguments = ['path', 'file_path', 'filePath', 'relative_path', 'pathInProject', 'source', 'destination']

/** The local files that an MCP tool plainly edits, by its name and arguments. A tool for a forge or a bucket edits none. */
export function filesOfServerTool(tool: string, input: JsonRecord): string[] | undefined {
  if (!editsFiles.test(tool.split('__').at(-1) ?? '') || input.dryRun) return undefined
  if (['repo', 'owner', 'project_id', 'bucket', 'host', 'url'].some((name) => name in input)) return undefined
  const files = pathArguments.map((name) => asText(input[name])).filter((path) => path && !path.includes('\n'))
  return files.length > 0 ? files : undefined
}
