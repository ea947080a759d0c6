import type { Store } from '../../store/store.ts'
import { isSameProject } from '../projects.ts'
import { type Incoming, isWaiting, listIncoming } from '../tables/offers.ts'

/**
 * What the inbox shows: each session that a person pushed or a container sent, and the last one of each project. A project that is turned on
 * sends every session, and the others would bury the inbox.
 */
export function listArrivals(store: Store): Incoming[] {
  const offers = listIncoming(store).filter(({ standing }) => standing !== 'older' && standing !== 'replaced')
  const latest: Incoming[] = []
  for (const offer of offers.toSorted((a, b) => b.takenAt - a.takenAt)) {
    if (!latest.some(({ project }) => isSameProject(project, offer.project))) latest.push(offer)
  }
  return offers.filter(
    (offer) =>
      isWaiting(offer) &&
      !offer.dismissed &&
      (offer.pushedAt || offer.forUs || offer.container || latest.includes(offer)),
  )
}
