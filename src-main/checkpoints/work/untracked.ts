import type { Git } from '../../git/git.ts'
import type { Dirty } from '../../git/status.ts'
import { foldersAbove } from '../../git/tree.ts'
import { isSecretFile } from '../../system/secrets/scan.ts'
import type { Omission } from '../manifest.ts'

const dependencies = /(^|\/)(node_modules|bower_components|\.venv|__pycache__|\.tox|\.gradle|\.pnpm-store)$/
/** A folder with more untracked files than this holds a build's output, or the like. */
const crowd = 5000

/** Ignored paths that a build or a tool makes again, and that nobody misses. */
const byProducts =
  /(^|\/)(dist|build|out|target|obj|coverage|venv|vendor|logs?|te?mp|\.next|\.nuxt|\.turbo|\.[\w-]*cache|\.DS_Store|Thumbs\.db)$|\.(log|py[co]|o|class|swp|tsbuildinfo|egg-info)$/
const mostNamed = 20

/** Names the ignored paths that a person may miss elsewhere, such as `.env`. */
export function nameIgnored(ignored: string[]): Omission[] {
  const paths = ignored
    .filter((path) => !dependencies.test(path) && !byProducts.test(path))
    .toSorted((a, b) => Number(isSecretFile(b)) - Number(isSecretFile(a)))
  const more = paths.length > mostNamed ? [`(${paths.length - mostNamed} more)`] : []
  return [...paths.slice(0, mostNamed), ...more].map((path) => ({ path, why: 'ignored' }))
}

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
    return [{ path: '(untracked files)', why: 'hidden' }]
  }
  const omitted: Omission[] = []
  function drop(folderOf: (path: string) => string | undefined, reason: Omit<Omission, 'path'>): void {
    const groups = Map.groupBy(loose, folderOf)
    loose = groups.get(undefined) ?? []
    for (const [folder, paths] of groups) {
      if (folder === undefined) continue
      for (const path of paths) dirty.delete(path)
      omitted.push({ path: folder, ...reason })
    }
  }
  drop((path) => foldersAbove(path).find((folder) => dependencies.test(folder)), { why: 'generated' })
  while (loose.length > crowd) {
    const counts = new Map<string, number>()
    for (const folder of loose.flatMap(foldersAbove)) counts.set(folder, (counts.get(folder) ?? 0) + 1)
    // The deepest first, so that `app/build` does not take `app/src` with it.
    const [deepest] = [...counts].filter(([, files]) => files > crowd).sort(([a], [b]) => b.length - a.length)
    if (!deepest) break
    drop((path) => (path.startsWith(`${deepest[0]}/`) ? deepest[0] : undefined), {
      why: 'too-many',
      note: `${deepest[1]} untracked files`,
    })
  }
  return omitted
}
