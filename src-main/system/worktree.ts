import { readFileSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { pathWithin, realPath, unlessMissing } from './files.ts'
import type { Machine } from './machine.ts'

export interface Place {
  /** The checkout that holds the folder; outside git, the folder itself. */
  worktree: string
  /** The repository's main checkout, which all its worktrees share. */
  root: string
}

/**
 * The nearest checkout at or above a folder, as git and the agents find it. It may not be a project: see
 * `locateFolder`.
 */
export function nearestCheckout(folder: string): Place | undefined {
  for (let worktree = realPath(folder); ; worktree = dirname(worktree)) {
    const root = findCheckoutRoot(worktree)
    if (root) return { worktree, root }
    if (dirname(worktree) === worktree) return undefined
  }
}

/** A folder and those above it, up to the top of its checkout. Agents read a project's settings in each. */
export function listFoldersUp(cwd: string): string[] {
  const top = nearestCheckout(cwd)?.worktree
  const folders = [realPath(cwd)]
  for (let folder = realPath(cwd); top && folder !== top; folder = dirname(folder)) folders.push(dirname(folder))
  return folders
}

/**
 * A repository at or above the home folder is a dotfiles repository. It contains everything, so it does not count as a
 * project.
 */
export function holdsHome({ env }: Machine, folder: string): boolean {
  return [env.HOME, env.USERPROFILE].some((home) => home && pathWithin(realPath(folder), realPath(home)) !== undefined)
}

/** Where a folder lies, found without starting git, which an edit hook has no time for. */
export function locateFolder(machine: Machine, folder: string): Place {
  const checkout = nearestCheckout(folder)
  if (checkout && !holdsHome(machine, checkout.worktree)) return checkout
  return { worktree: realPath(folder), root: realPath(folder) }
}

/** Whether the folder is the top of a project's checkout. */
export const isCheckout = (machine: Machine, folder: string): boolean =>
  findCheckoutRoot(folder) !== undefined && !holdsHome(machine, folder)

/** Undefined unless `folder` is the top of a checkout; another folder only for a linked worktree. */
export function findCheckoutRoot(folder: string): string | undefined {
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

/**
 * Names a file alike in all worktrees of a repository. Undefined for one that belongs to no project, such as a scratch
 * file or an agent's memory. `cwd` is the folder of the session that writes it.
 */
export function locateFile(
  machine: Machine,
  path: string,
  cwd: string,
): { file: string; inner: string; key: string } | undefined {
  const file = realPath(path)
  const checkout = nearestCheckout(dirname(file))
  const { worktree, root } = checkout && !holdsHome(machine, checkout.worktree) ? checkout : locateFolder(machine, cwd)
  const inner = pathWithin(worktree, file)
  return inner === undefined ? undefined : { file, inner, key: join(root, inner).normalize('NFC') }
}
