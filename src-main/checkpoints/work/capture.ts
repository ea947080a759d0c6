import { accessSync, constants, readFileSync, readlinkSync, type Stats } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { codeOf } from '../../system/errors.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import { dataFolder, type Machine } from '../../system/machine.ts'
import { Git } from '../../system/repository.ts'
import { isSecretFile } from '../../system/secret-scan.ts'
import { isCheckout, placeOf } from '../../system/worktree.ts'
import type { Change, Work } from '../manifest.ts'
import { staysInside } from '../paths.ts'
import type { Snapshot } from '../snapshot.ts'
import { type Bodies, bufferBody, type Source, sourceOf } from '../sources.ts'
import { packUnpushed } from './commits.ts'
import { type Dirty, type Status, statusOf } from './status.ts'
import { modeOnDisk, statIn } from './tree.ts'

const maxUntrackedBytes = 10 * 2 ** 20
const maxTrackedBytes = 256 * 2 ** 20
/** Past these lies a folder that should have been ignored, such as a build's output. */
const room = { files: 20_000, bytes: 2 ** 30 }

type Why = Work['omitted'][number]['why']
export type CapturedWork = Omit<Work, 'supersedes'> & { sources: Source[] }

export interface CaptureRequest {
  cwd: string
  /** The files that the session edited, which are all that is taken outside git. */
  edited: string[]
  bodies: Bodies
  previous?: Snapshot
}

function holdsPrivateKey(file: string, stats: Stats): boolean {
  const key = /^\W{0,4}-----BEGIN [A-Z ]*PRIVATE KEY|"private_key": ?"-----BEGIN/
  return stats.isFile() && stats.size < 16_384 && key.test(readFileSync(file, 'latin1'))
}

/** Why a file that exists stays out of a checkpoint, if it does. */
export function whyOmitted(root: string, path: string, stats: Stats, untracked: boolean): Why | undefined {
  if (untracked && isSecretFile(path)) return 'secret'
  if (stats.size > (untracked ? maxUntrackedBytes : maxTrackedBytes)) return 'large'
  try {
    if (stats.isFile()) accessSync(join(root, path), constants.R_OK)
    return untracked && holdsPrivateKey(join(root, path), stats) ? 'secret' : undefined
  } catch {
    return 'unreadable'
  }
}

class Capture {
  readonly changes: Change[] = []
  readonly #omitted = new Map<string, Why>()
  readonly sources: Source[] = []
  readonly #git: Git
  readonly #bodies: Bodies
  #bytes = 0

  constructor(git: Git, bodies: Bodies) {
    this.#git = git
    this.#bodies = bodies
  }

  get omitted(): Work['omitted'] {
    return [...this.#omitted].map(([path, why]) => ({ path, why }))
  }

  omit(path: string, why: Why): void {
    this.#omitted.set(path, why)
  }

  async add(path: string, dirty: Dirty): Promise<void> {
    if (dirty.repository) return this.omit(path, 'repository')
    // U+FFFD stands for a byte of a name that is not UTF-8.
    if (!staysInside(path) || path.includes('\ufffd')) return this.omit(path, 'unreadable')
    if (this.sources.length + this.changes.length >= 2 * room.files || this.#bytes > room.bytes) {
      return this.omit(path.split('/')[0] as string, 'too-many')
    }
    const file = this.#addFile(path, dirty)
    if (file === 'omitted' && dirty.index !== 'removed') return
    if (dirty.object && !['head', 'as-file', 'removed'].includes(dirty.index)) {
      const staged = await this.#bodies.stream(this.#git.stream(['cat-file', 'blob', dirty.object]))
      this.sources.push(sourceOf('staged', path, staged))
    }
    this.changes.push({ path, file, index: dirty.index })
  }

  #addFile(path: string, dirty: Dirty): Change['file'] {
    const { root } = this.#git
    const stats = statIn(root, path)
    const mode = stats && modeOnDisk(stats)
    if (!stats || !mode) return null
    const ignored = dirty.index === 'removed' && !dirty.untracked
    const why = ignored ? 'ignored' : whyOmitted(root, path, stats, dirty.untracked)
    if (why) {
      this.omit(path, why)
      return 'omitted'
    }
    try {
      const file = join(root, path)
      const body = mode === 'link' ? bufferBody(readlinkSync(file, 'buffer')) : this.#bodies.file(file)
      this.sources.push(sourceOf('work', path, body))
      this.#bytes += body.bytes
      return dirty.mode ?? mode
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return null
      throw error
    }
  }
}

/** Paths as a brief gives them, from the top of the working tree instead. Those outside it are dropped. */
export function pathsInTree(root: string, cwd: string, paths: string[]): string[] {
  const inTree = (file: string): string | undefined => pathWithin(root, join(realPath(dirname(file)), basename(file)))
  return paths.flatMap((path) => inTree(resolve(cwd, path)) || [])
}

/** A folder's changed files. Git's index, stash, branches and objects, and the files, stay as they are. */
export async function captureChanges(
  machine: Machine,
  { cwd, edited, bodies }: CaptureRequest,
): Promise<{ git: Git; status?: Status; capture: Capture }> {
  const root = placeOf(machine, cwd).worktree
  const git = new Git(machine, root)
  const status = isCheckout(machine, root) ? await statusOf(git) : undefined
  const loose: Dirty = { index: 'head', untracked: true, repository: false }
  const own = new Set(pathsInTree(root, cwd, edited))
  const dirty = [...(status?.dirty ?? new Map([...own].map((path) => [path, loose])))]
  const data = pathWithin(root, realPath(dataFolder(machine)))
  const capture = new Capture(git, bodies)
  // What matters most comes first, in case room runs out.
  const rank = ([path, { untracked }]: [string, Dirty]): number => (own.has(path) || !untracked ? 0 : 1)
  for (const [path, state] of dirty.sort((a, b) => rank(a) - rank(b))) {
    if (!data || !path.startsWith(`${data}/`)) await capture.add(path, state)
  }
  return { git, status, capture }
}

/** A folder's changed files and unpushed commits. */
export async function captureWork(machine: Machine, request: CaptureRequest): Promise<CapturedWork> {
  const { git, status, capture } = await captureChanges(machine, request)
  const head = status?.head ?? null
  const none = { bases: head ? [head] : [], unpushed: 0, packs: [] }
  const history = head ? await packUnpushed(git, head, request.bodies, request.previous) : none
  if (!history) capture.omit('(unpushed commits)', 'large')
  const { bases, unpushed, packs } = history ?? none
  const folder = pathWithin(git.root, realPath(request.cwd)) ?? ''
  return {
    git: status ? { head, branch: status.branch, bases, unpushed } : null,
    folder: staysInside(folder) ? folder : '',
    changes: capture.changes,
    omitted: capture.omitted.slice(0, room.files),
    sources: [...packs, ...capture.sources],
  }
}
