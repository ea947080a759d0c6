import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { changeTeam } from '../team/changes.ts'
import { listClaims, release } from '../team/claims.ts'
import { shortId } from '../team/ids.ts'
import { getInstance, requireWorking, updateInstance } from '../team/instances.ts'
import type { Cause, Relief } from '../team/relief-types.ts'
import { findOpenRequest, getRelief, insertRequest, requireRelief, updateRelief } from '../team/reliefs.ts'

export type ReliefRequest = Pick<Relief, 'cause' | 'requestedBy'> &
  Partial<Pick<Relief, 'reasons' | 'detail' | 'occasion' | 'resetsAt' | 'successor' | 'arrival'>>

export const passingCauses: readonly Cause[] = ['usage-limit', 'allowance', 'context', 'died', 'copy-refused']

/** An instance has one open request: a second one adds to the first. */
export function requestRelief(store: Store, predecessor: string, { reasons = [], ...fields }: ReliefRequest): Relief {
  return store.write(() => {
    requireWorking(store, predecessor)
    const open = findOpenRequest(store, predecessor)
    const id = open?.id ?? shortId(8)
    const { cause, requestedBy } = fields
    if (!open) insertRequest(store, { id, predecessor, cause, requestedBy, token: shortId(20) })
    updateRelief(store, id, {
      ...fields,
      cause: open?.arrival ? 'arrival' : fields.cause,
      reasons: [...new Set([...(open?.reasons ?? []), ...reasons])],
      snoozedUntil: null,
    })
    return getRelief(store, id)
  })
}

export function close(store: Store, id: string, state: 'rejected' | 'withdrawn'): Relief {
  return store.write(() => {
    requireRelief(store, id, 'requested')
    updateRelief(store, id, { state, decidedAt: store.machine.now(), whenIdle: null })
    return getRelief(store, id)
  })
}

/** Gives the targets that were released, and the journal's entry by which the rejection can be undone. */
export function reject(store: Store, id: string, releaseClaims: boolean): { released: string[]; change: string } {
  return store.write(() => {
    const { predecessor } = close(store, id, 'rejected')
    const claims = releaseClaims ? listClaims(store, predecessor) : []
    const change = changeTeam(store, predecessor, () => {
      if (releaseClaims) release(store, predecessor, undefined, 'released')
      return { claims, relief: id }
    })
    return { released: claims.map(({ target }) => target), change }
  })
}

export function snooze(store: Store, id: string, minutes: number): Relief {
  return store.write(() => {
    requireRelief(store, id, 'requested')
    updateRelief(store, id, { snoozedUntil: minutes > 0 ? store.machine.now() + Math.round(minutes * 60_000) : null })
    return getRelief(store, id)
  })
}

/** Lifts the fence. The successor keeps the claims, and they block the predecessor as they would any other session. */
export function letGo(store: Store, instance: string): void {
  store.write(() => {
    if (getInstance(store, instance).state !== 'replaced') {
      throw new Refusal('not-replaced', `${instance} was not replaced, so it has no fence.`)
    }
    updateInstance(store, instance, { fenced: 0 })
  })
}
