import type { Baton } from '../catalog/baton.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import type { Relief, Shown } from '../team/relief-types.ts'
import { findOpenRequest, removeRequest, requireRelief, updateRelief } from '../team/reliefs.ts'
import { type Approved, approve } from './approve.ts'
import { bindStartedSuccessors } from './bind.ts'
import { requestRelief } from './request.ts'
import { buildView, type ReliefView } from './review-view.ts'
import { findNextHolder } from './successor.ts'

function partiesOf(store: Store, id: string): { relief: Relief; holder: string } {
  const relief = requireRelief(store, id, 'approved')
  const holder = findNextHolder(store, relief)
  if (typeof holder === 'string') throw new Refusal('cannot-hand-back', holder)
  return { relief, holder: holder.id }
}

const asked = { cause: 'hand-back', requestedBy: 'person', detail: null, resetsAt: null } as const

/** The review of a hand-back. It files no request, so looking leaves nothing in the inbox. */
export async function previewHandBack(baton: Baton, id: string, atOnce?: boolean): Promise<ReliefView> {
  await bindStartedSuccessors(baton)
  const { relief, holder } = partiesOf(baton.store, id)
  const unfiled: Relief = {
    ...relief,
    ...asked,
    state: 'requested',
    predecessor: holder,
    successor: relief.predecessor,
    reasons: [],
    arrival: null,
    route: null,
  }
  return buildView(baton, unfiled, { continue: atOnce })
}

/** A relief of whoever has the work now, with the original as its successor. */
export async function handBack(
  baton: Baton,
  id: string,
  { shown, launch, continue: atOnce }: { shown?: Shown; launch: boolean; continue?: boolean },
  alongside?: (relief: string) => void,
): Promise<Approved> {
  const { store } = baton
  await bindStartedSuccessors(baton)
  const { relief, holder } = partiesOf(store, id)
  const earlier = findOpenRequest(store, holder)
  const filed = requestRelief(store, holder, asked)
  try {
    return await approve(baton, filed.id, { to: relief.predecessor, continue: atOnce }, shown, launch, alongside)
  } catch (error) {
    store.write(() => {
      if (findOpenRequest(store, holder)?.id !== filed.id) return
      if (!earlier) return removeRequest(store, filed.id)
      const { cause, requestedBy, detail, resetsAt, snoozedUntil } = earlier
      updateRelief(store, filed.id, { cause, requestedBy, detail, resetsAt, snoozedUntil })
    })
    throw error
  }
}
