import { readFileSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser'
import { z } from 'zod'
import { decodeText } from '../system/encoding.ts'
import { Refusal, UsageError } from '../system/errors.ts'
import { unlessMissing } from '../system/files.ts'
import { describeIssue } from '../system/validation.ts'
import { type Finding, fieldName, refuse } from './check/findings.ts'
import { digestOf, documentSchema, type HandoffDocument, schemaName } from './document.ts'
import { powerContextContent } from './export/powercontext.ts'

const maxBytes = 1 << 20

/** A handoff as it was handed in. */
export interface Submission {
  document: HandoffDocument
  /** The revision that its author started from: 0 for none, undefined if it does not say. */
  base: number | undefined
  /** Whether the document is Baton's draft from the record, unchanged. */
  fromRecord: boolean
}

export type ParsedHandoff = Submission | { findings: Finding[] }

/** What a draft carries beside its content. */
const wrapping = z.looseObject({
  base: z.int().min(0).optional(),
  recordDigest: z.string().optional(),
  reasons: z.unknown().optional(),
  inherited: z.unknown().optional(),
  guidance: z.unknown().optional(),
})

const prepared = z.object({ base: z.object({ revision: z.int().min(0) }).optional(), content: z.looseObject({}) })

function shapeFindings({ issues }: z.ZodError): { findings: Finding[] } {
  const findings = issues.map((issue) => {
    const at = z.core.toDotPath(issue.path)
    const mend = issue.code === 'unrecognized_keys' ? 'Remove or rename it' : 'Correct it'
    const message = `${at || 'The handoff'}: ${issue.message}. ${mend}; \`baton handoff draft\` describes every field.`
    const subject =
      /\[\d+\]/.test(at) || issue.code !== 'too_big' || issue.origin === 'string' ? fieldName(at) : 'This list'
    return { ...refuse('invalid', at, message), plain: describeIssue(issue, subject) }
  })
  return { findings }
}

/** Null means "none" wherever it stands. */
const withoutNulls = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value ?? null), (key, item) => (item === null && !/^\d*$/.test(key) ? undefined : item))

function readOwn(value: unknown): ParsedHandoff {
  const wrapped = wrapping.safeParse(value)
  if (!wrapped.success) return shapeFindings(wrapped.error)
  const { base, recordDigest, reasons, inherited, guidance, ...content } = wrapped.data
  const parsed = documentSchema.safeParse(content)
  if (!parsed.success) return shapeFindings(parsed.error)
  return { document: parsed.data, base, fromRecord: recordDigest === digestOf(parsed.data) }
}

/** Reads Baton's document or draft, or PowerContext's content, bare or prepared. */
function readHandoff(given: unknown): ParsedHandoff {
  const value = withoutNulls(given)
  const schema = (value as { schema?: unknown } | null)?.schema
  if (schema === undefined || schema === schemaName) return readOwn(value)
  if (schema === 'powercontext.handoff.v1') {
    const content = powerContextContent.safeParse(value)
    return content.success ? readOwn(content.data) : shapeFindings(content.error)
  }
  if (schema === 'powercontext.prepared-handoff.v1') {
    const parsed = prepared.safeParse(value)
    if (!parsed.success) return shapeFindings(parsed.error)
    const reading = readHandoff(parsed.data.content)
    return 'document' in reading ? { ...reading, base: parsed.data.base?.revision ?? 0 } : reading
  }
  const message = `The schema ${JSON.stringify(schema)} is unknown. Use ${schemaName} or powercontext.handoff.v1, or update Baton.`
  return { findings: [refuse('unknown-schema', 'schema', message)] }
}

export function readFileOrDocument(
  { file, document }: { file?: string; document?: object },
  cwd: string,
): ParsedHandoff {
  if (!file === !document) throw new UsageError('Give the handoff either as a file or as a document.')
  return file ? readHandoffFile(resolve(cwd, file)) : readHandoff(document)
}

function readHandoffFile(file: string): ParsedHandoff {
  const stats = unlessMissing(() => statSync(file))
  if (!stats || stats.isDirectory()) throw new Refusal('no-file', `There is no file ${file}.`)
  if (stats.size > maxBytes) {
    const message = `${file} has ${stats.size} bytes, and a handoff may have ${maxBytes}. Move long texts to files and cite them.`
    return { findings: [refuse('too-large', '', message)] }
  }
  // Models and people leave a Markdown fence, comments and trailing commas.
  const text = decodeText(readFileSync(file)).replace(/^\s*```\w*|```\s*$/g, (fence) => fence.replace(/`|\w/g, ' '))
  const errors: ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true })
  const [error] = errors
  if (!error) return readHandoff(value)
  const line = text.slice(0, error.offset).split('\n').length
  const cause = printParseErrorCode(error.error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase()
  const message = `${file} is not JSON: ${cause} on line ${line}. Correct it, or start from \`baton handoff draft\`.`
  return { findings: [refuse('not-json', '', message)] }
}
