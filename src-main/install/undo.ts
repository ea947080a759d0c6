import type { Baton } from '../catalog/baton.ts'
import { pinCheckpoint } from '../checkpoints/records.ts'
import { takeCheckpoint } from '../checkpoints/take.ts'
import { type Undone, undoWork } from '../checkpoints/work/undo.ts'
import { withChunks } from '../chunks/chunks.ts'
import { releaseChunks } from '../chunks/kept.ts'
import { withdrawSeat } from '../relief/arrival.ts'

import { unregisterReceived } from '../sidebar/received.ts'
import { withLock } from '../store/lock.ts'
import { Refusal } from '../system/errors.ts'
import { adopt } from '../team/sessions.ts'
import { changedSince, type Edit, revert, sweep } from './edits.ts'
import {
  chunkOwner,
  findImport,
  type Import,
  importsLock,
  importsOf,
  type Journal,
  journalOf,
  listImports,
  removeImport,
  updateImport,
} from './imports.ts'

export interface UndoneImport extends Undone {
  id: string
  session: string
  /** The checkpoint that holds what the session did after the import. */
  checkpoint: string | null
}

async function takeBack(
  baton: Baton,
  { id }: Import,
  { edits, folders }: Journal,
  saved: (edit: Edit) => boolean,
): Promise<Undone> {
  sweep(id, edits)
  const kept = await withChunks(baton.machine, (chunks) => revert(edits, folders, chunks, saved))
  const work = await undoWork(baton, id)
  return { ...work, kept: [...kept, ...work.kept] }
}

/** Leaves no trace of an import that did not finish. */
export async function rollBack(baton: Baton, row: Import, journal: Journal): Promise<void> {
  await takeBack(baton, row, journal, () => false)
  baton.store.write(() => {
    releaseChunks(baton.store, chunkOwner(row.id))
    removeImport(baton.store, row.id)
  })
}

/** The transcript that an import wrote, if the session has gone on in it. */
async function continued({ edits }: Journal): Promise<Edit | undefined> {
  const transcript = edits.find(({ role, after }) => role === 'transcript' && after)
  return transcript && (await changedSince(transcript)) ? transcript : undefined
}

/**
 * Under the lock, clears away what killed imports left. Those of `session` are rolled back, to be done afresh, unless
 * the person has worked on from what they placed.
 */
export async function settleInterrupted(baton: Baton, session: string): Promise<void> {
  for (const row of listImports(baton.store).filter(({ state }) => state === 'started')) {
    const journal = journalOf(baton.store, row.id)
    sweep(row.id, journal.edits)
    if (row.arrivedAs !== session) continue
    if (await continued(journal)) updateImport(baton.store, row.id, 'done', journal)
    else await rollBack(baton, row, journal)
  }
}

function refuseUndo(baton: Baton, row: Import): void {
  if (row.state === 'undone') throw new Refusal('undone', `Import ${row.id} is undone already.`)
  const latest = importsOf(baton.store, row.arrivedAs).find(({ session }) => session === row.session)
  if (latest && latest.id !== row.id) {
    throw new Refusal('superseded', `A later import of this session builds on it. Undo that one first: ${latest.id}.`)
  }
  if (baton.catalog.isOpen({ agent: row.agent, id: row.nativeId })) {
    throw new Refusal('running', `Session ${row.nativeId} is running here. Quit it, then undo.`)
  }
}

/** What the session did since is the person's work, so it is kept where it can be restored. */
async function keepLaterWork(baton: Baton, { cwd }: Import, transcript: Edit): Promise<string> {
  const { id } = await takeCheckpoint(baton, await baton.catalog.find(transcript.file, cwd), { reason: 'manual' })
  pinCheckpoint(baton.store, id, true)
  return id
}

/** Puts back what an import changed. `name` is its id or its session's; without one, the newest is undone. */
export function undoInstall(baton: Baton, name?: string): Promise<UndoneImport> {
  const { store } = baton
  return withLock(importsLock(baton.machine), 'exclusive', async () => {
    const row = findImport(store, name)
    const journal = journalOf(store, row.id)
    refuseUndo(baton, row)
    // First, since it refuses if the relief was approved.
    if (journal.relief) withdrawSeat(store, row.session)
    const transcript = await continued(journal)
    const checkpoint = transcript ? await keepLaterWork(baton, row, transcript) : null
    const saved = ({ role }: Edit): boolean => checkpoint !== null && role !== 'memory' && role !== 'plan'
    const undone = await takeBack(baton, row, journal, saved)
    if (row.relation === 'new' || row.relation === 'diverged') await unregisterReceived(baton, row.nativeId)
    store.write(() => {
      if (journal.previous && row.route !== 'consult') adopt(store, row.session, journal.previous)
      releaseChunks(store, chunkOwner(row.id))
      updateImport(store, row.id, 'undone', { ...journal, edits: [] })
    })
    return { ...undone, id: row.id, session: row.nativeId, checkpoint }
  })
}
