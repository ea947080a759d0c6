import type { Store } from '../../store/store.ts'
import { count } from '../../system/text.ts'
import { readProjectIdentity } from '../../team/projects.ts'
import { hasOffers, listWaiting } from '../tables/offers.ts'

/** What a session that starts in `cwd` is told, from what has been collected so far. */
export function buildWaitingNotice(store: Store, cwd: string): string | undefined {
  if (!hasOffers(store)) return undefined
  const [first, ...others] = listWaiting(store, readProjectIdentity(store.machine, cwd))
  if (!first) return undefined
  const session = `session ${first.title ? `${JSON.stringify(first.title)} ` : ''}from ${first.from}`
  const what = first.standing === 'waiting' ? `The ${session}` : `The uncommitted work of the ${session}`
  const more = others.length > 0 ? `, with ${count(others.length, 'other session')}` : ''
  return `${what} is waiting for this project${more}. The person can take it in Baton's window, or with \`baton sync receive ${first.id}\` in a terminal of their own.`
}
