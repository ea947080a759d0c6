import { z } from 'zod'
import { checkKinds, unsureSources } from '../agents/events.ts'
import { agentIds } from '../agents/index.ts'
import type { Brief } from './brief.ts'

const text = z.string()
const time = z.number().min(0).max(8.64e15)
const command = z.object({ command: text, outcome: z.enum(['passed', 'failed', 'rejected', 'unknown']), ref: text })

export const checkSchema = command
  .extend({
    kind: z.enum(checkKinds),
    editedSince: z.array(text),
    step: text.optional(),
    folder: text.default(''),
    partial: z.boolean().default(false),
    superseded: z.boolean().default(false),
    lines: z.array(text).default([]),
    error: text.optional(),
    possiblyChangedBy: text.optional(),
  })
  .transform((one) => ({ ...one, step: one.step ?? one.command }))

/** A brief that was stored, or came from another machine. A field added later needs a default here. */
export const briefSchema = z.object({
  id: text,
  agent: z.enum(agentIds),
  title: text.nullable(),
  cwd: text,
  branch: text.nullable(),
  model: text.nullable(),
  startedAt: time.nullable(),
  lastActiveAt: time.nullable(),
  instructions: z.array(
    z.object({
      text,
      kind: z.enum(['prompt', 'feedback', 'answer', 'shell', 'goal', 'plan']),
      ref: text,
      question: text.optional(),
      inheritedFrom: text.optional(),
      unseen: z.boolean().optional(),
    }),
  ),
  unsure: z.array(z.object({ text, source: z.enum(unsureSources), ref: text })).default([]),
  filesChanged: z.array(text),
  filesChangedByShell: z.array(text).default([]),
  memoryFiles: z.array(text),
  commands: z.array(command),
  checks: z.array(checkSchema),
  commits: z.array(z.object({ sha: text, ref: text })),
  subagents: z.array(
    z.object({ id: text, description: text.nullable(), filesChanged: z.array(text), commands: z.array(command) }),
  ),
  subagentsRunning: z.number().default(0),
  todos: z.array(z.object({ text, status: z.enum(['pending', 'in_progress', 'completed']) })),
  lastReply: z.object({ text, ref: text }).nullable(),
  compactions: z.number(),
  contextTokens: z.number().nullable(),
  contextWindow: z.number().nullable(),
  tokens: z.object({ main: z.number().nullable(), subagents: z.number().nullable() }),
  ending: z.object({
    kind: z.enum(['answered', 'mid-turn', 'interrupted', 'usage-limit', 'throttled', 'error']),
    message: text.optional(),
    resetsAt: time.optional(),
  }),
  skippedLines: z.number(),
}) satisfies z.ZodType<Brief>
