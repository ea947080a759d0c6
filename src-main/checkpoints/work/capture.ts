import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { staysInside } from '../../git/paths.ts'
import { readOperation } from '../../git/status.ts'
import { readTreeFile } from '../../git/tree.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import { isCheckout, locateFolder } from '../../system/worktree.ts'
import { hasWork, limits, siblingPrefix, type TreeWork, type Work } from '../manifest.ts'
import type { Snapshot } from '../snapshot.ts'
import type { Source } from '../sources.ts'
import { type Capture, type CaptureRequest, captureChanges, privateFolders, resolveEdited } from './changes.ts'
import { packUnpushed } from './commits.ts'
import { siblingsOf } from './siblings.ts'

export type CapturedWork = Omit<Work, 'supersedes'> & { sources: Source[] }

export interface WorkRequest extends CaptureRequest {
  previous?: Snapshot
}

/** A commit holds only a pointer to a file in Git LFS, and the server lacks the file until the commit is pushed. */
async function addUnpushedLfs(capture: Capture, head: string): Promise<void> {
  const { git, status } = capture
  const inLfs = await git.withEnv({ GIT_LITERAL_PATHSPECS: '0' }).entries(['ls-files', '-z', ':(attr:filter=lfs)'])
  if (inLfs.length === 0) return
  const log = ['log', '--format=', '--name-only', '--no-renames', '--no-show-signature', '--root', '-z']
  const unpushed = new Set(await git.entries([...log, head, '--not', '--remotes']))
  for (const path of inLfs.filter(
    (one) => unpushed.has(one) && !status?.dirty.has(one) && readTreeFile(git.root, one),
  )) {
    await capture.add(path, { index: 'head', untracked: false, repository: false })
  }
}

async function captureHistory(capture: Capture, { bodies, previous }: WorkRequest): Promise<TreeWork['git']> {
  const { git, status } = capture
  if (!status) return null
  const { head, branch } = status
  const { branch: rebased, ...operation } = readOperation(git) ?? { name: undefined }
  if (!head) return { head, branch, bases: [], unpushed: 0 }
  // During a rebase, the commits that are yet to be replayed are only on the branch.
  const branches = rebased && operation.name ? [{ name: rebased, commit: operation.commit }] : []
  const history = await packUnpushed(git, [head, ...branches.map(({ commit }) => commit)], bodies, previous)
  if (!history) capture.omit('(unpushed commits)', 'large')
  else if (history.unpushed > 0) await addUnpushedLfs(capture, head)
  capture.sources.unshift(...(history?.packs ?? []))
  return {
    head,
    branch,
    bases: history?.bases ?? [head],
    unpushed: history?.unpushed ?? 0,
    branches: history && branches.length > 0 ? branches : undefined,
    operation: operation.name && operation,
  }
}

async function captureTree(machine: Machine, request: WorkRequest): Promise<CapturedWork> {
  const capture = await captureChanges(machine, request)
  const git = await captureHistory(capture, request)
  const folder = pathWithin(capture.git.root, realPath(request.cwd)) ?? ''
  const { changes, omitted, sources } = capture
  return { git, folder: staysInside(folder) ? folder : '', changes, omitted, sources }
}

/** The other worktrees of the project in which the session edited files, and its edits that are in none. */
function editedElsewhere(machine: Machine, { cwd, edited }: WorkRequest): { worktrees: string[]; outside: string[] } {
  const own = locateFolder(machine, cwd)
  const folders = privateFolders(machine)
  const worktrees = new Set<string>()
  const outside: string[] = []
  for (const [folder, files] of Map.groupBy(new Set(edited.map((path) => resolveEdited(cwd, path))), dirname)) {
    const { root, worktree } = locateFolder(machine, folder)
    const holds = (other: string): boolean => pathWithin(other, folder) !== undefined
    if (root === own.root && worktree !== own.worktree && isCheckout(machine, worktree)) worktrees.add(worktree)
    else if (!holds(own.worktree) && !folders.some(holds)) outside.push(...files.filter(existsSync))
  }
  return { worktrees: [...worktrees], outside }
}

/** A session's changed files and unpushed commits, in its folder and in the project's other worktrees. */
export async function captureWork(machine: Machine, request: WorkRequest): Promise<CapturedWork> {
  const work = await captureTree(machine, request)
  const { worktrees, outside } = editedElsewhere(machine, request)
  for (const path of outside.slice(0, 100)) work.omitted.push({ path, why: 'unreadable', note: 'outside the project' })
  const edited = request.edited.map((path) => resolveEdited(request.cwd, path))
  const earlier = request.previous ? siblingsOf(request.previous) : []
  for (const root of worktrees) {
    const previous = earlier.find(({ manifest }) => manifest.cwd === root)
    const { sources, ...sibling } = await captureTree(machine, { ...request, cwd: root, edited, previous })
    if (!hasWork(sibling) && sibling.omitted.length === 0) continue
    if (work.sources.length + sources.length > limits.files - 5000) {
      work.omitted.push({ path: root, why: 'too-many' })
      continue
    }
    const inner = pathWithin(locateFolder(machine, request.cwd).worktree, root)
    work.omitted = work.omitted.filter(({ path }) => path !== inner)
    work.siblings = [...(work.siblings ?? []), { ...sibling, root }]
    for (const source of sources)
      work.sources.push({ ...source, role: 'work', path: siblingPrefix(root) + source.path })
  }
  return work
}
