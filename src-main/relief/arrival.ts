import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { dropClaim, listClaims, tryClaim } from '../team/claims.ts'
import { recordHistory } from '../team/history.ts'
import type { Holdings } from '../team/holdings.ts'
import {
  addInstance,
  findInstance,
  findSessionInstance,
  getInstance,
  type Instance,
  moveToFolder,
  newInstanceId,
  reinstate,
  retire,
} from '../team/instances.ts'
import { ensureInstance } from '../team/membership.ts'
import { addCarriedMessage } from '../team/messages.ts'
import { addCarriedNote } from '../team/notes.ts'
import { ensureProject } from '../team/projects.ts'
import type { Arrival, Relief } from '../team/relief-types.ts'
import { findReliefs, markApproved, updateRelief } from '../team/reliefs.ts'
import type { KnownSession } from '../team/sessions.ts'
import { markArrived } from '../team/sessions.ts'
import type { Target } from '../team/targets.ts'
import { nothingMoved, targetOf, withdrawRequestOf } from './move.ts'
import { close, requestRelief } from './request.ts'

/** The instance keeps its id from machine to machine, unless another session has that id here. */
function arrivingInstance(store: Store, session: KnownSession, holdings: Holdings | null): Instance {
  const { agent, cwd } = session
  const own = findSessionInstance(store, session.id)
  if (own) {
    if (own.state === 'replaced') reinstate(store, own.id)
    return moveToFolder(store, own.id, cwd)
  }
  if (!holdings) return ensureInstance(store, session)
  const { member } = holdings
  const id = findInstance(store, holdings.instance) ? newInstanceId(store, member) : holdings.instance
  const project = ensureProject(store, cwd).id
  return addInstance(store, { id, project, member, agent, cwd, session: session.id, state: 'awake' })
}

/**
 * Files a relief for the instance that came with a session, and lifts the fence if the session is coming back. An
 * installed session that never joined needs no relief. Repeating the call is harmless.
 */
export function receiveInstance(store: Store, session: KnownSession, arrival: Arrival): Relief | undefined {
  return store.write(() => {
    markArrived(store, session)
    if (arrival.installed && !arrival.holdings && !findSessionInstance(store, session.id)) return undefined
    const { id } = arrivingInstance(store, session, arrival.holdings)
    return requestRelief(store, id, { cause: 'arrival', requestedBy: arrival.from, successor: null, arrival })
  })
}

/** For the undo of an import. */
export function withdrawArrival(store: Store, session: string): void {
  const instance = findSessionInstance(store, session)
  const [relief] = instance ? findReliefs(store, { predecessor: instance.id }).filter(({ arrival }) => arrival) : []
  if (relief?.state === 'requested') close(store, relief.id, 'withdrawn')
  if (relief?.state === 'approved') {
    throw new Refusal('approved', `Its relief was approved. Undo that first. \`baton relief undo ${relief.id}\` does.`)
  }
}

export function arrivingTargets({ worktree }: Instance, holdings: Holdings | null | undefined): Target[] {
  return (holdings?.claims ?? []).map((claim) => ({
    ...claim,
    worktree: claim.target.startsWith('task:') ? '' : worktree,
  }))
}

/**
 * Gives the instance the notes, messages and claims that it had elsewhere. A target that another instance holds here is
 * skipped. Call it inside the approval's transaction.
 */
export function acceptArrival(store: Store, relief: string, instance: Instance, holdings: Holdings): Target[] {
  for (const note of holdings.notes) addCarriedNote(store, instance.id, note)
  for (const message of holdings.messages) addCarriedMessage(store, instance.id, message)
  return arrivingTargets(instance, holdings).filter(
    (target) => !tryClaim(store, instance, target, { from: holdings.instance, relief }),
  )
}

/**
 * Retires and fences the local instance after another device took its session, which the person approved there.
 * Repeating it with the same `occasion` does nothing, even after an undo.
 */
export function retireForDevice(store: Store, session: KnownSession, device: string, occasion: string): void {
  const { id } = ensureInstance(store, session)
  store.write(() => {
    const instance = getInstance(store, id)
    if (instance.state === 'replaced' || findReliefs(store, { occasion: `taken:${occasion}` }).length > 0) return
    withdrawRequestOf(store, id)
    const relief = requestRelief(store, id, { cause: 'taken', requestedBy: device }).id
    const claims = listClaims(store, id)
    for (const claim of claims) dropClaim(store, claim, 'released', relief)
    retire(store, id, { elsewhere: device })
    recordHistory(store, id, 'replaced', { target: device, relief })
    updateRelief(store, relief, { occasion: `taken:${occasion}` })
    const moved = { ...nothingMoved(instance), claims: claims.map(targetOf) }
    markApproved(store, relief, [], { successor: null, route: null, moved })
  })
}
