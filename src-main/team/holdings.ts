import { z } from 'zod'
import { briefSchema, checkSchema } from '../views/brief-schema.ts'
import { isTooComplex } from './globs.ts'
import { memberName } from './membership.ts'
import { maxTextBytes } from './notes.ts'

const id = z.string().regex(/^[\w-]{1,128}$/)
const name = z.string().regex(/^[^\s"<>]{1,64}$/)
const time = z.int().min(0).max(8.64e15)
const text = z.string().max(maxTextBytes)
const target = z
  .string()
  .min(1)
  .max(4096)
  .refine((path) => path.startsWith('task:') || !/^\/|(^|\/)\.\.(\/|$)/.test(path), 'It leads out of the project')
  .refine((path) => !isTooComplex(path), 'It is too long a glob, or has too many choices in braces')

/** What an instance holds, as it is kept in a checkpoint and travels. */
export const holdingsSchema = z.object({
  member: z.string().regex(memberName),
  instance: z.string().regex(/^[\p{L}\p{M}\p{N}._-]{1,48}#[a-z0-9]{4}$/u),
  lead: z.boolean(),
  claims: z.array(z.object({ target, pattern: target })),
  notes: z.array(z.object({ id, author: name, file: z.string().max(4096).nullable(), text, writtenAt: time })),
  messages: z.array(z.object({ id, from: name, to: name, text, sentAt: time })),
  ancestors: z.array(
    z.object({
      instance: name,
      session: id,
      brief: briefSchema
        .pick({ id: true, agent: true, title: true, model: true, instructions: true, unsure: true })
        .partial({ unsure: true }),
      said: z
        .array(
          z.object({
            kind: z.enum(['reply', 'remark', 'summary', 'conclusion']),
            ref: z.string().max(64),
            text: z.string(),
            description: z.string().optional(),
          }),
        )
        .optional(),
      copy: z.object({ instance: z.string(), upTo: z.int().min(0) }).optional(),
      saidLeftOut: z.int().min(0).optional(),
      work: z
        .object({
          files: z.array(z.string()),
          commits: z.array(z.object({ sha: z.string().nullable(), subject: z.string() })),
          checks: z.array(checkSchema),
        })
        .optional(),
    }),
  ),
})
export type Holdings = z.infer<typeof holdingsSchema>

export interface HoldingsSummary {
  instance: string
  claims: string[]
  notes: number
  messages: number
}

export function summarizeHoldings(holdings: Holdings | null | undefined): HoldingsSummary | null {
  if (!holdings) return null
  const { instance, claims, notes, messages } = holdings
  return { instance, claims: claims.map(({ target }) => target), notes: notes.length, messages: messages.length }
}
