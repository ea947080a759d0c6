import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import { carryOutOrders } from '../orders/run.ts'
import { listUnderWay } from '../orders/steps.ts'
import { tryLock } from '../store/lock.ts'
import { runSyncMaintenance } from '../sync/maintenance.ts'
import { codeOf } from '../system/errors.ts'
import { dataFolder } from '../system/machine.ts'
import { findSession } from '../team/sessions.ts'
import { runMaintenance, runUnattended } from './watch.ts'

/** An agent may report a stop before its last record is on disk. Half a second was seen. */
async function waitForStop(baton: Baton, name: string, cwd: string): Promise<Session> {
  for (let tries = 1; ; tries++) {
    const session = await findSession(baton, name, cwd)
    if (session.ending.kind !== 'mid-turn' || tries === 15) return session
    await setTimeout(200)
  }
}

/** A successor that never begins runs no hook, so one process stays until it has begun or is reported as late. */
async function followSuccessors(baton: Baton, signal: AbortSignal): Promise<void> {
  const isAwaited = (): boolean => listUnderWay(baton.store).some(({ progress }) => progress === 'opened')
  const release = isAwaited() && tryLock(join(dataFolder(baton.machine), 'successors.lock'), 'exclusive')
  if (!release) return
  try {
    for (let pause = 250; isAwaited() && !signal.aborted; pause = Math.min(2 * pause, 10_000)) {
      await setTimeout(pause)
      await carryOutOrders(baton, true)
    }
  } finally {
    release()
  }
}

/** The slow work that a hook starts in a process of its own. */
export async function maintainAfterHook(
  baton: Baton,
  name: string,
  on: 'stop' | 'compact' | 'end' | 'turn',
  { cwd, signal }: { cwd: string; signal: AbortSignal },
): Promise<null> {
  await runUnattended(baton, 'watching', async () => {
    const session = await (on === 'stop' ? waitForStop : findSession)(baton, name, cwd).catch((error) => {
      // A session that ends before its first prompt leaves no transcript.
      if (codeOf(error) !== 'no-session') throw error
    })
    if (session) await runMaintenance(baton, [session], on)
  })
  await runSyncMaintenance(baton, signal)
  await runUnattended(baton, 'orders', () => followSuccessors(baton, signal))
  return null
}
