export const minute = 60_000
export const hour = 60 * minute
export const day = 24 * hour

export const formatMinute = (time: number): string =>
  `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`
