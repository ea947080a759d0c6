import type { Git } from '../../git/git.ts'
import type { Dirty } from '../../git/status.ts'
import { foldersAbove } from '../../git/tree.ts'
import type { Omission } from '../manifest.ts'

const dependencies = /(^|\/)(node_modules|bower_components|\.venv|__pycache__|\.tox|\.gradle|\.pnpm-store)$/
/** A folder with more untracked files than this holds a build's output, or the like. */
const crowd = 5000

/**
 * Removes bulk untracked files, such as build output, from `dirty`, and reports them by folder. Files that the session
 * edited (`own`) always stay.
 */
export function dropBulk(git: Git, dirty: Map<string, Dirty>, own: ReadonlySet<string>): Omission[] {
  let loose = [...dirty].flatMap(([path, { untracked, index }]) =>
    untracked && index === 'head' && !own.has(path) ? path : [],
  )
  if (loose.length === 0) return []
  // People set this in a dotfiles repository, where the untracked files are the rest of their home folder.
  if (/^(no|false)$/.test(git.ask('config', 'status.showUntrackedFiles') ?? '')) {
    for (const path of loose) dirty.delete(path)
    return [{ path: '(untracked files)', why: 'ignored', note: 'git is set not to show them' }]
  }
  const omitted: Omission[] = []
  function drop(folderOf: (path: string) => string | undefined, note: string): void {
    const groups = Map.groupBy(loose, folderOf)
    loose = groups.get(undefined) ?? []
    for (const [folder, paths] of groups) {
      if (folder === undefined) continue
      for (const path of paths) dirty.delete(path)
      omitted.push({ path: folder, why: 'too-many', note })
    }
  }
  drop((path) => foldersAbove(path).find((folder) => dependencies.test(folder)), 'installed or generated files')
  while (loose.length > crowd) {
    const counts = new Map<string, number>()
    for (const folder of loose.flatMap(foldersAbove)) counts.set(folder, (counts.get(folder) ?? 0) + 1)
    // The deepest first, so that `app/build` does not take `app/src` with it.
    const [deepest] = [...counts].filter(([, files]) => files > crowd).sort(([a], [b]) => b.length - a.length)
    if (!deepest) break
    drop((path) => (path.startsWith(`${deepest[0]}/`) ? deepest[0] : undefined), `${deepest[1]} untracked files`)
  }
  return omitted
}
