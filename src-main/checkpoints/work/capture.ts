import { isAbsolute } from 'node:path'
import { staysInside } from '../../git/paths.ts'
import { readOperation } from '../../git/status.ts'
import { readTreeFile, statIn } from '../../git/tree.ts'
import { codeOf, messageOf } from '../../system/errors.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import { clip } from '../../system/text.ts'
import { locateFolder } from '../../system/worktree.ts'
import { hasWork, limits, siblingPrefix, type TreeWork, type Work } from '../manifest.ts'
import type { Snapshot } from '../snapshot.ts'
import type { Source } from '../sources.ts'
import { type Capture, type CaptureRequest, captureChanges, pathsInTree, resolveEdited } from './changes.ts'
import { packUnpushed, tipsOf } from './commits.ts'
import type { Evidence } from './evidence.ts'
import { branchesOfOperation, findOwnRefs } from './refs.ts'
import { siblingsOf } from './siblings.ts'
import { findOtherTrees } from './trees.ts'

export type CapturedWork = Omit<Work, 'supersedes'> & {
  sources: Source[]
  /** Why git could not read the folder, which was then taken as a plain one. */
  failure?: string
}

export interface WorkRequest extends Pick<CaptureRequest, 'cwd' | 'received' | 'bodies'> {
  evidence: Evidence
  previous?: Snapshot
}

interface TreeRequest extends WorkRequest, CaptureRequest {
  /** Set for the one tree of a repository that carries its stash and branches: all of the session's trees. */
  trees?: string[]
}

const mostTouched = 5000

/** A commit holds only a pointer to a file in Git LFS, and the server lacks the file until the commit is pushed. */
async function addUnpushedLfs(capture: Capture, head: string, tips: string[]): Promise<void> {
  const { git, status } = capture
  if (!git.ask('config', 'filter.lfs.clean') && !git.ask('config', 'filter.lfs.process')) return
  const log = [
    'log',
    '--format=',
    '--name-only',
    '--diff-filter=d',
    '--no-renames',
    '--no-show-signature',
    '--root',
    '-z',
  ]
  const versions = (commits: string[]): Promise<string[]> =>
    git
      .withEnv({ GIT_LITERAL_PATHSPECS: '0' })
      .entries([...log, ...commits, '--not', '--remotes', '--', ':(attr:filter=lfs)'])
  const onHead = new Set(await versions([head]))
  for (const [path, all] of Map.groupBy(await versions(tips), String)) {
    const isOnDisk = onHead.has(path) && !status?.dirty.has(path) && readTreeFile(git.root, path)
    if (isOnDisk) await capture.add(path, { index: 'head', untracked: false, repository: false })
    if (!isOnDisk || all.length > 1) capture.omit(`other versions of ${path}`, 'lfs')
  }
}

async function captureHistory(capture: Capture, request: TreeRequest): Promise<TreeWork['git']> {
  const { git, status } = capture
  const { cwd, written, received = [], evidence, trees, bodies, previous } = request
  if (!status) return null
  const { head, branch } = status
  if (!head) return { head, branch, bases: [], unpushed: 0 }
  const operation = readOperation(git)
  const paths = new Set([...pathsInTree(git.root, cwd, written), ...received.map(({ path }) => path)])
  const own = trees && (await findOwnRefs(git, head, evidence, { paths, trees }))
  const byName = new Map(
    [...(own?.branches ?? []), ...branchesOfOperation(git, operation)].map((one) => [one.name, one]),
  )
  const refs = {
    head,
    branches: byName.size > 0 ? [...byName.values()] : undefined,
    stashes: own?.stashes.length ? own.stashes : undefined,
  }
  for (const { path, why } of own?.omitted ?? []) if (!byName.has(path.replace('branch ', ''))) capture.omit(path, why)
  const whole = await packUnpushed(git, refs, bodies, previous)
  const history = whole ?? (tipsOf(refs).length > 1 ? await packUnpushed(git, { head }, bodies, previous) : undefined)
  if (!whole) capture.omit(history ? '(other branches and the stash)' : '(unpushed commits)', 'large')
  if (history?.packs.length) await addUnpushedLfs(capture, head, whole ? tipsOf(refs) : [head])
  capture.sources.unshift(...(history?.packs ?? []))
  return {
    ...(whole && refs),
    head,
    branch,
    bases: history?.bases ?? [head],
    unpushed: history?.unpushed ?? 0,
    operation,
  }
}

/** The last change to each path that is known to be meant: by the session, a program that it ran, or an edit in place. */
function listTouched(
  { git: { root }, changes }: Capture,
  { evidence: { touched, findRunAt }, received = [] }: TreeRequest,
): TreeWork['touched'] {
  const last = new Map<string, NonNullable<TreeWork['touched']>[number]>()
  for (const { path, arrivedAt } of received) {
    const { birthtimeMs = 0, mtimeMs = 0 } = (arrivedAt !== undefined && statIn(root, path)) || {}
    // Git makes a file anew whenever it reverts one, so a file as old as its arrival was edited with the work in sight.
    if (arrivedAt && birthtimeMs > 0 && birthtimeMs <= arrivedAt && mtimeMs > arrivedAt)
      last.set(path, { path, at: mtimeMs })
  }
  for (const { path } of changes) {
    const at = findRunAt(Math.floor(statIn(root, path)?.mtimeMs ?? 0))
    if (at !== undefined) last.set(path, { path, at })
  }
  for (const { file, ...touch } of touched.slice(-mostTouched)) {
    const path = isAbsolute(file) && pathWithin(root, resolveEdited(root, file))
    // `git restore FOLDER` leaves untracked files, so a folder that is still there shows nothing of those in it.
    if (!path || !staysInside(path) || statIn(root, path)?.isDirectory()) continue
    if (touch.at >= (last.get(path)?.at ?? 0)) last.set(path, { path, ...touch })
  }
  return last.size > 0 ? [...last.values()] : undefined
}

async function captureTree(machine: Machine, request: TreeRequest): Promise<CapturedWork> {
  const capture = await captureChanges(machine, request)
  const git = await captureHistory(capture, request)
  const folder = pathWithin(capture.git.root, realPath(request.cwd)) ?? ''
  const { changes, omitted, sources } = capture
  const touched = listTouched(capture, request)
  return { git, folder: staysInside(folder) ? folder : '', changes, omitted, touched, sources }
}

/** Where git cannot read a tree, the files that the session wrote there are still kept. */
async function captureTreeAnyway(machine: Machine, request: TreeRequest): Promise<CapturedWork> {
  try {
    return await captureTree(machine, request)
  } catch (error) {
    if (codeOf(error) !== 'git-failed') throw error
    const isLinked = statIn(locateFolder(machine, request.cwd).worktree, '.git')?.isFile()
    const remedy = isLinked ? ` If the project moved, run \`git worktree repair ${request.cwd}\` in it.` : ''
    const failure = clip(messageOf(error), 500) + remedy
    const work = await captureTree(machine, { ...request, withoutGit: true })
    const note = `all but the files that the session wrote, because ${failure}`
    return { ...work, omitted: [{ path: request.cwd, why: 'unreadable', note }, ...work.omitted], failure }
  }
}

/** A session's changed files, unpushed commits and stash, in its folder and in the other trees that it worked in. */
export async function captureWork(machine: Machine, request: WorkRequest): Promise<CapturedWork> {
  const { cwd, evidence, received = [] } = request
  const { worktree } = locateFolder(machine, cwd)
  const { trees, omitted } = findOtherTrees(machine, cwd, evidence, received)
  const roots = [worktree, ...trees.map(({ root }) => root)]
  const written = evidence.written.map((path) => resolveEdited(cwd, path))
  const inOwn = written.filter(
    (file) => !trees.some(({ root }) => pathWithin(worktree, root) && pathWithin(root, file)),
  )
  const work = await captureTreeAnyway(machine, { ...request, written: inOwn, trees: roots })
  work.omitted.push(...omitted)
  const earlier = request.previous ? siblingsOf(request.previous) : []
  for (const { root, inside } of trees) {
    const previous = earlier.find(({ manifest }) => manifest.cwd === root)
    const repository = locateFolder(machine, root).root
    const isFirst = roots.find((one) => locateFolder(machine, one).root === repository) === root
    const wanted = { ...request, cwd: root, written, previous, trees: isFirst ? roots : undefined }
    const { sources, failure: _, ...sibling } = await captureTreeAnyway(machine, wanted)
    if (!hasWork(sibling)) {
      work.omitted.push(...sibling.omitted.map((one) => ({ ...one, path: `${root}/${one.path}` })))
      continue
    }
    if (work.sources.length + sources.length > limits.files - 5000) {
      work.omitted.push({ path: root, why: 'too-many' })
      continue
    }
    work.omitted = work.omitted.filter(({ path }) => path !== pathWithin(worktree, root))
    work.siblings = [...(work.siblings ?? []), { ...sibling, root, inside }]
    for (const source of sources)
      work.sources.push({ ...source, role: 'sibling', path: siblingPrefix(root) + source.path })
  }
  return work
}
