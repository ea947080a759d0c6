import type { Baton } from '../catalog/baton.ts'
import type { Cause, Relief, Shown, SuccessorChoice } from '../team/relief-types.ts'
import { getRelief, requireRelief, updateRelief } from '../team/reliefs.ts'
import type { Approved } from './approve.ts'
import { approve } from './approve.ts'
import type { Refused } from './batch.ts'
import { eachRelief, isRefused } from './batch.ts'
import { buildReview } from './review.ts'
import { Changed } from './review-fingerprint.ts'
import { viewText } from './review-text.ts'
import type { ReliefView } from './review-view.ts'
import { buildView } from './review-view.ts'
import { namesNewSession } from './successor.ts'
import { listWaiting } from './waiting.ts'
import { approveIdle } from './when-idle.ts'

/** Shows a text, and throws unless the person agrees. */
type Confirm = (preview: string) => Promise<void>

/** Builds a review for the person to confirm, or returns the one that they last asked for. */
async function prepareReview(
  baton: Baton,
  id: string,
  choice: SuccessorChoice,
  yes: boolean,
): Promise<{ shown?: Shown; unseen?: ReliefView }> {
  const relief = requireRelief(baton.store, id, 'requested')
  if (yes && !relief.shown) return {}
  const view = await buildView(baton, relief, choice)
  const now = view.review?.shown as Shown
  if (!yes || !relief.shown) {
    // Where nobody can be asked, the review is printed and the command is run again with --yes.
    updateRelief(baton.store, id, { shown: now })
    return { shown: now, unseen: view }
  }
  // If the command itself names the successor, the person has seen that choice, and it does not count as a change.
  const named = namesNewSession(choice) || choice.to || choice.sameTerminal || choice.leaveOut || choice.carry
  return { shown: named ? { ...relief.shown, successor: now.successor } : relief.shown }
}

/** The review that the person has seen: the one that they confirm now, else the one that they name or last asked for. */
async function confirmReview(
  baton: Baton,
  id: string,
  choice: SuccessorChoice,
  given: { yes: boolean; shown?: Shown },
  confirm: Confirm,
): Promise<Shown | undefined> {
  if (given.shown) return given.shown
  const { shown, unseen } = await prepareReview(baton, id, choice, given.yes)
  if (unseen) await confirm(viewText(unseen))
  return shown
}

/**
 * Approves what was shown. If that has changed, the refusal shows how and records it as seen, so repeating the command
 * succeeds.
 */
async function approveShown(
  baton: Baton,
  id: string,
  choice: SuccessorChoice,
  shown: Shown | undefined,
  { launch, remember }: { launch: boolean; remember: boolean },
): Promise<Approved> {
  return approve(baton, id, choice, shown, launch).catch((error) => {
    if (error instanceof Changed && remember) updateRelief(baton.store, id, { shown: error.shown })
    throw error
  })
}

interface Given {
  yes: boolean
  launch: boolean
}

export async function approveOne(
  baton: Baton,
  id: string,
  choice: SuccessorChoice,
  given: Given & { shown?: Shown },
  confirm: Confirm,
): Promise<Approved> {
  const shown = await confirmReview(baton, id, choice, given, confirm)
  return approveShown(baton, id, choice, shown, { launch: given.launch, remember: !given.shown })
}

/** With no ids, every request that waits. Each relief succeeds or is refused by itself. */
export async function approveAll(
  baton: Baton,
  named: string[],
  choice: SuccessorChoice,
  given: Given & { shown?: Record<string, Shown>; cause?: Cause[] },
  confirm: Confirm,
): Promise<(Approved | Refused)[]> {
  const ids = named.length > 0 ? [...new Set(named)] : (await listWaiting(baton, given.cause)).map(({ id }) => id)
  const reviews = await eachRelief(baton, ids, async (id) => ({
    id,
    ...(given.shown?.[id] ? { shown: given.shown[id] } : await prepareReview(baton, id, choice, given.yes)),
  }))
  const unseen = reviews.flatMap((review) =>
    'unseen' in review && review.unseen ? viewText({ ...review.unseen, packet: null }) : [],
  )
  if (unseen.length > 0) await confirm(`${unseen.join('\n\n')}\n\n\`baton relief show ID\` prints each packet.`)
  return eachRelief(baton, ids, async (id) => {
    const review = reviews.find((one) => one.id === id) as (typeof reviews)[number]
    if (isRefused(review)) return review
    return approveShown(baton, id, choice, review.shown, { launch: given.launch, remember: !given.shown })
  })
}

export async function approveWhenIdle(
  baton: Baton,
  id: string,
  choice: SuccessorChoice,
  given: Given & { shown?: Shown; cancel: boolean },
  confirm: Confirm,
): Promise<Pick<Relief, 'id' | 'state' | 'refusal'> & { whenIdle: boolean }> {
  const { store } = baton
  const { launch, cancel } = given
  const shown = cancel
    ? undefined
    : ((await confirmReview(baton, id, choice, given, confirm)) ??
      (await buildReview(baton, getRelief(store, id), choice)).shown)
  store.write(() =>
    updateRelief(store, requireRelief(store, id, 'requested').id, {
      whenIdle: shown ? { choice, shown, launch } : null,
      refusal: null,
    }),
  )
  await approveIdle(baton)
  const { state, whenIdle, refusal } = getRelief(store, id)
  return { id, state, whenIdle: whenIdle !== null, refusal }
}
