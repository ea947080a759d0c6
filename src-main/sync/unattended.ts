import type { Baton } from '../catalog/baton.ts'
import { codeOf, messageOf } from '../system/errors.ts'
import { inPlainWords } from '../system/files.ts'
import type { Link } from './link.ts'
import { type Incoming, waitingFor } from './offers.ts'
import { syncedProjects } from './projects.ts'
import { flush, isStoreFailure, round } from './round.ts'
import { send } from './send.ts'
import { activeState, isOn, markDone, minute } from './state.ts'

/** How soon an install that was refused for this cause is worth another try. */
const retryMs: Record<string, number> = { arriving: 0, running: minute, 'no-folder': minute, 'disk-fault': minute }

export async function unattendedRound(baton: Baton, signal?: AbortSignal): Promise<void> {
  if (!isOn(baton.store)) return
  try {
    await round(baton.store, { signal }, async (link) => {
      await flush(link)
      await installChosen(baton, link)
      await send(link)
    })
  } catch (error) {
    // The round has recorded it, and the next one tries again.
    if (!isStoreFailure(error)) throw error
  }
}

/** Installs what has been handed over in the projects where the person chose that. A running session stays put. */
async function installChosen(baton: Baton, link: Link): Promise<void> {
  const { store, machine } = link
  const { installDue } = activeState(store)
  if (installDue === 0 && !store.get('SELECT 1 FROM sync_stalls WHERE retry_at <= ?', machine.now())) return
  const offers = syncedProjects(store)
    .filter(({ install }) => install)
    .flatMap((project) => waitingFor(store, project).map((offer) => ({ ...offer, near: project.folder })))
    .filter(({ standing, handedOver }) => standing === 'waiting' && handedOver)
  const ids = JSON.stringify(offers.map(({ id }) => id))
  store.run('DELETE FROM sync_stalls WHERE id NOT IN (SELECT value FROM json_each(?))', ids)
  const resting = 'SELECT 1 FROM sync_stalls WHERE id = ? AND coalesce(retry_at > ?, true)'
  for (const offer of offers) if (!store.get(resting, offer.id, machine.now())) await tryInstall(baton, link, offer)
  markDone(store, 'install', installDue)
}

async function tryInstall(baton: Baton, link: Link, offer: Incoming & { near: string }): Promise<void> {
  try {
    await (await import('./receive.ts')).takeAndInstall(baton, link, offer, { work: false, near: offer.near })
  } catch (thrown) {
    const error = inPlainWords(baton.machine, thrown)
    if (isStoreFailure(error) || link.signal?.aborted) throw error
    if (codeOf(error) === 'taken') return
    const wait = retryMs[codeOf(error) ?? '']
    link.store.run(
      'INSERT OR REPLACE INTO sync_stalls VALUES (?, ?, ?, ?)',
      ...[offer.session, offer.id, messageOf(error), wait === undefined ? null : link.machine.now() + wait],
    )
  }
}
