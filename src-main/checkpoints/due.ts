import { agents } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { Session, SessionStatus } from '../catalog/session.ts'
import type { Store } from '../store/store.ts'
import { explainFailure } from '../system/denied.ts'
import { codeOf } from '../system/errors.ts'
import { inPlainWords } from '../system/files.ts'
import { clearProblem, hasJustFailed, recordProblem, sessionSource } from '../system/problems.ts'
import { findSession, readFirstLaunch } from '../team/sessions.ts'
import type { Reason } from './manifest.ts'
import type { Taken } from './take.ts'

/** What a hook or a relief reports. `turn`: the session is in the middle of one. `watch`: nothing was reported. */
export type CheckpointEvent = 'stop' | 'compact' | 'end' | 'relief' | 'turn' | 'watch'

/** How much of a long turn can be lost with its machine. */
export const periodMs = 2 * 60_000

const reasonOf: Record<SessionStatus, Reason> = {
  live: 'periodic',
  idle: 'idle',
  'rate-limited': 'idle',
  ended: 'end',
  killed: 'killed',
}

/**
 * A summary that changes when the session does. Killed and ended are the same here, since one turns into the other
 * without new work.
 */
const stateOf = ({ status, updatedAt, bytes }: Session): string =>
  `${status === 'killed' ? 'ended' : status} ${updatedAt} ${bytes}`

/**
 * Without hooks, such an agent looks ended after every turn. Call it idle, or sync would offer its session as handed
 * over.
 */
const statusOf = ({ agent, status, liveness }: Session): SessionStatus =>
  status === 'ended' && liveness === 'unknown' && agents[agent].needsHooks ? 'idle' : status

const hasGone = ({ status, liveness }: Session): boolean =>
  status === 'killed' || (status === 'ended' && liveness === 'stopped')

interface LastSeen {
  at: number
  state: string
}

const installed = 'installed'

function recordSeen(store: Store, nativeId: string, state: string): void {
  store.insert('checkpoint_looks', { nativeId, at: store.machine.now(), state }, 'REPLACE')
}

function isNews(store: Store, session: Session, lastSeen: LastSeen | undefined): boolean {
  if (lastSeen && lastSeen.state !== installed) return lastSeen.state !== stateOf(session)
  return isRunning(session) || Date.parse(session.updatedAt) >= (lastSeen ? lastSeen.at + 1 : readFirstLaunch(store))
}

function reasonDue(store: Store, session: Session, event: CheckpointEvent): Reason | undefined {
  // A hook's report can arrive after its session has exited. Then the checkpoint is recorded as the session's last.
  if (['turn', 'stop', 'compact'].includes(event) && hasGone(session)) return reasonOf[session.status]
  if (event !== 'watch' && event !== 'turn') return event
  const lastSeen = store.get<LastSeen>('SELECT at, state FROM checkpoint_looks WHERE native_id = ?', session.id)
  const since = Math.abs(store.machine.now() - (lastSeen?.at ?? 0))
  if (event === 'turn' || session.status === 'live') {
    // A command can change files for a long time without a word in the transcript.
    return since >= periodMs || lastSeen?.state === installed ? 'periodic' : undefined
  }
  return isNews(store, session, lastSeen) ? reasonOf[statusOf(session)] : undefined
}

/** A session that was only installed has no new work. It needs no checkpoint, and sync must not offer it back. */
export function noteInstalled(store: Store, nativeId: string): void {
  recordSeen(store, nativeId, installed)
}

async function takeAndRecord(baton: Baton, session: Session, reason: Reason): Promise<Taken> {
  // No session has this state, so a failure leaves the checkpoint due.
  let state = 'failed'
  try {
    const taken = await (await import('./take.ts')).takeCheckpoint(baton, session, { reason })
    state = stateOf(session)
    return taken
  } finally {
    recordSeen(baton.store, session.id, state)
  }
}

/**
 * Takes a checkpoint of a session, given by its row or any of its ids, if the event or the session's state calls for
 * one. Cheap when none does. Never throws: a failure is recorded as a problem, and a later call tries again.
 */
export async function checkpointIfDue(
  baton: Baton,
  named: Session | string,
  event: CheckpointEvent,
  onFailure?: (cause: string) => void,
): Promise<Taken | undefined> {
  const { store, machine } = baton
  let source = sessionSource('checkpoint', typeof named === 'string' ? named : named.id)
  let folder = ''
  try {
    const session = typeof named === 'string' ? await findSession(baton, named, '/') : named
    source = sessionSource('checkpoint', session.id)
    folder = session.cwd
    const reason = session.consulted ? undefined : reasonDue(store, session, event)
    const isUnprompted = event === 'watch' || event === 'turn'
    if (!reason || (isUnprompted && hasJustFailed(machine, source))) return undefined
    const taken = await takeAndRecord(baton, session, reason)
    if (!taken.unchanged) await (await import('./retention.ts')).tidyIfDue(store)
    clearProblem(machine, source)
    return taken
  } catch (error) {
    // A hook can run before there is a transcript, and a relief after it is gone.
    if (codeOf(error) === 'no-session') return undefined
    const cause = explainFailure(machine, folder, inPlainWords(machine, error))
    recordProblem(machine, source, `A checkpoint failed: ${cause}`)
    onFailure?.(cause)
    return undefined
  }
}
