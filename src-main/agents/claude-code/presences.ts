import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { decodeText } from '../../system/encoding.ts'
import { unlessMissing } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import { isAlive } from '../../system/processes.ts'
import type { Presence } from '../agent.ts'
import { tolerating } from '../folders.ts'
import { readLastLine } from '../last-record.ts'
import { projectKey } from './config.ts'

/** `sessions/<pid>.json`, which Claude Code removes on every exit but a kill. */
interface Registration {
  pid: number
  sessionId: string
  cwd?: unknown
  status?: unknown
  waitingFor?: unknown
  statusUpdatedAt?: unknown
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

function presenceOf(machine: Machine, registration: Registration): Presence {
  const {
    pid,
    sessionId: session,
    status,
    waitingFor,
    statusUpdatedAt,
    entrypoint,
    procStart,
    startedAt,
  } = registration
  const headless = String(entrypoint).startsWith('sdk')
  // The form of `procStart` is known only on Linux.
  const start = machine.platform === 'linux' && procStart !== undefined ? String(procStart) : undefined
  const at = typeof startedAt === 'number' ? startedAt : undefined
  const changed = typeof statusUpdatedAt === 'number' && { changedAt: statusUpdatedAt }
  if (!isAlive(machine, { pid, start, at })) return { session, liveness: 'killed', ...changed, headless }
  return {
    session,
    liveness: status === 'busy' ? 'busy' : 'idle',
    pid,
    ...(status === 'waiting' && { waitingFor: typeof waitingFor === 'string' && waitingFor ? waitingFor : 'input' }),
    ...changed,
    headless,
  }
}

/** Whether the session has had a clean exit since this registration. An exit's last record is its cost. */
function hasExitedSince(configFolder: string, { sessionId, cwd, statusUpdatedAt }: Registration): boolean {
  if (typeof cwd !== 'string' || typeof statusUpdatedAt !== 'number') return false
  const file = join(configFolder, 'projects', projectKey(cwd), `${sessionId}.jsonl`)
  const check = (): boolean =>
    statSync(file).mtimeMs > statusUpdatedAt && readLastLine(file).startsWith('{"type":"cost-state"')
  return tolerating(file, [], check) ?? false
}

const rank = { busy: 0, idle: 1, running: 1, killed: 2 }

/** One for each session. One that was killed and resumed has several registrations: the living one counts, else the latest. */
export function readPresences(machine: Machine, configFolder: string): Presence[] {
  const folder = join(configFolder, 'sessions')
  const presences = (unlessMissing(() => readdirSync(folder)) ?? [])
    .filter((name) => /^\d+\.json$/.test(name))
    .flatMap((name) => readRegistration(join(folder, name)))
    .flatMap((registration) => {
      const presence = presenceOf(machine, registration)
      return presence.liveness === 'killed' && hasExitedSince(configFolder, registration) ? [] : presence
    })
    .sort((a, b) => rank[b.liveness] - rank[a.liveness] || (a.changedAt ?? 0) - (b.changedAt ?? 0))
  return [...new Map(presences.map((presence) => [presence.session, presence])).values()]
}
