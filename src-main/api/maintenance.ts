import { setTimeout } from 'node:timers/promises'
import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import { codeOf } from '../system/errors.ts'
import { findSession } from '../team/sessions.ts'
import { operation } from './define-operation.ts'

/** An agent may report a stop before its last record is on disk. Half a second was seen. */
async function waitForStop(baton: Baton, name: string, cwd: string): Promise<Session> {
  for (let tries = 1; ; tries++) {
    const session = await findSession(baton, name, cwd)
    if (session.ending.kind !== 'mid-turn' || tries === 15) return session
    await setTimeout(200)
  }
}

export const maintenanceOperations = {
  maintain: operation({
    summary: 'Do the slow work that a hook must not: raise reliefs, take a checkpoint, sync',
    who: 'anyone',
    hidden: true,
    args: ['session'],
    input: z.object({ session: z.string().min(1), on: z.enum(['stop', 'compact', 'end', 'turn']) }),
    async run(baton, { session: name, on }, { cwd, signal }) {
      const { runUnattended, runMaintenance } = await import('./watch.ts')
      await runUnattended(baton, 'watching', async () => {
        const session = await (on === 'stop' ? waitForStop : findSession)(baton, name, cwd).catch((error) => {
          // A session that ends before its first prompt leaves no transcript.
          if (codeOf(error) !== 'no-session') throw error
        })
        if (session) await runMaintenance(baton, [session], on)
      })
      await (await import('../sync/maintenance.ts')).runSyncMaintenance(baton, signal)
      return null
    },
    text: () => '',
  }),

  watch: operation({
    summary: 'Raise reliefs, take checkpoints and sync with no window, until stopped',
    who: 'anyone',
    input: z.object({}),
    async run(baton, _input, { signal, progress }) {
      const watcher = (await import('./watch.ts')).watch(baton, () => {})
      progress({ label: 'Watching. Ctrl+C stops it. Sessions:', done: baton.catalog.list().length })
      if (!signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve))
      await watcher.close()
      return { stopped: true }
    },
    text: () => '',
  }),
}
