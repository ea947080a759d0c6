import { readFileSync, writeFileSync } from 'node:fs'
import type { Baton } from '../catalog/baton.ts'
import { tryLock } from '../store/lock.ts'
import type { Store } from '../store/store.ts'
import { messageOf } from '../system/errors.ts'
import { unlessMissing } from '../system/files.ts'
import { recordProblem } from '../system/problems.ts'
import { listChanged } from './tables/sent.ts'
import { readState, syncFile } from './tables/state.ts'

/** S3 charges for each listing, and each look at a git remote is a login. */
const pollMs = { folder: 2000, s3: 10_000, git: 30_000 }
/** Hosts ban an address whose logins keep failing. */
const gitRetryMs = 300_000

function isDue(store: Store): boolean {
  const state = readState(store)
  if (!state?.target) return false
  if (listChanged(store).length > 0) return true
  if (!state.failure && (state.headDue > 0 || state.installDue > 0)) return true
  const polledAt = Number(unlessMissing(() => readFileSync(syncFile(store.machine, 'polled'), 'utf8'))) || 0
  const { kind } = state.target
  return Math.abs(store.machine.now() - polledAt) >= (kind === 'git' && state.failure ? gitRetryMs : pollMs[kind])
}

/**
 * All of sync's unattended work: collect, send, clean up, install. Call it often: it paces itself, and leaves the work
 * to a process that is already at it. It never throws, and may be killed at any point.
 */
export async function runSyncMaintenance(baton: Baton, signal?: AbortSignal): Promise<void> {
  const { store, machine } = baton
  try {
    // Another process may have left a checkpoint for this one, so it looks again after it lets go of the lock.
    for (let due = isDue(store); due; due = listChanged(store).length > 0) {
      const release = tryLock(syncFile(machine, 'lock'), 'exclusive')
      if (!release) return
      try {
        // In a file, as a poll that finds nothing should not wake whoever watches the database.
        writeFileSync(syncFile(machine, 'polled'), String(machine.now()), { mode: 0o600 })
        await (await import('./unattended.ts')).runUnattendedRound(baton, signal)
      } finally {
        release()
      }
    }
  } catch (error) {
    if (!signal?.aborted) recordProblem(machine, 'sync', `Sync failed: ${messageOf(error)}`)
  }
}
