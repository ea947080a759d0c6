import { setTimeout } from 'node:timers/promises'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import { runSyncMaintenance } from '../sync/maintenance.ts'
import { codeOf } from '../system/errors.ts'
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
  return null
}
