import { hash } from 'node:crypto'
import type { AgentId } from '../agents/agent.ts'
import { agentIds, agents } from '../agents/index.ts'
import type { Profile } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import { readGitState } from '../catalog/git-state.ts'
import { listInstanceCheckpoints } from '../checkpoints/records.ts'
import { buildHandoff, type Handoff } from '../handoff/handoff.ts'
import type { GitState } from '../record/record.ts'
import type { Store } from '../store/store.ts'
import { findSharedRef, lastRefOf, listAncestors, listLinks } from '../team/ancestors.ts'
import { listChainSessions } from '../team/chain-sessions.ts'
import { findRivals, listClaims } from '../team/claims.ts'
import { findInstanceObstacle, findUnfenced } from '../team/enforcement.ts'
import { getInstance, type Instance, listInstances } from '../team/instances.ts'
import { createStatusReader, type InstanceStatus } from '../team/leases.ts'
import { listSharedLeads } from '../team/members.ts'
import { isAcknowledged, type Message, readInbox } from '../team/messages.ts'
import { captureNoteFiles } from '../team/note-files.ts'
import { latestNotes, listNotes, type Note } from '../team/notes.ts'
import type { Relief, Shown, SuccessorChoice } from '../team/relief-types.ts'
import { findNativeId } from '../team/sessions.ts'
import { findInstanceTitle } from '../team/titles.ts'
import { type Ancestor, asAncestor } from '../views/ancestor.ts'
import type { Brief } from '../views/brief.ts'
import { agentsParts, type Carry, optionalPartIds } from '../views/packet/parts.ts'
import type { PacketSource } from '../views/packet/source.ts'
import { arrivingTargets } from './arrival.ts'
import { bindStartedSuccessors } from './bind.ts'
import { type Candidate, listCandidates } from './candidates.ts'
import { chooseCarry, findCopyObstacle, findProfileWarnings } from './carry.ts'
import { compareSettings } from './chosen-settings.ts'
import { findCommits } from './commits.ts'
import { readInstanceRecord } from './instance-record.ts'
import { findPacketSize } from './packet-size.ts'
import { readInstanceSettings } from './session-settings.ts'
import { canClear, describeSuccessor, findInstanceProfile, resolveSuccessor, type Successor } from './successor.ts'
import type { Warning } from './warning.ts'
import { findSetupWarnings, findWarnings, isWorking } from './warnings.ts'

/** Exactly what an approval moves. */
export interface Moves {
  claims: string[]
  /** The members with several instances whose lead moves. */
  leads: string[]
  notes: Note[]
  messages: Message[]
  checkpoints: number
}

/** All that a person needs to decide, as it stands now. */
export interface Review {
  relief: Relief
  instance: Instance
  status: InstanceStatus
  working: boolean
  fenceable: boolean
  successor: Successor
  carry: Carry
  options: {
    agents: { id: AgentId; name: string }[]
    instances: { id: string; agent: AgentId; state: InstanceStatus['state']; title: string | null }[]
    profiles: Candidate[]
    /** Whether the successor could be a copy of the session. */
    whole: boolean
    /** Only a hook can tell that the terminal was cleared, and give the fresh session its packet. */
    sameTerminal: boolean
  }
  moves: Moves
  /** Memory and HANDOVER files as they stand, which become notes on approval. */
  captured: Note[]
  /** The root first, and the predecessor last. */
  chain: Ancestor[]
  warnings: Warning[]
  brief: Brief
  /** Why the brief is not read off the transcript, if it is not. */
  missing: string | undefined
  git: GitState
  handoff: Handoff
  /** The packet's sources, beside the above. */
  packet: Pick<PacketSource, 'links' | 'isHandBack' | 'record' | 'calls' | 'commits' | 'leftOut' | 'size'> & {
    predecessorProfile: Profile
  }
  /** How many instructions a successor that is there already has been given. */
  successorInstructions: number | undefined
  shown: Shown
}

const withoutRepeatedIds = <Item extends { id: string }>(items: Item[]): Item[] => [
  ...new Map(items.map((item) => [item.id, item])).values(),
]

function contestedOf(store: Store, { arrival }: Relief, instance: Instance): { target: string; holder: string }[] {
  return arrivingTargets(instance, arrival?.holdings).flatMap((target) => {
    const [rival] = findRivals(store, instance, target).holding
    return rival ? { target: target.target, holder: rival.holder } : []
  })
}

/** Only the store is read, so an approval can ask again under its lock. */
export function readMoves(store: Store, relief: Relief, instance: Instance, captured: Note[]): Moves {
  const { id } = instance
  const holdings = relief.arrival?.holdings
  const contested = contestedOf(store, relief, instance)
  const arriving = (holdings?.claims ?? []).filter(({ target }) => !contested.some((one) => one.target === target))
  return {
    claims: [...new Set([...listClaims(store, id), ...arriving].map(({ target }) => target))],
    leads: listSharedLeads(store, id),
    notes: latestNotes(withoutRepeatedIds([...listNotes(store, id), ...(holdings?.notes ?? []), ...captured])),
    messages: withoutRepeatedIds([
      ...readInbox(store, id),
      ...(holdings?.messages ?? []).filter((one) => !isAcknowledged(store, one.id)),
    ]),
    checkpoints: listInstanceCheckpoints(store, id).length,
  }
}

function optionsOf(
  baton: Baton,
  instance: Instance,
  status: InstanceStatus,
  fenceable: boolean,
): Omit<Review['options'], 'whole'> {
  const { store } = baton
  const readStatus = createStatusReader(store)
  const others = listInstances(store).filter(
    ({ id, project, session, state, successor }) =>
      id !== instance.id &&
      project === instance.project &&
      session &&
      (state !== 'replaced' || successor === instance.id),
  )
  return {
    agents: agentIds.map((id) => ({ id, name: agents[id].name })),
    instances: others
      .map((other) => ({ other, state: readStatus(other).state }))
      .filter(({ other, state }) => state !== 'gone' || listClaims(store, other.id).length > 0)
      .map(({ other, state }) => {
        const title = findInstanceTitle(baton, other, baton.catalog.get(findNativeId(store, other) ?? ''))
        return { id: other.id, agent: other.agent, state, title }
      }),
    profiles: listCandidates(baton),
    sameTerminal: canClear(instance, status) && fenceable,
  }
}

function describeCarry(carry: Carry, leftOut: string[]): string {
  if (carry === 'whole') return ', with a copy of the whole session'
  return leftOut.length > 0 ? `, with a packet without its ${leftOut.join(', ')}` : ''
}

export async function buildReview(baton: Baton, relief: Relief, choice: SuccessorChoice): Promise<Review> {
  const { store, machine } = baton
  // Bind successors first, since the predecessor may itself be a successor that no hook has reported.
  await bindStartedSuccessors(baton)
  const instance = getInstance(store, relief.predecessor)
  const { record, brief, session, missing } = await readInstanceRecord(baton, instance)
  const status = createStatusReader(store)(instance)
  const before = await readInstanceSettings(baton, instance)
  const successor = await resolveSuccessor(store, relief, choice, { instance, status, record, before })
  const existing = successor.route === 'running' ? getInstance(store, successor.id) : undefined
  const predecessorProfile = findInstanceProfile(store, instance)
  const fenceable = !(await findInstanceObstacle(store, instance))
  const options = { ...optionsOf(baton, instance, status, fenceable), whole: !findCopyObstacle(session, successor) }
  const carry = chooseCarry(baton, session, successor, choice)
  const candidate = options.profiles.find(({ profile }) => profile === successor.profile.name)
  // An arrival already carries its notes, and its paths refer to another machine.
  const captured = relief.arrival || missing ? [] : captureNoteFiles(store, instance.id, record)
  const moves = readMoves(store, relief, instance, captured)
  const leftOut = optionalPartIds.filter(
    (part) => choice.leaveOut?.includes(part) || (carry === 'words' && agentsParts.includes(part)),
  )
  const commits = findCommits(machine, record)
  const own = asAncestor(instance.id, instance.session ?? relief.id, { record, brief }, { commits, leftOut })
  if (carry === 'whole')
    own.copy = { instance: successor.id, upTo: Math.max(lastRefOf(own), findSharedRef(store, instance.id)) }
  const chain = [...listAncestors(store, instance.id), own]
  const links = listLinks(store, { ...own, said: record.said, saidLeftOut: 0 })
  // On a hand-back, the original already knows everything from before it left.
  const left = successor.route === 'running' ? links.findLastIndex((link) => link.instance === successor.id) : -1
  const isHandBack = left >= 0 && getInstance(store, successor.id).state === 'replaced'
  const git = readGitState(baton, { ...brief, chain: listChainSessions(baton.store, brief.id) })
  const handoff = buildHandoff(baton, instance, brief)
  const working = isWorking(status, record, machine.now())
  const unreachable = successor.isOpen && Boolean(await findInstanceObstacle(store, existing ?? instance))
  const contested = contestedOf(store, relief, instance)
  const situation = { instance, status, git, successor, working, fenceable }
  const said = chain.map(({ brief }) => brief.instructions.map(({ text }) => text))
  return {
    ...situation,
    brief,
    relief,
    carry,
    options,
    moves,
    captured,
    chain,
    missing,
    warnings: [
      ...(missing ? [{ code: 'no-transcript', message: missing }] : []),
      ...findWarnings({
        machine: store.machine,
        ...situation,
        record,
        unfenced: await findUnfenced(store, instance),
        unreachable,
        contested,
        candidate,
      }),
      ...(fenceable && successor.route === 'new' && !successor.command
        ? await findSetupWarnings(machine, successor)
        : []),
      ...successor.warnings,
      ...(successor.route === 'new' ? await findProfileWarnings(machine, predecessorProfile, successor.profile) : []),
      ...(existing
        ? compareSettings(
            successor.id,
            await readInstanceSettings(baton, existing),
            before,
            successor.profile.folder === predecessorProfile.folder,
          )
        : []),
    ],
    handoff,
    successorInstructions:
      successor.route === 'running'
        ? (await readInstanceRecord(baton, getInstance(store, successor.id))).record.instructions.length
        : undefined,
    packet: {
      links: isHandBack ? links.slice(left + 1) : links,
      isHandBack,
      record,
      calls: session && carry === 'packet' ? await baton.catalog.lastCalls(session) : [],
      commits,
      predecessorProfile,
      leftOut,
      size: findPacketSize(baton, relief, successor, record),
    },
    shown: {
      claims: moves.claims.toSorted(),
      handoff: handoff.stamp,
      instructions: `${brief.instructions.length}:${hash('sha256', JSON.stringify(said)).slice(0, 16)}`,
      successor: describeSuccessor(successor) + describeCarry(carry, leftOut),
    },
  }
}
