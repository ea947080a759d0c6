import type { Baton } from '../../catalog/baton.ts'
import { flushIfOn } from '../round.ts'
import { clearChanged, findLastSent, listSent } from '../tables/sent.ts'
import { markDue } from '../tables/state.ts'
import { withdraw } from './queue.ts'

/** Takes what this machine sent of a session out of the store: at once, or when the store can next be reached. */
export async function forgetSent({ store }: Baton, session: string): Promise<void> {
  clearChanged(store, session)
  if (!findLastSent(store, session)) return
  store.write(() => {
    withdraw(store, listSent(store, session))
    markDue(store, 'sweep')
  })
  await flushIfOn(store, {})
}
