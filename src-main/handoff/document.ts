import { hash } from 'node:crypto'
import { z } from 'zod'
import { redact } from '../system/secrets/redact.ts'
import { clip } from '../system/text.ts'

export const schemaName = 'baton.handoff.v1'

const maxText = 8192
/** The objective starts as the person's first request, which may be as long as a note. */
export const maxObjective = 262_144
const text = z.string().trim().max(maxText)
const filled = text.min(1, 'It is blank')
const list = <Item extends z.ZodType>(item: Item) => z.array(item).max(64).default([])

/** Models write a bare string where an object has nothing but its text. */
const orText = <Shape extends z.ZodType>(shape: Shape) =>
  z.preprocess((value) => (typeof value === 'string' ? { text: value } : value), shape)

/** One of some words, in any case and with any spacing: "In progress" is `in_progress`. */
const oneOf = <const Words extends [string, ...string[]]>(...words: Words) =>
  z.preprocess(
    (value) =>
      typeof value === 'string'
        ? value
            .trim()
            .toLowerCase()
            .replace(/[\s-]+/g, '_')
        : value,
    z.enum(words),
  )

const evidence = z
  .preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(filled).max(32))
  .default([])

const statement = orText(
  z.strictObject({
    text: filled,
    status: oneOf('done', 'in_progress', 'not_started', 'blocked', 'unknown').optional(),
    guess: z.boolean().default(false),
    evidence,
  }),
)

const action = orText(z.strictObject({ text, approach: text.default(''), check: text.default(''), evidence }))

/** The shape of a handoff. `check/validate.ts` judges whether its content is good enough. */
export const documentSchema = z.strictObject({
  schema: z.literal(schemaName).default(schemaName),
  objective: z.string().trim().max(maxObjective).default(''),
  goal: text.default(''),
  constraints: list(filled),
  disposition: oneOf('continuable', 'blocked', 'complete').default('continuable'),
  state: list(statement),
  next: action.nullable().default(null),
  alternative: action.nullable().default(null),
  rejected: list(orText(z.strictObject({ text: filled, why: text.default('') }))),
  facts: list(statement),
  verify: list(filled),
  ownPaths: list(filled),
  doNotStage: list(filled),
  drafts: list(filled),
  omissions: list(filled),
  stopWhen: text.default(''),
  model: text.default(''),
})

export type HandoffDocument = z.output<typeof documentSchema>
export type Statement = HandoffDocument['state'][number]
export type NextAction = NonNullable<HandoffDocument['next']>

/** A copy with every text changed. `at` names the text's field. */
function mapTexts<Value>(value: Value, change: (text: string, at: string) => string, at = ''): Value {
  if (typeof value === 'string') return change(value, at) as Value
  if (Array.isArray(value)) return value.map((item, index) => mapTexts(item, change, `${at}[${index}]`)) as Value
  if (value === null || typeof value !== 'object') return value
  const entries = Object.entries(value).map(([key, item]) => [key, mapTexts(item, change, at ? `${at}.${key}` : key)])
  return Object.fromEntries(entries)
}

export function documentTexts(document: HandoffDocument): { text: string; at: string }[] {
  const texts: { text: string; at: string }[] = []
  mapTexts(document, (text, at) => {
    texts.push({ text, at })
    return text
  })
  return texts
}

/** Its texts, without those that only choose among fixed values. */
export const writtenTexts = (document: HandoffDocument): string[] =>
  documentTexts(document).flatMap(({ text, at }) =>
    text === '' || /^(?:schema|disposition)$|\.status$/.test(at) ? [] : text,
  )

/** Each written text with what qualifies it: its field, and a statement's status, guess mark and evidence. */
export function qualifiedTexts(document: HandoffDocument): { text: string; key: string }[] {
  const statements = statementsOf(document)
  const written = new Set(writtenTexts(document))
  return documentTexts(document).flatMap(({ text, at }) => {
    if (!written.has(text) || at.includes('.evidence')) return []
    const { status, guess, evidence } = statements.find((one) => `${one.at}.text` === at) ?? {}
    return { text, key: JSON.stringify([at.replace(/\[\d+\]/, ''), text, status, guess, evidence]) }
  })
}

export const redacted = (document: HandoffDocument): HandoffDocument =>
  mapTexts(document, (text, at) => clip(redact(text), at === 'objective' ? maxObjective : maxText))

/** Equal for equal content, however the file was laid out: parsing puts the fields in the schema's order. */
export const digestOf = (document: HandoffDocument): string => hash('sha256', JSON.stringify(document))

/** Everything that can cite evidence, with its field. */
export function statementsOf(document: HandoffDocument): (Statement & { at: string })[] {
  const actions = (['next', 'alternative'] as const).flatMap((at) => {
    const action = document[at]
    return action?.evidence.length ? [{ at, text: action.text, guess: false, evidence: action.evidence }] : []
  })
  return [
    ...document.state.map((item, index) => ({ ...item, at: `state[${index}]` })),
    ...document.facts.map((item, index) => ({ ...item, at: `facts[${index}]` })),
    ...actions,
  ]
}
