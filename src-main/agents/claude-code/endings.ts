import type { Ending } from '../events.ts'
import { tellsOfLimit } from '../limits.ts'
import { type ClaudeRecord, recordTime } from './records.ts'

const resets = /resets (?:at )?(?:([A-Z][a-z]{2}) (\d+),? (?:at )?)?(\d+)(?::(\d\d))?\s?([ap]m) \(([\w/+-]+)\)/
const quarterHour = 900_000

/** The first moment after `from` at which a clock in the named zone shows the time that the message names. */
function resetTime(message: string, from: number | undefined): number | undefined {
  const epoch = /\|(\d{10})\b/.exec(message)?.[1]
  if (epoch) return Number(epoch) * 1000
  const [, month, day, hour, minute = '00', half, timeZone] = resets.exec(message) ?? []
  if (!timeZone || from === undefined) return undefined
  const odd = (Number(minute) % 15) * 60_000
  try {
    const clock = new Intl.DateTimeFormat('en-US', {
      timeZone,
      month: 'short',
      day: 'numeric',
      hour: 'numeric',
      minute: '2-digit',
    })
    const wanted = new RegExp(`${month ? `^${month} ${day}\\D+` : '\\s'}${hour}:${minute}\\s${half}$`, 'i')
    const first = Math.ceil((from - odd) / quarterHour) * quarterHour + odd
    for (let time = first; time < from + 32 * 86_400_000; time += quarterHour) {
      if (wanted.test(clock.format(time))) return time
    }
  } catch {
    // A zone that this system does not know leaves the time unknown.
  }
  return undefined
}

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
      resetsAt: epochOf(quotaLimits?.resetsAt) ?? resetTime(message, recordTime(record)),
    }
  }
  if (!record.isApiErrorMessage && !message.startsWith('API Error')) return undefined
  const passing = record.error === 'rate_limit' || /\b(?:429|529)\b|overloaded/i.test(message)
  return { kind: passing ? 'throttled' : 'error', message }
}
