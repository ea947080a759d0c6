import type { Brief } from '../../brief/brief.ts'
import type { Baton } from '../../catalog/baton.ts'
import { isRunning } from '../../catalog/liveness.ts'
import { editedBy } from '../../checkpoints/gather.ts'
import { pathsInTree } from '../../checkpoints/work/changes.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import { isCheckout, placeOf } from '../../system/worktree.ts'
import type { Restoring } from './goals.ts'

/** Why files must not change under another session that has the checkout open, even an idle one. `id` is our own. */
export function whyOccupied({ catalog, machine }: Baton, cwd: string, id: string): string | undefined {
  const { worktree } = placeOf(machine, cwd)
  const other = catalog
    .list({ running: true })
    .filter((session) => session.id !== id && isRunning(session))
    .filter((session) => pathWithin(worktree, realPath(session.cwd)) !== undefined)
    .map((session) => ({ id: session.id, top: placeOf(machine, session.cwd).worktree }))
    // A worktree or repository that lies inside this one is not part of it.
    .find(({ top }) => top === worktree || !isCheckout(machine, top))
  return other && `session ${other.id} is also running in ${worktree}`
}

/** Which paths of a checkout are the session's to put back, and which other sessions have changed. */
export function findOwnPaths(
  { catalog, machine }: Baton,
  cwd: string,
  { id, brief, since }: { id: string; brief: Brief; since: number },
): Restoring {
  const { worktree } = placeOf(machine, cwd)
  const pathsOf = (files: string[]): Set<string> => new Set(pathsInTree(worktree, cwd, files))
  const others = catalog.edits({ since }).filter(({ session }) => session !== id)
  return {
    own: pathsOf([...editedBy(brief), ...catalog.edits({ id }).flatMap(({ files }) => files)]),
    others: pathsOf(others.flatMap(({ files }) => files)),
  }
}
