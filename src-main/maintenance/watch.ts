import { setImmediate } from 'node:timers/promises'
import type { Baton } from '../catalog/baton.ts'
import { describeRunState, isRunning } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import { watchCatalog } from '../catalog/watching/watch.ts'
import { keepDeletedSessions } from '../checkpoints/deleted.ts'
import { checkpointIfDue } from '../checkpoints/due.ts'
import { carryOutOrders } from '../orders/run.ts'
import { bindSeenSuccessors, bindStartedSuccessors } from '../relief/bind.ts'
import { raiseReliefs } from '../relief/raise.ts'
import { recordProcessSettings } from '../relief/session-settings.ts'
import { approveIdle } from '../relief/when-idle.ts'
import { backUp, isDamage, recover } from '../store/backup.ts'
import { runSyncMaintenance } from '../sync/maintenance.ts'
import { coalesce } from '../system/coalesce.ts'
import { messageOf } from '../system/errors.ts'
import { inPlainWords } from '../system/files.ts'
import { clearProblem, listSessionsToRetry, recordProblem } from '../system/problems.ts'
import { tellOfWaiting } from './tell.ts'

type Event = Parameters<typeof checkpointIfDue>[2]

/** Nobody is there to read an error, so it is recorded for `doctor` and the window. */
export async function runUnattended(
  { machine, store }: Baton,
  source: string,
  work: () => Promise<void>,
): Promise<void> {
  try {
    store.reopenIfReplaced()
    await work()
    await backUp(store)
    clearProblem(machine, source)
  } catch (error) {
    const recovered = isDamage(error) && (await recover(store).catch(() => undefined))
    if (!recovered) recordProblem(machine, source, messageOf(inPlainWords(machine, error)))
  }
}

/** The unattended work for sessions that changed. The window, `watch` and the hooks all come here. */
export async function runMaintenance(baton: Baton, sessions: Session[], event: Event): Promise<void> {
  if (event === 'watch') bindSeenSuccessors(baton.store, sessions)
  else await bindStartedSuccessors(baton)
  for (const session of sessions) await recordProcessSettings(baton.store, session, session.pid)
  // Sessions that stopped before Baton's first launch normally get no request. One that has just run a hook is active,
  // so it does.
  raiseReliefs(baton, sessions, event === 'watch' ? undefined : 0)
  await tellOfWaiting(baton, sessions).then(
    () => clearProblem(baton.machine, 'notices'),
    (error) => recordProblem(baton.machine, 'notices', `Baton could not tell who waits for you: ${messageOf(error)}`),
  )
  await approveIdle(baton)
  await carryOutOrders(baton, event !== 'watch')
  for (const session of sessions) {
    await checkpointIfDue(baton, session, event)
    // There may be thousands, and the window's requests must not wait for them all.
    await setImmediate()
  }
}

const pollMs = 500
/**
 * A round runs after this many polls even if nothing changed: a killed process, a reset and another device's checkpoint
 * change no local file.
 */
const pollsPerRound = 6

/**
 * Runs maintenance until it is closed, and reports changes to sessions and to the team, whichever process made them.
 */
export function watch(
  baton: Baton,
  onChange: (change: { sessions?: string[]; team?: true }) => void,
): { close(): Promise<void> } {
  const { store, catalog, machine } = baton
  const stop = new AbortController()
  /**
   * The sessions that changed since the last round. Undefined means all of them: at the start, and after a long
   * indexing.
   */
  let changed: Set<string> | undefined
  let running = new Map<string, string>()

  function dueSessions(): Session[] {
    if (catalog.indexing) {
      changed = undefined
      return catalog.getEach(running.keys())
    }
    const ids = changed && new Set([...changed, ...running.keys(), ...listSessionsToRetry(machine)])
    const due = ids ? catalog.getEach(ids) : catalog.list()
    const moved = due.filter((one) => running.has(one.id) && running.get(one.id) !== describeRunState(one))
    if (moved.length > 0) onChange({ sessions: moved.map(({ id }) => id) })
    changed = new Set()
    running = new Map(due.filter(isRunning).map((session) => [session.id, describeRunState(session)]))
    return due
  }

  const sessions = coalesce(() => runUnattended(baton, 'watching', () => runMaintenance(baton, dueSessions(), 'watch')))
  const deleted = coalesce(() =>
    runUnattended(baton, 'keeping', async () => {
      if (await keepDeletedSessions(baton))
        await catalog.refresh({ signal: stop.signal }).catch((error) => stop.signal.aborted || Promise.reject(error))
      // Report a change even if nothing was copied here, since one of the window's commands may have made the copy.
      onChange({ sessions: [] })
    }),
  )
  let mayHaveLost = true
  const sync = coalesce(() => runSyncMaintenance(baton, stop.signal))
  const catalogWatcher = watchCatalog(baton, (ids) => {
    onChange({ sessions: ids })
    for (const id of ids) changed?.add(id)
    mayHaveLost ||= catalog.indexing !== null || catalog.lacking([...ids]).size > 0
    if (mayHaveLost && !catalog.indexing) {
      mayHaveLost = false
      deleted.request()
    }
    sessions.request()
  })

  let version = store.version()
  let polls = 0
  const timer = setInterval(() => {
    const before = version
    version = store.version()
    if (version !== before) onChange({ team: true })
    if (polls++ % pollsPerRound > 0) return
    sessions.request()
    sync.request()
  }, pollMs)

  return {
    async close() {
      clearInterval(timer)
      stop.abort()
      await catalogWatcher.close()
      await Promise.all([sessions.done(), deleted.done(), sync.done()])
    },
  }
}
