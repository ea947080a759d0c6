import { isCommand } from '../agents/command.ts'
import { rememberProfile } from '../agents/profiles.ts'
import { ensureShim } from '../agents/shim.ts'
import type { Baton } from '../catalog/baton.ts'
import { checkpointIfDue } from '../checkpoints/due.ts'
import { readHandoffStamp } from '../handoff/chain.ts'
import type { Store } from '../store/store.ts'
import { writeFileAtomic } from '../system/files.ts'
import type { Machine } from '../system/machine.ts'
import { addInstance, getInstance, type Instance, reinstate, requireWorking } from '../team/instances.ts'
import { packetFile, removePacketCopy } from '../team/packet-files.ts'
import type { Relief, Shown, SuccessorChoice } from '../team/relief-types.ts'
import {
  clearProposedSuccessor,
  findReliefInto,
  getRelief,
  markApproved,
  requireRelief,
  updateRelief,
} from '../team/reliefs.ts'
import { acceptArrival } from './arrival.ts'
import { bindStartedSuccessors } from './bind.ts'
import { rememberChoice } from './candidates.ts'
import { rememberAccess } from './chosen-settings.ts'
import { checkFolder, type Launched, launchSuccessor } from './launch.ts'
import { move, nothingMoved } from './move.ts'
import { composerFor } from './packet.ts'
import { buildReview, type Review, readMoves } from './review.ts'
import { refuseChanges } from './review-fingerprint.ts'
import { findInstanceProfile, routeOf } from './successor.ts'
import { contextLimit } from './turns.ts'
import type { Warning } from './warning.ts'
import { prepareStore } from './written-session.ts'

export interface Approved extends Launched {
  id: string
  predecessor: string
  successor: string
  route: Relief['route']
  carry: Relief['carry']
  claims: string[]
  warnings: Warning[]
}

function addSuccessor(
  store: Store,
  { instance: { project, member }, successor: { id, agent, cwd } }: Review,
): Instance {
  // Nothing will report that a command has started.
  const state = isCommand({ agent }) ? 'awake' : 'starting'
  return addInstance(store, { id, project, member, agent, cwd, session: null, state })
}

/** Writes the packet's files, and the shim that its commands name. A successor that only a hook reaches gets the short form. */
function writePacket(machine: Machine, review: Review): { packet: string; shortPacket: string | null } {
  const composer = composerFor(machine, review)
  const full = composer.within(review.packet.size).text
  const short = full.length > contextLimit ? composer.within(contextLimit).text : full
  const packet = review.successor.isOpen ? short : full
  const files = { 'packet.md': full, 'uncut.md': composer.uncut() }
  for (const [name, text] of Object.entries(files))
    writeFileAtomic(packetFile(machine, review.relief.id, name as keyof typeof files), text)
  ensureShim(machine)
  return { packet, shortPacket: packet === short ? null : short }
}

/** The one transaction, so that a relief is all or nothing. What the review read from the store is read again under the lock. */
function commit(baton: Baton, review: Review, choice: SuccessorChoice, shown: Shown): void {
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
    const arrived = relief.arrival?.holdings ? acceptArrival(store, relief.id, from, relief.arrival.holdings) : []
    const launchedAt = store.machine.now()
    if (route === 'resume') {
      reinstate(store, from.id)
      const moved = { ...nothingMoved(from), claims: arrived }
      markApproved(store, relief.id, [], { successor: from.id, route, moved, launchedAt })
      return
    }
    rememberProfile(store.machine, successor.profile)
    const isNew = route !== 'running'
    const packets = writePacket(store.machine, { ...review, moves })
    const to = isNew ? addSuccessor(store, review) : getInstance(store, successor.id)
    const moved = move(store, relief.id, { from, to, isNew, captured })
    if (moved.successorHad) moved.successorHad.instructions = review.successorInstructions
    const delivery = { ...packets, carry: review.carry, packetDue: route === 'new' ? 0 : 1, launchedAt } as const
    markApproved(store, relief.id, chain.slice(-1), { successor: to.id, route, moved, ...delivery })
    if (route === 'new') {
      const { profile, settings, model } = successor
      updateRelief(store, relief.id, { profile: profile.folder, settings, model })
      rememberAccess(store, from.project, choice)
      rememberChoice(store, relief, findInstanceProfile(store, from), { ...choice, profile: profile.name })
    }
    // Record the reset time even if a person filed the request, so that the reset is announced.
    const { kind, resetsAt } = review.packet.record.ending
    if (kind === 'usage-limit' && resetsAt && resetsAt > launchedAt) updateRelief(store, relief.id, { resetsAt })
    clearProposedSuccessor(store, from.id)
  })
}

/** `shown` is what the person saw. Without it, the current review is approved. `alongside` runs inside the transaction. */
export async function approve(
  baton: Baton,
  id: string,
  choice: SuccessorChoice,
  shown: Shown | undefined,
  open: boolean,
  alongside?: (relief: string) => void,
): Promise<Approved> {
  const { store } = baton
  await bindStartedSuccessors(baton)
  const requested = requireRelief(store, id, 'requested')
  const { session } = getInstance(store, requested.predecessor)
  const failures: Warning[] = []
  const warn = (cause: string): number =>
    failures.push({
      code: 'no-checkpoint',
      message: `The predecessor's checkpoint failed, so only its folder has its latest work. ${cause}`,
    })
  // An arrival that goes on itself replaces nobody, and its install has kept the checkpoint that it came as.
  if (session && routeOf(requested, choice) !== 'resume') await checkpointIfDue(baton, session, 'relief', warn)
  const review = await buildReview(baton, requireRelief(store, id, 'requested'), choice)
  // The folder must exist only if a terminal is to be opened in it now.
  if (choice.cwd || review.successor.command || (open && ['new', 'resume'].includes(review.successor.route)))
    checkFolder(review.successor.cwd)
  if (review.successor.route === 'new' && !review.successor.command)
    await prepareStore(store.machine, review.successor.profile)
  store.write(() => {
    commit(baton, review, choice, shown ?? review.shown)
    alongside?.(id)
  })
  const { predecessor, route, carry, moved } = getRelief(store, id)
  removePacketCopy(store.machine, findReliefInto(store, predecessor)?.id)
  const claims = moved?.claims.map(({ target }) => target) ?? []
  return {
    id,
    predecessor,
    successor: review.successor.id,
    route,
    carry,
    claims,
    warnings: [...failures, ...review.warnings],
    ...(await launchSuccessor(baton, id, open, review.handoff.suggestedName)),
  }
}
