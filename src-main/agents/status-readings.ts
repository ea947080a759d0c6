import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { unlessMissing, writeFileAtomic } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { day } from '../system/time.ts'
import type { Quota } from './events.ts'

/**
 * What an agent last told its status line about a session. It has a file of its own, since the status line runs at the
 * same moment as the hooks that write their report.
 */
export interface StatusReading {
  /** The windows of its account's allowance. */
  windows: Quota[]
  contextWindow?: number
}

/** Longer than any window of an allowance. */
const lifetimeMs = 32 * day

const folderOf = (machine: Machine): string => join(dataFolder(machine), 'status-readings')
const fileOf = (machine: Machine, session: string): string =>
  join(folderOf(machine), `${encodeURIComponent(session)}.json`)

export function readStatusReading(machine: Machine, session: string): StatusReading | undefined {
  try {
    const reading = JSON.parse(readFileSync(fileOf(machine, session), 'utf8'))
    return Array.isArray(reading.windows) ? reading : undefined
  } catch {
    // Most sessions have none, and a damaged one is replaced when the status line is next drawn.
    return undefined
  }
}

function removeOldReadings(machine: Machine): void {
  for (const name of unlessMissing(() => readdirSync(folderOf(machine))) ?? []) {
    const file = join(folderOf(machine), name)
    const stats = statSync(file, { throwIfNoEntry: false })
    if (stats && machine.now() - stats.mtimeMs > lifetimeMs) rmSync(file, { force: true })
  }
}

export function writeStatusReading(machine: Machine, session: string, reading: StatusReading): void {
  const earlier = readStatusReading(machine, session)
  if (!earlier) removeOldReadings(machine)
  // A resumed session knows no allowance until its first reply.
  const text = JSON.stringify({
    ...reading,
    windows: reading.windows.length > 0 ? reading.windows : (earlier?.windows ?? []),
  })
  if (text !== JSON.stringify(earlier)) writeFileAtomic(fileOf(machine, session), text)
}
