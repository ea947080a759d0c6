import { existsSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pipeline, Readable } from 'node:stream'
import { json } from 'node:stream/consumers'
import { createZstdCompress } from 'node:zlib'
import { agents } from '../agents/index.ts'
import { listProfiles, profileOfFile } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import { survey } from '../catalog/indexing/discover.ts'
import { isKept, type KeptCopy, keptCopyOf, keptFolder, listKeptCopies, writeKeptList } from '../catalog/kept.ts'
import { openTranscriptFile } from '../catalog/outside.ts'
import type { FoundTranscript } from '../catalog/tables/transcripts.ts'
import { withLock } from '../store/lock.ts'
import { messageOf } from '../system/errors.ts'
import { inPlainWords, makePrivateFolder, renameFile, writeStreamAtomic } from '../system/files.ts'
import type { Machine } from '../system/machine.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'

import { pathInRole } from './manifest.ts'
import { type Checkpointed, listCheckpointed, withCheckpoint } from './records.ts'
import type { Snapshot } from './snapshot.ts'

/** Of the sessions that the catalog lacks, those that are really gone, and not merely unread or in a removed profile. */
async function findDeleted(machine: Machine, unlisted: Checkpointed[]): Promise<Checkpointed[]> {
  if (unlisted.length === 0) return []
  // Discovery may know only the start of an id.
  const starts = new Set(unlisted.map(({ currentId }) => currentId.slice(0, 8)))
  const { found, failed } = await survey(machine, (id) => starts.has(id.slice(0, 8)))
  const present = new Set(found.flatMap(({ source, transcript }) => (isKept(machine, source) ? [] : transcript.id)))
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

async function writeCopy(machine: Machine, { manifest, read }: Snapshot, folder: string): Promise<void> {
  const subagents = join(folder, agents[manifest.agent].subagentFolder?.(manifest.nativeId) ?? '')
  const written: Record<string, string[]> = { transcript: [], base: [], subagent: [] }
  for (const carried of manifest.files.filter(({ role }) => role in written)) {
    // Subagents are found by name or by their first bytes, so they stay as they are.
    const packs = carried.role !== 'subagent' && !carried.path.endsWith('.zst')
    const file = join(carried.role === 'subagent' ? subagents : folder, pathInRole(carried) + (packs ? '.zst' : ''))
    const bytes = read(carried.path)
    makePrivateFolder(dirname(file))
    await writeStreamAtomic(file, packs ? pipeline(Readable.from(bytes), createZstdCompress(), () => {}) : bytes)
    written[carried.role]?.push(file)
  }
  const { lastActiveAt } = (await json(Readable.from(read('document/brief.json')))) as { lastActiveAt: number | null }
  const found: FoundTranscript[] = await openTranscriptFile(machine, written.transcript?.[0] ?? '')
  for (const file of written.subagent ?? []) {
    if (found.some(({ transcript }) => transcript.file === file)) continue
    // Side files lie among the subagents' transcripts.
    const [one] = await openTranscriptFile(machine, file).catch(() => [])
    if (one) found.push({ ...one, transcript: { ...one.transcript, parent: manifest.nativeId } })
  }
  writeKeptList(folder, found, lastActiveAt ?? manifest.takenAt)
}

/** A copy is whole or absent. A failure is recorded, and keeps no other session from the list. */
async function makeCopy(baton: Baton, { folder, id, checkpoint }: KeptCopy): Promise<void> {
  const { machine } = baton
  const unfinished = join(keptFolder(machine), '.unfinished')
  if (existsSync(folder)) return
  try {
    rmSync(unfinished, { recursive: true, force: true })
    await withCheckpoint(baton, checkpoint, (snapshot) => writeCopy(machine, snapshot, unfinished))
    renameFile(unfinished, folder)
    clearProblem(machine, `copy of ${id}`)
  } catch (error) {
    const cause = messageOf(inPlainWords(machine, error))
    recordProblem(
      machine,
      `copy of ${id}`,
      `Its agent deleted session ${id}, and its checkpoint cannot be read: ${cause}`,
    )
  }
}

/**
 * Gives the catalog a copy of each session that its agent deleted and that has a checkpoint, and removes the copies of
 * those that are back or forgotten. Tells whether anything changed.
 */
export async function keepDeletedSessions(baton: Baton): Promise<boolean> {
  const { machine, store, catalog } = baton
  if (store.isNew || machine.dataIsReadOnly) return false
  const checkpointed = listCheckpointed(store)
  const unlisted = catalog.lacking(checkpointed.map(({ currentId }) => currentId))
  const copies = new Map(listKeptCopies(machine).map((copy) => [copy.folder, copy]))
  const copyOf = ({ nativeId, checkpoint }: Checkpointed): KeptCopy => keptCopyOf(machine, nativeId, checkpoint)
  const uncopied = checkpointed.filter((one) => unlisted.has(one.currentId) && !copies.delete(copyOf(one).folder))
  const deleted = await findDeleted(machine, uncopied)
  if (copies.size + deleted.length === 0) return false
  makePrivateFolder(keptFolder(machine))
  await withLock(join(keptFolder(machine), '.lock'), 'exclusive', async () => {
    for (const one of deleted) await makeCopy(baton, copyOf(one))
    for (const folder of copies.keys()) rmSync(folder, { recursive: true, force: true })
  })
  return true
}
