import { existsSync, readdirSync, rmSync } from 'node:fs'
import { extname, join, relative } from 'node:path'
import { agents } from '../agents/index.ts'
import { listProfiles, profileOfFile } from '../agents/profiles.ts'
import type { Transcript } from '../agents/reader.ts'
import type { Baton } from '../catalog/baton.ts'
import { survey } from '../catalog/indexing/discover.ts'
import { addKeptSession, isKept, type KeptTranscript, listKeptSessions, removeKeptSession } from '../catalog/kept.ts'
import { consultedFolder, openTranscriptFile } from '../catalog/outside.ts'
import { withUnpacked } from '../chunks/unpack.ts'
import type { Store } from '../store/store.ts'
import { messageOf } from '../system/errors.ts'
import { inPlainWords, makePrivateFolder, renameFile, unlessMissing } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'
import { pathInRole, type StoredManifest } from './manifest.ts'
import { type Checkpointed, getCheckpoint, listCheckpointed, withCheckpoint } from './records.ts'
import { readDocument, type Snapshot } from './snapshot.ts'

/** Of the sessions that the catalog lacks, those that are really gone, and not merely unread or in a removed profile. */
async function findDeleted(machine: Machine, unlisted: Checkpointed[]): Promise<Checkpointed[]> {
  if (unlisted.length === 0) return []
  // Discovery may know only the start of an id.
  const starts = new Set(unlisted.map(({ currentId }) => currentId.slice(0, 8)))
  const { found, failed } = await survey(machine, (id) => starts.has(id.slice(0, 8)))
  const present = new Set(found.flatMap(({ source, transcript }) => (isKept(source) ? [] : transcript.id)))
  const profiles = listProfiles(machine)
  return unlisted.filter(
    ({ currentId, agent, file }) =>
      !failed.includes(agent) &&
      !present.has(currentId) &&
      !present.has(currentId.slice(0, 8)) &&
      // A file that is still there may be a database, from which the session was deleted.
      (!existsSync(file) || profileOfFile(profiles, agent, file) !== undefined),
  )
}

/** Unpacks a checkpoint once, to learn from its agent's reader which transcripts it holds. */
async function listTranscripts(machine: Machine, snapshot: Snapshot<StoredManifest>): Promise<KeptTranscript[]> {
  const { agent, nativeId, takenAt, cwd, files } = snapshot.manifest
  const subagentFolder = agents[agent].subagentFolder?.(nativeId) ?? ''
  const inRole = (role: string, folder = '') =>
    files.flatMap((file) => (file.role === role ? { path: join(folder, pathInRole(file)), chunks: file.chunks } : []))
  const conversation = [...inRole('transcript'), ...inRole('base')]
  const subagents = inRole('subagent', subagentFolder)
  const brief = (await readDocument(snapshot, 'brief')) as { lastActiveAt?: number | null } | undefined
  return withUnpacked(machine, [...conversation, ...subagents], async (folder) => {
    const open = async (path: string): Promise<Transcript[]> =>
      (await openTranscriptFile(machine, join(folder, path))).map(({ transcript }) => transcript)
    const found = await open(conversation[0]?.path ?? '')
    for (const { path } of subagents) {
      if (found.some(({ file }) => file === join(folder, path))) continue
      // Side files lie among the subagents' transcripts.
      const [one] = await open(path).catch(() => [])
      if (one) found.push({ ...one, parent: nativeId })
    }
    return found.map((transcript) => {
      const path = relative(folder, transcript.file)
      const stem = path.slice(0, path.length - extname(path).length)
      // A subagent that lies beside its parent may be a fork of it, and is then read through the parent's file.
      const shared = transcript.parent && subagentFolder ? [] : conversation
      const needed = [...shared, ...subagents.filter((file) => file.path.startsWith(stem))]
      return { ...transcript, cwd, updatedAt: brief?.lastActiveAt ?? takenAt, packed: { path, files: needed } }
    })
  })
}

/** Tells whether it worked. A failure is recorded, and bars no other session from the list. */
async function keepSession(baton: Baton, { checkpoint, nativeId: id, agent }: Checkpointed): Promise<boolean> {
  const { machine, store } = baton
  try {
    const transcripts = await withCheckpoint(baton, checkpoint, (snapshot) => listTranscripts(machine, snapshot))
    addKeptSession(store, { checkpoint, id }, agent, transcripts)
    clearProblem(machine, `copy of ${id}`)
    return true
  } catch (error) {
    const cause = messageOf(inPlainWords(machine, error))
    recordProblem(
      machine,
      `copy of ${id}`,
      `Its agent deleted session ${id}, and its checkpoint cannot be read: ${cause}`,
    )
    return false
  }
}

/**
 * Release 0.2.0 unpacked each kept session into `kept/ID@CHECKPOINT`. Where that checkpoint is gone or `failed`, the
 * folder is the only copy, and becomes a consulted session. Tells whether there was any.
 */
function clearUnpackedCopies(store: Store, failed: string[]): boolean {
  const { machine } = store
  const root = join(dataFolder(machine), 'kept')
  const names = unlessMissing(() => readdirSync(root))
  for (const name of names ?? []) {
    const checkpoint = name.split('@')[1]
    if (!checkpoint || (getCheckpoint(store, checkpoint) && !failed.includes(checkpoint))) continue
    makePrivateFolder(consultedFolder(machine))
    unlessMissing(() => renameFile(join(root, name), join(consultedFolder(machine), name)))
  }
  if (names) rmSync(root, { recursive: true, force: true })
  return names !== undefined
}

/**
 * Lets the catalog read each session that its agent deleted from its last checkpoint, until the session is back. Tells
 * whether anything changed.
 */
export async function keepDeletedSessions(baton: Baton): Promise<boolean> {
  const { machine, store, catalog } = baton
  if (store.isNew || machine.dataIsReadOnly) return false
  const checkpointed = listCheckpointed(store)
  const unlisted = catalog.lacking(checkpointed.map(({ currentId }) => currentId))
  const outdated = new Map(listKeptSessions(store).map((kept) => [kept.checkpoint, kept]))
  const unkept = checkpointed.filter(
    ({ currentId, checkpoint }) => unlisted.has(currentId) && !outdated.delete(checkpoint),
  )
  const deleted = await findDeleted(machine, unkept)
  const failed: string[] = []
  for (const one of deleted) if (!(await keepSession(baton, one))) failed.push(one.checkpoint)
  for (const kept of outdated.values()) removeKeptSession(store, kept)
  return clearUnpackedCopies(store, failed) || outdated.size + deleted.length > 0
}
