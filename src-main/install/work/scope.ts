import type { Baton } from '../../catalog/baton.ts'
import { isRunning, LivenessCheck } from '../../catalog/liveness.ts'
import type { Snapshot } from '../../checkpoints/snapshot.ts'
import { pathsInTree } from '../../checkpoints/work/changes.ts'
import { readReceivedWork } from '../../checkpoints/work/received.ts'
import { changedFiles } from '../../record/record.ts'
import { messageOf } from '../../system/errors.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import type { Watch } from '../../system/streams.ts'
import { isCheckout, locateFolder } from '../../system/worktree.ts'
import { isReplaced } from '../../team/instances.ts'
import type { Brief } from '../../views/brief.ts'
import { recordIn } from '../../views/brief.ts'
import type { Kin } from '../ancestry.ts'
import type { Documents } from '../documents.ts'
import type { InstallOptions } from '../options.ts'
import { changesAnything, fetchInto, lacksWork, planWork, treesOf, type WorkOptions, type WorkPlan } from './plan.ts'
import type { Restoring } from './target.ts'

/**
 * Why files must not change under another session that has the checkout open, even an idle one. `id` is our own. One
 * that was replaced has no work left there.
 */
function whyOccupied({ catalog, machine, store }: Baton, cwd: string, id: string): string | undefined {
  const { worktree } = locateFolder(machine, cwd)
  const other = catalog
    .list({ running: true })
    .filter((session) => session.id !== id && isRunning(session) && !isReplaced(store, session.id))
    .filter((session) => pathWithin(worktree, realPath(session.cwd)) !== undefined)
    .map((session) => ({ id: session.id, top: locateFolder(machine, session.cwd).worktree }))
    // A worktree or repository that lies inside this one is not part of it.
    .find(({ top }) => top === worktree || !isCheckout(machine, top))
  return other && `session ${other.id} is also running in ${worktree}`
}

/** Which paths of a checkout are the session's to put back, and which other sessions have changed. */
function findOwnPaths(
  { catalog, machine }: Baton,
  cwd: string,
  { id, brief, since }: { id: string; brief: Brief; since: number },
): Restoring {
  const { worktree } = locateFolder(machine, cwd)
  const pathsOf = (files: string[]): Set<string> => new Set(pathsInTree(worktree, cwd, files))
  const others = catalog.edits({ since }).filter(({ session }) => session !== id)
  return {
    own: pathsOf([...changedFiles(recordIn(brief)), ...catalog.edits({ id }).flatMap(({ files }) => files)]),
    others: pathsOf(others.flatMap(({ files }) => files)),
  }
}

/** A restore needs every session's edits, to know whose files are whose. An import needs only the running sessions. */
async function readNeighbours({ catalog, machine }: Baton, own: boolean | undefined, { signal }: Watch): Promise<void> {
  await catalog.refresh({ signal, since: own ? 0 : machine.now() - 86_400_000 })
  const check = new LivenessCheck(machine)
  if (!own)
    await catalog.refresh({ signal, wanted: (id, agent) => isRunning(check.of({ agent, id, lastRecordAt: 0 })) })
}

interface Situation extends Kin {
  documents: Documents
  /** The work is the session's pending work. */
  waited: boolean
  /** This checkpoint was installed in this folder before. */
  repeated: boolean
}

/** Plans the work with what Baton knows of the sessions around the folder. */
async function planWorkIn(
  baton: Baton,
  snapshot: Snapshot,
  cwd: string,
  { relation, local, documents, waited, repeated }: Situation,
  { own, all, fetch, withSettings, restore }: InstallOptions,
  watch: Watch,
): Promise<WorkPlan> {
  await readNeighbours(baton, own, watch)
  const { machine, store } = baton
  const { session, nativeId, takenAt } = snapshot.manifest
  const { brief } = documents
  const id = local?.id ?? nativeId
  function optionsFor(folder: string): WorkOptions {
    const { worktree } = locateFolder(machine, folder)
    const forked = !own && relation === 'diverged' && local && locateFolder(machine, local.cwd).worktree === worktree
    const isolate = forked ? `the copy that it diverged from works in ${worktree}` : whyOccupied(baton, folder, id)
    // Work that is older than the copy here must not overwrite files that have arrived since.
    const received = readReceivedWork(store, session).filter(
      ({ heldBack }) => heldBack || waited || relation !== 'behind',
    )
    if (!own) return { isolate, received, withSettings, onlyMissing: repeated && !waited && !restore }
    const everything = { own: 'all', others: new Set<string>() } as const
    const since = brief.startedAt ?? takenAt
    return { isolate, received, restoring: all ? everything : findOwnPaths(baton, folder, { id, brief, since }) }
  }
  const plan = await planWork(machine, snapshot, cwd, optionsFor)
  if (!fetch || !plan.needsFetch) return plan
  const failure = await fetchInto(machine, snapshot.manifest.work, cwd).catch(messageOf)
  const fetched = await planWork(machine, snapshot, cwd, optionsFor)
  const outcome = failure ?? 'A fetch did not bring it. Push it from the machine that has it.'
  return fetched.needsFetch ? { ...fetched, blocked: `${fetched.blocked} ${outcome}` } : fetched
}

/** What becomes of a checkpoint's work, judged by the folder as it is now. `workWaits`: it is blocked or left for later. */
export async function planArrivingWork(
  baton: Baton,
  snapshot: Snapshot,
  cwd: string | undefined,
  situation: Situation,
  options: InstallOptions,
  watch: Watch,
): Promise<{ work: WorkPlan | null; workWaits: boolean }> {
  const { manifest } = snapshot
  const { relation, waited, repeated } = situation
  const none = { work: null, workWaits: false }
  const isOlder = relation === 'behind' && !options.own && !options.restore && !waited
  if (!manifest.work || !cwd || (isOlder && !repeated)) return none
  const work = options.work === false ? null : await planWorkIn(baton, snapshot, cwd, situation, options, watch)
  // Where the session has gone on from this work, only what the folder has lost is put back.
  if (isOlder && (!work || !changesAnything(work) || treesOf(work).some(({ worktree }) => worktree))) return none
  const isUnapplied = !options.own && (!work || work.blocked !== null)
  return { work, workWaits: isUnapplied && (Boolean(work?.needsFetch) || lacksWork(baton.machine, manifest, cwd)) }
}
