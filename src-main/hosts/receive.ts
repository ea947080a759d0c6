import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { agents } from '../agents/index.ts'
import { withCapsuleStream } from '../capsule/open.ts'
import type { Manifest } from '../checkpoints/manifest.ts'
import { pinCheckpoint } from '../checkpoints/records.ts'
import type { Snapshot } from '../checkpoints/snapshot.ts'
import { scratchFolder } from '../chunks/chunks.ts'
import { applyInstall } from '../install/apply.ts'
import { continueInstalled, describeApproved } from '../install/continue.ts'
import type { InstallOptions } from '../install/options.ts'
import { describePreview, type InstallPreview, previewInstall } from '../install/preview.ts'
import { describeInstalled } from '../install/result.ts'
import { liftFence } from '../sync/receiving/takes.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import { findProgram } from '../system/installed.ts'
import { clip } from '../system/text.ts'
import { describeTakeover, findSessionInstance } from '../team/instances.ts'
import { type Messages, mostText } from './messages.ts'
import { inRounds, type Moved, type Side } from './move.ts'

export interface Receiving extends Pick<InstallOptions, 'cwd' | 'near' | 'searchHome' | 'withSettings'> {
  /** Throws if this is not the session that was asked for. */
  check?(manifest: Manifest): void
}

/**
 * Whether the copy here has the whole conversation and holds the work, as after a move that was cut short. Throws if the
 * session cannot go on here with all its work.
 */
function judge({ baton: { store } }: Side, preview: InstallPreview, hasLeft: boolean): boolean {
  const { refusal, relation, session, work } = preview
  const own = session ? findSessionInstance(store, session) : undefined
  const isFenced = own?.state === 'replaced'
  if (isFenced && hasLeft)
    throw new Refusal('replaced', `Neither machine holds this session: ${describeTakeover(store, own)}.`)
  if (!isFenced && (refusal?.code === 'behind' || (refusal?.code === 'running' && relation === 'same'))) return true
  if (refusal) throw new Refusal(refusal.code, refusal.message)
  if (preview.as !== 'session')
    throw new Refusal('not-resumable', `${preview.whyPacket}, so it cannot be resumed here.`)
  if (work?.plan.blocked) throw new Refusal('work-blocked', `The work cannot be applied. ${work.plan.blocked}`)
  return false
}

const alreadyThere =
  'The copy here has all of this conversation already, and goes on as it is. No file, claim or note is added.'

function describe({ baton: { machine } }: Side, preview: InstallPreview): string {
  const { name, command } = agents[preview.agent]
  const missing = findProgram(machine, command) ? [] : [`${name} was not found here. Install it to resume the session.`]
  return [describePreview(preview), ...missing].join('\n\n')
}

/** Gives nothing if the plan is no longer the one that was shown. */
async function install(side: Side, capsule: Snapshot, options: InstallOptions, fingerprint: string) {
  const { baton, watch } = side
  const installed = await applyInstall(baton, capsule, options, { ...watch, fingerprint }).catch((error) => {
    if (codeOf(error) !== 'changed') throw error
  })
  if (!installed) return undefined
  if (installed.findings.length > 0) pinCheckpoint(baton.store, installed.checkpoint, true)
  if (installed.relation !== 'diverged') liftFence(baton.store, installed.session)
  const text = describeInstalled(baton.machine, { ...installed, id: null, launch: null, relief: null })
  return { session: installed.session, cwd: installed.cwd, text }
}

async function receiveOnce(
  side: Side,
  { check, ...choices }: Receiving,
  offer: Messages['offer'],
  capsule: Snapshot,
  round: number,
): Promise<Moved | undefined> {
  const { baton, line, watch } = side
  check?.(capsule.manifest)
  const options = { ...choices, from: line.peer, fetch: true, resume: true }
  const planned = await previewInstall(baton, capsule, options, watch)
  const isThere = judge(side, planned, offer.hasLeft)
  const preview = { isThere, text: isThere ? alreadyThere : clip(describe(side, planned), mostText) }
  await side.person?.ask?.(offer, preview, round)
  // A host has no need to learn of this machine's files.
  const unsaid = side.person && { text: '' }
  line.send('preview', { ...preview, ...unsaid, wasShown: Boolean(side.person?.ask) })
  if (!(await line.read('go'))) return undefined
  side.person?.onGo()

  const installed = isThere
    ? { session: planned.session as string, cwd: planned.cwd, text: alreadyThere }
    : await install(side, capsule, options, planned.fingerprint)
  if (!installed) return void line.send('arrived', null)
  const { session, cwd, text } = installed
  // A session that never joined has no arrival to approve, and need not be read before it is resumed.
  const hasJoined = findSessionInstance(baton.store, session) !== undefined
  const { approved, warning } = hasJoined
    ? await continueInstalled(baton, { session, cwd, as: 'session' }, false)
    : { approved: null, warning: null }
  const arrived = {
    session,
    text: clip([text, approved && describeApproved(approved), warning].filter(Boolean).join('\n'), mostText),
    isRunning: baton.catalog.isOpen({ agent: planned.agent, id: session }),
  }
  line.send('arrived', { ...arrived, ...unsaid })
  const left = await line.read('left')
  return left ? { arrived, left } : undefined
}

/** Installs the session that the other side sends, and approves its arrival. It starts nothing. */
export function receive(side: Side, receiving: Receiving): Promise<Moved> {
  const { baton, line } = side
  return inRounds(async (round) => {
    const offer = await line.read('offer')
    if (existsSync(join(scratchFolder(baton.machine), offer.scratch)))
      throw new Refusal('same-data', "Both sides use the same data folder of Baton's, so there is nothing to move.")
    return withCapsuleStream(baton.machine, line.readBytes(), (capsule) =>
      receiveOnce(side, receiving, offer, capsule, round),
    )
  })
}
