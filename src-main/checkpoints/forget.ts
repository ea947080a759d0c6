import { rmSync } from 'node:fs'
import type { Store } from '../store/store.ts'
import { removeAndSweep } from './retention.ts'
import { stampsFile } from './stamps.ts'

/** Deletes a session's checkpoints, its undos, and every chunk that only they needed. Gives the bytes freed. */
export function forgetCheckpoints(store: Store, session: string, signal?: AbortSignal): Promise<number> {
  const remove = (): void => {
    store.write(() => {
      for (const table of ['checkpoints', 'kept_chunks', 'work_undos', 'received_work', 'restores']) {
        store.run(`DELETE FROM ${table} WHERE session = ?`, session)
      }
    })
    rmSync(stampsFile(store.machine, session), { force: true })
  }
  return removeAndSweep(store, remove, signal)
}
