import { rmSync } from 'node:fs'
import { expireEntries } from '../journal/entries.ts'
import type { Store } from '../store/store.ts'
import { removeAndSweep } from './retention.ts'
import { stampsFile } from './stamps.ts'
import { setPendingWork } from './work/pending.ts'

/** Deletes a session's checkpoints, its undos, and every chunk that only they needed. Returns the bytes freed. */
export function forgetCheckpoints(store: Store, session: string, signal?: AbortSignal): Promise<number> {
  const remove = (): void => {
    store.write(() => {
      expireEntries(store, session)
      setPendingWork(store, session, null)
      for (const table of ['checkpoints', 'kept_chunks', 'received_work']) {
        store.run(`DELETE FROM ${table} WHERE session = ?`, session)
      }
    })
    rmSync(stampsFile(store.machine, session), { force: true })
  }
  return removeAndSweep(store, remove, signal)
}
