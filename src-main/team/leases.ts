import { statSync } from 'node:fs'
import type { Liveness } from '../agents/agent.ts'
import { isCommand } from '../agents/command.ts'
import { readHookReport } from '../agents/hook-reports.ts'
import { readLastRecordTime } from '../agents/last-record.ts'
import { isRunning, LivenessCheck } from '../catalog/liveness.ts'
import type { Store } from '../store/store.ts'
import { day } from '../system/time.ts'
import type { Instance } from './instances.ts'
import { findOpenRequestId } from './reliefs.ts'
import { findKnownSession, type KnownSession } from './sessions.ts'

export const leaseMs = 15 * 60_000

/** A command profile gives no sign of life, so its lease is long. */
const leaseOf = (instance: Instance): number => (isCommand(instance) ? day : leaseMs)

export interface InstanceStatus {
  state: Instance['state'] | 'gone'
  liveness: Liveness
  lastSignAt: number
  /** Whether its claims bind others. */
  holds: boolean
  /** When they stop or stopped doing so; null while something keeps them. */
  lapsesAt: number | null
  pid: number | null
}

/** From the file itself, since the catalog is only as fresh as the last process that read it. */
function readWrittenAt({ machine }: Store, session: KnownSession | undefined): number {
  if (!session?.file) return 0
  try {
    const recorded = readLastRecordTime(session.file)
    if (recorded !== undefined && recorded <= machine.now()) return recorded
    // A database holds other sessions too, so its time counts only where no hook reports.
    const time = readHookReport(machine, session.nativeId) ? 0 : statSync(session.file).mtimeMs
    return Math.min(Math.floor(time), machine.now())
  } catch {
    // An unreadable transcript is reported by the catalog. The lease then goes by the instance's other signs of life.
    return 0
  }
}

const sessionOf = (store: Store, { session }: Instance): KnownSession | undefined =>
  session ? findKnownSession(store, session) : undefined

/** Returns a function that works out an instance's present status. It asks each agent only once who is running. */
export function createStatusReader(store: Store): (instance: Instance) => InstanceStatus {
  const { machine } = store
  const check = new LivenessCheck(machine)

  return (instance) => {
    const session = sessionOf(store, instance)
    const writtenAt = readWrittenAt(store, session)
    const activity = session && check.of({ agent: session.agent, id: session.nativeId, lastRecordAt: writtenAt })
    const { liveness = 'unknown', pid = null } = activity ?? {}
    const lastSignAt = Math.max(instance.seenAt, activity?.lastSignAt ?? 0)
    const seen = { liveness, pid, lastSignAt }
    if (instance.state === 'replaced') return { ...seen, state: 'replaced', holds: false, lapsesAt: null }
    if (instance.state !== 'awake' || isRunning(seen)) {
      return { ...seen, state: instance.state, holds: true, lapsesAt: null }
    }
    const leased = machine.now() < lastSignAt + leaseOf(instance)
    // A session that had stopped before it joined may be about to resume, so it gets the whole lease.
    const left = liveness === 'killed' || (liveness === 'stopped' && writtenAt > instance.joinedAt)
    const waits = findOpenRequestId(store, instance.id)
    return {
      ...seen,
      state: leased && !left ? 'awake' : 'gone',
      holds: leased || Boolean(waits),
      lapsesAt: waits ? null : lastSignAt + leaseOf(instance),
    }
  }
}

/** The same as a status's `holds`, but quick enough for the edit hook: during the lease it looks at no process. */
export function holdsClaims(store: Store, instance: Instance): boolean {
  if (instance.state !== 'awake') return instance.state !== 'replaced'
  const isRecent = (time: number): boolean => store.machine.now() < time + leaseMs
  return (
    isRecent(instance.seenAt) ||
    isRecent(readWrittenAt(store, sessionOf(store, instance))) ||
    createStatusReader(store)(instance).holds
  )
}
