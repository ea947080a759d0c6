import { isContextFull } from '../agents/limits.ts'
import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import { readSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { explainFailure } from '../system/denied.ts'
import { codeOf } from '../system/errors.ts'
import { clearProblem, recordProblem, sessionSource } from '../system/problems.ts'
import { clip, count, oneLine } from '../system/text.ts'
import { formatMinute } from '../system/time.ts'
import { findAllowance } from '../team/allowance.ts'
import { listClaims } from '../team/claims.ts'
import { measureContext } from '../team/context.ts'
import { findSessionInstance, getInstance } from '../team/instances.ts'
import { leaseMs } from '../team/leases.ts'
import { ensureInstance } from '../team/membership.ts'
import { tellPerson } from '../team/notices.ts'
import { getProjectName } from '../team/projects.ts'
import { findOpenRequest, findReliefInto, findReliefs, listOpenRequests } from '../team/reliefs.ts'
import { changeHandoffRequest, ensureSession, findNativeId, readFirstLaunch } from '../team/sessions.ts'
import { describeCause } from './cause.ts'
import { close, passingCauses, type ReliefRequest, requestRelief } from './request.ts'

type Need = Required<Pick<ReliefRequest, 'cause' | 'occasion' | 'detail' | 'resetsAt' | 'reasons'>>

/** The agent is asked for its handoff this far below the threshold, so that it is written by the time of the review. */
const handoffMargin = 0.05

/** A vendor refuses another account's copy at its first request, so before the copy has had a reply of its own. */
function isRefusedCopy(store: Store, { id, repliedSincePacket }: Session): boolean {
  const instance = repliedSincePacket ? undefined : findSessionInstance(store, id)
  return instance !== undefined && findReliefInto(store, instance.id)?.carry === 'whole'
}

const nearlySpentPercent = 90

function allowanceNeed({ machine }: Store, session: Session): Need | undefined {
  const quota = isRunning(session) ? findAllowance(machine, [session]) : null
  if (!quota?.resetsAt || quota.usedPercent < nearlySpentPercent) return undefined
  const detail = `It has used ${Math.round(quota.usedPercent)}%, and resets at ${formatMinute(quota.resetsAt)}.`
  return { cause: 'allowance', occasion: `allowance:${quota.resetsAt}`, detail, resetsAt: quota.resetsAt, reasons: [] }
}

/** A nearly spent allowance is no reason to break into a turn, or to ask about a session that nobody uses. */
const isBetweenTurns = ({ liveness, ending, lastRecordAt }: Session, now: number): boolean =>
  liveness === 'idle' && ending.kind === 'answered' && now - lastRecordAt < leaseMs

/** `share` is how full its context is, where that matters and is known. */
function needOf(store: Store, session: Session, share: number | null, threshold: number): Need | undefined {
  const { ending, status, updatedAt, limitedUntil, openTodos, compactions } = session
  const plain = { resetsAt: null, reasons: [] }
  if ((limitedUntil ?? 0) > store.machine.now()) {
    const resetsAt = ending.resetsAt ?? null
    return {
      ...plain,
      cause: 'usage-limit',
      occasion: `limit:${resetsAt ?? updatedAt.slice(0, 10)}`,
      detail: null,
      resetsAt,
    }
  }
  if (ending.kind === 'error' && isRefusedCopy(store, session)) {
    return {
      ...plain,
      cause: 'copy-refused',
      occasion: 'copy-refused',
      detail: ending.message ? `It said: ${clip(oneLine(ending.message), 200)}` : null,
    }
  }
  if (status === 'killed') {
    const instance = findSessionInstance(store, session.id)
    const claims = instance ? listClaims(store, instance.id).length : 0
    const left = [
      claims && count(claims, 'claim'),
      openTodos && count(openTodos, 'open todo'),
      ending.kind === 'mid-turn' && 'a turn unfinished',
    ]
    const detail = left.filter(Boolean).join(', ')
    if (detail) return { ...plain, cause: 'died', occasion: `died:${updatedAt}`, detail: `It left ${detail}.` }
  }
  if (share === null || share < threshold) return allowanceNeed(store, session)
  const [occasion, detail] = isContextFull(ending)
    ? [`full:${compactions}`, 'The model refused its last request as too long.']
    : [`context:${compactions}`, `It is at ${Math.round(100 * share)}% of the point where it compacts.`]
  return { ...plain, cause: 'context', occasion, detail, reasons: ['host_context_budget'] }
}

/** Why this session calls for a relief, if it does. */
export const findNeed = (baton: Baton, session: Session): Need | undefined =>
  needOf(baton.store, session, measureContext(baton, session).share, readSettings(baton.store).contextThreshold)

function raise(store: Store, session: Session, need: Need): void {
  const known = findSessionInstance(store, session.id)
  if (known?.state === 'replaced' || known?.state === 'starting') return
  const { id } = known ?? ensureInstance(store, ensureSession(store, session))
  const isNews = (): boolean => {
    const open = findOpenRequest(store, id)
    const before = findReliefs(store, { predecessor: id, occasion: need.occasion })
    return (
      before.every(({ state }) => state === 'withdrawn') &&
      (!open || passingCauses.includes(open.cause)) &&
      getInstance(store, id).state !== 'replaced'
    )
  }
  // Asked first without the lock, since nearly always there is nothing to write.
  if (!isNews()) return
  const filed = store.write(() => (isNews() ? requestRelief(store, id, { ...need, requestedBy: 'Baton' }) : undefined))
  if (filed?.cause !== 'usage-limit') return
  // Told here, since a standing order may approve the request before it ever waits for the person.
  const title = `${session.title ?? id} in ${getProjectName(store, getInstance(store, id).project)}`
  tellPerson(store, filed.id, { event: 'limit', title, body: describeCause(filed) })
}

/** Baton may be denied one session's folder. That is recorded, and must not stop the other sessions' requests. */
function raiseOrRecord(store: Store, session: Session, need: Need): void {
  const { machine } = store
  const source = sessionSource('request', session.id)
  try {
    raise(store, session, need)
    clearProblem(machine, source)
  } catch (error) {
    if (codeOf(error)?.startsWith('SQLITE')) throw error
    const why = explainFailure(machine, session.cwd, error)
    recordProblem(machine, source, `No relief could be requested for “${session.title ?? session.id}”: ${why}`)
  }
}

/**
 * Files the requests that these sessions call for, and withdraws those whose cause has passed. It never approves.
 * Sessions that stopped before `since` are ignored.
 */
export function raiseReliefs(baton: Baton, sessions: Session[], since = readFirstLaunch(baton.store)): void {
  const { store, catalog, machine } = baton
  const threshold = readSettings(store).contextThreshold
  for (const session of sessions) {
    if (session.headless || session.consulted) continue
    const updatedAt = Date.parse(session.updatedAt)
    if (updatedAt < since && (session.status === 'ended' || !findSessionInstance(store, session.id))) continue
    const atWork = isRunning(session) || machine.now() - updatedAt < leaseMs
    const share = atWork ? measureContext(baton, session).share : null
    const need = needOf(store, session, share, threshold)
    if (need && (need.cause !== 'allowance' || isBetweenTurns(session, machine.now())))
      raiseOrRecord(store, session, need)
    else clearProblem(machine, sessionSource('request', session.id))
    if (share !== null && share >= threshold - handoffMargin)
      changeHandoffRequest(store, ensureSession(store, session).id, null, 'due')
  }
  for (const { id, cause, predecessor, whenIdle } of listOpenRequests(store)) {
    const native = findNativeId(store, getInstance(store, predecessor))
    const session = native && passingCauses.includes(cause) && !whenIdle ? catalog.get(native) : undefined
    if (!session || findNeed(baton, session)) continue
    store.write(() => findOpenRequest(store, predecessor)?.cause === cause && close(store, id, 'withdrawn'))
  }
}
