import { existsSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import type { Baton } from '../catalog/baton.ts'
import { withGathered } from '../checkpoints/gather.ts'
import { resolveSessionIds } from '../checkpoints/listing.ts'
import { type Manifest, type ManifestFile, totalBytes } from '../checkpoints/manifest.ts'
import { findCheckpoint, getCheckpoint, listCheckpoints, withCheckpoint } from '../checkpoints/records.ts'
import type { Snapshot } from '../checkpoints/snapshot.ts'
import { describeLeftOut, type LeftOut, omittedFrom } from '../checkpoints/work/omitted.ts'
import { codeOf, Refusal, UsageError } from '../system/errors.ts'
import { clearTemporaries, isFolder, writeStreamAtomic } from '../system/files.ts'
import { sha256 } from '../system/hash.ts'
import type { Machine } from '../system/machine.ts'
import { hashOf, meter, type Watch } from '../system/streams.ts'
import { count } from '../system/text.ts'
import { findSession } from '../team/sessions.ts'
import { describeSecrets, Exposure, type LikelySecret } from './exposure.ts'
import { packCapsule } from './format.ts'
import type { Sealer } from './seal.ts'

export interface ExportOptions {
  file: string
  format: 'baton' | 'switchboard'
  subagents: boolean
  seal?: Sealer
  /** Asks the person before a file is replaced, or secrets are written unsealed. */
  confirm?(preview: string): Promise<void>
}

export interface Exported {
  file: string
  bytes: number
  omittedSubagentFiles: number
  session: string
  sealed: boolean
  /** Empty if it is sealed, since it is not scanned then. */
  secrets: LikelySecret[]
  /** Uncommitted files that the checkpoint does not hold. */
  omitted: LeftOut[]
  /** Everything that is not in the file: those, and what the format or the person left out. */
  leftOut: LeftOut[]
}

/** The checkpoint whose id starts with `name`, else the last one of a session that its agent has deleted. */
async function findNamedCheckpoint(baton: Baton, name: string, cwd: string): Promise<string | undefined> {
  try {
    return findCheckpoint(baton.store, name).id
  } catch {
    return listCheckpoints(baton.store, (await resolveSessionIds(baton, name, cwd)).id, 1)[0]?.id
  }
}

/** `name` is a session's or a checkpoint's. */
async function withExportable<T>(
  baton: Baton,
  name: string,
  cwd: string,
  work: (snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  if (getCheckpoint(baton.store, name)) return withCheckpoint(baton, name, work)
  const found = await findSession(baton, name, cwd).catch(async (error) => {
    if (codeOf(error) !== 'no-session') throw error
    return (await findNamedCheckpoint(baton, name, cwd)) ?? Promise.reject(error)
  })
  return typeof found === 'string'
    ? withCheckpoint(baton, found, work)
    : withGathered(baton, found, { reason: 'export' }, work)
}

type Read = Snapshot['read']

/**
 * The manifest comes first and holds the hashes, so each file is read twice, and must be the same both times.
 * Call it before the first reading. A file that was written to meanwhile, as a live transcript is, is hashed again.
 */
function withChangeCheck({ manifest, read, stampOf }: Snapshot, hashes: Map<string, string>): Read {
  const stamps = new Map(manifest.files.map(({ path }) => [path, stampOf?.(path)]))
  return async function* (path) {
    yield* read(path)
    if (stampOf?.(path) !== stamps.get(path) && (await hashOf(read(path))) !== hashes.get(path)) {
      throw new Refusal('changed', `${path} changed during the export. Try again.`)
    }
  }
}

async function askFirst({ file, confirm }: ExportOptions, exposed: LikelySecret[]): Promise<void> {
  const questions = [
    ...describeSecrets(exposed),
    ...(exposed.length > 0 ? ['It is not sealed, so whoever gets the file can read them.'] : []),
    ...(existsSync(file) ? [`${file} exists, and will be replaced.`] : []),
  ]
  if (questions.length > 0) await confirm?.(questions.join('\n'))
}

/** A checkpoint with files left out gets a new id, so that it cannot be mistaken for the whole one. */
function withOnly(manifest: Manifest, files: ManifestFile[]): Manifest {
  const id = files.length === manifest.files.length ? manifest.id : sha256(`${manifest.id} in part`).slice(0, 12)
  return { ...manifest, id, files }
}

async function formatOf(manifest: Manifest, { format, subagents, seal }: ExportOptions) {
  if (format === 'baton') {
    const files = manifest.files.filter(({ role }) => subagents || role !== 'subagent')
    return { pack: packCapsule, files, omitted: manifest.files.length - files.length }
  }
  if (seal) throw new UsageError("Switchboard's format cannot be sealed. Leave out the passphrase or recipient.")
  const { packSwitchboard, refuseOversize, switchboardFiles } = await import('./switchboard/write.ts')
  const all = switchboardFiles(manifest)
  // Switchboard counts spilled tool results among the subagents' files.
  const files = subagents ? all : all.slice(0, 1)
  refuseOversize(files)
  return { pack: packSwitchboard, files, omitted: all.length - files.length }
}

const beyondSwitchboard = { path: 'Notes, claims, the handoff and uncommitted work', why: 'not in this format' }

async function writeCapsule(
  machine: Machine,
  whole: Snapshot,
  options: ExportOptions,
  watch: Watch,
): Promise<Exported> {
  const { file, seal, format } = options
  if (isFolder(file)) throw new Refusal('bad-output', `${file} is a folder. Name the file to write.`)
  if (!isFolder(dirname(file))) throw new Refusal('bad-output', `There is no folder ${dirname(file)} to write into.`)
  const { pack, files, omitted } = await formatOf(whole.manifest, options)

  const manifest = withOnly(whole.manifest, files)
  const hashes = new Map<string, string>()
  const again = withChangeCheck(whole, hashes)
  const exposure = seal ? undefined : new Exposure(machine, whole)
  const scanned = (read: Read): Read => (exposure ? (path) => exposure.scan(path, read(path)) : read)
  // Where nobody is to be asked, the scan waits for the second reading, and runs beside compression.
  const first = options.confirm ? scanned(whole.read) : whole.read
  const hashing = meter(watch, 'Reading the session', totalBytes(manifest))
  for (const { path } of files) hashes.set(path, await hashOf(hashing(first(path))))
  await askFirst(options, exposure?.secrets ?? [])

  const writing = meter(watch, 'Writing the capsule', totalBytes(manifest))
  const packed = pack({ manifest, read: (path) => writing(scanned(again)(path)) }, hashes, omitted)
  clearTemporaries(dirname(file))
  await writeStreamAtomic(file, seal ? seal(packed) : packed)
  const work = format === 'baton' ? manifest.work : null
  const unpacked = whole.manifest.files
    .filter(({ path }) => !hashes.has(path))
    .map(({ path, role }) => ({
      path,
      why: role === 'subagent' && !options.subagents ? "a subagent's file" : 'not in this format',
    }))
  return {
    file,
    bytes: statSync(file).size,
    omittedSubagentFiles: omitted,
    session: manifest.nativeId,
    sealed: Boolean(seal),
    secrets: exposure?.secrets ?? [],
    omitted: omittedFrom(work),
    leftOut: [...(format === 'baton' ? [] : [beyondSwitchboard]), ...omittedFrom(work), ...unpacked],
  }
}

/** A capsule for a line that is private already, so it is neither scanned nor sealed. `hashes` are its files', by path. */
export async function streamCapsule(
  snapshot: Snapshot,
  watch: Watch,
): Promise<{ bytes: AsyncIterable<Uint8Array>; hashes: Map<string, string> }> {
  const { manifest } = snapshot
  const hashes = new Map<string, string>()
  const again = withChangeCheck(snapshot, hashes)
  const hashing = meter(watch, 'Reading the session', totalBytes(manifest))
  for (const { path } of manifest.files) hashes.set(path, await hashOf(hashing(snapshot.read(path))))
  const sending = meter(watch, 'Sending the session', totalBytes(manifest))
  return { hashes, bytes: packCapsule({ manifest, read: (path) => sending(again(path)) }, hashes, 0) }
}

function describeExported(exported: Exported): string {
  const { file, bytes, sealed, secrets, omittedSubagentFiles, leftOut } = exported
  return [
    `Wrote ${file} (${count(bytes, 'byte')}, ${sealed ? 'sealed' : 'not sealed'}).`,
    ...(omittedSubagentFiles > 0 ? [`${count(omittedSubagentFiles, 'subagent file')} stayed behind.`] : []),
    ...describeSecrets(secrets),
    ...describeLeftOut('Not in the capsule:', leftOut, leftOut.length),
  ].join('\n')
}

/** Writes a session or a checkpoint to a file, and says what that holds. */
export async function exportCapsule(
  baton: Baton,
  name: string,
  options: ExportOptions,
  watch: Watch & { cwd: string },
): Promise<Exported & { warning: string | null; text: string }> {
  const exported = await withExportable(baton, name, watch.cwd, (snapshot) =>
    writeCapsule(baton.machine, snapshot, options, watch),
  )
  const warning = (!getCheckpoint(baton.store, name) && baton.catalog.get(exported.session)?.resumeWarning) || null
  return { ...exported, warning, text: describeExported(exported) + (warning ? `\nWarning: ${warning}` : '') }
}
