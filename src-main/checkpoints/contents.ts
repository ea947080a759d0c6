import type { Baton } from '../catalog/baton.ts'
import { changedFiles } from '../record/record.ts'
import { type HoldingsSummary, holdingsSchema, summarizeHoldings } from '../team/holdings.ts'
import { findKnownSession, findSession } from '../team/sessions.ts'
import { readStoredBrief } from './documents.ts'
import { withNativeId } from './listing.ts'
import type { ManifestFile, Work } from './manifest.ts'
import { type Checkpoint, findCheckpoint, withCheckpoint } from './records.ts'
import { readDocument } from './snapshot.ts'
import { diffOfFolder, diffOfSnapshot, type WorkDiff } from './work/diff.ts'

export interface CheckpointContents {
  checkpoint: Omit<Checkpoint, 'nativeId'>
  git: Work['git']
  files: { role: ManifestFile['role']; files: number; bytes: number }[]
  lastInstruction: string | null
  holdings: HoldingsSummary | null
  diff: WorkDiff
}

export function readCheckpointContents(baton: Baton, name: string): Promise<CheckpointContents> {
  const { store, machine } = baton
  const checkpoint = findCheckpoint(store, name)
  return withCheckpoint(baton, checkpoint.id, async (snapshot) => {
    const { manifest } = snapshot
    const holdings = holdingsSchema.safeParse(await readDocument(snapshot, 'seat')).data
    // The folder of a received checkpoint is a path on another machine, so use the installed session's.
    const cwd = checkpoint.origin === null ? manifest.cwd : findKnownSession(store, manifest.session)?.cwd
    return {
      checkpoint: withNativeId(store, checkpoint),
      git: manifest.work?.git ?? null,
      files: [...Map.groupBy(manifest.files, ({ role }) => role)].map(([role, files]) => ({
        role,
        files: files.length,
        bytes: files.reduce((sum, { bytes }) => sum + bytes, 0),
      })),
      lastInstruction: (await readStoredBrief(snapshot))?.instructions.at(-1)?.text ?? null,
      holdings: summarizeHoldings(holdings),
      diff: await diffOfSnapshot(machine, snapshot, cwd),
    }
  })
}

/** The uncommitted work in a session's folder. It works even when the transcript is gone. */
export async function readUncommitted(baton: Baton, name: string, cwd: string): Promise<WorkDiff> {
  const known = findKnownSession(baton.store, name)
  const session = await findSession(baton, name, cwd).catch((error) => {
    if (!known) throw error
  })
  const edited = session ? changedFiles(await baton.catalog.record(session)) : []
  return diffOfFolder(baton.machine, session?.cwd ?? known?.cwd ?? cwd, edited)
}
