import type { Quota } from '../agents/events.ts'
import { findFullest } from '../agents/limits.ts'
import { readStatusReading } from '../agents/status-readings.ts'
import type { Session } from '../catalog/session.ts'
import type { Machine } from '../system/machine.ts'
import { formatMinute } from '../system/time.ts'

/**
 * The fullest window of an account's allowance. It is read from the latest of these sessions that knows of any, since
 * one that sits idle goes on showing what it was told last.
 */
export function findAllowance(machine: Machine, sessions: Session[]): Quota | null {
  for (const { id, quota } of sessions.toSorted((a, b) => b.lastRecordAt - a.lastRecordAt)) {
    const windows = quota ? [quota] : (readStatusReading(machine, id)?.windows ?? [])
    if (windows.length > 0) return findFullest(windows, machine.now()) ?? null
  }
  return null
}

export const describeAllowance = ({ usedPercent, resetsAt }: Quota): string =>
  `allowance ${Math.round(usedPercent)}% used${resetsAt ? `, resets ${formatMinute(resetsAt)}` : ''}`

export function describeRoom({
  limit,
  quota,
}: {
  limit: { resetsAt: number | null } | null
  quota: Quota | null
}): string {
  if (limit) return `at its limit${limit.resetsAt ? ` until ${formatMinute(limit.resetsAt)}` : ''}`
  return quota ? describeAllowance(quota) : ''
}
