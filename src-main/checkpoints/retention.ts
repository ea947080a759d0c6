import { setImmediate } from 'node:timers/promises'
import { chunksLock } from '../chunks/chunks.ts'
import { listHeldHashes } from '../chunks/holds.ts'
import { listChunkFiles, sweepChunks } from '../chunks/sweep.ts'
import { expireEntries } from '../journal/entries.ts'
import { tryLock } from '../store/lock.ts'
import { readSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'
import { day, hour } from '../system/time.ts'
import { prunePacketFiles } from '../team/packet-files.ts'
import { markLosses } from './losses.ts'
import { isDeliberate } from './manifest.ts'
import { type Checkpoint, deleteUnlessPinned, listCheckpoints, listNeededHashes, listProtectedIds } from './records.ts'
import { listPendingWork } from './work/pending.ts'

const recentCount = 10

/**
 * The time slot of a checkpoint, of which only the newest is kept: hourly for a day, daily for a month, and one slot
 * for all older ones.
 */
function slotOf(takenAt: number, now: number): string {
  if (now - takenAt < day) return `hour ${Math.floor(takenAt / hour)}`
  return now - takenAt < 30 * day ? `day ${Math.floor(takenAt / day)}` : 'older'
}

/** Those of one session's checkpoints, given newest first, that retention no longer keeps. */
export function thinned(checkpoints: Checkpoint[], now: number): Checkpoint[] {
  const slots = new Set<string>()
  return checkpoints.filter(({ takenAt, reason, origin, lostNext }, index) => {
    const slot = `${origin === null} ${slotOf(takenAt, now)}`
    const first = !slots.has(slot)
    slots.add(slot)
    const recent = index < recentCount && now - takenAt < day
    const deliberate = isDeliberate(reason) && now - takenAt < 30 * day
    return !(first || recent || deliberate || lostNext)
  })
}

function sparedIds(store: Store): Set<string> {
  return new Set([...listProtectedIds(store), ...listPendingWork(store).map(({ checkpoint }) => checkpoint)])
}

function sessionsOf(store: Store): Checkpoint[][] {
  const groups = Map.groupBy(listCheckpoints(store), ({ session }) => session)
  return [...groups.values()].map((group) => group.sort((a, b) => b.sequence - a.sequence))
}

function thinOut(store: Store): void {
  const now = store.machine.now()
  markLosses(store)
  store.write(() => {
    const spared = sparedIds(store)
    for (const { id } of sessionsOf(store).flatMap((group) => thinned(group, now)))
      if (!spared.has(id)) deleteUnlessPinned(store, id)
    expireEntries(store)
  })
}

/**
 * The checkpoints that may be dropped for space, oldest first, and those from just before a loss last. A session's last
 * one is never dropped, since it may be the only copy.
 */
function inOrderOfLoss(store: Store): Checkpoint[] {
  const spared = sparedIds(store)
  return sessionsOf(store)
    .flatMap((group) => group.slice(1))
    .filter(({ id }) => !spared.has(id))
    .sort(
      (a, b) =>
        Number(a.lostNext !== null) - Number(b.lostNext !== null) || a.takenAt - b.takenAt || a.sequence - b.sequence,
    )
}

/**
 * Drops checkpoints until the rest fit under the cap, then deletes what nothing needs. Returns the bytes freed. Call it
 * under the exclusive lock on the chunks.
 */
export async function applyCap(store: Store): Promise<number> {
  const { machine } = store
  const cap = readSettings(store).checkpointCapBytes
  const files = listChunkFiles(machine)
  const users = new Map<string, number>()
  let used = 0
  function tally(hashes: string[], change: 1 | -1): void {
    for (const hash of new Set(hashes)) {
      const after = (users.get(hash) ?? 0) + change
      if (after === (change > 0 ? 1 : 0)) used += change * (files.get(hash)?.bytes ?? 0)
      if (after > 0) users.set(hash, after)
      else users.delete(hash)
    }
  }
  for (const { id } of listCheckpoints(store)) {
    tally(listNeededHashes(store, id), 1)
    await setImmediate()
  }
  for (const { id } of used > cap ? inOrderOfLoss(store) : []) {
    const hashes = listNeededHashes(store, id)
    if (deleteUnlessPinned(store, id)) tally(hashes, -1)
    if (used <= cap) break
  }
  // Chunks held for an undo or for sync expire by themselves, so they do not count against the cap.
  const freed = sweepChunks(machine, files, new Set([...users.keys(), ...listHeldHashes(store)]))
  store.update('checkpoint_tidying', { at: machine.now(), used, added: 0 })
  const over = `Checkpoints take ${Math.ceil(used / 1e6)} MB, over their cap, and all that are left are pinned, in an open relief, waiting to be applied or a session's last. Forget old sessions, or raise the cap in Settings.`
  if (used > cap) recordProblem(machine, 'checkpoint cap', over)
  else clearProblem(machine, 'checkpoint cap')
  return freed
}

function isDue(store: Store): boolean {
  const { at, used, added } = store.get('SELECT at, used, added FROM checkpoint_tidying') as Record<
    'at' | 'used' | 'added',
    number
  >
  const cap = readSettings(store).checkpointCapBytes
  // If the last clean-up could not get under the cap, wait until a good deal has been added before trying again.
  const worthTrying = used > cap ? added > cap / 50 : used + added > cap
  return worthTrying || Math.abs(store.machine.now() - at) >= hour
}

/**
 * Applies retention and the size cap, hourly or when over the cap. If another process is using the chunks, it waits for
 * a later call.
 */
export async function tidyIfDue(store: Store): Promise<void> {
  const release = isDue(store) ? tryLock(chunksLock(store.machine), 'exclusive') : undefined
  if (!release) return
  try {
    thinOut(store)
    await applyCap(store)
    prunePacketFiles(store)
  } finally {
    release()
  }
}
