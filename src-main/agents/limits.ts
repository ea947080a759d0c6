import type { Ending } from './events.ts'

const limit =
  /usage.?limit|(?:hit|reached|exceeded) (?:your|the|its) (?:[^.\n]|\.\d){0,60}?\b(?:limit|cap|budget)\b|\blimit (?:has been )?reached|spend(?:ing)? (?:limit|cap)|out of (?:extra )?(?:usage|credits)|credit balance|insufficient.(?:quota|credits?|balance|funds)|exhausted your|daily quota|quota exceeded|exceeded your current quota/i
const otherLimit =
  /not your usage limit|(?:rate|context|token|output|size|retry|turn|concurren\w+)(?: window)?.limit|per.minute/i

/**
 * Whether an error's wording says that a usage limit was reached, for records with no field for that. Brief rate
 * limiting does not count.
 */
export const tellsOfLimit = (message: string): boolean =>
  /(?<!not your )usage.?limit|insufficient_quota/i.test(message) ||
  (limit.test(message) && !otherLimit.test(message.replace(/rate_limit_error|https?:\S+/g, '')))

const unitMs: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 }

/** A usage limit met at `time`, with its reset where the message gives a wait: "will reset after 22h54m12s". */
export function limitEnding(message: string, time: number | undefined): Ending {
  const wait = /(?:resets?|try again) (?:after|in) ((?:\d+(?:\.\d+)? ?(?:d|h|m(?!s|o)|s)[a-z]*[ ,]*(?:and )?)+)/i.exec(
    message,
  )?.[1]
  if (!wait || time === undefined) return { kind: 'usage-limit', message }
  const parts = [...wait.toLowerCase().matchAll(/([\d.]+) ?([dhms])/g)]
  const ms = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (unitMs[unit] ?? 0), 0)
  return { kind: 'usage-limit', message, resetsAt: time + Math.round(ms) }
}
