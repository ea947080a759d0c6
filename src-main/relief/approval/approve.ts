import { randomUUID } from 'node:crypto'
import type { Launch } from '../../agents/agent.ts'
import { takeOverPrompt } from '../../agents/envelope.ts'
import { agents } from '../../agents/index.ts'
import { rememberProfile } from '../../agents/profiles.ts'
import { ensureShim } from '../../agents/shim.ts'
import type { Baton } from '../../catalog/baton.ts'
import { isRunning } from '../../catalog/liveness.ts'
import { checkpointIfDue } from '../../checkpoints/due.ts'
import { readHandoffStamp } from '../../handoff/chain.ts'
import type { Store } from '../../store/store.ts'
import { writeFileAtomic } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import { addInstance, getInstance, type Instance, reinstate, requireWorking } from '../../team/instances.ts'
import { createStatusReader } from '../../team/leases.ts'
import type { Relief, Shown, SuccessorChoice } from '../../team/relief-types.ts'
import { clearProposedSuccessor, getRelief, markApproved, requireRelief, updateRelief } from '../../team/reliefs.ts'
import { enrol, findKnownSession } from '../../team/sessions.ts'
import { PacketComposer } from '../packet/compose.ts'
import { buildReview, type Review, readMoves } from '../review/review.ts'
import { refuseChanges } from '../review/review-fingerprint.ts'
import type { Warning } from '../review/warnings.ts'
import { bindStartedSuccessors } from '../successor/bind.ts'
import { rememberChoice } from '../successor/candidates.ts'
import {
  buildLaunch,
  buildResumeLaunch,
  checkFolder,
  type Launched,
  launchSuccessor,
  packetFile,
} from '../successor/launch.ts'
import { findInstanceProfile } from '../successor/successor.ts'
import { contextLimit } from '../successor/turns.ts'
import { canWriteSession, fitsArgument, loadInstaller } from '../successor/written-session.ts'
import { acceptArrival } from './arrival.ts'
import { move, nothingMoved } from './move.ts'

export interface Approved extends Launched {
  id: string
  predecessor: string
  successor: string
  route: Relief['route']
  claims: string[]
  warnings: Warning[]
}

/** Claude Code's session is known in advance. Any other is bound when the packet's token is seen. */
function addSuccessor(store: Store, { instance, successor }: Review, writtenAs: string | undefined): Instance {
  const { id, agent, cwd, route } = successor
  const known = writtenAs ?? (route === 'new' && agents[agent].takesSessionId ? randomUUID() : undefined)
  const session = known ? enrol(store, { agent, id: known, file: null, cwd }).id : null
  return addInstance(store, {
    id,
    project: instance.project,
    member: instance.member,
    agent,
    cwd,
    session,
    state: 'starting',
  })
}

function launchOf(
  baton: Baton,
  { successor, handoff }: Review,
  to: Instance,
  packet: string | null,
  writtenAs?: string,
): Launch | null {
  const { store } = baton
  if (successor.route === 'clear') return null
  if (successor.route !== 'new') {
    return isRunning(createStatusReader(store)(to)) ? null : buildResumeLaunch(baton, to, packet ?? undefined)
  }
  const request = {
    cwd: to.cwd,
    prompt: packet ?? undefined,
    session: to.session ? findKnownSession(store, to.session)?.nativeId : undefined,
    model: successor.model ?? undefined,
    name: handoff.suggestedName,
  }
  return buildLaunch(
    store.machine,
    successor,
    writtenAs ? { ...request, resume: true, session: writtenAs, prompt: takeOverPrompt, name: undefined } : request,
  )
}

/** Writes the packet's files, and the shim that its commands name. A successor that only a hook reaches gets the short form. */
function writePacket(machine: Machine, review: Review): { packet: string; shortPacket: string | null } {
  const composer = new PacketComposer(machine, review)
  const full = composer.within(review.packet.size).text
  const short = full.length > contextLimit ? composer.within(contextLimit).text : full
  const packet = review.successor.route === 'new' ? full : short
  const files = { 'packet.md': full, 'prompt.txt': packet, 'uncut.md': composer.uncut() }
  for (const [name, text] of Object.entries(files))
    writeFileAtomic(packetFile(machine, review.relief.id, name as keyof typeof files), text)
  ensureShim(machine)
  return { packet, shortPacket: packet === short ? null : short }
}

/** The one transaction, so that a relief is all or nothing. What the review read from the store is read again under the lock. */
function commit(baton: Baton, review: Review, choice: SuccessorChoice, shown: Shown, freeId: string | undefined): void {
  const { store } = baton
  const { successor, brief, captured, chain } = review
  const { route } = successor
  store.write(() => {
    const relief = requireRelief(store, review.relief.id, 'requested')
    const from = requireWorking(store, relief.predecessor)
    const moves = readMoves(store, relief, from, captured)
    refuseChanges(
      shown,
      { ...review.shown, claims: moves.claims.toSorted(), handoff: readHandoffStamp(store, from, brief) },
      brief.instructions,
    )
    const arrived = relief.arrival?.seat ? acceptArrival(store, relief.id, from, relief.arrival.seat) : []
    const launchedAt = store.machine.now()
    if (route === 'resume') {
      reinstate(store, from.id)
      const moved = { ...nothingMoved(from), claims: arrived }
      const launch = launchOf(baton, review, from, null)
      markApproved(store, relief.id, [], { successor: from.id, route, moved, launch, launchedAt })
      return
    }
    rememberProfile(store.machine, successor.profile)
    const isNew = route !== 'running'
    const packets = writePacket(store.machine, { ...review, moves })
    const writtenAs = fitsArgument(store.machine, packets.packet) ? undefined : freeId
    const to = isNew ? addSuccessor(store, review, writtenAs) : getInstance(store, successor.id)
    const launch = launchOf(baton, review, to, packets.packet, writtenAs)
    const moved = move(store, relief.id, { from, to, isNew, captured })
    if (moved.successorHad) moved.successorHad.instructions = review.successorInstructions
    const delivery = { ...packets, packetDue: route === 'new' ? 0 : 1, launch, launchedAt } as const
    markApproved(store, relief.id, chain.slice(-1), { successor: to.id, route, moved, ...delivery })
    if (route === 'new') {
      updateRelief(store, relief.id, { profile: successor.profile.folder, settings: successor.settings })
      rememberChoice(store, relief, findInstanceProfile(store, from), { ...choice, profile: successor.profile.name })
    }
    // Record the reset time even if a person filed the request, so that the reset is announced.
    const { kind, resetsAt } = brief.ending
    if (kind === 'usage-limit' && resetsAt && resetsAt > launchedAt) updateRelief(store, relief.id, { resetsAt })
    clearProposedSuccessor(store, from.id)
  })
}

/** `shown` is what the person saw. Without it, the current review is approved. */
export async function approve(
  baton: Baton,
  id: string,
  choice: SuccessorChoice,
  shown: Shown | undefined,
  open: boolean,
): Promise<Approved> {
  const { store } = baton
  await bindStartedSuccessors(baton)
  const { session } = getInstance(store, requireRelief(store, id, 'requested').predecessor)
  const failures: Warning[] = []
  const warn = (cause: string): number =>
    failures.push({
      code: 'no-checkpoint',
      message: `The predecessor's checkpoint failed, so only its folder has its latest work. ${cause}`,
    })
  if (session) await checkpointIfDue(baton, session, 'relief', warn)
  const review = await buildReview(baton, requireRelief(store, id, 'requested'), choice)
  // The folder must exist only if a terminal is to be opened in it now.
  if (choice.cwd || (open && ['new', 'resume'].includes(review.successor.route))) checkFolder(review.successor.cwd)
  const { profile } = review.successor
  const canWrite = review.successor.route === 'new' && (await canWriteSession(store.machine, profile))
  commit(
    baton,
    review,
    choice,
    shown ?? review.shown,
    canWrite ? (await loadInstaller(profile)).newId(store.machine) : undefined,
  )
  const relief = getRelief(store, id)
  const { predecessor, route, moved } = relief
  const claims = moved?.claims.map(({ target }) => target) ?? []
  return {
    id,
    predecessor,
    successor: review.successor.id,
    route,
    claims,
    warnings: [...failures, ...review.warnings],
    ...(await launchSuccessor(store, relief, open, review.handoff.suggestedName)),
  }
}
