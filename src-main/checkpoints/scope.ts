import type { Baton } from '../catalog/baton.ts'
import { pathWithin, realPath } from '../system/files.ts'
import { placeOf } from '../system/worktree.ts'
import { knownSession } from '../team/sessions.ts'
import { briefIn } from './documents.ts'
import { editedBy } from './gather.ts'
import type { Snapshot } from './snapshot.ts'
import { pathsInTree } from './work/capture.ts'
import type { WorkOptions } from './work/plan.ts'

/** How a checkpoint of this machine's goes back into `cwd`: which paths are the session's, and who else works there. */
export async function restoreOptions(
  baton: Baton,
  snapshot: Snapshot,
  cwd: string,
  all: boolean,
): Promise<WorkOptions> {
  const { catalog, store } = baton
  const { manifest } = snapshot
  const { worktree } = placeOf(baton.machine, cwd)
  await catalog.refresh()
  const id = knownSession(store, manifest.session)?.nativeId ?? manifest.nativeId
  const neighbours = catalog
    .list()
    .filter(
      (session) => session.id !== id && !session.consulted && pathWithin(worktree, realPath(session.cwd)) !== undefined,
    )
    .filter((session) => placeOf(baton.machine, session.cwd).worktree === worktree)
  const live = neighbours.find(({ status }) => status === 'live' || status === 'idle')
  const isolate = live && `session ${live.id} is also running in ${worktree}`
  if (all) return { cwd, isolate, restoring: { own: 'all', others: new Set() } }

  const brief = await briefIn(snapshot)
  const pathsOf = (edits: { files: string[] }[]): string[] =>
    pathsInTree(
      worktree,
      cwd,
      edits.flatMap(({ files }) => files),
    )
  const own = pathsOf([{ files: brief ? editedBy(brief) : [] }, ...catalog.edits({ id })])
  const others = pathsOf(
    catalog.edits({ since: brief?.startedAt ?? manifest.takenAt }).filter(({ session }) => session !== id),
  )
  return { cwd, isolate, restoring: { own: new Set(own), others: new Set(others) } }
}
