import type { Ending } from '../events.ts'
import { tellsOfLimit } from '../limits.ts'
import { readResetTime } from '../reset-time.ts'
import { type ClaudeRecord, recordTime } from './records.ts'

/** In milliseconds, from seconds, milliseconds or a date. */
function epochOf(time: unknown): number | undefined {
  if (typeof time === 'string') return Date.parse(time) || undefined
  return typeof time === 'number' && time > 0 ? (time < 1e11 ? time * 1000 : time) : undefined
}

/** Reads how a turn ended from an error message that the CLI recorded as if it were the model's reply. */
export function parseEnding(record: ClaudeRecord, message: string): Ending | undefined {
  const { apiError, quotaLimits, error, apiErrorIsTransient } = record
  const isMarked = apiError === 'usage_limit_reached' || error === 'billing_error'
  if (isMarked || (apiErrorIsTransient !== true && (quotaLimits?.status === 'rejected' || tellsOfLimit(message)))) {
    return {
      kind: 'usage-limit',
      message,
      resetsAt: epochOf(quotaLimits?.resetsAt) ?? readResetTime(message, recordTime(record)),
    }
  }
  if (!record.isApiErrorMessage && !message.startsWith('API Error')) return undefined
  const passing = record.error === 'rate_limit' || /\b(?:429|529)\b|overloaded/i.test(message)
  return { kind: passing ? 'throttled' : 'error', message }
}
