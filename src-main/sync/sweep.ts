import { withChunks } from '../chunks/chunks.ts'
import type { Store } from '../store/store.ts'
import { startAfresh } from './devices.ts'
import { headName, headsFolder, isOwnName, objectName, objectsFolder } from './format.ts'
import { eachAtOnce, type Link } from './link.ts'
import { isLocalDamage, type Sent, withdraw, withdrawThinned } from './queue.ts'
import { chunksOfOffer, offered, pagesOf, send } from './send.ts'
import { activeState, day, hour, markDone, markDue } from './state.ts'

/** Two clocks that are each a day off still agree that this much time has passed. */
const grace = 2 * day
const headsAreKeptFor = 30 * day

export function expire(store: Store): void {
  const now = store.machine.now()
  if (!store.get('SELECT 1 FROM sync_sent WHERE expires_at <= ?', now)) return
  store.write(() => {
    withdraw(store, 'expires_at <= ?', now)
    // Another device may be clearing this outbox as abandoned, so no name in it is used again.
    if (!store.get('SELECT 1 FROM sync_sent WHERE expires_at IS NOT NULL')) startAfresh(store)
  })
}

/** A sweep reads every manifest that is offered, so it runs seldom, and never for a poll that finds nothing. */
export function isSweepDue(store: Store): boolean {
  const { sweepDue, sweptAt, sentAt } = activeState(store)
  const since = Math.abs(store.machine.now() - sweptAt)
  return sweepDue > 0 || since > ((sentAt ?? 0) > sweptAt ? hour : day)
}

/** Makes the outbox hold exactly what its head needs: sends again what has gone missing, and deletes the rest. */
export async function sweep(link: Link): Promise<void> {
  const { store, machine, transport } = link
  withdrawThinned(store)
  const { sweepDue, outbox } = activeState(store)
  const present = new Set(await ownObjects(link, outbox))
  const known = store.all<{ name: string }>('SELECT name FROM sync_objects').map(({ name }) => name)
  const lost = known.filter((name) => !present.has(name))
  if (lost.length > 0) sendAgain(store, lost)
  await send(link)
  const needed = await neededNames(store)
  if (!needed) return
  const unneeded = [...present.union(new Set(known)).difference(needed)]
  // Forgotten first: a kill must not leave an object counted on that is gone.
  store.write(() => forgetObjects(store, unneeded))
  await eachAtOnce(unneeded, (name) => transport.remove(name))
  await clearAbandoned(link)
  store.write(() => {
    markDone(store, 'sweep', sweepDue)
    store.run('UPDATE sync_state SET swept_at = ?', machine.now())
  })
}

/** With the temporary files of a killed upload, and without anything that another program put there. */
async function ownObjects({ transport }: Link, outbox: string): Promise<string[]> {
  const names = (await transport.list(objectsFolder(outbox))).map(({ name }) => name)
  return names.filter((name) => isOwnName(name) || /\/\.baton-[\w-]+\.tmp$/.test(name))
}

function forgetObjects(store: Store, names: string[]): number {
  return names.reduce((sum, name) => sum + store.run('DELETE FROM sync_objects WHERE name = ?', name), 0)
}

export function sendAgain(store: Store, names: string[]): void {
  store.write(() => {
    if (forgetObjects(store, names) === 0) return
    store.run('UPDATE sync_sent SET uploaded = 0')
    markDue(store, 'head')
  })
}

/** Undefined if another process has changed the offers since the head was written. */
function neededNames(store: Store): Promise<Set<string> | undefined> {
  return withChunks(store.machine, async (chunks) => {
    const offers = store.database.transaction(() => (activeState(store).headDue > 0 ? undefined : offered(store)))()
    const state = activeState(store)
    if (!offers || !state.key) return undefined
    const hashes = new Set(pagesOf(offers).map(({ hash }) => hash))
    const unreadable: Sent[] = []
    for (const sent of offers) {
      try {
        for (const { hash } of chunksOfOffer(chunks, sent)) hashes.add(hash)
      } catch (error) {
        if (!isLocalDamage(error)) throw error
        unreadable.push(sent)
      }
    }
    // What they need is unknown, so they leave the head before anything is deleted.
    for (const { position } of unreadable) withdraw(store, 'position = ?', position)
    return unreadable.length > 0 ? undefined : new Set(hashes.values().map((hash) => objectName(state, hash)))
  })
}

/**
 * Clears the outboxes of containers and machines that never came back, once all their offers have expired. Only on S3:
 * a folder may be days behind, and then a silent outbox is not an abandoned one.
 */
async function clearAbandoned({ store, machine, transport }: Link): Promise<void> {
  if (activeState(store).target.kind !== 's3') return
  const before = machine.now() - grace
  const silent = store.all<{ outbox: string; seenAt: number; expiresAt: number | null; version: string }>(
    `SELECT outbox, seen_at AS seenAt, expires_at AS expiresAt, version
     FROM sync_outboxes JOIN sync_heads ON sync_heads.name = '${headsFolder}/' || outbox
     WHERE verdict = 'read' AND seen_at < @before AND coalesce(expires_at, 0) < @before`,
    { before },
  )
  for (const { outbox, seenAt, expiresAt, version } of silent) {
    const objects = expiresAt === null ? [] : await transport.list(objectsFolder(outbox))
    const head = (await transport.list(headsFolder)).find(({ name }) => name === headName(outbox))
    if (head?.version !== version) continue
    // What was written after the head is an upload under way.
    const stale = objects.filter(({ name, storedAt = 0 }) => isOwnName(name) && storedAt <= (head.storedAt ?? 0))
    await eachAtOnce(stale, ({ name }) => transport.remove(name))
    store.run('UPDATE sync_outboxes SET expires_at = NULL WHERE outbox = ?', outbox)
    if (seenAt < machine.now() - headsAreKeptFor) await transport.remove(head.name)
  }
}

/** Takes everything of this machine's out of the store. */
export async function clearOutbox(link: Link): Promise<void> {
  const { store, transport } = link
  const { outbox } = activeState(store)
  await transport.remove(headName(outbox))
  await eachAtOnce(await ownObjects(link, outbox), (name) => transport.remove(name))
}
