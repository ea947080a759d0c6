import type { AgentId } from '../agents/agent.ts'
import { isCommand } from '../agents/command.ts'
import { listProfiles, type Profile, profileLabel } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import { findInstanceObstacle, findUnfenced } from '../team/enforcement.ts'
import { isFenced } from '../team/guard.ts'
import { getInstance, type Instance } from '../team/instances.ts'
import { createStatusReader, type InstanceStatus } from '../team/leases.ts'
import { getProjectName } from '../team/projects.ts'
import type { Relief } from '../team/relief-types.ts'
import { awaitsDecision, findNewerRelief } from '../team/reliefs.ts'
import { findNativeId } from '../team/sessions.ts'
import { findInstanceTitle } from '../team/titles.ts'
import { clearWindowMs } from './bind.ts'
import { describeCause, plainCause } from './cause.ts'
import { buildPasteAdvice, formatLaunchLine } from './launch.ts'
import { listResets, type Reset } from './resets.ts'
import { findInstanceProfile, findNextHolder } from './successor.ts'
import { withoutId } from './warning.ts'

/** A relief as the inbox lists it. */
export interface ReliefSummary
  extends Pick<
      Relief,
      'id' | 'state' | 'predecessor' | 'successor' | 'cause' | 'reasons' | 'requestedBy' | 'requestedAt'
    >,
    Pick<Relief, 'resetsAt' | 'snoozedUntil' | 'decidedAt' | 'route' | 'launchedAt' | 'acknowledgedAt' | 'refusal'> {
  why: string
  /** The cause for the person. It leaves out `resetsAt`, which the window gives in local time, and `refusal`. */
  plainWhy: string
  /** The same for requests that one usage limit raised. */
  group: string | null
  whenIdle: boolean
  /** Its limit has reset, and the person has yet to continue, hand back or leave it. */
  reset: Reset | null
  /** Whether it waits for the person: for a decision, or after a reset. */
  needsPerson: boolean
  project: string
  /** The predecessor's. */
  agent: AgentId
  profile: string
  /** The agent's name, with the profile's where the agent has several. */
  profileLabel: string
  session: string | null
  title: string | null
  /** Whether a hook refuses the predecessor's edits. */
  fenced: boolean
  /** Whether the instance that lost the work may still run, and no hook stops it. */
  unfenced: boolean
  /** The same in words. */
  warning: string | null
  plainWarning: string | null
  successorAgent: AgentId | null
  successorLabel: string | null
  successorSession: string | null
  successorState: InstanceStatus['state'] | null
  /** The successor should have started by now, and has not. */
  stalled: boolean
  line: string | null
  /** The step that the person must take where the packet will not arrive by itself. */
  paste?: string
  /** Whether the successor has been at work since it was given the packet. */
  begun: boolean
  canUndo: boolean
  canHandBack: boolean
}

const startWithinMs = 60_000

/** `launchedAt` follows the writing of the packet, which is no sign of life. */
const hasResumed = (status: InstanceStatus | undefined, { launchedAt }: Relief): boolean =>
  status !== undefined && (isRunning(status) || status.lastSignAt > (launchedAt ?? 0))

export function buildSummaries(baton: Baton, reliefs: Relief[]): Promise<ReliefSummary[]> {
  const { store, catalog, machine } = baton
  const ids = reliefs.flatMap(({ predecessor }) => findNativeId(store, getInstance(store, predecessor)) ?? [])
  const sessions = new Map(catalog.getEach(ids).map((session) => [session.id, session]))
  const readStatus = createStatusReader(store)
  const known = listProfiles(machine)
  const resets = new Map(listResets(baton).map((reset) => [reset.id, reset]))
  const labelled = (profile: Profile) => ({ name: profile.name, label: profileLabel(machine, profile, known) })
  const profileOf = (instance: Instance) => labelled(findInstanceProfile(store, instance, known))
  const summaries = reliefs.map(async (relief): Promise<ReliefSummary> => {
    const {
      arrival,
      shown,
      moved,
      token,
      packet,
      packetDue,
      launch,
      occasion,
      detail,
      sequence,
      profile: _,
      settings,
      model,
      resetAnswered,
      ...plain
    } = relief
    const predecessor = getInstance(store, relief.predecessor)
    const successor = relief.successor ? getInstance(store, relief.successor) : undefined
    const session = findNativeId(store, predecessor)
    const approved = relief.state === 'approved'
    const profile = profileOf(predecessor)
    const shouldBeFenced = approved && isFenced(store, predecessor)
    // After an undo it is the successor that must stay down.
    const down = relief.state === 'undone' ? successor : approved ? predecessor : undefined
    const status = successor && readStatus(successor)
    const hasRun = status?.state !== 'starting' && (relief.route === 'new' || !launch || hasResumed(status, relief))
    const isWatched = !(successor && isCommand(successor))
    const begun = approved && isWatched && hasRun && (relief.route !== 'running' || !packetDue)
    const warning = (down && isFenced(store, down) && (await findUnfenced(store, down))) || null
    const waited = machine.now() - (relief.launchedAt ?? 0)
    return {
      ...plain,
      why: relief.refusal ? `${describeCause(relief)} ${relief.refusal}` : describeCause(relief),
      plainWhy: plainCause(relief, profile.label),
      group: relief.cause === 'usage-limit' ? `${profile.name}:${Math.round((relief.resetsAt ?? 0) / 600_000)}` : null,
      snoozedUntil: (relief.snoozedUntil ?? 0) > machine.now() ? relief.snoozedUntil : null,
      whenIdle: relief.whenIdle !== null,
      reset: resets.get(relief.id) ?? null,
      needsPerson: resets.has(relief.id) || awaitsDecision(relief, machine.now()),
      project: getProjectName(store, predecessor.project),
      agent: predecessor.agent,
      profile: profile.name,
      profileLabel: profile.label,
      session,
      title: findInstanceTitle(baton, predecessor, sessions.get(session ?? '')) ?? arrival?.brief.title ?? null,
      fenced: shouldBeFenced && !(await findInstanceObstacle(store, predecessor)),
      unfenced: warning !== null,
      warning,
      plainWarning: warning && down ? withoutId(warning, down.id, approved ? 'old' : 'new') : null,
      successorAgent: successor?.agent ?? null,
      successorSession: successor ? findNativeId(store, successor) : null,
      successorLabel: successor ? profileOf(successor).label : null,
      successorState: status?.state ?? null,
      stalled:
        approved &&
        successor?.state === 'starting' &&
        waited > (relief.route === 'clear' ? clearWindowMs : startWithinMs),
      line: approved ? formatLaunchLine(machine, launch) : null,
      paste: approved && !begun ? await buildPasteAdvice(store, relief) : undefined,
      canHandBack: approved && predecessor.state === 'replaced' && typeof findNextHolder(store, relief) === 'object',
      begun,
      canUndo: approved && !findNewerRelief(store, relief),
    }
  })
  return Promise.all(summaries)
}
