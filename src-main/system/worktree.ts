import { readFileSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { realPath, unlessMissing } from './files.ts'

export interface Place {
  /** The checkout that holds the folder; outside git, the folder itself. */
  worktree: string
  /** The repository's main checkout, which all its worktrees share. */
  root: string
}

/** Where a folder lies, found without starting git, which an edit hook has no time for. */
export function placeOf(folder: string): Place {
  const start = realPath(folder)
  for (let worktree = start; ; worktree = dirname(worktree)) {
    const root = rootOfCheckout(worktree)
    if (root) return { worktree, root }
    if (dirname(worktree) === worktree) return { worktree: start, root: start }
  }
}

/** Undefined unless `folder` is the top of a checkout; another folder only for a linked worktree. */
export function rootOfCheckout(folder: string): string | undefined {
  const dotGit = join(folder, '.git')
  const stats = unlessMissing(() => statSync(dotGit))
  if (!stats) return undefined
  if (stats.isDirectory()) return folder
  const gitFolder = resolve(folder, readFileSync(dotGit, 'utf8').replace('gitdir:', '').trim())
  const common = unlessMissing(() => readFileSync(join(gitFolder, 'commondir'), 'utf8').trim())
  if (!common) return folder
  const shared = realPath(resolve(gitFolder, common))
  return basename(shared) === '.git' ? dirname(shared) : shared
}
