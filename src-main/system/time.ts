export const minute = 60_000
export const hour = 60 * minute
export const day = 24 * hour

export const formatMinute = (time: number): string =>
  `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`

const ageUnits = { h: 3_600_000, d: 86_400_000, w: 604_800_000 }

/** Epoch milliseconds. A date alone is the start of that day here. */
export function parseTimeOrAge(text: string, now: number): number {
  const [, amount, unit] = /^(\d+)([hdw])$/.exec(text) ?? []
  if (unit) return now - Number(amount) * ageUnits[unit as keyof typeof ageUnits]
  return /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text.length === 10 ? `${text}T00:00` : text) : Number.NaN
}
