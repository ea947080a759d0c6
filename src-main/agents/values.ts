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

const looksOnly = /^(?:git (?:status|log|diff|show)|grep|rg|ls|cat|find|sed|head|tail|nl) [^;&\n]*$/
const namesResult =
  /test|spec|e2e|lint|check|verify|types|tsc|tsgo|build|compile|assemble|package|vet|clippy|analyze|make|jest|mocha|tox|nox|mypy|pyright|ruff|flake8|biome|rubocop|playwright|cypress|commit|push|\b(?:ava|bats|gh|glab) /

/**
 * Whether a command might be a check, a commit or a pull request, so that its output is worth reading. False positives
 * are harmless.
 */
export const mayStateResult = (command: string): boolean => namesResult.test(command) && !looksOnly.test(command)

/** Emits the facts that have a value. */
export function tell(sink: Sink, about: SessionFacts): void {
  const known = Object.entries(about).filter(([, value]) => value !== undefined && value !== '')
  if (known.length > 0) sink.emit({ type: 'about', ...Object.fromEntries(known) })
}
