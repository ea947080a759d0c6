import { existsSync, readdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Git } from '../../git/git.ts'
import { staysInside } from '../../git/paths.ts'
import { isWorkingTree } from '../../git/status.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import { isCheckout, locateFolder } from '../../system/worktree.ts'
import type { Omission } from '../manifest.ts'
import { privateFolders, resolveEdited } from './changes.ts'
import type { Evidence } from './evidence.ts'
import type { ReceivedFile } from './received.ts'

/** A working tree beside the session's own. `inside` is its path within the session's folder, if that is a plain one. */
export interface OtherTree {
  root: string
  inside?: string
}

const mostNamed = 100
/** Each costs a run of git at every checkpoint. */
const mostAsked = 30

/** The repositories directly in a plain folder that have work of their own. */
function nameRepositories(machine: Machine, folder: string, skipped: string[]): Omission[] {
  const names = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'))
    .map(({ name }) => name)
    .filter((name) => !skipped.includes(join(folder, name)) && existsSync(join(folder, name, '.git')))
  const hasWork = (name: string): boolean =>
    /\n|\[ahead /.test(new Git(machine, join(folder, name)).ask('status', '--porcelain', '--branch') ?? '')
  const note = 'a repository with changes, in which the session is not known to have worked'
  return names.length > mostAsked
    ? [
        {
          path: `(${names.length} repositories)`,
          why: 'repository',
          note: 'the session is not known to have worked in them',
        },
      ]
    : names.filter(hasWork).map((path) => ({ path, why: 'repository', note }))
}

/** The other working trees in which the session worked or its work arrived, and its work that is in none. */
export function findOtherTrees(
  machine: Machine,
  cwd: string,
  { written, listFolders }: Evidence,
  received: ReceivedFile[],
): { trees: OtherTree[]; omitted: Omission[] } {
  const own = locateFolder(machine, cwd)
  const isPlain = !isWorkingTree(new Git(machine, own.worktree))
  const barred = privateFolders(machine)
  const roots = new Set<string>()
  const outside: string[] = []
  const files = Map.groupBy(new Set(written.map((path) => resolveEdited(cwd, path))), dirname)
  const ranIn = isPlain ? listFolders().map((folder) => resolveEdited(cwd, folder)) : []
  for (const folder of new Set([...files.keys(), ...ranIn, ...received.flatMap(({ apartIn }) => apartIn ?? [])])) {
    const { root, worktree } = locateFolder(machine, folder)
    const holds = (other: string): boolean => pathWithin(other, folder) !== undefined
    const belongs = root === own.root || (isPlain && holds(own.worktree) && !barred.some(holds))
    if (belongs && worktree !== own.worktree && isCheckout(machine, worktree)) roots.add(worktree)
    else if (!holds(own.worktree) && !barred.some(holds)) outside.push(...(files.get(folder)?.filter(existsSync) ?? []))
  }
  const trees = [...roots].flatMap((root): OtherTree[] => {
    const inside = isPlain ? pathWithin(realPath(cwd), root) : undefined
    if (!inside) return [{ root }]
    // The files of a repository with no commit travel as plain files, and need no clone at the other end.
    const hasCommit = new Git(machine, root).has('HEAD')
    return staysInside(inside) && hasCommit ? [{ root, inside }] : []
  })
  const omitted = outside.slice(0, mostNamed).map((path): Omission => ({ path, why: 'outside' }))
  const skipped = [...roots, ...barred]
  return { trees, omitted: [...omitted, ...(isPlain ? nameRepositories(machine, realPath(cwd), skipped) : [])] }
}
