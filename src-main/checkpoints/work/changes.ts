import { accessSync, constants, readFileSync, readlinkSync, type Stats, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { agents } from '../../agents/index.ts'
import { listProfiles } from '../../agents/profiles.ts'
import { Git } from '../../git/git.ts'
import { staysInside } from '../../git/paths.ts'
import { type Dirty, type GitStatus, inConflict, readStatus } from '../../git/status.ts'
import { modeOnDisk, statIn } from '../../git/tree.ts'
import { codeOf } from '../../system/errors.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import { dataFolder, homeFolder, type Machine } from '../../system/machine.ts'
import { isSecretFile } from '../../system/secrets/scan.ts'
import { isCheckout, locateFolder } from '../../system/worktree.ts'
import type { Change, Omission } from '../manifest.ts'
import { type Bodies, type Body, bufferBody, type Source, sourceOf } from '../sources.ts'
import { findConverted } from './line-ends.ts'
import { dropBulk } from './untracked.ts'

const maxUntrackedBytes = 10 * 2 ** 20
const maxTrackedBytes = 256 * 2 ** 20
const room = { files: 20_000, bytes: 2 ** 30 }

export interface CaptureRequest {
  cwd: string
  /** The files that the session edited, which are all that is taken outside git. */
  edited: string[]
  bodies: Bodies
}

function holdsPrivateKey(file: string, stats: Stats): boolean {
  const key = /^\W{0,4}-----BEGIN [A-Z ]*PRIVATE KEY|"private_key": ?"-----BEGIN/
  return stats.isFile() && stats.size < 16_384 && key.test(readFileSync(file, 'latin1'))
}

/** Why a file that exists stays out of a checkpoint, if it does. */
export function findOmissionReason(
  root: string,
  path: string,
  stats: Stats,
  untracked: boolean,
): Omission['why'] | undefined {
  if (untracked && isSecretFile(path)) return 'secret'
  if (stats.size > (untracked ? maxUntrackedBytes : maxTrackedBytes)) return 'large'
  try {
    if (stats.isFile()) accessSync(join(root, path), constants.R_OK)
    return untracked && holdsPrivateKey(join(root, path), stats) ? 'secret' : undefined
  } catch {
    return 'unreadable'
  }
}

/** Where agents and Baton keep their sessions, settings and sign-ins. Nothing in them is work. */
export function privateFolders(machine: Machine): string[] {
  const inHome = Object.values(agents).flatMap(({ settingsPaths }) =>
    settingsPaths.map((path) => join(realPath(homeFolder(machine)), path)),
  )
  return [...[dataFolder(machine), ...listProfiles(machine).map(({ folder }) => folder)].map(realPath), ...inHome]
}

/** The changed files of one working tree, as they are gathered. */
export class Capture {
  readonly git: Git
  readonly status: GitStatus | undefined
  readonly changes: Change[] = []
  readonly sources: Source[] = []
  readonly #omitted = new Map<string, Omission>()
  readonly #bodies: Bodies
  /** A disk that has no executable bit shows it on every file. */
  readonly #hasModes: boolean
  #bytes = 0

  constructor(git: Git, status: GitStatus | undefined, bodies: Bodies) {
    this.git = git
    this.status = status
    this.#bodies = bodies
    this.#hasModes = !status || !(statSync(git.pathOf('HEAD')).mode & 0o100)
  }

  get omitted(): Omission[] {
    return [...this.#omitted.values()].slice(0, room.files)
  }

  omit(path: string, why: Omission['why'], note?: string): void {
    this.#omitted.set(path, { path, why, note })
  }

  async add(path: string, dirty: Dirty): Promise<void> {
    if (dirty.repository) return this.omit(path, 'repository')
    // U+FFFD stands for a byte of a name that is not UTF-8.
    if (!staysInside(path) || path.includes('\ufffd')) return this.omit(path, 'unreadable')
    if (this.sources.length + this.changes.length >= 2 * room.files || this.#bytes > room.bytes) {
      return this.omit(path.split('/')[0] as string, 'too-many')
    }
    const entry = this.status?.index.get(path)
    const readStaged = (): Promise<Body> =>
      this.#bodies.stream(this.git.stream(['cat-file', 'blob', `${dirty.object}`]))
    // Outside a sparse checkout's folders, a staged file is only in the index.
    if (entry?.flags.includes('skip-worktree') && dirty.mode && !statIn(this.git.root, path)) {
      this.sources.push(sourceOf('work', path, await readStaged()))
      this.changes.push({ path, file: dirty.mode, index: 'as-file' })
      return
    }
    const file = this.#addFile(path, dirty, entry?.flags ?? [])
    if (file === 'omitted' && dirty.index !== 'removed') return
    if (!['head', 'as-file', 'removed'].includes(dirty.index)) {
      this.sources.push(sourceOf('staged', path, await readStaged()))
    }
    const flags = entry?.flags.length ? entry.flags : undefined
    this.changes.push({ path, file, index: dirty.index, flags, stages: inConflict(entry) ? entry?.stages : undefined })
  }

  #addFile(path: string, dirty: Dirty, flags: string[]): Change['file'] {
    const { root } = this.git
    const stats = statIn(root, path)
    const mode = stats && modeOnDisk(stats)
    if (!stats || !mode) return null
    const ignored = dirty.index === 'removed' && !dirty.untracked && flags.length === 0
    // People hide their edits to a tracked file from git to keep a password in it.
    const hidden = flags.some((flag) => flag !== 'intent-to-add') && isSecretFile(path)
    const why = ignored ? 'ignored' : hidden ? 'secret' : findOmissionReason(root, path, stats, dirty.untracked)
    if (why) {
      this.omit(path, why)
      return 'omitted'
    }
    try {
      const file = join(root, path)
      const body = mode === 'link' ? bufferBody(readlinkSync(file, 'buffer')) : this.#bodies.file(file)
      this.sources.push(sourceOf('work', path, body))
      this.#bytes += body.bytes
      return dirty.mode ?? (mode === 'executable' && !this.#hasModes ? 'file' : mode)
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return null
      throw error
    }
  }
}

/** A path as a brief gives it, with the links among its folders resolved. */
export function resolveEdited(cwd: string, path: string): string {
  const file = resolve(cwd, path)
  return join(realPath(dirname(file)), basename(file))
}

/** Paths as a brief gives them, from the top of the working tree instead. Those outside it are dropped. */
export const pathsInTree = (root: string, cwd: string, paths: string[]): string[] =>
  paths.flatMap((path) => pathWithin(root, resolveEdited(cwd, path)) || [])

/** A folder's changed files. Git's index, stash, branches and objects, and the files, stay as they are. */
export async function captureChanges(machine: Machine, { cwd, edited, bodies }: CaptureRequest): Promise<Capture> {
  const root = locateFolder(machine, cwd).worktree
  const git = new Git(machine, root)
  const folders = privateFolders(machine)
  const status = isCheckout(machine, root) && !folders.includes(root) ? await readStatus(git) : undefined
  const capture = new Capture(git, status, bodies)
  const own = new Set(pathsInTree(root, cwd, edited))
  const loose: Dirty = { index: 'head', untracked: true, repository: false }
  const dirty = new Map(status?.dirty ?? [...own].map((path) => [path, loose]))
  // An agent may keep worktrees of real projects inside its own folder.
  const barred = folders.filter((folder) => !status || pathWithin(root, folder) !== undefined)
  for (const path of barred.length > 0 ? dirty.keys() : []) {
    const folder = barred.find((one) => pathWithin(one, join(root, path)) !== undefined)
    if (folder) dirty.delete(path)
    if (folder && folder !== folders[0])
      capture.omit(pathWithin(root, folder) || folder, 'secret', "an agent's own folder")
  }
  for (const { path, why, note } of status ? dropBulk(git, dirty, own) : []) capture.omit(path, why, note)
  // What matters most comes first, in case room runs out.
  const rank = ([path, { untracked }]: [string, Dirty]): number =>
    own.has(path) || !untracked ? 0 : path.split('/').length
  for (const [path, state] of [...dirty].sort((a, b) => rank(a) - rank(b))) await capture.add(path, state)
  const converted = await findConverted(git, status ? capture.changes.map(({ path }) => path) : [])
  for (const change of capture.changes) if (converted.has(change.path)) change.crlf = true
  return capture
}
