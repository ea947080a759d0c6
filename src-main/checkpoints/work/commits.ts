import { delimiter, join } from 'node:path'
import type { Git } from '../../git/git.ts'
import { Refusal } from '../../system/errors.ts'
import { makePrivateFolder } from '../../system/files.ts'
import { sha256 } from '../../system/hash.ts'
import type { Work } from '../manifest.ts'
import type { Snapshot } from '../snapshot.ts'
import { type Bodies, type Source, sourceOf } from '../sources.ts'

const maxPackBytes = 2 ** 30
const maxPacks = 64

export type History = Pick<NonNullable<Work['git']>, 'bases' | 'unpushed'> & { packs: Source[] }

const packsOf = ({ manifest }: Snapshot) => manifest.files.filter(({ role }) => role === 'commits')

type Refs = Pick<NonNullable<Work['git']>, 'head' | 'branches' | 'stashes'>

/** The commits from which all that a checkpoint holds of history can be reached. */
export const tipsOf = ({ head, branches = [], stashes = [] }: Refs): string[] => [
  ...new Set([...(head ? [head] : []), ...[...branches, ...stashes].map(({ commit }) => commit)]),
]

/** The packs of an earlier checkpoint, where the commits since only add to them. */
function findPacksToKeep(
  tips: string[],
  unpushed: ReadonlySet<string>,
  bases: string[],
  previous?: Snapshot,
): { packs: Source[]; upTo: string[] } {
  const before = previous?.manifest.work?.git
  const upTo = before ? tipsOf(before) : []
  const usable =
    previous && before?.bases.join() === bases.join() && upTo.every((tip) => unpushed.has(tip) || bases.includes(tip))
  if (!usable || (packsOf(previous).length >= maxPacks && upTo.join() !== tips.join())) return { packs: [], upTo: [] }
  const packs = packsOf(previous).map(({ role, path, bytes }) => ({
    role,
    path,
    bytes,
    carriedOver: true,
    read: () => previous.read(path),
  }))
  return { packs, upTo }
}

/** The commits that no remote is known to have: without a remote, all. Undefined if they are too large. */
export async function packUnpushed(
  git: Git,
  refs: Refs,
  bodies: Bodies,
  previous?: Snapshot,
): Promise<History | undefined> {
  const tips = tipsOf(refs)
  const listed = (await git.run(['rev-list', '--boundary', ...tips, '--not', '--remotes'])).split('\n').filter(Boolean)
  const boundary = listed.flatMap((line) => (line.startsWith('-') ? [line.slice(1)] : []))
  const commits = new Set(listed.filter((line) => !line.startsWith('-')))
  const bases = [...new Set([...boundary, ...tips.filter((tip) => !commits.has(tip))])].sort()
  if (commits.size === 0) return { bases, unpushed: 0, packs: [] }
  // A stash is made of commits, but nobody counts it as any.
  const unpushed = refs.stashes
    ? Number(git.ask('rev-list', '--count', ...tipsOf({ ...refs, stashes: [] }), '--not', '--remotes'))
    : commits.size
  const { packs, upTo } = findPacksToKeep(tips, commits, bases, previous)
  const range = [...tips, '--not', ...bases, ...upTo]
  if (upTo.length > 0 && git.ask('rev-list', '--count', ...range) === '0') return { bases, unpushed, packs }
  if (Number(git.ask('rev-list', '--objects', '--disk-usage', ...range)) > maxPackBytes) return undefined
  const pack = git.stream(['pack-objects', '--revs', '--stdout', '--quiet'], `${range.join('\n')}\n`)
  const name = `${sha256(range.join()).slice(0, 40)}.pack`
  return { bases, unpushed, packs: [...packs, sourceOf('commits', name, await bodies.stream(pack))] }
}

/** Adds a checkpoint's commits to the repository's objects. No branch moves. */
export async function unpackCommits(git: Git, snapshot: Snapshot): Promise<void> {
  const refs = snapshot.manifest.work?.git
  if (!refs?.head) return
  const { head } = refs
  const tips = tipsOf(refs).map((commit) => `${commit}^{commit}`)
  const whole = (): boolean => git.ask('rev-list', '--objects', '--quiet', ...tips, '--not', '--all') !== undefined
  if (whole()) return
  for (const { path } of packsOf(snapshot)) await git.run(['index-pack', '--stdin'], snapshot.read(path))
  if (!whole()) throw new Refusal('missing-commit', `The checkpoint does not hold all of commit ${head.slice(0, 10)}.`)
}

/** The same repository, but new objects go to `scratch`, so that a preview leaves nothing behind. */
export function createQuarantine(git: Git, scratch: string): Git {
  const objects = git.pathOf('objects')
  makePrivateFolder(join(scratch, 'objects', 'pack'))
  return git.withEnv({
    GIT_OBJECT_DIRECTORY: join(scratch, 'objects'),
    GIT_ALTERNATE_OBJECT_DIRECTORIES: objects.includes(delimiter) ? JSON.stringify(objects) : objects,
  })
}
