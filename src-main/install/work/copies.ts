// Judges the uncommitted files here that once travelled with the session: may arriving work take their place?
import { buffer } from 'node:stream/consumers'
import type { Work } from '../../checkpoints/manifest.ts'
import { gitModes } from '../../git/status.ts'
import { foldersAbove, hashIn, readTreeFile, statIn } from '../../git/tree.ts'
import { type Bytes, hashOf, streamOf } from '../../system/streams.ts'
import type { Goal, WorkTarget } from './target.ts'

type Copies = WorkTarget['received']

const maxComparedBytes = 10 * 2 ** 20

function readStaged({ git, dirty }: WorkTarget, path: string): Bytes | undefined {
  const { index = 'head', object } = dirty.get(path) ?? {}
  return index in gitModes ? git.stream(['cat-file', 'blob', `${object}`]) : undefined
}

/** Whether the file, and what is staged of it, are among `copies`. */
async function isAmong(target: WorkTarget, path: string, copies: Copies): Promise<boolean> {
  const hashes = copies.flatMap((copy) => (copy.path === path ? [copy.hash] : []))
  if (hashes.length === 0 || !hashes.includes(await hashIn(target.git.root, path))) return false
  const staged = readStaged(target, path)
  return !staged || hashes.includes(await hashOf(staged))
}

/** Whether the file is unchanged since it arrived or left with the session. */
export const isCarriedCopy = (target: WorkTarget, path: string): Promise<boolean> =>
  isAmong(target, path, [...target.work.supersedes, ...target.received])

export const isHeldBack = (target: WorkTarget, path: string): Promise<boolean> =>
  isAmong(
    target,
    path,
    target.received.filter(({ heldBack }) => heldBack),
  )

/** What the session did to the path, or to a folder above it, after the copy here travelled. */
async function listLaterTouches(
  { git, work, received }: WorkTarget,
  path: string,
): Promise<NonNullable<Work['touched']>> {
  const paths = foldersAbove(`${path}/`)
  const touches = (work.touched ?? []).filter((touch) => paths.includes(touch.path))
  if (touches.length === 0) return []
  const hash = await hashIn(git.root, path)
  const copies = [...work.supersedes, ...received].filter((copy) => copy.path === path && copy.hash === hash)
  // Earlier releases kept no time, so nothing is known to be later.
  return touches.filter((touch) => copies.every(({ at }) => at !== undefined && touch.at > at))
}

export const wasRemoved = async (target: WorkTarget, path: string): Promise<boolean> =>
  (await listLaterTouches(target, path)).some(({ removed }) => removed)

async function linesOf(...versions: (Bytes | undefined | false)[]): Promise<Set<string>> {
  const texts: string[] = []
  for (const bytes of versions) if (bytes) texts.push((await buffer(streamOf(bytes))).toString('latin1'))
  return new Set(texts.flatMap((text) => text.split(/\r?\n/)).filter(Boolean))
}

/** Whether every line that only the file here holds is in the arriving file, too. */
async function keepsEveryLine(target: WorkTarget, { path, file, index }: Goal): Promise<boolean> {
  const { git, snapshot, from, to } = target
  if ((statIn(git.root, path)?.size ?? 0) > maxComparedBytes) return false
  function readCommitted(tree: ReadonlyMap<string, string>): Bytes | undefined {
    const [mode, object = ''] = tree.get(path)?.split(' ') ?? []
    if (!mode || !Object.values(gitModes).includes(mode)) return undefined
    return git.stream(['cat-file', ...(mode === gitModes.link ? ['blob'] : ['--filters', `--path=${path}`]), object])
  }
  const here = await linesOf(readTreeFile(git.root, path)?.read(), readStaged(target, path))
  const arriving = await linesOf(
    file !== null && file in gitModes && snapshot.read(`work/${path}`),
    index in gitModes && snapshot.read(`staged/${path}`),
  )
  const missing = here.difference(arriving)
  // A filter that cannot produce the committed file leaves the question open.
  return (
    missing.size === 0 ||
    linesOf(readCommitted(from), readCommitted(to)).then(
      (lines) => missing.isSubsetOf(lines),
      () => false,
    )
  )
}

/**
 * Whether a carried copy may become `goal`. That takes evidence that the file was changed on purpose, unless nothing
 * is lost: the copy only arrived here and is still in its checkpoint, or the arriving file builds on it.
 */
export async function mayReplace(target: WorkTarget, goal: Goal): Promise<boolean> {
  const { path, file } = goal
  const touches = await listLaterTouches(target, path)
  if (touches.some((touch) => touch.removed || (file !== null && touch.path === path))) return true
  const leftFromHere = await isAmong(target, path, target.work.supersedes)
  return (!leftFromHere && (file !== null || !target.to.has(path))) || keepsEveryLine(target, goal)
}
