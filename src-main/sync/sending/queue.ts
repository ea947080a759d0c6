import type { StoredManifest } from '../../checkpoints/manifest.ts'
import { chunksOf } from '../../checkpoints/manifest.ts'
import { findLatestCheckpoint, readManifest, readManifestChunks } from '../../checkpoints/records.ts'
import { keepChunks, releaseChunks } from '../../chunks/kept.ts'
import type { Store } from '../../store/store.ts'
import { codeOf } from '../../system/errors.ts'
import { redact } from '../../system/secrets/redact.ts'
import { clip } from '../../system/text.ts'
import { findProject, sameProject } from '../../team/projects.ts'
import { listPairedCodes } from '../devices.ts'
import { listSyncedProjects } from '../projects.ts'
import { clearChanged, listChanged } from '../tables/changed.ts'
import type { Sent } from '../tables/sent.ts'
import { addSent, findLastSent, removeSent } from '../tables/sent.ts'
import { markDue } from '../tables/state.ts'
import { findOwnTake, listHolders, listLastTakes } from '../tables/turns.ts'

const keeperOf = (session: string): string => `sync:${session}`

/** The device that the session is addressed to, until someone takes it. */
function addresseeOf(store: Store, session: string): string | null {
  const offer = findLastSent(store, session)?.offer
  if (!offer?.to || !listPairedCodes(store).includes(offer.to)) return null
  return listLastTakes(store, session).some(({ turn }) => turn > offer.turn) ? null : offer.to
}

const hasEnded = ({ reason }: StoredManifest): boolean => reason === 'killed' || reason === 'end'

/** Queues a checkpoint instead of any of its session that has not left yet. `asked`: a person sent it. */
export function enqueue(store: Store, manifest: StoredManifest, asked?: { to: string | null }): void {
  const { id, session, nativeId, agent, title, project, sequence, takenAt, files, work } = manifest
  store.write(() => {
    const offer: Sent['offer'] = {
      ...{ id, session, nativeId, agent, project, sequence, takenAt },
      title: title && clip(redact(title), 200),
      turn: findOwnTake(store, session)?.turn ?? 0,
      bytes: files.reduce((sum, { bytes }) => sum + bytes, 0),
      changedFiles: work?.changes.length ?? 0,
      handedOver: Boolean(asked) || (hasEnded(manifest) && listHolders(store, session).length === 0),
      to: asked ? asked.to : addresseeOf(store, session),
      manifest: readManifestChunks(store, id),
    }
    addSent(store, offer)
    markDue(store, 'head')
    // Keep its chunks, so that retention cannot delete what another device is about to download.
    keepChunks(store, keeperOf(session), session, [...offer.manifest, ...chunksOf(manifest)])
  })
}

function isTurnedOn(store: Store, { project, cwd }: StoredManifest): boolean {
  const projects = listSyncedProjects(store)
  if (projects.some((one) => sameProject(one, project))) return true
  const here = projects.length > 0 ? findProject(store, cwd) : undefined
  return projects.some(({ id }) => id === here?.id)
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
  if (!checkpoint || checkpoint.sequence <= (findLastSent(store, session)?.offer.sequence ?? 0)) return undefined
  try {
    const manifest = readManifest(store, checkpoint.id)
    // History that `keep` copied has no work, and is nothing that another machine waits for.
    if (!manifest.work) return undefined
    const wanted = isTurnedOn(store, manifest) || addresseeOf(store, session)
    return wanted && isOwnWork(store, manifest) ? manifest : undefined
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
      if (manifest) enqueue(store, manifest)
      clearChanged(store, session)
    })
  }
}

/** Stops offering them. The next head leaves them out, and the sweep after it frees what only they needed. */
export function withdraw(store: Store, offers: Sent[]): void {
  if (offers.length === 0) return
  store.write(() => {
    for (const sent of offers) removeSent(store, sent)
    for (const session of new Set(offers.map(({ offer }) => offer.session))) {
      if (!findLastSent(store, session)) releaseChunks(store, keeperOf(session))
    }
    markDue(store, 'head')
  })
}
