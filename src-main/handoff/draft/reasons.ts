import { z } from 'zod'
import { rolloverReasons } from '../../team/relief-types.ts'

export const reasonsField = z
  .array(z.enum(rolloverReasons))
  .refine((reasons) => new Set(reasons).size === reasons.length, 'Give each reason once.')
  .default([])
  .describe('Why the work is handed over')
