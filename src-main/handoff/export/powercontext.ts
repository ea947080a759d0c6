import { z } from 'zod'
import { schemaName } from '../document.ts'

const citation = z.union(
  [
    z
      .object({
        kind: z.literal('source'),
        source_ref: z.object({
          source_type: z.string().optional(),
          name: z.string().optional(),
          source_id: z.string(),
        }),
      })
      .transform(({ source_ref: ref }) => `source ${ref.source_type ?? ref.name ?? 'unnamed'}/${ref.source_id}`),
    z
      .object({ kind: z.literal('artifact'), artifact_ref: z.json() })
      .transform(({ artifact_ref }) => `artifact ${valuesOf(artifact_ref)}`),
    z
      .object({ kind: z.literal('memory'), memory_citation: z.json() })
      .transform(({ memory_citation }) => `memory ${valuesOf(memory_citation)}`),
  ],
  'It must be a source, artifact or memory citation',
)

function valuesOf(value: unknown): string {
  if (value === null || typeof value !== 'object') return String(value)
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))
  return entries.map(([, item]) => valuesOf(item)).join('/')
}

const statement = z
  .strictObject({ text: z.string(), citations: z.array(citation).default([]) })
  .transform(({ text, citations }) => ({ text, evidence: citations.map((cited) => `external:PowerContext ${cited}`) }))

const omission = z
  .strictObject({ text: z.string(), citation: citation.optional() })
  .transform(({ text, citation }) => (citation ? `${text} (PowerContext ${citation}, unverified)` : text))

/** Converts PowerContext's content to Baton's shape. Missing parts stay missing, so that the check reports them. */
export const powerContextContent = z
  .strictObject({
    schema: z.literal('powercontext.handoff.v1'),
    objective: z.string().optional(),
    state: z.array(statement).optional(),
    disposition: z.string().optional(),
    next_action: statement.optional(),
    omissions: z.array(omission).optional(),
  })
  .transform(({ next_action, ...content }) => ({ ...content, schema: schemaName, next: next_action }))
