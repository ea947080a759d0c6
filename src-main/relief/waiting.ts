import type { Baton } from '../catalog/baton.ts'
import { codeOf, Refusal, UsageError } from '../system/errors.ts'
import { findInstance, findSessionInstance } from '../team/instances.ts'
import type { Cause, Relief } from '../team/relief-types.ts'
import { findOpenRequest, findReliefs, getRelief, listOpenRequests } from '../team/reliefs.ts'
import { findSession } from '../team/sessions.ts'
import { describeCause } from './cause.ts'
import { raiseReliefs } from './raise.ts'

/** The requests that are not snoozed, oldest first, after a look for sessions that need one. */
export async function listWaiting(baton: Baton, causes?: Cause[]): Promise<Relief[]> {
  const { store, catalog, machine } = baton
  await catalog.refresh()
  raiseReliefs(baton, catalog.list())
  return listOpenRequests(store)
    .filter(({ snoozedUntil, cause }) => (snoozedUntil ?? 0) <= machine.now() && (causes?.includes(cause) ?? true))
    .reverse()
}

function onlyOne([first, ...others]: Relief[]): Relief {
  if (!first) throw new Refusal('no-relief', 'No request waits. `baton pass` requests and approves in one step.')
  if (others.length === 0) return first
  const lines = [first, ...others].map((one) => `  ${one.id}  ${one.predecessor}: ${describeCause(one)}`)
  throw new UsageError(['Several requests wait. Name one:', ...lines].join('\n'))
}

/** A relief by its id, or the request of a session or an instance. With no name, the only request that waits. */
export async function findNamedRelief(baton: Baton, name: string | undefined, cwd: string): Promise<Relief> {
  const { store } = baton
  const [byId] = name ? findReliefs(store, { id: name }) : []
  if (byId) return byId
  const waiting = await listWaiting(baton)
  if (!name) return onlyOne(waiting)
  const session = findInstance(store, name)
    ? undefined
    : await findSession(baton, name, cwd).catch((error) => {
        if (codeOf(error) !== 'no-session') throw error
      })
  const instance = findInstance(store, name) ?? findSessionInstance(store, session?.id ?? name)
  if (!instance && !session) return getRelief(store, name)
  const request = instance && findOpenRequest(store, instance.id)
  if (request) return request
  throw new Refusal('no-relief', `No request waits for ${name}. \`baton pass\` requests and approves in one step.`)
}
