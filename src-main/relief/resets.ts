import { prompts } from '../agents/envelope.ts'
import { limitEnd } from '../agents/limits.ts'
import { profileLabel } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { day } from '../system/time.ts'
import { getInstance, requireWorking } from '../team/instances.ts'
import { getRelief, listLimitedSince, updateRelief } from '../team/reliefs.ts'
import { findNativeId, findSession } from '../team/sessions.ts'
import { findInstanceTitle } from '../team/titles.ts'
import { type Launched, resumeSession } from './launch.ts'
import { findInstanceProfile, findNextHolder } from './successor.ts'

/** An instance that a usage limit stopped, now that the limit has reset. */
export interface Reset {
  /** The relief that the limit raised. */
  id: string
  instance: string
  session: string | null
  title: string | null
  profileLabel: string
  resetAt: number
  /** The limit named no reset, so `resetAt` is only when Baton stopped counting it. */
  assumed: boolean
  /** Who has its work. Null if it waited. */
  holder: string | null
  running: boolean
}

/** A reset older than this is no longer announced. */
const newsMs = 14 * day

/** Those that the person has not dealt with, oldest first. */
export function listResets(baton: Baton): Reset[] {
  const { store, catalog, machine } = baton
  const now = machine.now()
  const reliefs = listLimitedSince(store, now - newsMs).reverse()
  const newest = new Map(reliefs.map((relief) => [relief.predecessor, relief]))
  return [...newest.values()].flatMap((relief) => {
    if (relief.resetAnswered || (relief.resetsAt ?? 0) > now) return []
    const instance = getInstance(store, relief.predecessor)
    const native = findNativeId(store, instance)
    const session = native ? catalog.get(native) : undefined
    const moved = relief.state === 'approved' && instance.successor === relief.successor
    const holder = moved ? findNextHolder(store, relief) : undefined
    const stillStopped = session?.ending.kind === 'usage-limit' && session.status !== 'rate-limited'
    const waited = relief.state !== 'approved' && instance.state !== 'replaced' && stillStopped
    const resetAt = relief.resetsAt ?? session?.limitedUntil ?? limitEnd(null, relief.requestedAt)
    if (resetAt > now || (typeof holder !== 'object' && !waited)) return []
    return {
      id: relief.id,
      instance: instance.id,
      session: native,
      title: findInstanceTitle(baton, instance, session) ?? null,
      profileLabel: profileLabel(machine, findInstanceProfile(store, instance)),
      resetAt,
      assumed: relief.resetsAt === null,
      holder: typeof holder === 'object' ? holder.id : null,
      running: session !== undefined && isRunning(session),
    }
  })
}

export function dismissResets(store: Store, ids: string[]): void {
  store.write(() => {
    for (const id of ids) updateRelief(store, getRelief(store, id).id, { resetAnswered: 1 })
  })
}

export interface Continued extends Launched {
  id: string
  instance: string
}

/** Resumes a session that waited, and tells it to go on. Baton types into no terminal, where a dialog may be open. */
export async function continueAfterReset(baton: Baton, id: string, open: boolean): Promise<Continued> {
  const { store } = baton
  const instance = requireWorking(store, getRelief(store, id).predecessor)
  const session = await findSession(baton, instance.session ?? instance.id, instance.cwd)
  if (session.status === 'rate-limited') throw new Refusal('at-limit', `The limit of ${instance.id} has not reset yet.`)
  const stays = { id, instance: instance.id, launch: null, line: null, opened: false, reason: null }
  const typeIt = `Tell ${instance.id} in its terminal to go on.`
  if (isRunning(session)) return { ...stays, paste: `${typeIt} It is still running there.` }
  const launched = await resumeSession(baton, session, instance.cwd, open, prompts.goOn)
  return { ...stays, ...launched, ...(launched.launch?.argv.at(-1) !== prompts.goOn && { paste: typeIt }) }
}
