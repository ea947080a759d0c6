import { hour } from '../system/time.ts'
import type { Ending, Quota } from './events.ts'
import { readResetTime } from './reset-time.ts'

const limit =
  /usage.?limit|(?:hit|reached|exceeded) (?:your|the|its) (?:[^.\n]|\.\d){0,60}?\b(?:limit|cap|budget)\b|\blimit (?:has been )?reached|spend(?:ing)? (?:limit|cap)|out of (?:extra )?(?:usage|credits)|credit balance|insufficient.(?:quota|credits?|balance|funds)|exhausted your|daily quota|quota exceeded|exceeded your current quota|(?:使用|用量|利用|消[费費])上限|[限余餘配][额額].{0,6}(?:不足|用[完尽盡]|耗[尽盡])|[额額]度.{0,6}(?:不足|用[完尽盡]|耗[尽盡])/i
const otherLimit =
  /not your usage limit|(?:rate|context|token|output|size|retry|turn|concurren\w+)(?: window)?.limit|per.minute|[并並][发發]|[频頻速]率|每分[钟鐘]/i

/**
 * Whether an error's wording says that a usage limit was reached, for records with no field for that. Brief rate
 * limiting does not count.
 */
export const tellsOfLimit = (message: string): boolean =>
  /(?<!not your )usage.?limit|insufficient_quota/i.test(message) ||
  (limit.test(message) && !otherLimit.test(message.replace(/rate_limit_error|https?:\S+/g, '')))

/** A usage limit met at `time`, with its reset where the message names one. */
export function limitEnding(message: string, time: number | undefined): Ending {
  const resetsAt = readResetTime(message, time)
  return { kind: 'usage-limit', message, ...(resetsAt !== undefined && { resetsAt }) }
}

/** The commonest allowance runs for five hours. If the limit outlasts that, the next try records it again. */
const unnamedLimitMs = 5 * hour

/** Until when a limit that was met at `metAt` counts. */
export const limitEnd = (resetsAt: number | null | undefined, metAt: number): number =>
  resetsAt ?? metAt + unnamedLimitMs

/** Of the windows that have not reset by `now`, the one nearest its limit. If two are used up, the one that resets last. */
export const findFullest = (windows: Quota[], now = 0): Quota | undefined =>
  windows
    .filter(({ resetsAt }) => (resetsAt ?? now) >= now)
    .sort((a, b) => b.usedPercent - a.usedPercent || (b.resetsAt ?? 0) - (a.resetsAt ?? 0))[0]

const tooLong =
  /(?:prompt|input) is too long|context.(?:length|window).exceeded|exceeds? (?:the |its )?(?:model's )?(?:context (?:window|limit)|maximum number of tokens)|maximum context length|context limit reached|out of room in the model's context|prompt token count of \d+ exceeds/i

/** Whether the model refused the session's last request for its length. */
export const isContextFull = ({ kind, message = '' }: Ending): boolean => kind === 'error' && tooLong.test(message)
