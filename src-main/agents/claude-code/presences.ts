import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { decodeText, unlessMissing } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import { type ProcessId, pidExists, processTable } from '../../system/processes.ts'
import type { Presence } from '../agent.ts'

/** `sessions/<pid>.json`, which Claude Code removes on every exit but a kill. */
interface Registration {
  pid: number
  sessionId: string
  status?: unknown
  entrypoint?: unknown
  procStart?: unknown
  startedAt?: unknown
}

function readRegistration(file: string): Registration[] {
  try {
    const record = JSON.parse(decodeText(readFileSync(file)))
    return Number.isInteger(record.pid) && typeof record.sessionId === 'string' ? [record] : []
  } catch {
    // Its process has just ended, or is rewriting it.
    return []
  }
}

function isSameProcess({ platform }: Machine, { procStart, startedAt }: Registration, { start }: ProcessId): boolean {
  if (platform === 'linux') return procStart === undefined || String(procStart) === start
  // The form of `procStart` is known only on Linux, but a process that reuses the pid starts after the registration.
  return typeof startedAt !== 'number' || Number(start) <= startedAt + 2000
}

const rank = { busy: 0, idle: 1, dead: 2 }

/** One for each session. A session that was killed and then resumed has two registrations, and the living one counts. */
export function readPresences(machine: Machine, configFolder: string): Presence[] {
  const folder = join(configFolder, 'sessions')
  const find = processTable(machine)
  const presences = (unlessMissing(() => readdirSync(folder)) ?? [])
    .filter((name) => /^\d+\.json$/.test(name))
    .flatMap((name) => readRegistration(join(folder, name)))
    .map((registration): Presence => {
      const { pid, sessionId, status, entrypoint } = registration
      const row = find(pid)
      const alive = row ? isSameProcess(machine, registration, row) : machine.platform !== 'linux' && pidExists(pid)
      return {
        session: sessionId,
        state: !alive ? 'dead' : status === 'busy' ? 'busy' : 'idle',
        ...(alive && row && { process: { pid, start: row.start } }),
        headless: String(entrypoint).startsWith('sdk'),
      }
    })
    .sort((a, b) => rank[b.state] - rank[a.state])
  return [...new Map(presences.map((presence) => [presence.session, presence])).values()]
}
