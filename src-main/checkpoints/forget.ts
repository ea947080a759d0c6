import { rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Baton } from '../catalog/baton.ts'
import { chunksLock } from '../chunks/chunks.ts'
import { listHeldHashes, releaseSessionChunks } from '../chunks/holds.ts'
import { listChunkFiles, sweepChunks } from '../chunks/sweep.ts'
import { deleteHandoffs, findRevision } from '../handoff/revisions.ts'
import { expireEntries } from '../journal/entries.ts'
import { discardBackup } from '../store/backup.ts'
import { withLock } from '../store/lock.ts'
import { type Store, whileReading } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { dataFolder } from '../system/machine.ts'
import { clearProblem, sessionSource } from '../system/problems.ts'
import { count, listUnder, oneLine } from '../system/text.ts'
import { listEarlierHolders } from '../team/ancestors.ts'
import { getInstance, listInstances } from '../team/instances.ts'
import { holdsClaims } from '../team/leases.ts'
import { countMessages, deleteMessagesOf } from '../team/messages.ts'
import { deleteNotes, listNotes } from '../team/notes.ts'
import { removePacketFiles } from '../team/packet-files.ts'
import type { Relief } from '../team/relief-types.ts'
import { eraseFromRelief, findReliefs } from '../team/reliefs.ts'
import { resolveSessionIds } from './listing.ts'
import { deleteCheckpointsOf, listCheckpoints, listNeededHashes } from './records.ts'
import { applyCap } from './retention.ts'
import { stampsFile } from './stamps.ts'
import { formatTime, lossLabels } from './wording.ts'
import { findPendingWork, setPendingWork } from './work/pending.ts'
import { setReceivedWork } from './work/received.ts'

export interface ForgetPlan {
  /** Baton's id of the session, and its agent's. */
  id: string
  nativeId: string
  checkpoints: number
  /** The question for the person. It names all that exists nowhere else on this machine. */
  text: string
}

const listInstanceIds = (store: Store, session: string): string[] =>
  listInstances(store).flatMap((instance) => (instance.session === session ? instance.id : []))

/** The reliefs that passed on the session's conversation: its own, and those later in its chain. */
function listReliefsHolding(store: Store, session: string): Relief[] {
  return findReliefs(store).filter(({ predecessor }) =>
    [getInstance(store, predecessor), ...listEarlierHolders(store, predecessor)].some((one) => one.session === session),
  )
}

export async function planForget(baton: Baton, name: string, cwd: string): Promise<ForgetPlan> {
  const { store, catalog } = baton
  const { id, nativeId } = await resolveSessionIds(baton, name, cwd)
  const listed = await catalog.find(nativeId, cwd).catch((error) => {
    if (!(error instanceof Refusal)) throw error
  })
  const checkpoints = listCheckpoints(store, id)
  const [latest] = checkpoints
  const instances = listInstanceIds(store, id)
  const packets = listReliefsHolding(store, id).filter(({ packet }) => packet !== null)
  const awaited = packets.find(({ state, successor, packetDue }) => {
    const instance = state === 'approved' && successor ? getInstance(store, successor) : undefined
    return instance && (instance.state === 'starting' || (packetDue && holdsClaims(store, instance)))
  })
  if (awaited) {
    const remedy = `Let it take a turn, or undo relief ${awaited.id}, first.`
    throw new Refusal('packet-awaited', `${awaited.successor} has yet to get this session's packet. ${remedy}`)
  }
  const amounts: [number, string][] = [
    [checkpoints.length, 'checkpoint'],
    [packets.length, 'packet'],
    [findRevision(store, id) ? 1 : 0, 'handoff'],
    [instances.flatMap((instance) => listNotes(store, instance)).length, 'note'],
    [instances.reduce((sum, instance) => sum + countMessages(store, instance), 0), 'unread message'],
  ]
  const pinned = checkpoints.filter((checkpoint) => checkpoint.pinned && checkpoint.origin === null).length
  const agentHasIt = listed && !listed.consulted
  const onlyCopies = [
    !agentHasIt && (latest || listed) && 'the conversation, which its agent does not have',
    findPendingWork(store, id) && 'uncommitted work that arrived with it, and was never applied',
    ...checkpoints.map(
      (one) => one.lostNext && `checkpoint ${one.id} of ${formatTime(one.takenAt)}: ${lossLabels[one.lostNext]}`,
    ),
    latest &&
      latest.changedFiles + latest.unpushed > 0 &&
      `${count(latest.changedFiles, 'changed file')} and ${count(latest.unpushed, 'unpushed commit')}, unless ${latest.cwd} still has them`,
  ]
  const text = [
    `Session ${nativeId}: ${oneLine(listed?.title ?? latest?.title ?? 'Untitled')}`,
    ...listUnder('This deletes for good:', [
      ...amounts.flatMap(([amount, noun]) => (amount > 0 ? count(amount, noun) : [])),
      ...(pinned > 0 ? [`${count(pinned, 'checkpoint')} that you pinned, among those`] : []),
      'its place in the index and in sync, and the undo of its imports and restores',
    ]),
    ...listUnder(
      'Baton has the only copy on this machine of:',
      onlyCopies.filter((line) => typeof line === 'string'),
    ),
    ...(agentHasIt ? ["The agent's own files stay."] : []),
    ...(packets.length > 0 ? ['What successors were given stays in their own sessions and checkpoints.'] : []),
  ].join('\n')
  return { id, nativeId, checkpoints: checkpoints.length, text }
}

/** Deletes only files, and so works on a full disk, where it makes the room that the database needs. */
function removeFiles(store: Store, { id, nativeId }: ForgetPlan): number {
  const { machine } = store
  const others = listCheckpoints(store).filter(({ session }) => session !== id)
  const needed = new Set([
    ...others.flatMap((other) => listNeededHashes(store, other.id)),
    ...listHeldHashes(store, id),
  ])
  for (const relief of listReliefsHolding(store, id)) removePacketFiles(machine, relief.id)
  for (const file of [stampsFile(machine, id), join(dataFolder(machine), 'resume', encodeURIComponent(nativeId))])
    rmSync(file, { force: true })
  for (const source of [sessionSource('checkpoint', nativeId), `copy of ${nativeId}`]) clearProblem(machine, source)
  return sweepChunks(machine, listChunkFiles(machine), needed)
}

function removeRows(store: Store, session: string): void {
  for (const relief of listReliefsHolding(store, session)) eraseFromRelief(store, relief, session)
  for (const instance of listInstanceIds(store, session)) {
    deleteNotes(
      store,
      listNotes(store, instance).map(({ id }) => id),
    )
    deleteMessagesOf(store, instance)
  }
  deleteHandoffs(store, session)
  expireEntries(store, session)
  setPendingWork(store, session, null)
  setReceivedWork(store, session, [])
  releaseSessionChunks(store, session)
  deleteCheckpointsOf(store, session)
}

/** Deletes all that Baton stores of a session's conversation and work. Returns the bytes that this freed. */
export function forgetSession({ machine, store }: Baton, plan: ForgetPlan, signal?: AbortSignal): Promise<number> {
  async function forget(): Promise<number> {
    const freed = whileReading(store, (readable) => removeFiles(readable, plan))
    await discardBackup(machine)
    store.write(() => removeRows(store, plan.id))
    return freed + (await applyCap(store))
  }
  return withLock(chunksLock(machine), 'exclusive', forget, signal)
}
