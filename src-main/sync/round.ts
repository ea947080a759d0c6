import { withLock } from '../store/lock.ts'
import type { Store } from '../store/store.ts'
import { codeOf, messageOf } from '../system/errors.ts'
import { ensureOwnCode } from './devices.ts'
import { reportFaults } from './faults.ts'
import { collect } from './receiving/collect.ts'
import { listTakenBack, takeBack } from './receiving/takes.ts'
import { enqueueChanged, markReplaced } from './sending/queue.ts'
import { sendQueued } from './sending/send.ts'
import { expire, isSweepDue, sweepOutboxes } from './sending/sweep.ts'
import { isOn, requireSyncState, syncFile, updateState } from './tables/state.ts'
import { type Connection, type Controls, withConnection } from './transport/link.ts'

function noteFailure(store: Store, failure: string | null): void {
  if (requireSyncState(store).failure !== failure) updateState(store, { failure })
}

/** Failures of the store itself, as opposed to a refusal of what was asked. */
export const isStoreFailure = (error: unknown): boolean => /^(store-|no-credentials|clock)/.test(codeOf(error) ?? '')

/** Reads the store, runs `work`, and tells the store what changed. The caller holds the lock. */
export async function runRound<T>(
  store: Store,
  controls: Controls,
  work: (link: Connection) => Promise<T>,
): Promise<T> {
  ensureOwnCode(store)
  expire(store)
  enqueueChanged(store)
  markReplaced(store)
  try {
    return await withConnection(store, controls, async (link) => {
      await collect(link)
      for (const session of listTakenBack(store)) await takeBack(link, session).catch(unlessTaken)
      const result = await work(link)
      noteFailure(store, null)
      return result
    })
  } catch (error) {
    if (isStoreFailure(error)) noteFailure(store, messageOf(error))
    throw error
  } finally {
    reportFaults(store)
  }
}

function unlessTaken(error: unknown): void {
  if (codeOf(error) !== 'taken') throw error
}

/** Sends what is queued, and cleans up if that is due. */
export async function flush(link: Connection): Promise<void> {
  await sendQueued(link)
  if (isSweepDue(link.store)) await sweepOutboxes(link)
}

/** A round for a person, which waits for one that another process has under way. */
export function lockAndRunRound<T>(
  store: Store,
  controls: Controls,
  work: (link: Connection) => Promise<T>,
): Promise<T> {
  requireSyncState(store)
  return withSyncLock(store, controls, () => runRound(store, controls, work))
}

export function withSyncLock<T>(store: Store, { signal }: Controls, work: () => Promise<T>): Promise<T> {
  return withLock(syncFile(store.machine, 'lock'), 'exclusive', work, signal)
}

/**
 * Sends a local change if sync is on. Returns the reason if the store could not be reached, which does not undo the
 * change.
 */
export async function flushIfOn(store: Store, controls: Controls): Promise<string | null> {
  if (!isOn(store)) return null
  try {
    await lockAndRunRound(store, controls, flush)
    return null
  } catch (error) {
    if (isStoreFailure(error)) return messageOf(error)
    throw error
  }
}
