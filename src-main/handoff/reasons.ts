import { z } from 'zod'

/** Why a handoff is wanted. They steer drafting, and are no part of a handoff's content, identity or authority. */
export const rolloverReasons = [
  'user_requested',
  'host_context_budget',
  'host_compaction',
  'context_quality',
  'delegation',
  'manual_checkpoint',
] as const

export type RolloverReason = (typeof rolloverReasons)[number]

export const reasonsField = z
  .array(z.enum(rolloverReasons))
  .refine((reasons) => new Set(reasons).size === reasons.length, 'Give each reason once.')
  .default([])
  .describe('Why the work is handed over')
