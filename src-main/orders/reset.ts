import { agents } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import { listCandidates } from '../relief/candidates.ts'
import { handBack } from '../relief/hand-back.ts'
import { requestRelief } from '../relief/request.ts'
import { dismissResets, type Reset } from '../relief/resets.ts'
import { findInstanceProfile } from '../relief/successor.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { minute } from '../system/time.ts'
import { getInstance, type Instance } from '../team/instances.ts'
import { createStatusReader } from '../team/leases.ts'
import type { Relief } from '../team/relief-types.ts'
import { findOpenRequest, findReliefInto, findReliefs, getRelief, listChain, updateRelief } from '../team/reliefs.ts'
import { approveFor, attempt, findCover, recordHandover } from './move.ts'
import { type Order, requireStanding } from './orders.ts'
import { findSessionOf, wasCutOff } from './session.ts'
import { findHandover, recordStep, type Step } from './steps.ts'

/** How long an open agent that goes on by itself at a reset is given to do so. */
const wakeMs = 2 * minute

const describeReset = ({ assumed }: Reset, profile: string): string =>
  assumed ? `The limit of ${profile} named no reset, and may have lifted.` : `The limit of ${profile} has reset.`

/** Undefined where a person gave this instance its work. */
export function findHandoverInto(store: Store, instance: string): Step | undefined {
  const relief = findReliefInto(store, instance)
  return relief && findHandover(store, relief.id)
}

/** Whether this instance only stands in for an earlier one. Work is handed back to where it began, and not to those. */
function isStandIn(store: Store, instance: string): boolean {
  const step = findHandoverInto(store, instance)
  if (step?.event === 'continued') return isStandIn(store, getRelief(store, step.relief).predecessor)
  return step?.event === 'moved'
}

/** An agent's own request, or one for a crash or a full context, is the person's to decide. */
function waitsForPerson(store: Store, instance: string): boolean {
  const open = findOpenRequest(store, instance)
  if (!open) return false
  const isOrdinary =
    ['usage-limit', 'allowance', 'hand-back'].includes(open.cause) && !open.whenIdle && !open.snoozedUntil
  return !isOrdinary
}

const fileRequest = (store: Store, instance: string): Relief =>
  findOpenRequest(store, instance) ??
  requestRelief(store, instance, { cause: 'usage-limit', requestedBy: 'Baton', detail: null, resetsAt: null })

/** Undefined while it is in a turn, or may be about to begin one. */
async function readPause(baton: Baton, holder: Instance, step: Step): Promise<{ isUnfinished: boolean } | undefined> {
  if (step.progress === 'late') return { isUnfinished: true }
  const session = findSessionOf(baton, holder)
  if (step.progress || !session || session.liveness === 'busy' || session.waitingFor) return undefined
  if (session.ending.kind === 'mid-turn' || (await baton.catalog.record(session)).subagentsRunning > 0) return undefined
  return { isUnfinished: await wasCutOff(baton, session) }
}

async function giveBack(baton: Baton, orders: Order[], reset: Reset, holder: Instance): Promise<void> {
  const { store } = baton
  const moved = findHandover(store, reset.id)
  const order = orders.find(({ id, handBack }) => handBack && id === moved?.order)
  const latest = findHandoverInto(store, holder.id)
  if (!order || moved?.event !== 'moved' || !latest) return
  if (isStandIn(store, reset.instance) || waitsForPerson(store, holder.id)) return
  const pause = await readPause(baton, holder, latest)
  const profile = findInstanceProfile(store, getInstance(store, reset.instance)).name
  if (!pause || listCandidates(baton).some((one) => one.profile === profile && one.limit)) return

  const record = (relief: string): void => {
    if (createStatusReader(store)(getInstance(store, holder.id)).liveness === 'busy' && latest.progress !== 'late')
      throw new Refusal('working', `${holder.id} has begun another turn.`)
    recordHandover(store, order, relief, 'handed-back', (successor) => {
      const how =
        successor === reset.instance ? '' : `, a new session, since Baton cannot prompt the open ${reset.instance}`
      return `${describeReset(reset, profile)} The work of ${holder.id} went back to ${successor}${how}.`
    })
    updateRelief(store, relief, { requestedBy: 'Baton' })
    // The work is back, so the resets of those that held it on the way call for nothing more.
    const earlier = listChain(store, holder.id).flatMap((id) =>
      findReliefs(store, { predecessor: id, state: 'approved' }),
    )
    dismissResets(store, [reset.id, ...earlier.filter(({ id }) => findHandover(store, id)).map(({ id }) => id)])
  }
  await attempt(baton, { order: order.id, relief: reset.id, instance: holder.id, about: reset.instance }, () => {
    // An open session hears a hand-back only with its next prompt, so unfinished work would lie there until morning.
    if (!pause.isUnfinished || !reset.running)
      return handBack(baton, reset.id, { launch: false, continue: pause.isUnfinished }, record)
    const request = fileRequest(store, holder.id)
    return approveFor(baton, order, request, profile, () => record(request.id))
  })
}

/** For work that found no target with room, and whose own limit was the first to reset. */
async function goOn(baton: Baton, orders: Order[], reset: Reset): Promise<void> {
  const { store, machine } = baton
  const relief = getRelief(store, reset.id)
  if (['rejected', 'undone'].includes(relief.state) || findHandover(store, relief.id)) return
  const instance = getInstance(store, reset.instance)
  const order = await findCover(baton, orders, relief)
  if (!order || waitsForPerson(store, instance.id)) return
  if (reset.running && agents[instance.agent].wakesAfterLimit && machine.now() < reset.resetAt + wakeMs) return
  const profile = findInstanceProfile(store, instance).name
  const step = { order: order.id, relief: relief.id, instance: instance.id }
  const news = describeReset(reset, profile)
  await attempt(baton, { ...step, about: profile }, () => {
    if (!reset.running) {
      return store.write(() => {
        requireStanding(store, order.id)
        recordStep(store, { ...step, event: 'continued', text: `${news} ${instance.id} is resumed.`, progress: 'due' })
      })
    }
    const request = fileRequest(store, instance.id)
    const describe = (successor: string): string =>
      `${news} The work of ${instance.id} goes on in ${successor}, a new session, since Baton cannot prompt an open one.`
    return approveFor(baton, order, request, profile, () => {
      recordHandover(store, order, request.id, 'continued', describe)
      dismissResets(store, [relief.id, request.id])
    })
  })
}

/** Does what the orders say for a limit that has reset. */
export function answerReset(baton: Baton, orders: Order[], reset: Reset): Promise<void> {
  const { holder } = reset
  return holder ? giveBack(baton, orders, reset, getInstance(baton.store, holder)) : goOn(baton, orders, reset)
}
