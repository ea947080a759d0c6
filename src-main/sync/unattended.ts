import type { Baton } from '../catalog/baton.ts'
import { codeOf, messageOf } from '../system/errors.ts'
import { inPlainWords } from '../system/files.ts'
import { minute } from '../system/time.ts'
import { readProjectIdentity } from '../team/projects.ts'
import { listSyncedProjects } from './projects.ts'
import { flush, isStoreFailure, runRound } from './round.ts'
import { sendQueued } from './sending/send.ts'
import { type Incoming, listWaiting } from './tables/offers.ts'
import { clearStalls, isOn, listStalls, markChoreDone, requireSyncState, saveStall } from './tables/state.ts'
import type { Connection } from './transport/link.ts'

/** How soon an install that was refused for this cause is worth another try. */
const retryMs: Record<string, number> = { arriving: 0, running: minute, 'no-folder': minute, 'disk-fault': minute }

export async function runUnattendedRound(baton: Baton, signal?: AbortSignal): Promise<void> {
  if (!isOn(baton.store)) return
  try {
    await runRound(baton.store, { signal }, async (link) => {
      await flush(link)
      await installChosen(baton, link)
      await sendQueued(link)
    })
  } catch (error) {
    // The round has recorded it, and the next one tries again.
    if (!isStoreFailure(error)) throw error
  }
}

/** Installs what has been handed over in the projects where the person chose that. A running session stays put. */
async function installChosen(baton: Baton, link: Connection): Promise<void> {
  const { store, machine } = link
  const { installDue } = requireSyncState(store)
  const { due = [], held = [] } = Object.groupBy(listStalls(store), ({ retryAt }) =>
    retryAt !== null && retryAt <= machine.now() ? 'due' : 'held',
  )
  if (installDue === 0 && due.length === 0) return
  const offers = listSyncedProjects(store)
    .filter(({ install }) => install)
    .flatMap((project) =>
      listWaiting(store, readProjectIdentity(machine, project.folder)).map((offer) => ({
        ...offer,
        near: project.folder,
      })),
    )
    // Whoever reads a container's variable can send as that container.
    .filter(({ standing, handedOver, container }) => standing === 'waiting' && handedOver && !container)
  clearStalls(
    store,
    offers.map(({ id }) => id),
  )
  for (const offer of offers) if (!held.some(({ id }) => id === offer.id)) await tryInstall(baton, link, offer)
  markChoreDone(store, 'install', installDue)
}

async function tryInstall(baton: Baton, link: Connection, offer: Incoming & { near: string }): Promise<void> {
  try {
    await (await import('./receiving/receive.ts')).takeAndInstall(baton, link, offer, { work: false, near: offer.near })
  } catch (thrown) {
    const error = inPlainWords(baton.machine, thrown)
    if (isStoreFailure(error) || link.signal?.aborted) throw error
    if (codeOf(error) === 'taken') return
    const wait = retryMs[codeOf(error) ?? '']
    const retryAt = wait === undefined ? null : link.machine.now() + wait
    saveStall(link.store, { session: offer.session, id: offer.id, reason: messageOf(error), retryAt })
  }
}
