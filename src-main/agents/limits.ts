const limit =
  /usage.?limit|(?:hit|reached|exceeded) (?:your|the|its) (?:[^.\n]|\.\d){0,60}?\b(?:limit|cap|budget)\b|\blimit (?:has been )?reached|spend(?:ing)? (?:limit|cap)|out of (?:extra )?(?:usage|credits)|credit balance|insufficient.(?:quota|credits?|balance|funds)|exhausted your|daily quota|quota exceeded|exceeded your current quota/i
const otherLimit =
  /not your usage limit|(?:rate|context|token|output|size|retry|turn|concurren\w+)(?: window)?.limit|per.minute/i

/** Whether an error's words say that an allowance is used up, for a record whose fields do not. A throttle is none. */
export const tellsOfLimit = (message: string): boolean =>
  /(?<!not your )usage.?limit|insufficient_quota/i.test(message) ||
  (limit.test(message) && !otherLimit.test(message.replace(/rate_limit_error|https?:\S+/g, '')))
