import { day, hour, minute } from '../system/time.ts'

const months = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec']
const weekdays = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat']
const unitMs: Record<string, number> = { d: day, h: hour, m: minute, s: 1000 }

const lead = '(?:resets?|try again) '
const wait = new RegExp(
  String.raw`${lead}(?:after|in) ((?:\d+(?:\.\d+)? ?(?:d|h|m(?!s|o)|s)[a-z]*[ ,]*(?:and )?)+)`,
  'i',
)
const clockTime = new RegExp(
  [
    `${lead}(?:at |on )?`,
    `(?:(?<weekday>${weekdays.join('|')})[a-z]*,? )?`,
    String.raw`(?:(?<month>${months.join('|')})[a-z]* (?<date>\d{1,2})(?:st|nd|rd|th)?,? (?:(?<year>\d{4}),? )?)?`,
    String.raw`(?:at )?(?<hours>\d{1,2})(?::(?<minutes>\d\d))?\s?(?<half>[ap])m\b`,
    String.raw`(?: \((?<zone>[\w/+-]+)\))?`,
  ].join(''),
  'i',
)
/** Without an offset such a time is in the server's zone, which is not known. */
const timestamp = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|[+-]\d\d:?\d\d)/

/** A request at the very time of the reset can still be refused. That reset has just passed, and is not tomorrow's. */
const lateMs = 15 * minute
const furthestDays = 62

/** Gives what a clock in the zone shows at a time, as if that were UTC. Throws for a zone that is not known here. */
function clockIn(timeZone: string | undefined): (time: number) => number {
  const format = new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'medium' })
  return (time) => Date.parse(`${format.format(time).replace(' ', 'T')}Z`)
}

/** The first moment from `from` on that fits. An agent that names no zone wrote the time in this machine's. */
function findClockTime(named: Record<string, string | undefined>, from: number): number | undefined {
  const { weekday, month, date, year, hours, minutes = 0, half, zone } = named
  const shownAt = clockIn(zone)
  const timeOfDay = ((Number(hours) % 12) + (half?.toLowerCase() === 'p' ? 12 : 0)) * hour + Number(minutes) * minute
  const first = Math.floor(shownAt(from) / day) * day + timeOfDay
  for (let shown = first; shown < first + furthestDays * day; shown += day) {
    const when = new Date(shown)
    if (weekday && weekdays[when.getUTCDay()] !== weekday.toLowerCase()) continue
    if (month && (months[when.getUTCMonth()] !== month.toLowerCase() || when.getUTCDate() !== Number(date))) continue
    if (year && when.getUTCFullYear() !== Number(year)) continue
    // Corrected twice, since the zone's offset may differ between the first estimate and the answer.
    const estimate = shown + (shown - shownAt(shown))
    const time = estimate + (shown - shownAt(estimate))
    if (time >= from) return time
  }
  return undefined
}

/** When a usage limit resets, if its message says so. `time` is when the message was written. */
export function readResetTime(message: string, time: number | undefined): number | undefined {
  const epoch = /\|(\d{10})\b/.exec(message)?.[1]
  if (epoch) return Number(epoch) * 1000
  if (time === undefined) return undefined
  const parts = [...(wait.exec(message)?.[1] ?? '').toLowerCase().matchAll(/([\d.]+) ?([dhms])/g)]
  if (parts.length > 0)
    return time + Math.round(parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (unitMs[unit] ?? 0), 0))
  const stamped = Date.parse(timestamp.exec(message)?.[0].replace(' ', 'T').replace(' ', '') ?? '')
  if (stamped > time) return stamped
  const named = clockTime.exec(message)?.groups
  try {
    return named && findClockTime(named, time - lateMs)
  } catch {
    // A zone that this system does not know leaves the time unknown.
    return undefined
  }
}
