import type { Gathered } from '../checkpoints/gather.ts'
import { isPack, isSessionFile } from '../checkpoints/manifest.ts'
import type { Source } from '../checkpoints/sources.ts'
import { hashOf } from '../system/streams.ts'

/** What has changed in a session since it was sent. */
export interface Changes {
  conversation: boolean
  /** Paths of its uncommitted work, and `git` for a commit, branch or stash. */
  work: string[]
}

async function isSame(before: Source | undefined, now: Source | undefined, hash: string | undefined): Promise<boolean> {
  if (!before || !now || before.bytes !== now.bytes) return false
  if (now.log || (now.stamp && now.stamp === before.stamp)) return true
  return hash === (await hashOf(now.read()))
}

/** Git's part of the work, and each path's state, which also shows a deletion or a new mode. */
function statesOf({ manifest: { work } }: Gathered): Map<string, string> {
  const trees = work ? [work, ...(work.siblings ?? [])] : []
  return new Map([
    ['git', JSON.stringify(trees.map(({ git }) => git))],
    ...trees.flatMap(({ changes }) => changes.map((change) => [change.path, JSON.stringify(change)] as const)),
  ])
}

/** `hashes` are those of the files that were sent. Baton's own documents and git's packs follow from the rest. */
export async function findChanges(sent: Gathered, hashes: Map<string, string>, now: Gathered): Promise<Changes> {
  const sourcesOf = ({ sources }: Gathered) => new Map(sources.map((source) => [source.path, source]))
  const [before, after] = [sourcesOf(sent), sourcesOf(now)]
  const changed: Source[] = []
  for (const [path, source] of new Map([...before, ...after])) {
    const isDerived = source.role === 'document' || isPack(source)
    if (!isDerived && !(await isSame(before.get(path), after.get(path), hashes.get(path)))) changed.push(source)
  }
  const [was, is] = [statesOf(sent), statesOf(now)]
  const paths = [
    ...[...was.keys(), ...is.keys()].filter((path) => was.get(path) !== is.get(path)),
    ...changed
      .filter((source) => !isSessionFile(source))
      .map(({ path }) => path.replace(/^(sibling\/\w+\/)?\w+\//, '')),
  ]
  // Memory belongs to the project, so any session may have written it.
  const conversation = changed.some((source) => isSessionFile(source) && source.role !== 'memory')
  return { conversation, work: [...new Set(paths)] }
}
