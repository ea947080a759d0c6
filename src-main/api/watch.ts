import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import { watchCatalog } from '../catalog/watch.ts'
import { checkpointIfDue } from '../checkpoints/due.ts'
import { settle } from '../relief/bind.ts'
import { raiseReliefs } from '../relief/raise.ts'
import { approveIdle } from '../relief/when-idle.ts'
import { backUp, isDamage, recover } from '../store/backup.ts'
import { tendSync } from '../sync/tend.ts'
import { messageOf } from '../system/errors.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'

type Event = Parameters<typeof checkpointIfDue>[2]

/** Nobody is there to read an error, so it is recorded for `doctor` and the window. */
export async function attempt({ machine, store }: Baton, source: string, work: () => Promise<void>): Promise<void> {
  try {
    store.reopenIfReplaced()
    await work()
    backUp(store)
    clearProblem(machine, source)
  } catch (error) {
    const recovered = isDamage(error) && (await recover(store).catch(() => undefined))
    if (!recovered) recordProblem(machine, source, messageOf(error))
  }
}

/** The unattended work for sessions that changed. The window, `watch` and the hooks all come here. */
export async function tend(baton: Baton, sessions: Session[], event: Event): Promise<void> {
  await settle(baton)
  raiseReliefs(baton, sessions)
  await approveIdle(baton)
  for (const session of sessions) await checkpointIfDue(baton, session, event)
}

/** Runs `work` once at a time; a request during a run leads to one more. */
function inTurn(work: () => Promise<void>): { request(): void; done(): Promise<void> } {
  let running: Promise<void> | undefined
  let again = false
  async function run(): Promise<void> {
    while (again) {
      again = false
      await work()
    }
    running = undefined
  }
  return {
    request() {
      again = true
      running ??= run()
    },
    done: async () => running,
  }
}

const pollMs = 250
/** In polls: how often sync is tended, and how often all sessions are, since a death or a reset changes no file. */
const [syncEvery, allEvery] = [12, 60]

/** Tends until it is closed, and reports changes to sessions and to the team, whichever process made them. */
export function watch(baton: Baton, onChange: (what: 'sessions' | 'team') => void): { close(): Promise<void> } {
  const { store, catalog } = baton
  const stop = new AbortController()
  let changed: Set<string> | 'all' = 'all'
  const sessions = inTurn(() =>
    attempt(baton, 'watching', async () => {
      const ids = changed
      changed = new Set()
      const due = ids === 'all' ? catalog.list() : [...ids].flatMap((id) => catalog.get(id) ?? [])
      await tend(baton, due, 'watch')
    }),
  )
  const sync = inTurn(() => tendSync(baton, stop.signal))
  const catalogWatcher = watchCatalog(baton, (ids) => {
    onChange('sessions')
    if (changed !== 'all') for (const id of ids) changed.add(id)
    sessions.request()
  })

  let version: string | undefined
  let polls = 0
  const timer = setInterval(() => {
    const now = store.version()
    if (now !== version) onChange('team')
    version = now
    if (polls % syncEvery === 0) sync.request()
    if (polls++ % allEvery > 0) return
    changed = 'all'
    sessions.request()
  }, pollMs)

  return {
    async close() {
      clearInterval(timer)
      stop.abort()
      await catalogWatcher.close()
      await Promise.all([sessions.done(), sync.done()])
    },
  }
}
