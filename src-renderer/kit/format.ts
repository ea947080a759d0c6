import { about } from '../core/desktop.ts'

const minute = 60_000
const hour = 60 * minute
const day = 24 * hour

/** `formatCount(2, 'claim')` is "2 claims". */
export function formatCount(number: number, noun: string, plural = `${noun}s`): string {
  return `${number.toLocaleString('en')} ${number === 1 ? noun : plural}`
}

/** "2 claims, 1 note". What there is none of is left out, so it may be empty. */
export const formatCounts = (counts: Record<string, number>): string =>
  Object.entries(counts)
    .flatMap(([noun, number]) => (number > 0 ? formatCount(number, noun) : []))
    .join(', ')

export function duration(ms: number): string {
  if (ms < hour) return `${Math.max(1, Math.round(ms / minute))} min`
  return ms < day ? `${Math.round(ms / hour)} h` : formatCount(Math.round(ms / day), 'day')
}

/** "5 min ago", "in 2 h", or the date when it is over a week away. */
export function ago(time: number | string, now = Date.now()): string {
  const past = now - new Date(time).getTime()
  if (Math.abs(past) < minute) return past < -5000 ? 'in under a minute' : 'just now'
  if (Math.abs(past) < 7 * day) return past > 0 ? `${duration(past)} ago` : `in ${duration(-past)}`
  const year = Math.abs(past) > 300 * day ? 'numeric' : undefined
  return new Date(time).toLocaleDateString(undefined, { year, month: 'short', day: 'numeric' })
}

export function dateTime(time: number | string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })
}

/** The time of day, with the date if that is not today. */
export function clock(time: number): string {
  const date = new Date(time)
  const today = date.toDateString() === new Date().toDateString()
  return today ? date.toLocaleTimeString(undefined, { timeStyle: 'short' }) : dateTime(time)
}

export function bytes(size: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, size)) / 3))
  return `${Number((size / 1000 ** power).toPrecision(3))} ${['B', 'KB', 'MB', 'GB', 'TB'][power]}`
}

export function tokens(number: number): string {
  return number.toLocaleString('en', { notation: 'compact' })
}

/** With `~` for the home folder. */
export function shortPath(path: string): string {
  const rest = path.slice(about.home.length)
  return path.startsWith(about.home) && /^($|[\\/])/.test(rest) ? `~${rest}` : path
}

export function baseName(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path
}

export function agentName(id: string): string {
  return about.agents.find((agent) => agent.id === id)?.name ?? (id === 'command' ? 'Another program' : id)
}

export function classes(...names: (string | false | null | undefined)[]): string {
  return names.filter(Boolean).join(' ')
}
