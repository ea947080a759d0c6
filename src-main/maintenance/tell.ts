import { readBoard } from '../board/board.ts'
import { listNews, rowTitle } from '../board/waiting.ts'
import type { Baton } from '../catalog/baton.ts'
import { describeRunState } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import { listResets } from '../relief/resets.ts'
import { readSettings } from '../store/settings.ts'
import { day } from '../system/time.ts'
import { tellPerson } from '../team/notices.ts'

/** What each watcher saw last. Reading the board is too slow for every round of an idle one. */
const lastSeen = new WeakMap<Baton, string>()

/** Tells the person of requests and resets, and of those of these sessions that wait for them. */
export async function tellOfWaiting(baton: Baton, sessions: Session[]): Promise<void> {
  const { store, machine } = baton
  const { notifyCommand, notify } = readSettings(store)
  if (!notifyCommand) return
  const seen = JSON.stringify([
    store.version(),
    listResets(baton).map(({ id }) => id),
    sessions.map((one) => [one.id, describeRunState(one), one.liveness !== 'busy' && one.updatedAt]),
  ])
  if (lastSeen.get(baton) === seen) return
  // After a hook, the catalog may be out of date for every other session.
  const fresh = new Set<string | null>(sessions.map(({ id }) => id))
  for (const row of await readBoard(baton)) {
    for (const { key, event, why, relief } of listNews(row, notify, machine.now() - day))
      if (relief || fresh.has(row.session)) tellPerson(store, key, { event, title: rowTitle(row), body: why })
  }
  lastSeen.set(baton, seen)
}
