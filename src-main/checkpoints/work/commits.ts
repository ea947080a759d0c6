import { delimiter, join } from 'node:path'
import type { Git } from '../../git/git.ts'
import { Refusal } from '../../system/errors.ts'
import { makePrivateFolder } from '../../system/files.ts'
import type { Work } from '../manifest.ts'
import type { Snapshot } from '../snapshot.ts'
import { type Bodies, type Source, sourceOf } from '../sources.ts'

const maxPackBytes = 2 ** 30
const maxPacks = 64

export type History = Pick<NonNullable<Work['git']>, 'bases' | 'unpushed'> & { packs: Source[] }

const packsOf = ({ manifest }: Snapshot) => manifest.files.filter(({ role }) => role === 'commits')

/** The packs of an earlier checkpoint, where the commits since only add to them. */
function findPacksToKeep(
  git: Git,
  head: string,
  bases: string[],
  previous?: Snapshot,
): { packs: Source[]; upTo: string[] } {
  const before = previous?.manifest.work?.git
  const usable = previous && before?.head && before.bases.join() === bases.join() && git.isAncestor(before.head, head)
  if (!usable || (packsOf(previous).length >= maxPacks && before.head !== head)) return { packs: [], upTo: [] }
  const packs = packsOf(previous).map(({ role, path, bytes }) => ({
    role,
    path,
    bytes,
    carriedOver: true,
    read: () => previous.read(path),
  }))
  return { packs, upTo: [before.head as string] }
}

/** The commits of `heads` that no remote is known to have: without a remote, all. Undefined if they are too large. */
export async function packUnpushed(
  git: Git,
  heads: [string, ...string[]],
  bodies: Bodies,
  previous?: Snapshot,
): Promise<History | undefined> {
  const [head] = heads
  const listed = (await git.run(['rev-list', '--boundary', ...heads, '--not', '--remotes'])).split('\n').filter(Boolean)
  const boundary = listed.flatMap((line) => (line.startsWith('-') ? [line.slice(1)] : []))
  const unpushed = listed.length - boundary.length
  const bases = [...new Set([...boundary, ...heads.filter((one) => !listed.includes(one))])].sort()
  if (unpushed === 0) return { bases, unpushed, packs: [] }
  const { packs, upTo } = findPacksToKeep(git, head, bases, heads.length === 1 ? previous : undefined)
  if (upTo[0] === head) return { bases, unpushed, packs }
  const range = [...heads, '--not', ...bases, ...upTo]
  if (Number(git.ask('rev-list', '--objects', '--disk-usage', ...range)) > maxPackBytes) return undefined
  const pack = git.stream(['pack-objects', '--revs', '--stdout', '--quiet'], `${range.join('\n')}\n`)
  return { bases, unpushed, packs: [...packs, sourceOf('commits', `${head}.pack`, await bodies.stream(pack))] }
}

/** Adds a checkpoint's commits to the repository's objects. No branch moves. */
export async function unpackCommits(git: Git, snapshot: Snapshot): Promise<void> {
  const { head, branches = [] } = snapshot.manifest.work?.git ?? {}
  if (!head) return
  const tips = [head, ...branches.map(({ commit }) => commit)].map((commit) => `${commit}^{commit}`)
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
