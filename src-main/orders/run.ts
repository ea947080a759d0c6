import { join } from 'node:path'
import type { Baton } from '../catalog/baton.ts'
import { bindStartedSuccessors } from '../relief/bind.ts'
import { listResets } from '../relief/resets.ts'
import { withLock } from '../store/lock.ts'
import type { Store } from '../store/store.ts'
import { dataFolder } from '../system/machine.ts'
import { minute } from '../system/time.ts'
import { getInstance } from '../team/instances.ts'
import { tellPerson } from '../team/notices.ts'
import type { Relief } from '../team/relief-types.ts'
import { findOpenRequest, listOpenRequests } from '../team/reliefs.ts'
import { findCover, moveOn } from './move.ts'
import { listOrders } from './orders.ts'
import { answerReset, findHandoverInto } from './reset.ts'
import { findSessionOf } from './session.ts'
import { followHandover } from './start.ts'
import { isHandover, listStepsSince, listUnderWay, recordStep } from './steps.ts'
import { viewStep } from './view.ts'

function mayBeDue(baton: Baton): boolean {
  const { store } = baton
  if (listUnderWay(store).length > 0) return true
  if (listOrders(store).length === 0) return false
  return (
    listOpenRequests(store).some(({ cause }) => cause === 'usage-limit' || cause === 'copy-refused') ||
    listResets(baton).length > 0
  )
}

/** No limit raised that request, so no order may approve it. But the order's move has come to nothing. */
function reportRefusedCopy(store: Store, { id, predecessor }: Relief): void {
  const order = findHandoverInto(store, predecessor)?.order
  const text = `The copy of the session that ${predecessor} got was refused. \`baton relief approve ${id}\` gives it a packet.`
  if (order) recordStep(store, { order, relief: id, instance: predecessor, event: 'failed', text })
}

/** Each is told once, whichever process sees it. Looking back a little covers one that was killed before it could tell. */
function tellOfSteps(baton: Baton): void {
  for (const step of listStepsSince(baton.store, baton.machine.now() - 10 * minute)) {
    const isFailure = step.event === 'failed' || step.event === 'late'
    if (!isFailure && !isHandover(step)) continue
    const title = viewStep(baton, step).title ?? step.instance
    tellPerson(baton.store, `order step ${step.relief} ${step.event} ${step.about}`, {
      event: isFailure ? 'failure' : 'move',
      title,
      body: step.text,
    })
  }
}

/**
 * Does all that the standing orders call for now. One process at a time does so, and it decides from the store alone,
 * so any other can go on where one was killed. `inHook`: this process has an agent's environment.
 */
export async function carryOutOrders(baton: Baton, inHook: boolean): Promise<void> {
  const { store, catalog, machine } = baton
  if (!mayBeDue(baton)) return
  await withLock(join(dataFolder(machine), 'orders.lock'), 'exclusive', async () => {
    // A hook has read only its own session, and the others tell which profile has room.
    if (inHook) await catalog.refresh()
    await bindStartedSuccessors(baton)
    const startDue = async (): Promise<void> => {
      for (const step of listUnderWay(store)) if (step.progress === 'due') await followHandover(baton, step, inHook)
    }
    for (const step of listUnderWay(store)) await followHandover(baton, step, inHook)
    const orders = listOrders(store)
    // Resets come first: work whose own account is free again goes back there, and not on to the next target.
    for (const reset of orders.length > 0 ? listResets(baton) : []) {
      await answerReset(baton, orders, reset)
      await startDue()
    }
    for (const { predecessor } of listOpenRequests(store).reverse()) {
      const relief = findOpenRequest(store, predecessor)
      if (relief?.cause === 'copy-refused') reportRefusedCopy(store, relief)
      if (!relief || findSessionOf(baton, getInstance(store, predecessor))?.status !== 'rate-limited') continue
      const order = await findCover(baton, orders, relief)
      if (order) await moveOn(baton, order, relief)
      await startDue()
    }
  })
  tellOfSteps(baton)
}
