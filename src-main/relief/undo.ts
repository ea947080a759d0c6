import { resolve } from 'node:path'
import { isCommand } from '../agents/command.ts'
import type { Baton } from '../catalog/baton.ts'
import { moveCheckpoints } from '../checkpoints/records.ts'
import type { Decision } from '../handoff/inheritance.ts'
import { listDecisions } from '../handoff/revisions.ts'
import type { Instruction } from '../record/record.ts'
import { changedFiles } from '../record/record.ts'
import { writesOf } from '../record/writes.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { clip } from '../system/text.ts'
import { carryClaims, dropClaim, handClaim, listClaims, sameTarget, tryClaim } from '../team/claims.ts'
import { findInstanceObstacle, findUnfenced } from '../team/enforcement.ts'
import { findInstance, findSessionInstance, getInstance, type Instance, reinstate, retire } from '../team/instances.ts'
import { listMembersLedBy } from '../team/members.ts'
import { setLead } from '../team/membership.ts'
import { findRecipient, moveMessages, readInbox, sendMessage } from '../team/messages.ts'
import { deleteNotes, listNotes, moveNotes, type Note } from '../team/notes.ts'
import { removePacketCopy } from '../team/packet-files.ts'
import type { Moved, Relief } from '../team/relief-types.ts'
import { findNewerRelief, rememberUndoneSuccessor, requireRelief, updateRelief } from '../team/reliefs.ts'
import { conflict, type Target } from '../team/targets.ts'
import { type Ancestor, asAncestor } from '../views/ancestor.ts'
import { blockQuote, escapeUntrusted, inLine } from '../views/quoting.ts'
import { readInstanceRecord } from './instance-record.ts'
import { withdrawRequestOf } from './move.ts'
import type { Warning } from './warning.ts'

export interface UndoneRelief {
  id: string
  predecessor: string
  /** The targets that the predecessor holds now. */
  claims: string[]
  /** The message that the predecessor gets. */
  notice: string
}

/** The changes in the successor's session since the relief. */
export interface Meanwhile {
  filesChanged: string[]
  instructions: Instruction[]
  /** The objectives and constraints that the person set or lifted. */
  decisions: Decision[]
  link?: Ancestor
  /** For a command profile: what is known in place of a record. Its `filesChanged` may be anyone's. */
  unwatched?: string
}

/** In characters. Even at three bytes each, the notice stays within a message's limit. */
const mostSaid = 75_000

async function readMeanwhile(
  baton: Baton,
  { successor, predecessor, moved, decidedAt, carry }: Relief,
): Promise<Meanwhile | undefined> {
  if (!successor || successor === predecessor) return undefined
  const instance = getInstance(baton.store, successor)
  const { record, brief, missing } = await readInstanceRecord(baton, instance)
  // A copy's record has its predecessor's edits too.
  const since = new Set(record.calls.filter(({ time = 0 }) => time >= (decidedAt ?? 0)).flatMap(writesOf))
  const isOwn = (path: string): boolean => carry !== 'whole' || since.has(resolve(record.cwd, path))
  return {
    filesChanged: changedFiles(record).filter(isOwn).reverse().map(escapeUntrusted),
    unwatched: isCommand(instance) ? missing : undefined,
    instructions: brief.instructions.slice(moved?.successorHad?.instructions ?? 0),
    decisions: instance.session
      ? listDecisions(baton.store, instance.session).filter(
          ({ kind, at }) => kind !== 'decline' && at >= (decidedAt ?? 0),
        )
      : [],
    link: instance.session ? asAncestor(instance.id, instance.session, { record, brief }) : undefined,
  }
}

function returnClaims(
  store: Store,
  relief: string,
  from: Instance,
  to: Instance,
  had: Target[],
  moved: Target[],
): void {
  const claims = listClaims(store, from.id)
  // A claim that overlaps one which the successor keeps must stay too, or the overlap would have two holders.
  const kept = claims.filter((claim) => had.some((own) => sameTarget(own, claim)))
  for (const own of kept) kept.push(...claims.filter((claim) => !kept.includes(claim) && conflict(own, claim)))
  const returned = claims.filter((claim) => !kept.includes(claim))
  for (const claim of returned) handClaim(store, claim, to.id, relief)
  carryClaims(store, from, to, relief, returned)
  // A claim that the successor keeps in another worktree does not stand in the way of the original in its own.
  for (const target of moved) if (kept.some((own) => own.target === target.target)) tryClaim(store, to, target)
}

function moveBack(store: Store, relief: string, moved: Moved, from: Instance, to: Instance): void {
  const had = moved.successorHad
  const stays = had !== undefined && had.state !== 'replaced'
  returnClaims(store, relief, from, to, stays ? had.claims : [], moved.claims)
  deleteNotes(store, moved.captured)
  moveNotes(store, stays ? moved.notes : listNotes(store, from.id).map(({ id }) => id), from.id, to.id)
  moveCheckpoints(store, moved.checkpoints, to.id)
  for (const member of listMembersLedBy(store, from.id)) {
    if (!stays || moved.leads.includes(member)) setLead(store, member, to, relief)
  }
  if (!stays) {
    withdrawRequestOf(store, from.id)
    retire(store, from.id, { successor: to.id })
  } else if (had.state === 'resting' && listMembersLedBy(store, from.id).length === 0)
    reinstate(store, from.id, 'resting')
  const back = readInbox(store, from.id).filter(
    (message) => !stays || moved.messages.includes(message.id) || followsChainTo(store, message.to, to),
  )
  moveMessages(
    store,
    back.map(({ id }) => id),
    from.id,
    to.id,
  )
}

function followsChainTo(store: Store, addressee: string, instance: Instance): boolean {
  const known = findInstance(store, addressee)
  return Boolean(known) && findRecipient(store, addressee, instance.project).id === instance.id
}

const decisionLabels: Record<Decision['kind'], string> = {
  original: 'They corrected the original objective to',
  current: 'They changed the objective to',
  decline: 'They declined this objective',
  pin: 'They pinned this constraint',
  unpin: 'They lifted this constraint',
}

function noticeOf(
  { successor }: Relief,
  before: Target[],
  now: Target[],
  { filesChanged: files, instructions, decisions, unwatched }: Meanwhile,
  notes: Note[],
): string {
  const missingFrom = (list: Target[], others: Target[]): string[] =>
    list.map(({ target }) => target).filter((target) => !others.some((other) => other.target === target))
  const parts: [string, string[]][] = [
    ['You also hold now', missingFrom(now, before)],
    ['You no longer hold', missingFrom(before, now)],
    [
      `${unwatched ? `${successor} or someone else` : successor} changed these files, which were left as they are, so read them again`,
      files,
    ],
  ]
  const changes = parts
    .filter(([, list]) => list.length > 0)
    .map(([label, list]) => `${label}: ${clip(list.join(', '), 2000)}.`)
  const notice = ['The person undid the relief, and the work is yours again.', ...changes].join(' ')
  const quotes = instructions.map(({ kind, text, question }) => {
    const label = question
      ? `Asked "${inLine(question, 300)}", they answered`
      : kind === 'plan'
        ? 'They approved this plan of its'
        : 'They said'
    return `${label}:\n${blockQuote(escapeUntrusted(text))}`
  })
  const settled = decisions.map(({ kind, text }) => `${decisionLabels[kind]}:\n${blockQuote(escapeUntrusted(text))}`)
  const told = [...settled, ...quotes]
  const written = notes.map(({ text }) => blockQuote(escapeUntrusted(text)))
  const said = [
    ...(told.length > 0 ? [`What the person told ${successor} meanwhile holds for you too.`, ...told] : []),
    ...(written.length > 0 ? [`These notes were made meanwhile, in an agent's words:`, ...written] : []),
  ].join('\n\n')
  const cut =
    said.length > mostSaid
      ? `That is cut. \`baton brief\` of ${successor}'s session and \`baton note list\` have all of it.`
      : ''
  return [notice, clip(said, mostSaid), cut].filter(Boolean).join('\n\n')
}

/** No file is touched. */
export function undo(
  store: Store,
  id: string,
  meanwhile: Meanwhile = { filesChanged: [], instructions: [], decisions: [] },
): UndoneRelief {
  return store.write(() => {
    const relief = requireRelief(store, id, 'approved')
    const newer = findNewerRelief(store, relief)
    if (newer) throw new Refusal('not-newest', `Relief ${newer.id} came after it in this chain. Undo that one first.`)
    const moved = relief.moved as Moved
    const predecessor = getInstance(store, relief.predecessor)
    const joinedAs = findSessionInstance(store, predecessor.session ?? '') ?? predecessor
    if (joinedAs.id !== predecessor.id) {
      const instead = `To give it the work, request a relief and approve it with --to '${joinedAs.id}'.`
      const joined = `The session of ${predecessor.id} has joined again, as ${joinedAs.id}.`
      throw new Refusal('joined', `${joined} ${instead}`, {
        plain: `${joined} Hand the work over to that instance instead.`,
      })
    }
    const notes = (
      relief.successor && relief.successor !== predecessor.id ? listNotes(store, relief.successor) : []
    ).filter(
      (note) =>
        !moved.notes.includes(note.id) &&
        !moved.captured.includes(note.id) &&
        note.writtenAt >= (relief.decidedAt ?? 0),
    )
    updateRelief(store, id, { state: 'undone', packetDue: 0 })
    reinstate(store, predecessor.id, moved.predecessorWas === 'starting' ? 'starting' : 'awake')
    if (relief.route === 'resume') {
      const arrived = listClaims(store, predecessor.id).filter((claim) =>
        moved.claims.some((one) => sameTarget(one, claim)),
      )
      for (const claim of arrived) dropClaim(store, claim, 'released', id)
    } else if (relief.successor) moveBack(store, id, moved, getInstance(store, relief.successor), predecessor)
    else for (const target of moved.claims) tryClaim(store, predecessor, target)
    // The predecessor goes back to resting unless it now holds a lead, since a lead cannot rest.
    if (moved.predecessorWas === 'resting' && listMembersLedBy(store, predecessor.id).length === 0) {
      reinstate(store, predecessor.id, 'resting')
    }
    const claims = listClaims(store, predecessor.id)
    const notice = noticeOf(relief, moved.claims, claims, meanwhile, notes)
    sendMessage(store, { from: 'Baton', to: predecessor.id, text: notice })
    // A successor that was already running is not fenced, so it must be told to stop following the packet.
    const stays = relief.route === 'running' && getInstance(store, relief.successor as string).state !== 'replaced'
    if (!stays && meanwhile.link && meanwhile.instructions.length + meanwhile.decisions.length > 0)
      rememberUndoneSuccessor(store, id, meanwhile.link)
    if (stays && !relief.packetDue) {
      const text = `The person undid the relief: ${predecessor.id} has its work again. Leave that work, and go on with your own.`
      sendMessage(store, { from: 'Baton', to: relief.successor as string, text })
    }
    return { id, predecessor: predecessor.id, claims: claims.map(({ target }) => target), notice }
  })
}

/** An undo by the person. It names each agent that no hook will stop or tell. */
export async function undoRelief(baton: Baton, id: string): Promise<UndoneRelief & { warnings: Warning[] }> {
  const { store } = baton
  const relief = requireRelief(store, id, 'approved')
  const successor = relief.successor && relief.route !== 'resume' ? getInstance(store, relief.successor) : undefined
  const meanwhile = await readMeanwhile(baton, relief)
  const undone = undo(store, id, meanwhile)
  removePacketCopy(store.machine, id)
  const untold = successor && (await findInstanceObstacle(store, getInstance(store, relief.predecessor), false))
  const warnings = {
    unwatched: meanwhile?.unwatched,
    unfenced: successor && (await findUnfenced(store, successor)),
    untold:
      untold &&
      `Nothing will tell ${relief.predecessor} what changed meanwhile. Have it run \`baton inbox\`. ${untold.message}`,
  }
  return {
    ...undone,
    warnings: Object.entries(warnings).flatMap(([code, message]) => (message ? { code, message } : [])),
  }
}
