import { accessSync, constants, readdirSync, readFileSync, readlinkSync, type Stats, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { agents } from '../../agents/index.ts'
import { listProfiles } from '../../agents/profiles.ts'
import { Git } from '../../git/git.ts'
import { staysInside } from '../../git/paths.ts'
import { type Dirty, type GitStatus, inConflict, isWorkingTree, readStatus } from '../../git/status.ts'
import { foldersAbove, hashIn, modeOnDisk, statIn } from '../../git/tree.ts'
import { codeOf } from '../../system/errors.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import { dataFolder, homeFolder, type Machine } from '../../system/machine.ts'
import { isSecretFile } from '../../system/secrets/scan.ts'
import { locateFolder } from '../../system/worktree.ts'
import type { Change, Omission } from '../manifest.ts'
import { type Bodies, type Body, bufferBody, type Source, sourceOf } from '../sources.ts'
import { findEncrypted } from './encrypted.ts'
import { findConverted } from './line-ends.ts'
import type { ReceivedFile } from './received.ts'
import { dropBulk, nameIgnored } from './untracked.ts'

const maxUntrackedBytes = 10 * 2 ** 20
const maxTrackedBytes = 256 * 2 ** 20
const room = { files: 20_000, bytes: 2 ** 30 }
const loose: Dirty = { index: 'head', untracked: true, repository: false }

export interface CaptureRequest {
  cwd: string
  /** The files that the session wrote, which are all that is taken outside git. */
  written: string[]
  received?: ReceivedFile[]
  /** Takes the folder as a plain one, since git cannot read it. */
  withoutGit?: boolean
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
    const stages = inConflict(entry) ? entry?.stages : undefined
    const { mode = 0o644 } = (file === 'file' || file === 'executable' ? statIn(this.git.root, path) : undefined) ?? {}
    const permissions = mode & 0o004 ? undefined : mode & 0o777
    this.changes.push({ path, file, index: dirty.index, flags, stages, permissions })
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

/** A path from the session's folder, made absolute, with the links among its folders resolved. */
export function resolveEdited(cwd: string, path: string): string {
  const file = resolve(cwd, path)
  return join(realPath(dirname(file)), basename(file))
}

/** Paths from the session's folder, given from the top of the working tree instead. Those outside it are dropped. */
export const pathsInTree = (root: string, cwd: string, paths: string[]): string[] =>
  paths.flatMap((path) => pathWithin(root, resolveEdited(cwd, path)) || [])

/** The ignored paths that are not carried. Those of the session's `own` are added to `dirty`. */
function takeOwnIgnored(root: string, ignored: string[], own: string[], dirty: Map<string, Dirty>): string[] {
  const all = new Set(ignored)
  for (const path of own) {
    const isIgnored = foldersAbove(`${path}/`).some((one) => all.has(one))
    if (isIgnored && !dirty.has(path) && statIn(root, path)?.isDirectory() === false) dirty.set(path, loose)
  }
  const partly = new Set([...dirty.keys()].flatMap(foldersAbove))
  const isTaken = (path: string): boolean =>
    dirty.has(path) || (partly.has(path) && readdirSync(join(root, path)).every((name) => isTaken(`${path}/${name}`)))
  return ignored.filter((path) => !isTaken(path))
}

/** A folder's changed files. Git's index, stash, branches and objects, and the files, stay as they are. */
export async function captureChanges(machine: Machine, request: CaptureRequest): Promise<Capture> {
  const { cwd, written, received = [], withoutGit, bodies } = request
  const top = new Git(machine, locateFolder(machine, cwd).worktree)
  const folders = privateFolders(machine)
  const status = !withoutGit && !folders.includes(top.root) && isWorkingTree(top) ? await readStatus(top) : undefined
  const git = status ? top : new Git(machine, realPath(cwd))
  const { root } = git
  const capture = new Capture(git, status, bodies)
  const own = new Set(pathsInTree(root, cwd, written))
  const dirty = new Map(status?.dirty ?? [...own].map((path) => [path, loose]))
  const arrived = received.flatMap(({ path, heldBack }) => (heldBack ? [] : path))
  const ignored = takeOwnIgnored(root, status?.ignored ?? [], [...own, ...arrived], dirty)
  for (const { path, why } of nameIgnored(ignored)) capture.omit(path, why)
  for (const { path, hash, heldBack } of received) {
    if (!heldBack || dirty.get(path)?.index !== 'head' || hash !== (await hashIn(root, path))) continue
    dirty.delete(path)
    capture.omit(path, 'held-back')
  }
  // An agent may keep worktrees of real projects inside its own folder.
  const barred = folders.filter((folder) => !status || pathWithin(root, folder) !== undefined)
  for (const path of barred.length > 0 ? dirty.keys() : []) {
    const folder = barred.find((one) => pathWithin(one, join(root, path)) !== undefined)
    if (folder) dirty.delete(path)
    if (folder && folder !== folders[0]) capture.omit(pathWithin(root, folder) || folder, 'agent')
  }
  for (const { path, why, note } of status ? dropBulk(git, dirty, own) : []) capture.omit(path, why, note)
  // What matters most comes first, in case room runs out.
  const rank = ([path, { untracked }]: [string, Dirty]): number =>
    own.has(path) || !untracked ? 0 : path.split('/').length
  for (const [path, state] of [...dirty].sort((a, b) => rank(a) - rank(b))) await capture.add(path, state)
  const paths = status ? capture.changes.map(({ path }) => path) : []
  const [converted, encrypted] = await Promise.all([findConverted(git, paths), findEncrypted(git, paths)])
  for (const change of capture.changes) {
    if (converted.has(change.path)) change.crlf = true
    if (change.file && change.file !== 'omitted') change.encrypted = encrypted.get(change.path)
  }
  return capture
}
