import { withChunks } from '../../chunks/chunks.ts'
import type { Store } from '../../store/store.ts'
import { eachAtOnce } from '../../system/at-once.ts'
import { day, hour } from '../../system/time.ts'
import { headName, headsFolder, isOwnName, objectName, objectsFolder } from '../format.ts'
import { listOwnOutboxes, listSilent, markCleared, removeOwnOutbox, rotateKey } from '../tables/outboxes.ts'
import type { Sent } from '../tables/sent.ts'
import {
  hasSentAny,
  listExpired,
  listOffered,
  listThinned,
  listUploads,
  removeUploads,
  requeue,
} from '../tables/sent.ts'
import { markChoreDone, markDue, requireSyncState, updateState } from '../tables/state.ts'
import type { Connection } from '../transport/link.ts'
import { isLocalDamage, withdraw } from './queue.ts'
import { chunksOfOffer, isClosed, listOpenOutboxes, offersIn, pagesOf, sendQueued } from './send.ts'

/** Two clocks that are each a day off still agree that this much time has passed. */
const grace = 2 * day
const headsAreKeptFor = 30 * day

export function expire(store: Store): void {
  const expired = listExpired(store)
  if (expired.length === 0) return
  store.write(() => {
    withdraw(store, expired)
    for (const addressee of new Set(expired.map(({ offer }) => offer.to))) {
      // Another device may be clearing this outbox as abandoned, so no name in it is used again.
      if (!hasSentAny(store, addressee)) rotateKey(store, { addressee })
    }
  })
}

/** A sweep reads every manifest that is offered, so it runs seldom, and never for a poll that finds nothing. */
export function isSweepDue(store: Store): boolean {
  const { sweepDue, sweptAt, sentAt } = requireSyncState(store)
  const since = Math.abs(store.machine.now() - sweptAt)
  return sweepDue > 0 || since > ((sentAt ?? 0) > sweptAt ? hour : day)
}

/** Makes the outboxes hold exactly what their heads need: sends again what has gone missing, and deletes the rest. */
export async function sweepOutboxes(link: Connection): Promise<void> {
  const { store, machine, transport } = link
  withdraw(store, listThinned(store))
  const { sweepDue } = requireSyncState(store)
  const present = new Set(await listOwnObjects(link))
  const known = listUploads(store)
  const lost = known.filter((name) => !present.has(name))
  if (lost.length > 0) sendAgain(store, lost)
  await sendQueued(link)
  const needed = await neededNames(store)
  if (!needed) return
  // Forget them before deleting them, so that a kill cannot leave a deleted object recorded as uploaded.
  removeUploads(store, [...new Set(known).difference(needed)])
  await eachAtOnce([...present.difference(needed)], (name) => transport.remove(name))
  const closed = listOwnOutboxes(store).filter((one) => isClosed(store, one))
  for (const { outbox } of closed) await transport.remove(headName(outbox))
  await transport.flush()
  for (const one of closed) removeOwnOutbox(store, one)
  await clearAbandoned(link)
  store.write(() => {
    markChoreDone(store, 'sweep', sweepDue)
    updateState(store, { sweptAt: machine.now() })
  })
}

/** With the temporary files of a killed upload, and without anything that another program put there. */
async function listOwnObjects({ store, transport }: Connection): Promise<string[]> {
  const folders = listOwnOutboxes(store).map(({ outbox }) => transport.list(objectsFolder(outbox)))
  const names = (await Promise.all(folders)).flat().map(({ name }) => name)
  return names.filter((name) => isOwnName(name) || /\/\.baton-[\w-]+\.tmp$/.test(name))
}

export function sendAgain(store: Store, names: string[]): void {
  store.write(() => {
    for (const { addressee, outbox } of listOwnOutboxes(store)) {
      const own = names.filter((name) => name.startsWith(objectsFolder(outbox)))
      if (removeUploads(store, own) === 0) continue
      requeue(store, addressee)
      markDue(store, 'head')
    }
  })
}

/** Undefined if another process has changed the offers since the head was written. */
function neededNames(store: Store): Promise<Set<string> | undefined> {
  return withChunks(store.machine, async (chunks) => {
    const { headDue, offers, outboxes } = store.read(() => ({
      headDue: requireSyncState(store).headDue,
      offers: listOffered(store),
      outboxes: listOpenOutboxes(store),
    }))
    if (headDue > 0) return undefined
    const unreadable: Sent[] = []
    const names = outboxes.flatMap((outbox) => {
      const own = offersIn(outbox, offers)
      const hashes = new Set(pagesOf(own).map(({ hash }) => hash))
      for (const sent of own) {
        try {
          for (const { hash } of chunksOfOffer(chunks, sent)) hashes.add(hash)
        } catch (error) {
          if (!isLocalDamage(error)) throw error
          unreadable.push(sent)
        }
      }
      return [...hashes].map((hash) => objectName(outbox, hash))
    })
    // Their manifests cannot be read, so their chunks are unknown. Withdraw them before anything is deleted.
    withdraw(store, unreadable)
    return unreadable.length > 0 ? undefined : new Set(names)
  })
}

/**
 * Clears the outboxes of containers and machines that never came back, once all their offers have expired. Not in a
 * folder, which may be days behind, and then a silent outbox is not an abandoned one.
 */
async function clearAbandoned({ store, machine, transport }: Connection): Promise<void> {
  if (requireSyncState(store).target.kind === 'folder') return
  for (const { outbox, seenAt, expiresAt, version } of listSilent(store, machine.now() - grace)) {
    const isOld = seenAt < machine.now() - headsAreKeptFor
    if (expiresAt === null && !isOld) continue
    const objects = expiresAt === null ? [] : await transport.list(objectsFolder(outbox))
    const head = (await transport.list(headsFolder)).find(({ name }) => name === headName(outbox))
    if (head?.version !== version) continue
    // What was written after the head is an upload under way.
    const stale = objects.filter(({ name, storedAt = 0 }) => isOwnName(name) && storedAt <= (head.storedAt ?? 0))
    await eachAtOnce(stale, ({ name }) => transport.remove(name))
    if (isOld) await transport.remove(head.name)
    await transport.flush()
    markCleared(store, outbox)
  }
}

/** Takes everything of this machine's out of the store. */
export async function clearOutboxes(link: Connection): Promise<void> {
  const { store, transport } = link
  for (const { outbox } of listOwnOutboxes(store)) await transport.remove(headName(outbox))
  await eachAtOnce(await listOwnObjects(link), (name) => transport.remove(name))
}
