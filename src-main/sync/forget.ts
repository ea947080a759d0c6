import type { Baton } from '../catalog/baton.ts'
import { lastSent, withdraw } from './queue.ts'
import { flushIfOn } from './round.ts'
import { markDue } from './state.ts'

/** Takes what this machine sent of a session out of the store: at once, or when the store can next be reached. */
export async function forgetSent({ store }: Baton, session: string): Promise<void> {
  store.run('DELETE FROM sync_changed WHERE session = ?', session)
  if (!lastSent(store, session)) return
  store.write(() => {
    withdraw(store, 'session = ?', session)
    markDue(store, 'sweep')
  })
  await flushIfOn(store, {})
}
