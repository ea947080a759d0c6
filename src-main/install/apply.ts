import { mkdirSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { writeHookReport } from '../agents/hook-reports.ts'
import type { Baton } from '../catalog/baton.ts'
import { noteInstalled } from '../checkpoints/due.ts'
import { totalBytes } from '../checkpoints/manifest.ts'
import { getCheckpoint, pinCheckpoint, storeSnapshot } from '../checkpoints/records.ts'
import type { Snapshot } from '../checkpoints/snapshot.ts'
import type { LeftOut } from '../checkpoints/work/omitted.ts'
import { findPendingWork, setPendingWork } from '../checkpoints/work/pending.ts'
import { type ReceivedFile, readReceivedWork, setReceivedWork } from '../checkpoints/work/received.ts'
import { withScratch } from '../chunks/chunks.ts'
import { receiveHandoff } from '../handoff/travel.ts'
import { type Consent, refuseIfChanged, withConsent } from '../journal/consent.ts'
import { type Journal, withJournal } from '../journal/journal.ts'
import { receiveInstance } from '../relief/arrival.ts'
import { buildMovedNotice } from '../relief/moved.ts'
import { registerReceived } from '../sidebar/received.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { realPath } from '../system/files.ts'
import { meter, stopIfCancelled, type Watch } from '../system/streams.ts'
import { shortId } from '../team/ids.ts'
import { adopt, findKnownSession, setMovedNotice } from '../team/sessions.ts'
import { type InstallRecord, listInstallsOf } from './imports.ts'
import type { InstallOptions } from './options.ts'
import type { Placement } from './placement.ts'
import { type Plan, planInstall } from './plan.ts'
import { describePreview, type InstallPreview, previewInstall, previewOf } from './preview.ts'
import { buildInstallResult, type Installed } from './result.ts'
import { hashArrivals, prepareWork } from './work/changes.ts'
import type { WorkPlan } from './work/plan.ts'

export interface InstallControls extends Watch, Consent {
  /** Runs once the plan is known to be the agreed one, before anything is written. It may throw to stop. */
  beforeWrite?(): Promise<unknown>
}

type Placed = Plan & { placement: Placement }

function recordOf(store: Store, { manifest }: Snapshot, plan: Placed, { title, from }: InstallPreview): InstallRecord {
  const { session, route, relation, conversation } = plan
  const known = findKnownSession(store, session)
  const previous = known ? { ...known, id: known.nativeId } : relation === 'diverged' ? undefined : plan.local
  return {
    facts: {
      ...{ checkpoint: manifest.id, arrivedAs: manifest.session, session, agent: manifest.agent },
      ...{ nativeId: plan.placement.id, title, cwd: plan.cwd ?? manifest.cwd, sender: from, route, relation },
    },
    conversation,
    before: {
      session: previous ? { agent: previous.agent, id: previous.id, file: previous.file, cwd: previous.cwd } : null,
      received: readReceivedWork(store, manifest.session),
      pending: findPendingWork(store, session),
    },
  }
}

/**
 * Records the session's new location in the team's database, with the instance and handoff that came with it. Returns
 * the relief, if there is one.
 */
function admit(store: Store, { manifest }: Snapshot, plan: Placed, { facts }: InstallRecord): string | undefined {
  const { brief, holdings, handoff } = plan.documents
  const native = { agent: facts.agent, id: facts.nativeId, file: plan.placement.file, cwd: facts.cwd }
  // The sender's id becomes an alias, unless a different local session already has it.
  if (facts.session === manifest.session && !findKnownSession(store, manifest.nativeId)) {
    adopt(store, facts.session, { ...native, id: manifest.nativeId })
  }
  const session = adopt(store, facts.session, native)
  if (plan.moved) setMovedNotice(store, session.id, buildMovedNotice(facts.sender, manifest.cwd, facts.cwd))
  if (!plan.arrives) return undefined
  receiveHandoff(store, facts.session, handoff)
  return receiveInstance(store, session, { from: facts.sender, holdings, brief, installed: plan.route === 'session' })
    ?.id
}

/** Pending work is replaced by that of a later checkpoint, and cleared once it is applied. */
function notePending(store: Store, { manifest }: Snapshot, plan: Plan, own: boolean | undefined): void {
  const waiting = findPendingWork(store, plan.session)
  const isLatest = plan.conversation || !waiting || waiting.checkpoint === manifest.id
  if (own || plan.route === 'consult' || !isLatest) return
  const pending = plan.workWaits && plan.cwd ? { checkpoint: manifest.id, cwd: plan.cwd } : null
  if (plan.outdated) pinCheckpoint(store, plan.outdated, true)
  if (pending || waiting) setPendingWork(store, plan.session, pending)
}

async function storeOriginal(store: Store, snapshot: Snapshot, origin: string, watch: Watch): Promise<void> {
  if (getCheckpoint(store, snapshot.manifest.id)) return
  const keeping = meter(watch, 'Keeping the original', totalBytes(snapshot.manifest))
  await storeSnapshot(store, { ...snapshot, read: (path) => keeping(snapshot.read(path)) }, { origin })
}

/** What Baton knows afterwards of the files that came with the session. */
async function listArrivals(
  snapshot: Snapshot,
  { local, placement, cwd }: Placed,
  work: WorkPlan,
  { before }: InstallRecord,
  now: number,
): Promise<ReceivedFile[]> {
  const arrivals = await hashArrivals(snapshot, work, now)
  // A session that stays behind in another folder never sees this work, so its later files do not build on it.
  const staysBehind = local && placement.changes.length === 0 && realPath(local.cwd) !== cwd
  return staysBehind
    ? [...(before.received ?? []), ...arrivals.map((file) => ({ ...file, apartIn: work.root }))]
    : arrivals
}

function carryOut(
  baton: Baton,
  journal: Journal,
  snapshot: Snapshot,
  { plan, about, options }: { plan: Placed; about: InstallRecord; options: InstallOptions },
  watch: Watch,
): Promise<{ id: string; unfiltered: LeftOut[] }> {
  const { store, machine, catalog } = baton
  const { manifest } = snapshot
  const { placement, local, route, session } = plan
  return withScratch(machine, async (scratch) => {
    const work = await prepareWork(machine, snapshot, plan.work, scratch)
    let arrivals: ReceivedFile[] | undefined
    const writing = meter(watch, 'Writing the session', totalBytes(manifest))
    const files = placement.changes
      .filter(({ rowsOf }) => !rowsOf)
      .map(({ file, content, role, stamp }) => ({
        ...{ root: dirname(file), path: basename(file), role, stamp },
        content: content && (() => writing(content())),
      }))
    const [rows] = placement.changes.flatMap(({ rowsOf: id, file: database, content }) =>
      id && content ? { agent: manifest.agent, database, id, content: () => writing(content()) } : [],
    )
    const entry = { id: shortId(8), kind: options.restore ? 'restore' : 'import', session, about } as const
    const changes = { files: [...work.files, ...files], checkouts: work.checkouts, rows, keep: [about.facts.cwd] }
    await journal.apply(entry, changes, {
      async beforeCommit() {
        if (route !== 'consult') await storeOriginal(store, snapshot, about.facts.sender, watch)
        if (plan.work && !plan.work.blocked && !options.own)
          arrivals = await listArrivals(snapshot, plan, plan.work, about, machine.now())
        stopIfCancelled(watch)
        if (placement.changes.length > 0 && route === 'session' && local && catalog.isOpen(local)) {
          throw new Refusal('running', `Session ${local.id} has started here since the preview. Nothing was changed.`)
        }
        if (placement.changes.some(({ role }) => role === 'transcript')) noteInstalled(store, placement.id)
      },
      finish() {
        if (route !== 'consult' && (plan.conversation || !findKnownSession(store, session)))
          about.relief = admit(store, snapshot, plan, about)
        if (arrivals) setReceivedWork(store, manifest.session, arrivals)
        notePending(store, snapshot, plan, options.own)
      },
    })
    // A session that was stopped in the middle of a turn elsewhere would otherwise look as if it were at work here.
    if (route === 'session' && placement.changes.length > 0) {
      const ended = { kind: 'end', session: { id: placement.id, file: placement.file, cwd: about.facts.cwd } } as const
      writeHookReport(machine, manifest.agent, ended, undefined)
    }
    // A new worktree lacks the session's folder if that holds nothing committed.
    if (plan.work?.worktree) mkdirSync(about.facts.cwd, { recursive: true })
    return { id: entry.id, unfiltered: work.unfiltered }
  })
}

/** Plans afresh, and carries that out only if it is the plan that `fingerprint` names. It is all or nothing. */
export async function applyInstall(
  baton: Baton,
  snapshot: Snapshot,
  options: InstallOptions,
  controls: InstallControls,
): Promise<Installed> {
  const { store } = baton
  const { manifest } = snapshot
  async function locked(journal: Journal): Promise<Installed> {
    for (const entry of listInstallsOf(store, manifest.session).filter(
      ({ state, expired }) => state === 'started' && !expired,
    )) {
      await journal.recover(entry, ({ role }) => role === 'transcript')
    }
    const planned = await planInstall(baton, snapshot, options, controls)
    const { placement, refusal } = planned
    if (refusal || !placement) throw new Refusal(refusal?.code ?? 'no-folder', refusal?.message ?? 'Choose a folder.')
    refuseIfChanged(controls.fingerprint, planned.fingerprint)
    await controls.beforeWrite?.()
    const plan = { ...planned, placement }
    const preview = previewOf(baton, manifest, plan, options)
    if (plan.nothingToDo) {
      if (plan.workWaits) await storeOriginal(store, snapshot, preview.from, controls)
      notePending(store, snapshot, plan, options.own)
      return buildInstallResult(baton, manifest, plan, preview, { id: null, relief: null, unfiltered: [] })
    }
    const about = recordOf(store, snapshot, plan, preview)
    const done = await carryOut(baton, journal, snapshot, { plan, about, options }, controls)
    return buildInstallResult(baton, manifest, plan, preview, { ...done, relief: about.relief ?? null })
  }
  const installed = await withJournal(store, locked, controls.signal)
  if (!installed.id || !installed.installs || installed.as !== 'session' || options.own) return installed
  const listed = await registerReceived(
    baton,
    { id: installed.session, agent: manifest.agent, title: installed.title },
    controls.confirm,
  )
  return { ...installed, sidebar: listed?.sessions.find(({ id }) => id === installed.session)?.message ?? null }
}

/** Installs a checkpoint, wherever it came from. `describe` words the preview for `confirm`. */
export function install(
  baton: Baton,
  snapshot: Snapshot,
  options: InstallOptions,
  controls: InstallControls = {},
  describe: (preview: InstallPreview) => string = describePreview,
): Promise<Installed> {
  async function preview(): Promise<{ fingerprint: string; text?: string }> {
    const shown = await previewInstall(baton, snapshot, options, controls)
    return { fingerprint: shown.fingerprint, text: shown.refusal || shown.nothingToDo ? undefined : describe(shown) }
  }
  return withConsent(controls, preview, (fingerprint) =>
    applyInstall(baton, snapshot, options, { ...controls, fingerprint }),
  )
}
