import type { Launch } from '../agents/agent.ts'
import type { Finding } from '../agents/installer.ts'
import type { Baton } from '../catalog/baton.ts'
import { noteInstalled } from '../checkpoints/due.ts'
import { totalBytes } from '../checkpoints/manifest.ts'
import { getCheckpoint, keepSnapshot } from '../checkpoints/records.ts'
import type { Snapshot } from '../checkpoints/snapshot.ts'
import { applyWork } from '../checkpoints/work/apply.ts'
import { type Chunks, withChunks } from '../chunks/chunks.ts'
import { keepChunks } from '../chunks/kept.ts'
import { receiveHandoff } from '../handoff/travel.ts'
import { receiveSeat } from '../relief/arrival.ts'
import { registerReceived } from '../sidebar/received.ts'
import { withLock } from '../store/lock.ts'
import { Refusal } from '../system/errors.ts'
import { meter, stopIfCancelled, type Watch } from '../system/streams.ts'
import { shortId } from '../team/ids.ts'
import { adopt, knownSession } from '../team/sessions.ts'
import { type Change, commit, missingFolders, stage, stampOf } from './edits.ts'
import { addImport, chunkOwner, type Import, importsLock, importsOf, type Journal, updateImport } from './imports.ts'
import type { Placement } from './placement.ts'
import { type InstallOptions, type Plan, planInstall } from './plan.ts'
import { describeFindings, describePreview, type InstallPreview, launchOf, previewOf } from './preview.ts'
import { rollBack, settleInterrupted } from './undo.ts'

export { undoInstall } from './undo.ts'
export { describePreview, type InstallOptions, type InstallPreview }

export interface Installed extends InstallPreview {
  /** What `undoInstall` takes. Null where there was nothing to do. */
  id: string | null
  session: string
  launch: Launch | null
  /** The relief that waits for the person. */
  relief: string | null
  /** What was found in the transcript, and the same in sentences. */
  findings: Finding[]
  notes: string[]
  /** What became of it in the Claude desktop app's sidebar, where anything was tried. */
  sidebar: string | null
}

export async function previewInstall(
  baton: Baton,
  snapshot: Snapshot,
  options: InstallOptions,
  watch: Watch = {},
): Promise<InstallPreview> {
  return previewOf(baton, snapshot.manifest, await planInstall(baton, snapshot, options, watch), options)
}

interface Questions {
  /** Is shown the preview before anything changes, and throws unless the person agrees. */
  approve?(preview: InstallPreview): Promise<void>
  /** Puts the question about the sidebar, if it was never answered. */
  ask?(question: string): Promise<void>
}

/** One import under way. */
interface Run {
  baton: Baton
  snapshot: Snapshot
  plan: Plan
  placement: Placement
  row: Import
  journal: Journal
  watch: Watch
}

function begin(
  baton: Baton,
  snapshot: Snapshot,
  plan: Plan,
  placement: Placement,
  preview: InstallPreview,
  watch: Watch,
): Run {
  const { manifest } = snapshot
  const known = knownSession(baton.store, plan.session)
  const row: Import = {
    id: shortId(8),
    checkpoint: manifest.id,
    arrivedAs: manifest.session,
    session: plan.session,
    agent: manifest.agent,
    nativeId: placement.id,
    title: preview.title,
    cwd: plan.cwd ?? manifest.cwd,
    sender: preview.from,
    route: plan.route,
    relation: plan.relation,
    state: 'started',
    at: baton.machine.now(),
  }
  const previous = known ? { ...known, id: known.nativeId } : plan.relation === 'diverged' ? undefined : plan.local
  const journal: Journal = {
    edits: placement.changes.map(({ role, file }) => ({ role, file })),
    folders: missingFolders(placement.changes),
    previous: previous ? { agent: previous.agent, id: previous.id, file: previous.file, cwd: previous.cwd } : null,
    work: false,
  }
  addImport(baton.store, row, journal)
  return { baton, snapshot, plan, placement, row, journal, watch }
}

/** The slow part, which can be cancelled: nothing that an agent or the person sees changes yet. */
async function prepare(
  { baton: { store }, snapshot, plan, placement, row, journal, watch }: Run,
  chunks: Chunks,
): Promise<void> {
  const total = totalBytes(snapshot.manifest)
  const writing = meter(watch, 'Writing the session', total)
  const metered = ({ content, ...change }: Change): Change => ({
    ...change,
    content: content && (() => writing(content())),
  })
  const edits = await stage(row.id, placement.changes.map(metered), chunks)
  if (plan.route !== 'consult' && !getCheckpoint(store, row.checkpoint)) {
    const keeping = meter(watch, 'Keeping the original', total)
    await keepSnapshot(store, { ...snapshot, read: (path) => keeping(snapshot.read(path)) }, { origin: row.sender })
  }
  journal.edits = edits
  store.write(() => {
    keepChunks(
      store,
      chunkOwner(row.id),
      row.session,
      edits.flatMap(({ before }) => before?.chunks ?? []),
    )
    updateImport(store, row.id, 'started', journal)
  })
}

/** The person may have taken their time over the preview. */
function refuseIfMoved({ baton, plan, placement }: Run, stamps: string[]): void {
  const moved = placement.changes.find(({ file }, index) => stampOf(file) !== stamps[index])?.file
  if (moved) throw new Refusal('changed', `${moved} changed since the preview. Nothing was changed. Try again.`)
  if (plan.route === 'session' && plan.local && baton.catalog.isOpen(plan.local)) {
    throw new Refusal('running', `Session ${plan.local.id} has started here since the preview. Nothing was changed.`)
  }
}

function finish({ baton: { store }, snapshot: { manifest }, plan, placement, row, journal }: Run): void {
  const { brief, seat, handoff } = plan.documents
  store.write(() => {
    if (plan.route !== 'consult') {
      const native = { agent: row.agent, id: placement.id, file: placement.file, cwd: row.cwd }
      // The sender's id stays a name for it, unless that names another line here.
      if (row.session === manifest.session && !knownSession(store, manifest.nativeId))
        adopt(store, row.session, { ...native, id: manifest.nativeId })
      const session = adopt(store, row.session, native)
      if (plan.arrives) {
        receiveHandoff(store, row.session, handoff)
        journal.relief = receiveSeat(store, session, {
          from: row.sender,
          seat,
          brief,
          installed: plan.route === 'session',
        })?.id
      }
    }
    updateImport(store, row.id, 'done', journal)
  })
}

async function carryOut(run: Run, stamps: string[]): Promise<void> {
  const { baton, snapshot, plan, row, journal } = run
  try {
    await withChunks(baton.machine, (chunks) => prepare(run, chunks))
    stopIfCancelled(run.watch)
    if (plan.work) await applyWork(baton, snapshot, plan.work, row.id)
    journal.work = plan.work !== null && !plan.work.blocked
    refuseIfMoved(run, stamps)
    if (journal.edits.some(({ role }) => role === 'transcript')) noteInstalled(baton.store, row.nativeId)
    commit(row.id, journal.edits)
    finish(run)
  } catch (error) {
    // If this fails too, the journal stays for the next import to settle, and the first cause is the one to tell.
    await rollBack(baton, row, journal).catch(() => {})
    throw error
  }
}

/**
 * Installs a checkpoint, wherever it came from. It is all or nothing: a failure takes back what was done, and the next
 * install does that for one that was killed.
 */
export async function install(
  baton: Baton,
  snapshot: Snapshot,
  options: InstallOptions,
  watch: Watch & Questions = {},
): Promise<Installed> {
  const { manifest } = snapshot
  const locked = <T>(work: () => Promise<T>): Promise<T> =>
    withLock(importsLock(baton.machine), 'exclusive', work, watch.signal)
  await locked(() => settleInterrupted(baton, manifest.session))
  const seen = latestOf(baton, manifest.session)
  const plan = await planInstall(baton, snapshot, options, watch)
  const { placement, refusal } = plan
  if (refusal || !placement) throw new Refusal(refusal?.code ?? 'no-folder', refusal?.message ?? 'Choose a folder.')
  const stamps = placement.changes.map(({ file }) => (file === plan.local?.file && plan.stamp) || stampOf(file))
  const preview = previewOf(baton, manifest, plan, options)
  const result = { ...preview, session: placement.id, launch: launchOf(baton, manifest, plan) }
  if (plan.nothingToDo) return { ...result, id: null, relief: null, findings: [], notes: [], sidebar: null }
  await watch.approve?.(preview)
  const { row, journal } = await locked(async () => {
    if (latestOf(baton, manifest.session) !== seen) {
      throw new Refusal('changed', 'Another import of this session ran meanwhile. Nothing was changed. Try again.')
    }
    const run = begin(baton, snapshot, plan, placement, preview, watch)
    await carryOut(run, stamps)
    return run
  })
  const received = plan.route === 'session' && !options.own
  const listed = received ? await registerReceived(baton, { id: placement.id, agent: row.agent }, watch.ask) : undefined
  const sidebar = listed?.sessions.find(({ id }) => id === placement.id)?.message ?? null
  const findings = [...placement.findings]
  return {
    ...result,
    id: row.id,
    relief: journal.relief ?? null,
    findings,
    notes: describeFindings(findings),
    sidebar,
  }
}

const latestOf = ({ store }: Baton, session: string): string | undefined => importsOf(store, session)[0]?.id
