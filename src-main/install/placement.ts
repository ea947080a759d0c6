import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { listSessionFiles, type Role } from '../agents/files.ts'
import { agents } from '../agents/index.ts'
import type { CarriedFile, Installer, InstallFinding, PlacedFile } from '../agents/installer.ts'
import type { Baton } from '../catalog/baton.ts'
import { consultedFolder } from '../catalog/outside.ts'
import { isSessionFile, type Manifest, pathInRole } from '../checkpoints/manifest.ts'
import type { Snapshot } from '../checkpoints/snapshot.ts'
import { Refusal } from '../system/errors.ts'
import { sha256 } from '../system/hash.ts'
import { type Kin, listLocalFiles } from './ancestry.ts'
import type { SessionFileChange } from './session-files.ts'
import { inOrder, isMemoryNote, maxSharedBytes, memoryChanges, planOwnChanges } from './session-files.ts'

/** What becomes of a session's own files here. */
export interface Placement {
  /** The agent's id for the session here, and its transcript. */
  id: string
  file: string
  changes: SessionFileChange[]
  /** Files that stay in the checkpoint, because they have no safe place. */
  leftOut: string[]
  /** Whether the transcript is vetted on its way in. `findings` fills as that happens. */
  vetted: boolean
  findings: Set<InstallFinding>
}

export interface InstallTarget extends Kin {
  cwd: string
  /** A folder of the project that exists already, which `cwd` may not. */
  project: string
  own: boolean
}

export function carriedFiles({ manifest, read }: Snapshot): CarriedFile[] {
  return manifest.files
    .filter(isSessionFile)
    .filter(({ role, bytes }) => bytes <= maxSharedBytes || (role !== 'memory' && role !== 'plan'))
    .map((file) => ({ role: file.role as Role, name: pathInRole(file), read: () => read(file.path) }))
}

const pathOf = ({ role, name }: CarriedFile): string => `${role}/${name}`
const transcriptOf = (placed: PlacedFile[]): string =>
  placed.find(({ carried }) => carried.role === 'transcript')?.file ?? ''
const folderOf = (baton: Baton, { session }: Manifest): string => join(consultedFolder(baton.machine), session)

/** The copy that was put aside for reading, which goes when the session itself arrives. */
function consultedRemovals(baton: Baton, manifest: Manifest): SessionFileChange[] {
  return listSessionFiles('side', folderOf(baton, manifest)).map(({ role, file }) => ({ action: 'remove', role, file }))
}

function place(
  baton: Baton,
  installer: Installer,
  files: CarriedFile[],
  manifest: Manifest,
  target: InstallTarget,
  findings: Set<InstallFinding>,
) {
  const { relation, local, cwd, own } = target
  const from = { id: manifest.nativeId, cwd: manifest.cwd, model: manifest.model }
  const as = (id: string) => {
    const verbatim = own && id === from.id && cwd === from.cwd
    return {
      id,
      verbatim,
      placed: installer.place(baton.machine, files, { from, to: { id, cwd }, verbatim, findings }),
    }
  }
  if (local && (relation === 'same' || relation === 'behind')) return as(local.id)
  if (relation === 'diverged' || !(installer.reusesId || (own && !local && cwd === from.cwd))) {
    return as(installer.newId(baton.machine))
  }
  const kept = as(local?.id ?? from.id)
  // A file in the way that cannot be read as this session must not be replaced.
  const file = transcriptOf(kept.placed)
  const isTaken = installer.rows ? installer.rows.read(file, kept.id).length > 0 : existsSync(file)
  return !local && isTaken ? as(installer.newId(baton.machine)) : kept
}

/** What a fast-forward takes away: the old transcript if the new one lies elsewhere, and tasks that were deleted. */
async function planRemovals(
  installer: Installer,
  { local }: InstallTarget,
  ours: { role: Role; file: string }[],
  placed: PlacedFile[],
): Promise<SessionFileChange[]> {
  const staying = new Set(placed.map(({ file }) => file))
  const hasTasks = placed.some(({ carried }) => carried.role === 'task')
  const transcripts = (local ? await installer.superseded(local) : []).map((file) => ({
    role: 'transcript' as const,
    file,
  }))
  return [...transcripts, ...ours.filter(({ role }) => hasTasks && role === 'task')]
    .filter(({ file }) => !staying.has(file))
    .map(({ role, file }) => ({ action: 'remove', role, file }))
}

/** Into the agent's own store. */
export async function placeInStore(
  baton: Baton,
  installer: Installer,
  snapshot: Snapshot,
  target: InstallTarget,
): Promise<Placement> {
  const { manifest } = snapshot
  const { relation, local } = target
  if (!installer.isId(manifest.nativeId)) {
    throw new Refusal(
      'bad-manifest',
      `"${manifest.nativeId}" is not the id of a ${agents[manifest.agent].name} session.`,
    )
  }
  const files = carriedFiles(snapshot)
  const findings = new Set<InstallFinding>()
  const { id, verbatim, placed } = place(baton, installer, files, manifest, target, findings)
  const stays = local !== undefined && id === local.id && relation !== 'ahead'
  const file = stays ? local.file : transcriptOf(placed)
  if (!file) throw new Refusal('bad-manifest', "This checkpoint's transcript has a name that its agent does not use.")
  const ours = (local && relation === 'ahead' ? await listLocalFiles(local) : []).flatMap(({ role, file }) =>
    file ? { role, file } : [],
  )
  const replaceable = new Set(ours.map((each) => each.file))
  const index = agents[manifest.agent].memoryFile?.(baton.machine, target.project)
  const notes = index ? files.filter(({ role, name }) => role === 'memory' && isMemoryNote(name)) : []

  const changes: SessionFileChange[] = []
  if (installer.rows) {
    const stamp = sha256(installer.rows.read(file, id))
    if (!stays)
      changes.push({ action: 'merge', role: 'transcript', file, content: placed[0]?.content, rowsOf: id, stamp })
  }
  // The same copy may bring files that an earlier one came without.
  else if (!stays || (relation === 'same' && transcriptOf(placed) === file)) {
    for (const each of placed) changes.push(...(await planOwnChanges(each, replaceable)))
    for (const note of notes) changes.push(...(await memoryChanges(note, index as string)))
  }
  if (relation === 'ahead') changes.push(...(await planRemovals(installer, target, ours, placed)))
  const used = new Set(
    [...placed.flatMap(({ carried, includes = [] }) => [carried, ...includes]), ...notes].map(pathOf),
  )
  const leftOut = manifest.files.filter((each) => isSessionFile(each) && each.role !== 'base' && !used.has(each.path))
  return {
    id,
    file,
    changes: inOrder(stays ? changes : [...changes, ...consultedRemovals(baton, manifest)]),
    leftOut: stays ? [] : leftOut.map(({ path }) => path),
    vetted: !stays && !verbatim,
    findings,
  }
}

/** Into Baton's own folder, byte for byte, where the catalog reads it and no agent does. */
export async function placeAside(baton: Baton, snapshot: Snapshot, { local }: Kin): Promise<Placement> {
  const { manifest } = snapshot
  const placement = { id: manifest.nativeId, leftOut: [], vetted: false, findings: new Set<InstallFinding>() }
  if (local) return { ...placement, id: local.id, file: local.file, changes: [] }
  const folder = folderOf(baton, manifest)
  const inner = join(folder, agents[manifest.agent].subagentFolder?.(manifest.nativeId) ?? '')
  const placed = carriedFiles(snapshot)
    .filter(({ role }) => role === 'transcript' || role === 'base' || role === 'subagent')
    .map((carried) => ({
      carried,
      file: join(carried.role === 'subagent' ? inner : folder, carried.name),
      content: carried.read,
    }))
  const old = consultedRemovals(baton, manifest)
  const replaceable = new Set(old.map(({ file }) => file))
  const changes: SessionFileChange[] = old.filter(({ file }) => !placed.some((each) => each.file === file))
  for (const each of placed) changes.push(...(await planOwnChanges(each, replaceable)))
  return { ...placement, file: transcriptOf(placed), changes: inOrder(changes) }
}
