import { agents } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import { Refusal } from '../system/errors.ts'
import { pathWithin, realPath } from '../system/files.ts'
import { clip, oneLine } from '../system/text.ts'
import { locateFolder } from '../system/worktree.ts'
import { findSessionInstance, type Instance } from '../team/instances.ts'
import type { SuccessorChoice } from '../team/relief-types.ts'
import { findOpenRequest, removeRequest } from '../team/reliefs.ts'
import { findNativeId } from '../team/sessions.ts'
import { type Approved, approve } from './approve.ts'
import { bindStartedSuccessors } from './bind.ts'
import { findNeed } from './raise.ts'
import { requestRelief } from './request.ts'
import { passReviewText } from './review-text.ts'
import { buildView } from './review-view.ts'
import { resolveTarget } from './targets.ts'

/** Asks the person for one of these, and gives its index. */
type Choose = (question: string, options: string[]) => Promise<number>

const mostOffered = 9

/**
 * This folder's session that needs a relief, else its only live one. Otherwise the person picks. Those that have gone to
 * `host` count too, so that running a move again never sends another session unasked.
 */
export async function pickSession(
  baton: Baton,
  cwd: string,
  choose: Choose | undefined,
  host?: string,
): Promise<Session> {
  const { store, catalog, machine } = baton
  await bindStartedSuccessors(baton)
  const { worktree } = locateFolder(machine, cwd)
  const isHere = (folder: string): boolean =>
    pathWithin(worktree, realPath(folder)) !== undefined && locateFolder(machine, folder).worktree === worktree
  const all = catalog.list()
  const folders = new Set([...new Set(all.map((session) => session.cwd))].filter((folder) => folder && isHere(folder)))
  const here = all
    .filter(({ cwd, consulted }) => folders.has(cwd) && !consulted)
    .map((session) => ({ session, instance: findSessionInstance(store, session.id) }))
    .filter(
      ({ instance }) =>
        (instance?.state !== 'replaced' || instance.elsewhere === host) && instance?.state !== 'starting',
    )
    .slice(0, mostOffered)
  // A need that an old session was left with is none: its work has gone on elsewhere, or not at all.
  const needs = ({ session, instance }: (typeof here)[number], index: number): unknown =>
    (instance && findOpenRequest(store, instance.id)) ||
    ((isRunning(session) || index === 0 || session.status === 'rate-limited') && findNeed(baton, session))
  const [likely = []] = [here.filter(needs), here.filter(({ session }) => isRunning(session)), here].filter(
    ({ length }) => length > 0,
  )
  const offered = (likely.length === 1 ? likely : [...new Set([...likely, ...here])]).map(({ session }) => session)
  if (offered.length === 0)
    throw new Refusal('no-session', `No session has worked in ${worktree}. Name one: \`baton sessions\` lists them.`)
  if (offered.length === 1) return offered[0] as Session
  const lines = offered.map(
    ({ id, agent, status, title }) =>
      `${id.slice(0, 8)}  ${agents[agent].name}, ${status}: ${clip(oneLine(title ?? ''), 60)}`,
  )
  if (choose) return offered[await choose('Which session?', lines)] as Session
  throw new Refusal('ambiguous-session', `Several sessions could be meant. Name one:\n${lines.join('\n')}`)
}

export interface Pass extends Omit<SuccessorChoice, 'to'> {
  target?: string
  launch: boolean
  /** Shows the review, and the packet if the person asks. Throws unless they approve. Absent where they have already. */
  confirm?(review: string, packet?: string): Promise<void>
}

/** Requests, reviews, approves and starts. A request that it filed does not outlive a refusal. */
export async function pass(
  baton: Baton,
  instance: Instance,
  { target, launch, confirm, ...given }: Pass,
): Promise<Approved> {
  const { store, catalog } = baton
  const open = findOpenRequest(store, instance.id)
  const session = catalog.get(findNativeId(store, instance) ?? '')
  const need = session && findNeed(baton, session)
  const relief = open ?? requestRelief(store, instance.id, { cause: 'asked', ...need, requestedBy: 'person' })
  try {
    const choice = { ...given, ...resolveTarget(baton, relief, target) }
    const view = confirm && (await buildView(baton, relief, choice))
    if (view) await confirm(passReviewText(view), view.packet ?? undefined)
    return await approve(baton, relief.id, choice, view?.review?.shown, launch)
  } catch (error) {
    if (!open) removeRequest(store, relief.id)
    throw error
  }
}
