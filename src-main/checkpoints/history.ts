import { agents } from '../agents/index.ts'
import { inProfile, listProfiles } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import { readSettings } from '../store/settings.ts'
import { messageOf, Refusal } from '../system/errors.ts'
import { count } from '../system/text.ts'
import { day } from '../system/time.ts'
import { listCheckpointed } from './records.ts'
import type { TakeOptions } from './take.ts'
import { size } from './wording.ts'

export const warningDays = 7

/** The sessions that would be lost, in whole or in part, if their agents deleted them. */
export interface Unkept {
  sessions: Session[]
  /** Of their main transcripts, uncompressed. */
  bytes: number
  /** How many their agents will delete within `warningDays`, and when the first is due. */
  expiring: number
  firstExpiresAt: number | null
}

export async function findUnkept({ machine, store, catalog }: Baton): Promise<Unkept> {
  const keptAt = new Map(listCheckpointed(store).map(({ currentId, takenAt }) => [currentId, takenAt]))
  const sessions = catalog
    .list({ hiddenFolders: readSettings(store).hiddenFolders })
    .filter((one) => !one.consulted && !isRunning(one) && Date.parse(one.updatedAt) > (keptAt.get(one.id) ?? 0))
  const lifetimes = new Map<string, number | undefined>()
  for (const profile of listProfiles(machine)) {
    const reader = await agents[profile.agent].reader()
    lifetimes.set(profile.name, await reader.deletesAfterDays?.(inProfile(machine, profile)))
  }
  const deadlines = sessions
    .map(
      ({ profile, updatedAt }) =>
        Date.parse(updatedAt) + (lifetimes.get(profile ?? '') ?? Number.POSITIVE_INFINITY) * day,
    )
    .filter((deadline) => deadline < machine.now() + warningDays * day)
    .sort((a, b) => a - b)
  const bytes = sessions.reduce((sum, one) => sum + one.bytes, 0)
  return { sessions, bytes, expiring: deadlines.length, firstExpiresAt: deadlines[0] ?? null }
}

export function describeUnkept({ sessions, bytes, expiring }: Unkept): string {
  const soon = expiring > 0 ? ` Within ${warningDays} days, ${expiring} of them will be deleted by their agent.` : ''
  return `Baton has no copy of ${count(sessions.length, 'session')} (${size(bytes)} before compression).${soon}`
}

export interface KeptHistory {
  sessions: number
  bytesWritten: number
  failed: { session: string; message: string }[]
}

/**
 * Takes a checkpoint of each conversation, oldest first. Uncommitted files are left out, since today's are not an old
 * session's work.
 */
export async function keepHistory(
  baton: Baton,
  sessions: Session[],
  { signal, progress }: Pick<TakeOptions, 'signal' | 'progress'>,
): Promise<KeptHistory> {
  const { takeCheckpoint } = await import('./take.ts')
  const kept: KeptHistory = { sessions: 0, bytesWritten: 0, failed: [] }
  for (const [done, session] of sessions.toReversed().entries()) {
    signal?.throwIfAborted()
    progress?.({ label: 'Keeping sessions', done, total: sessions.length })
    try {
      const { bytesWritten } = await takeCheckpoint(baton, session, { reason: 'idle', withoutWork: true, signal })
      kept.sessions++
      kept.bytesWritten += bytesWritten
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      kept.failed.push({ session: session.id, message: messageOf(error) })
    }
  }
  return kept
}
