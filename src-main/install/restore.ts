import type { Launch } from '../agents/agent.ts'
import type { Baton } from '../catalog/baton.ts'
import { type Checkpoint, withCheckpoint } from '../checkpoints/records.ts'
import { restoreOptions } from '../checkpoints/scope.ts'
import type { Snapshot } from '../checkpoints/snapshot.ts'
import { timeOf } from '../checkpoints/wording.ts'
import { applyWork } from '../checkpoints/work/apply.ts'
import { describePlan, type LeftOut, omittedFrom, skippedBy, summaryOf } from '../checkpoints/work/describe.ts'
import { changesAnything, planWork, type WorkPlan } from '../checkpoints/work/plan.ts'
import { type Undone, undoWork } from '../checkpoints/work/undo.ts'
import { Refusal } from '../system/errors.ts'
import type { Watch } from '../system/streams.ts'
import { oneLine } from '../system/text.ts'
import { shortId } from '../team/ids.ts'
import { findImport } from './imports.ts'
import { type InstallOptions, type InstallPreview, install, previewInstall, undoInstall } from './install.ts'

export interface RestoreOptions {
  cwd?: string
  /** Every path, and not only the session's. */
  all: boolean
}

export interface RestorePreview {
  checkpoint: string
  /** What happens to the conversation, in a sentence. */
  conversation: string
  /** Whether any of the session's own files is written. */
  installs: boolean
  work: { plan: WorkPlan; summary: string; leftOut: LeftOut[] } | null
  cwd: string | null
  /** Why it cannot be done. */
  refusal: string | null
  nothingToDo: boolean
}

export interface Restored extends RestorePreview {
  /** What `undoRestore` takes. Null where nothing was done. */
  id: string | null
  launch: Launch | null
}

/** One from another machine is an import like any other. One from here puts its own work back, which an import may not. */
function installOptions({ origin }: Checkpoint, cwd: string | undefined): InstallOptions {
  return origin === null ? { cwd, own: true, work: false } : { cwd, from: origin }
}

function conversationOf({ as, relation, refusal, summary }: InstallPreview, own: boolean, installs: boolean): string {
  if (!own || relation === 'diverged') return summary
  if (!installs) return refusal?.code === 'running' ? refusal.message : 'The conversation stays as it is.'
  if (as !== 'session') return summary
  if (relation === 'new') return 'The transcript is gone from its agent, and comes back.'
  return relation === 'ahead'
    ? 'The transcript has lost its end, which comes back.'
    : "The session's missing side files come back."
}

async function previewOf(
  baton: Baton,
  checkpoint: Checkpoint,
  snapshot: Snapshot,
  { cwd, all }: RestoreOptions,
  watch: Watch,
): Promise<RestorePreview> {
  const own = checkpoint.origin === null
  const preview = await previewInstall(baton, snapshot, installOptions(checkpoint, cwd), watch)
  const installs =
    !preview.refusal && !preview.nothingToDo && (!own || preview.as === 'session' || preview.relation === 'new')
  const folder = cwd ?? preview.cwd
  const ownPlan =
    own && folder && preview.cwd
      ? await planWork(baton, snapshot, await restoreOptions(baton, snapshot, folder, all))
      : undefined
  const plan = ownPlan ?? preview.work?.plan
  const nothingToDo = !installs && !(ownPlan && changesAnything(ownPlan))
  const refusal = own && preview.refusal?.code === 'running' ? undefined : preview.refusal?.message
  return {
    checkpoint: checkpoint.id,
    conversation: conversationOf(preview, own, installs),
    installs,
    work: plan ? { plan, summary: summaryOf(plan), leftOut: [...skippedBy(plan), ...omittedFrom(plan)] } : null,
    cwd: plan && !plan.blocked ? plan.cwd : preview.cwd,
    refusal: refusal ?? (nothingToDo ? plan?.blocked : null) ?? null,
    nothingToDo,
  }
}

export function previewRestore(
  baton: Baton,
  checkpoint: Checkpoint,
  options: RestoreOptions,
  watch: Watch,
): Promise<RestorePreview> {
  return withCheckpoint(baton, checkpoint.id, (snapshot) => previewOf(baton, checkpoint, snapshot, options, watch))
}

export function describeRestore(
  { id, title, takenAt }: Checkpoint,
  { conversation, work, refusal }: RestorePreview,
): string {
  const heading = `Checkpoint ${id} of "${oneLine(title ?? 'Untitled')}", taken ${timeOf(takenAt)}`
  const narrowed = work?.plan.skipped.some(({ why }) => why === 'not-its-own') && 'To restore every path, add --all.'
  return [heading, ...(refusal ? [refusal] : [conversation, work && describePlan(work.plan), narrowed])]
    .filter(Boolean)
    .join('\n')
}

const essenceOf = ({ installs, work }: RestorePreview): string =>
  JSON.stringify([installs, work?.plan.root, work?.plan.steps])

/** `shown` is the preview that the person agreed to, if they were shown one. */
export function restore(
  baton: Baton,
  checkpoint: Checkpoint,
  options: RestoreOptions,
  watch: Watch,
  shown?: RestorePreview,
): Promise<Restored> {
  const { store, machine } = baton
  return withCheckpoint(baton, checkpoint.id, async (snapshot) => {
    const preview = await previewOf(baton, checkpoint, snapshot, options, watch)
    if (preview.refusal) throw new Refusal('cannot-restore', preview.refusal)
    if (shown && essenceOf(shown) !== essenceOf(preview)) {
      throw new Refusal('changed', 'The folder changed since the preview. Nothing was changed. Try again.')
    }
    if (preview.nothingToDo) return { ...preview, id: null, launch: null }
    const id = shortId(8)
    store.run('INSERT INTO restores VALUES (?, ?, ?, ?, NULL)', id, checkpoint.id, checkpoint.session, machine.now())
    try {
      if (checkpoint.origin === null && preview.work) await applyWork(baton, snapshot, preview.work.plan, id)
      const installed = preview.installs
        ? await install(baton, snapshot, installOptions(checkpoint, options.cwd), watch)
        : undefined
      store.run('UPDATE restores SET install = ? WHERE id = ?', installed?.id ?? null, id)
      return { ...preview, id, launch: installed?.launch ?? null }
    } catch (error) {
      // If this fails too, the restore stays listed for a later undo, and the first cause is the one to tell.
      await undoRestore(baton, id).catch(() => {})
      throw error
    }
  })
}

/** `name` is the id of a restore or of its checkpoint. Without one, the newest is undone. */
export async function undoRestore(baton: Baton, name?: string): Promise<Undone & { id: string }> {
  const { store } = baton
  const row = store.get<{ id: string; install: string | null }>(
    'SELECT id, install FROM restores WHERE @name IS NULL OR id = @name OR checkpoint = @name ORDER BY rowid DESC',
    { name: name ?? null },
  )
  if (!row)
    throw new Refusal('nothing-to-undo', 'There is no such restore to undo. Each can be undone once, for 14 days.')
  const stands = row.install && findImport(store, row.install).state !== 'undone'
  const installed = row.install && stands ? await undoInstall(baton, row.install) : undefined
  const work = await undoWork(baton, row.id)
  store.run('DELETE FROM restores WHERE id = ?', row.id)
  return {
    id: row.id,
    kept: [...(installed?.kept ?? []), ...work.kept],
    earlierCopies: work.earlierCopies ?? installed?.earlierCopies ?? null,
  }
}
