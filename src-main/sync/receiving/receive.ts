import { statSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import type { Baton } from '../../catalog/baton.ts'
import { applyInstall } from '../../install/apply.ts'
import type { InstallOptions } from '../../install/options.ts'
import { describePreview, type InstallPreview, previewInstall } from '../../install/preview.ts'
import { describeInstalled, type Installed } from '../../install/result.ts'
import { type Consent, withConsent } from '../../journal/consent.ts'
import type { Store } from '../../store/store.ts'
import { codeOf, messageOf, Refusal } from '../../system/errors.ts'
import { realPath } from '../../system/files.ts'
import { homeFolder } from '../../system/machine.ts'
import { count } from '../../system/text.ts'
import { readProjectIdentity } from '../../team/projects.ts'
import { findKnownSession } from '../../team/sessions.ts'
import { findDevice } from '../devices.ts'
import { listSyncFaults } from '../faults.ts'
import type { Take } from '../format.ts'
import { isSameProject, listNotSending } from '../projects.ts'
import { flushIfOn, isStoreFailure, lockAndRunRound } from '../round.ts'
import { sendQueued } from '../sending/send.ts'
import { findIncoming, type Incoming, listIncoming, listSentLate, listWaiting } from '../tables/offers.ts'
import { markShared } from '../tables/sent.ts'
import { findHeldHere } from '../tables/turns.ts'
import { type Connection, type Controls, withConnection } from '../transport/link.ts'
import { withDownload } from './download.ts'
import { hold, liftFence, takeNextTurn, takenBy } from './takes.ts'

export interface ReceiveRequest extends Consent, Pick<InstallOptions, 'work' | 'fetch' | 'withSettings' | 'resume'> {
  /** A checkpoint or a session. Without it, the addressing rule chooses. */
  id?: string
  from?: string
  waitSeconds: number
  force: boolean
  /** Where the person is, which says what "this project" is. */
  here: string
  /** The folder to install into, if the person chose one. */
  cwd?: string
  dryRun: boolean
}

function choose(store: Store, { id, from, force, here, cwd }: ReceiveRequest): Incoming {
  const sender = from === undefined ? undefined : findDevice(store, from)
  const device = sender?.code
  const project = readProjectIdentity(store.machine, cwd ?? here)
  const offer = id
    ? findIncoming(store, id, device)
    : [...listWaiting(store, project), ...listSentLate(store, project)].find(
        (one) => one.device === (device ?? one.device),
      )
  if (offer) return checkFree(offer, force)
  const listed = listIncoming(store).length
  const others = listed > 0 ? ` \`baton sync list\` shows ${count(listed, 'other')}, which can be taken by id.` : ''
  const what = id ? `No paired device offers "${id}"` : `Nothing is waiting for ${project.name}`
  const idle = id ? [] : listNotSending(store, project).filter((name) => name === (sender?.name ?? name))
  const sentences = [
    `${what}${from ? ` from ${from}` : ''}.${others}`,
    ...idle.map(
      (name) => `${name} does not send ${project.name} by itself. Run \`baton sync push\` or \`baton sync on\` there.`,
    ),
    ...listSyncFaults(store),
  ]
  throw new Refusal('nothing-waiting', sentences.join('\n'))
}

function checkFree(offer: Incoming, force: boolean): Incoming {
  if (!force && (offer.standing === 'taken' || offer.standing === 'double-take')) throw takenBy(offer.takenBy)
  return offer
}

/** `near` is the person's current folder. Outside git it is the only clue to where the project is. */
function optionsFor({ machine, store }: Baton, offer: Incoming, choices: InstallOptions): InstallOptions {
  const { cwd, near } = choices
  const { remote, rootCommit } = offer.project
  const isMeant = (folder: string): boolean =>
    isSameProject(readProjectIdentity(machine, folder), offer.project) ||
    (!findKnownSession(store, offer.session) && realPath(folder) !== realPath(homeFolder(machine)))
  return {
    ...choices,
    cwd: cwd ?? (!remote && !rootCommit && near && isMeant(near) ? near : undefined),
    from: offer.from,
  }
}

const hintFor = (code: string, { id, nativeId }: Incoming): string =>
  code === 'behind'
    ? ` You can go on with the copy here, and restore checkpoint ${id} for the uncommitted work. \`baton sync keep ${nativeId}\` and \`baton restore ${id}\` do that.`
    : ''

/** The preview of an install, with what taking the session does to the other devices. */
function previewOffer(
  baton: Baton,
  offer: Incoming,
  choices: InstallOptions,
  controls: Controls,
): Promise<InstallPreview> {
  // Without the lock, so that sync goes on while the person reads.
  return withConnection(baton.store, controls, async (link) => {
    const preview = await withDownload(link, offer, async (source, keep) => {
      const shown = await previewInstall(baton, source, optionsFor(baton, offer, choices), link)
      // The hint names it. The whole conversation is here already, so restoring it makes no second holder.
      if (shown.refusal?.code === 'behind') await keep()
      return shown
    })
    const holders = findHeldHere(baton.store, offer.session) ? '' : offer.takenBy.join(' and ') || offer.from
    const refusal = preview.refusal && {
      ...preview.refusal,
      message: preview.refusal.message + hintFor(preview.refusal.code, offer),
    }
    return { ...preview, refusal, fences: holders || null }
  })
}

/** Everything is downloaded and checked before the session is taken, and it is taken before any file is written. */
export async function takeAndInstall(
  baton: Baton,
  link: Connection,
  offer: Incoming,
  choices: InstallOptions,
  consent: Consent = {},
): Promise<Installed> {
  const { store } = baton
  const { session, turn } = offer
  const before = findHeldHere(store, session)
  function beginTurn(): Promise<Take> {
    markShared(store, session, offer.device)
    return takeNextTurn(link, session, turn)
  }
  const controls = { ...link, ...consent, beforeWrite: beginTurn }
  const installed = await withDownload(link, offer, async (source, keep) => {
    const result = await applyInstall(baton, source, optionsFor(baton, offer, choices), controls).catch(
      async (error) => {
        if (codeOf(error) !== 'behind') throw error
        await keep()
        throw new Refusal('behind', messageOf(error) + hintFor('behind', offer))
      },
    )
    await keep()
    return result
  })
  // Applying pending work to a session that is already here does not take it again.
  if (before?.state === 'ours' && before.turn > turn && !installed.installs) return installed
  const take = await beginTurn()
  const file = findKnownSession(store, session)?.file
  store.write(() => {
    hold(store, take, { bytes: (file && statSync(file, { throwIfNoEntry: false })?.size) || null })
    // After a divergence the arrival is a session of its own, and the copy that was here stays as it was.
    if (installed.relation !== 'diverged') liftFence(store, session)
  })
  return installed
}

export type Received = { text: string } & (({ dryRun: true } & InstallPreview) | ({ dryRun: false } & Installed))

async function receiveOnce(baton: Baton, request: ReceiveRequest, controls: Controls): Promise<Received> {
  const { store } = baton
  const { confirm, force, cwd, here, work, fetch, withSettings, resume } = request
  const choices = { cwd, near: here, work, fetch, withSettings, resume }
  const offer = await lockAndRunRound(store, controls, (link) => sendQueued(link).then(() => choose(store, request)))
  async function preview(): Promise<Received & { dryRun: true }> {
    const shown = await previewOffer(baton, offer, choices, controls)
    if (shown.refusal && !request.dryRun) throw new Refusal(shown.refusal.code, shown.refusal.message)
    return { ...shown, dryRun: true, text: describePreview(shown) }
  }
  if (request.dryRun) return preview()
  const installed = await withConsent(request, preview, (fingerprint) =>
    lockAndRunRound(store, controls, (link) => {
      const now = findIncoming(store, offer.id, offer.device) ?? offer
      return takeAndInstall(baton, link, checkFree(now, force), choices, { fingerprint, confirm })
    }),
  )
  await flushIfOn(store, controls)
  return { ...installed, dryRun: false, text: describeInstalled(baton.machine, installed) }
}

/** Takes a session from another device. Failures that may be temporary are retried until `waitSeconds` have passed. */
export async function receive(baton: Baton, request: ReceiveRequest, controls: Controls): Promise<Received> {
  const deadline = performance.now() + request.waitSeconds * 1000
  for (;;) {
    try {
      return await receiveOnce(baton, request, controls)
    } catch (error) {
      const code = codeOf(error)
      const passing = code === 'nothing-waiting' || code === 'arriving' || (code === 'taken' && !request.id)
      const left = deadline - performance.now()
      // A damaged object is asked for again.
      if (code === 'arriving') await flushIfOn(baton.store, controls)
      if (left <= 0 || !(passing || isStoreFailure(error))) throw error
      await setTimeout(Math.min(left, 1000), undefined, { signal: controls.signal })
    }
  }
}
