import { agents } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import { approve } from '../relief/approve.ts'
import { listCandidates } from '../relief/candidates.ts'
import { checkFolder } from '../relief/launch.ts'
import { readInstanceSettings, type SessionSettings } from '../relief/session-settings.ts'
import { findInstanceProfile } from '../relief/successor.ts'
import type { Store } from '../store/store.ts'
import { explainFailure } from '../system/denied.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import { day, formatMinute } from '../system/time.ts'
import { getInstance } from '../team/instances.ts'
import type { Relief, SuccessorChoice } from '../team/relief-types.ts'
import { getRelief, listChain } from '../team/reliefs.ts'
import { readProcessSettings } from '../team/sessions.ts'
import { type Order, requireStanding } from './orders.ts'
import { findSessionOf, wasCutOff } from './session.ts'
import { type Handover, isHandover, listStepsOf, listStepsSince, type NewStep, recordStep } from './steps.ts'

/** How often orders hand one piece of work over in 24 hours. */
export const maxHops = 12

/** The order that covers a request, if a limit on this machine raised it and the person has not taken it in hand. */
export async function findCover(baton: Baton, orders: Order[], relief: Relief): Promise<Order | undefined> {
  const { store } = baton
  const { cause, requestedBy, arrival, whenIdle, snoozedUntil } = relief
  if (cause !== 'usage-limit' || requestedBy !== 'Baton' || arrival || whenIdle || snoozedUntil) return undefined
  const instance = getInstance(store, relief.predecessor)
  const session = findSessionOf(baton, instance)
  if (!session || session.profile === null || readProcessSettings(store, session.id).arrived) return undefined
  const order = orders.find(
    ({ project, givenAt }) => (project ?? instance.project) === instance.project && givenAt <= session.lastRecordAt,
  )
  return order && (await wasCutOff(baton, session)) ? order : undefined
}

/** `inherited` keeps out the level that a review remembered for the project. A session that may only plan stays so. */
export function chooseAccess({ access }: Pick<Order, 'access'>, before: SessionSettings): SuccessorChoice['access'] {
  const onlyPlans = agents[before.agent].launchSettings?.accessOf(before.settings) === 'read'
  return access && !onlyPlans ? access : 'inherited'
}

/** What is being tried: `about` names it, so that a failure is reported once and is not tried again. */
export type Attempt = Pick<NewStep, 'order' | 'relief' | 'instance'> & { about: string }

/** Runs a handover unless it has failed before or the day's hops are used up. Returns whether it was made. */
export async function attempt({ store, machine }: Baton, tried: Attempt, work: () => unknown): Promise<boolean> {
  const { relief, instance, about } = tried
  if (listStepsOf(store, relief).some((step) => step.event === 'failed' && step.about === about)) return false
  const chain = listChain(store, instance)
  const hops = listStepsSince(store, machine.now() - day).filter(
    (one) => isHandover(one) && chain.includes(one.instance),
  )
  if (hops.length >= maxHops) {
    const text = `The work of ${instance} was handed over ${maxHops} times in a day, which is the most. It stays there.`
    recordStep(store, { ...tried, event: 'failed', about: 'hops', text })
    return false
  }
  try {
    await work()
    return true
  } catch (error) {
    const code = codeOf(error) ?? ''
    if (code.startsWith('SQLITE')) throw error
    // The approval stands, and the launch that follows reports what is wrong.
    if (code === 'not-written') return true
    // The person or the agent got there first.
    if (['decided', 'replaced', 'no-order', 'working'].includes(code)) return false
    const why =
      error instanceof Refusal ? error.plain : explainFailure(machine, getInstance(store, instance).cwd, error)
    recordStep(store, { ...tried, event: 'failed', text: `The work of ${instance} could not go to ${about}: ${why}` })
    return false
  }
}

/** Call it inside the approval's transaction: a kill then leaves both or neither, and a removed order approves nothing. */
export function recordHandover(
  store: Store,
  order: Order,
  relief: string,
  event: Handover,
  describe: (successor: string) => string,
): void {
  requireStanding(store, order.id)
  const instance = getRelief(store, relief).successor as string
  recordStep(store, { order: order.id, relief, instance, event, text: describe(instance), progress: 'due' })
}

/** Approves a request, with a new session in that profile as its successor. */
export async function approveFor(
  baton: Baton,
  order: Order,
  { id, predecessor }: Relief,
  profile: string,
  alongside: () => void,
): Promise<void> {
  const instance = getInstance(baton.store, predecessor)
  checkFolder(instance.cwd)
  const access = chooseAccess(order, await readInstanceSettings(baton, instance))
  await approve(baton, id, { profile, access, continue: true }, undefined, false, alongside)
}

/** The profiles in which a limit has stopped this work, each with the time until which that holds. */
function listLimits(baton: Baton, instance: string): { profile: string | null; until: number }[] {
  return listChain(baton.store, instance).flatMap((id) => {
    const { profile = null, limitedUntil } = findSessionOf(baton, getInstance(baton.store, id)) ?? {}
    return limitedUntil && limitedUntil > baton.machine.now() ? { profile, until: limitedUntil } : []
  })
}

/** Gives the work of a session at its limit to the first target that has room, or else says that it waits. */
export async function moveOn(baton: Baton, order: Order, relief: Relief): Promise<void> {
  const { store } = baton
  const instance = getInstance(store, relief.predecessor)
  const own = findInstanceProfile(store, instance).name
  const candidates = listCandidates(baton)
  const limits = listLimits(baton, instance.id)
  const step = { order: order.id, relief: relief.id, instance: instance.id }
  for (const target of order.targets) {
    const candidate = candidates.find(({ profile }) => profile === target)
    // Another session's answer can make a profile look free while this work's own limit there still holds.
    if (target === own || candidate?.limit || limits.some(({ profile }) => profile === target)) continue
    const moved = await attempt(baton, { ...step, about: target }, () => {
      if (candidate?.installed === false) throw new Refusal('not-installed', `Baton cannot find ${candidate.label}.`)
      const describe = (successor: string): string =>
        `${instance.id} reached the usage limit of ${own}. Its work moved to ${successor}, under ${target}.`
      return approveFor(baton, order, relief, target, () => recordHandover(store, order, relief.id, 'moved', describe))
    })
    if (moved) return
  }
  if (getRelief(store, relief.id).state !== 'requested') return
  const isTarget = (profile: string | null): boolean => order.targets.some((target) => target === profile)
  const resets = [
    ...candidates.flatMap(({ profile, limit }) => (limit && isTarget(profile) ? limit.until : [])),
    ...limits.flatMap(({ profile, until }) => (order.handBack || profile === own || isTarget(profile) ? until : [])),
  ]
  const until = resets.length > 0 ? `the earliest reset, at ${formatMinute(Math.min(...resets))}` : 'a reset'
  const text = `${instance.id} reached the usage limit of ${own}, and no target can take its work. It waits for ${until}.`
  recordStep(store, { ...step, event: 'waiting', text })
}
