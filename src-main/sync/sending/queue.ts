import type { StoredManifest } from '../../checkpoints/manifest.ts'
import { chunksOf } from '../../checkpoints/manifest.ts'
import { findLatestCheckpoint, getCheckpoint, readManifest, readManifestChunks } from '../../checkpoints/records.ts'
import { holdChunks, releaseChunks } from '../../chunks/holds.ts'
import { readSettings } from '../../store/settings.ts'
import type { Store } from '../../store/store.ts'
import { codeOf } from '../../system/errors.ts'
import { redact } from '../../system/secrets/redact.ts'
import { clip } from '../../system/text.ts'
import { day } from '../../system/time.ts'
import { locateFolder } from '../../system/worktree.ts'
import { isReplaced } from '../../team/instances.ts'
import { findKnownSession } from '../../team/sessions.ts'
import { isTeammate, listPairedCodes } from '../devices.ts'
import { isTurnedOn, turnOff } from '../projects.ts'
import type { Sent } from '../tables/sent.ts'
import {
  addSent,
  clearChanged,
  listChanged,
  listMismarked,
  listSent,
  listUnpublished,
  markShared,
  removeSent,
  updateOffer,
} from '../tables/sent.ts'
import { markDue } from '../tables/state.ts'
import { findOwnTake, listHolders, listLastTakes } from '../tables/turns.ts'

const ownerOf = ({ session, to }: Sent['offer']): string => `sync:${session}${to ? `:${to}` : ''}`

/** The device that the session was last handed to, until someone takes it. */
function addresseeOf(store: Store, session: string): string | null {
  const offer = listSent(store, session).findLast(({ offer }) => offer.to || offer.handedOver)?.offer
  if (!offer?.to || !listPairedCodes(store).includes(offer.to)) return null
  return listLastTakes(store, session).some(({ turn }) => turn > offer.turn) ? null : offer.to
}

const listSentToOwn = (store: Store, session: string): Sent[] =>
  listSent(store, session).filter(({ offer }) => !isTeammate(store, offer.to))

/** A push stands until the session is taken, or for as long as its checkpoint would have been offered. */
function findStandingPush(store: Store, session: string, turn: number): number | undefined {
  const { pushedAt, turn: then } = listSentToOwn(store, session).at(-1)?.offer ?? {}
  const since = store.machine.now() - readSettings(store).syncExpiryDays * day
  return then === turn && pushedAt && pushedAt > since ? pushedAt : undefined
}

const hasEnded = ({ reason }: StoredManifest): boolean => reason === 'killed' || reason === 'end'

/** Queues a checkpoint instead of any of its session that has not left yet. `asked`: a person sent it. */
export function enqueue(store: Store, manifest: StoredManifest, asked?: { to: string | null }): void {
  const { id, session, nativeId, agent, title, project, sequence, takenAt, files, work } = manifest
  store.write(() => {
    const addressee = asked ? asked.to : addresseeOf(store, session)
    // A teammate gets one checkpoint for one push. What goes by itself goes to the person's own devices.
    const to = asked || !isTeammate(store, addressee) ? addressee : null
    const isFree = to === addressee && listHolders(store, session).length === 0
    const turn = findOwnTake(store, session)?.turn ?? 0
    const offer: Sent['offer'] = {
      ...{ id, session, nativeId, agent, project, sequence, takenAt },
      title: title && clip(redact(title), 200),
      turn,
      bytes: files.reduce((sum, { bytes }) => sum + bytes, 0),
      changedFiles: work?.changes.length ?? 0,
      handedOver: Boolean(asked) || (hasEnded(manifest) && isFree),
      pushedAt: asked ? store.machine.now() : findStandingPush(store, session, turn),
      replaced: asked && isReplaced(store, session) ? false : undefined,
      to,
      manifest: readManifestChunks(store, id),
    }
    // Otherwise another of the person's devices could take an earlier state of what was handed to this one.
    if (asked && !isTeammate(store, to)) {
      withdraw(
        store,
        listSentToOwn(store, session).filter((sent) => sent.offer.to !== to),
      )
    }
    addSent(store, offer)
    if (to) markShared(store, session, to)
    markDue(store, 'head')
    // Keep its chunks, so that retention cannot delete what another device is about to download.
    holdChunks(store, ownerOf(offer), session, [...offer.manifest, ...chunksOf(manifest)])
  })
}

/**
 * A session that was only installed is not offered again, or two machines with automatic install would pass it back and
 * forth.
 */
function isOwnWork(store: Store, { session, sequence, files }: StoredManifest): boolean {
  const take = findOwnTake(store, session)
  if (!take) return true
  return sequence > (take.sequence ?? 0) && files.find(({ role }) => role === 'transcript')?.bytes !== take.bytes
}

function manifestToSend(store: Store, session: string): StoredManifest | undefined {
  const checkpoint = findLatestCheckpoint(store, session)
  if (!checkpoint || checkpoint.sequence <= (listSentToOwn(store, session).at(-1)?.offer.sequence ?? 0))
    return undefined
  try {
    const manifest = readManifest(store, checkpoint.id)
    // History that `keep` copied has no work, and is nothing that another machine waits for.
    return manifest.work && isOwnWork(store, manifest) ? manifest : undefined
  } catch (error) {
    // `verify` reports a damaged checkpoint. It must not hold up the other sessions.
    if (isLocalDamage(error)) return undefined
    throw error
  }
}

export const isLocalDamage = (error: unknown): boolean =>
  ['missing-chunk', 'damaged-chunk', 'no-checkpoint', 'bad-manifest'].includes(codeOf(error) ?? '')

/** Queues the newest checkpoint of each session that has a new one. It needs no store, so it works offline. */
export function enqueueChanged(store: Store): void {
  for (const session of listChanged(store)) {
    const seen = findLatestCheckpoint(store, session)?.id
    const manifest = manifestToSend(store, session)
    store.write(() => {
      if (findLatestCheckpoint(store, session)?.id !== seen) return
      if (manifest && isTurnedOn(store, manifest.cwd, manifest.project)) enqueue(store, manifest)
      clearChanged(store, session)
    })
  }
}

/** A replaced session stays in the store, to be taken by its id, but waits for nobody. A teammate is not told. */
export function markReplaced(store: Store): void {
  for (const sent of listMismarked(store).filter(({ offer }) => !isTeammate(store, offer.to))) {
    store.write(() => {
      updateOffer(store, sent, { ...sent.offer, replaced: sent.offer.replaced === undefined ? true : undefined })
      markDue(store, 'head')
    })
  }
}

/** Stops offering them. The next head leaves them out, and the sweep after it frees what only they needed. */
export function withdraw(store: Store, offers: Sent[]): void {
  if (offers.length === 0) return
  store.write(() => {
    for (const sent of offers) removeSent(store, sent)
    for (const { offer } of offers) {
      const isNeeded = listSent(store, offer.session).some((sent) => sent.offer.to === offer.to)
      if (!isNeeded) releaseChunks(store, ownerOf(offer))
    }
    markDue(store, 'head')
  })
}

/** Turns a checkout off, and withdraws all of it that has not left yet, whether pushed or automatic. */
export function stopSending(store: Store, folder: string): { changed: boolean; withdrawn: number } {
  const rootOf = (cwd: string): string => locateFolder(store.machine, cwd).root
  const root = rootOf(folder)
  return store.write(() => {
    const queued = listUnpublished(store).filter(({ offer }) => {
      const cwd = getCheckpoint(store, offer.id)?.cwd ?? findKnownSession(store, offer.session)?.cwd
      return cwd && rootOf(cwd) === root
    })
    withdraw(store, queued)
    if (queued.length > 0) markDue(store, 'sweep')
    return { changed: turnOff(store, root), withdrawn: queued.length }
  })
}
