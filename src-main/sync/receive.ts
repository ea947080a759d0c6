import { statSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import type { Baton } from '../catalog/baton.ts'
import { withCheckpoint } from '../checkpoints/records.ts'
import { describePreview, type Installed, type InstallOptions, install, previewInstall } from '../install/install.ts'
import type { Store } from '../store/store.ts'
import { codeOf, messageOf, Refusal } from '../system/errors.ts'
import { realPath } from '../system/files.ts'
import { homeFolder } from '../system/machine.ts'
import { count } from '../system/text.ts'
import { identityOf } from '../team/projects.ts'
import { knownSession } from '../team/sessions.ts'
import { findDevice } from './devices.ts'
import { download } from './download.ts'
import { faultsOf } from './faults.ts'
import { type Controls, type Link, withLink } from './link.ts'
import { findIncoming, type Incoming, listIncoming, sentLate, waitingFor } from './offers.ts'
import { isSameProject } from './projects.ts'
import { flushIfOn, isStoreFailure, roundNow } from './round.ts'
import { send } from './send.ts'
import { hold, liftFence, takeNextTurn, takenBy } from './takes.ts'
import { heldHere } from './turns.ts'

export interface Request {
  /** A checkpoint or a session. Without it, the addressing rule chooses. */
  id?: string
  from?: string
  waitSeconds: number
  force: boolean
  /** Where the person is, which says what "this project" is. */
  here: string
  /** The folder to install into, if the person chose one. */
  cwd?: string
  confirm?(preview: string): Promise<void>
}

function choose(store: Store, { id, from, force, here, cwd }: Request): Incoming {
  const device = from === undefined ? undefined : findDevice(store, from).code
  const project = identityOf(store.machine, cwd ?? here)
  const offer = id
    ? findIncoming(store, id, device)
    : [...waitingFor(store, project), ...sentLate(store, project)].find((one) => one.device === (device ?? one.device))
  if (offer) return checkFree(offer, force)
  const listed = listIncoming(store).length
  const others = listed > 0 ? ` \`baton sync list\` shows ${count(listed, 'other')}, which can be taken by id.` : ''
  const what = id ? `No paired device offers "${id}"` : `Nothing is waiting for ${project.name}`
  const sentences = [`${what}${from ? ` from ${from}` : ''}.${others}`, ...faultsOf(store)]
  throw new Refusal('nothing-waiting', sentences.join('\n'))
}

function checkFree(offer: Incoming, force: boolean): Incoming {
  if (!force && (offer.standing === 'taken' || offer.standing === 'double-take')) throw takenBy(offer.takenBy)
  return offer
}

/** `near` is where the person stands. Outside git an install has nothing else to find the project by. */
function optionsFor({ machine, store }: Baton, offer: Incoming, { cwd, near, work }: InstallOptions): InstallOptions {
  const { remote, rootCommit } = offer.project
  const isMeant = (folder: string): boolean =>
    isSameProject(identityOf(machine, folder), offer.project) ||
    (!knownSession(store, offer.session) && realPath(folder) !== realPath(homeFolder(machine)))
  return {
    cwd: cwd ?? (!remote && !rootCommit && near && isMeant(near) ? near : undefined),
    near,
    work,
    from: offer.from,
  }
}

function withHint(error: unknown, { id, nativeId }: Incoming): unknown {
  if (codeOf(error) !== 'behind') return error
  const hint = `\`baton sync keep ${nativeId}\` goes on with the copy here, and \`baton restore ${id}\` brings the uncommitted work.`
  return new Refusal('behind', `${messageOf(error)} ${hint}`)
}

async function previewOf(baton: Baton, link: Link, offer: Incoming, choices: InstallOptions): Promise<string> {
  await download(link, offer)
  const options = optionsFor(baton, offer, choices)
  const preview = await withCheckpoint(baton, offer.id, (source) => previewInstall(baton, source, options, link))
  if (preview.refusal) throw withHint(new Refusal(preview.refusal.code, preview.refusal.message), offer)
  const holders = heldHere(baton.store, offer.session) ? '' : offer.takenBy.join(' and ') || offer.from
  return describePreview(preview) + (holders && `\n\nTaking it fences the copy on ${holders}.`)
}

/** All is fetched and checked before the take, and the take is won before anything is written. */
export async function takeAndInstall(
  baton: Baton,
  link: Link,
  offer: Incoming,
  choices: InstallOptions,
  ask?: Request['confirm'],
): Promise<Installed> {
  const { store } = baton
  const { id, session, turn, changedFiles } = offer
  await download(link, offer)
  const approve = async (): Promise<void> => void (await takeNextTurn(link, session, turn))
  const installed = await withCheckpoint(baton, id, (source) =>
    install(baton, source, optionsFor(baton, offer, choices), { ...link, approve, ask }),
  ).catch((error) => Promise.reject(withHint(error, offer)))
  // With nothing to install, nothing was approved.
  const take = await takeNextTurn(link, session, turn)
  const file = knownSession(store, session)?.file
  const bytes = (file && statSync(file, { throwIfNoEntry: false })?.size) || null
  store.write(() => {
    hold(store, take, { bytes, work: choices.work === false && changedFiles > 0 ? id : null })
    // After a divergence the arrival is a session of its own, and the copy that was here stays as it was.
    if (installed.relation !== 'diverged') liftFence(store, session)
  })
  return installed
}

async function receiveOnce(baton: Baton, request: Request, controls: Controls): Promise<Installed> {
  const { store } = baton
  const { confirm, force } = request
  const choices = { cwd: request.cwd, near: request.here }
  const offer = await roundNow(store, controls, (link) => send(link).then(() => choose(store, request)))
  // Without the lock, so that sync goes on while the person reads.
  if (confirm) await confirm(await withLink(store, controls, (link) => previewOf(baton, link, offer, choices)))
  const installed = await roundNow(store, controls, (link) => {
    const now = findIncoming(store, offer.id, offer.device) ?? offer
    return takeAndInstall(baton, link, checkFree(now, force), choices, confirm)
  })
  await flushIfOn(store, controls)
  return installed
}

/** Takes a session from another device. Until `waitSeconds` have passed, what may yet come right is tried again. */
export async function receive(baton: Baton, request: Request, controls: Controls): Promise<Installed> {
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
