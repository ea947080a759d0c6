import type { Quota } from '../events.ts'
import type { StatusReading } from '../status-readings.ts'
import { asNumber, asRecord } from '../values.ts'

const windowMinutes = { five_hour: 5 * 60, seven_day: 7 * 24 * 60 }

export function readStatusLine(payload: unknown): [string, StatusReading] | undefined {
  const {
    session_id: session,
    hook_event_name: event = 'Status',
    workspace,
    rate_limits,
    context_window,
  } = asRecord(payload)
  if (event !== 'Status' || !workspace || typeof session !== 'string') return undefined
  const windows = Object.entries(windowMinutes).flatMap(([name, minutes]): Quota[] => {
    const { used_percentage: usedPercent, resets_at: seconds } = asRecord(asRecord(rate_limits)[name])
    if (typeof usedPercent !== 'number' || typeof seconds !== 'number') return []
    return [{ usedPercent, windowMinutes: minutes, resetsAt: seconds * 1000 }]
  })
  const contextWindow = asNumber(asRecord(context_window).context_window_size)
  return [session, { windows, contextWindow }]
}
