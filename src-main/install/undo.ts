import type { Baton } from '../catalog/baton.ts'
import { pinCheckpoint } from '../checkpoints/records.ts'
import { takeCheckpoint } from '../checkpoints/take.ts'
import { setPendingWork } from '../checkpoints/work/pending.ts'
import { setReceivedWork } from '../checkpoints/work/received.ts'
import { fileOf } from '../journal/files.ts'
import { type Journal, withJournal } from '../journal/journal.ts'
import { describeUndone, type UndoneEntry } from '../journal/revert.ts'
import { withdrawArrival } from '../relief/arrival.ts'
import { undo } from '../relief/undo.ts'
import { unregisterReceived } from '../sidebar/received.ts'
import { Refusal } from '../system/errors.ts'
import { getRelief } from '../team/reliefs.ts'
import { adopt } from '../team/sessions.ts'
import type { InstallEntry } from './imports.ts'

export interface UndoneInstall extends UndoneEntry {
  id: string
  session: string
  /** The checkpoint that holds what the session did after the install. */
  checkpoint: string | null
  /** Describes what could not be restored. Empty if everything was. */
  text: string
}

/** What the session did since is the person's work, so it is kept where it can be restored. */
async function checkpointLaterTurns(baton: Baton, journal: Journal, entry: InstallEntry): Promise<string | null> {
  const transcript = (await journal.changedFiles(entry)).find(({ role, after }) => role === 'transcript' && after)
  const name = transcript ? fileOf(transcript) : (await journal.changedRows(entry))?.id
  const session = name && (await baton.catalog.find(name, entry.about.facts.cwd).catch(() => undefined))
  if (!session) return null
  const { id } = await takeCheckpoint(baton, session, { reason: 'manual' })
  pinCheckpoint(baton.store, id, true)
  return id
}

/** Puts back what an import or a restore changed. `find` runs once no other change is under way. */
export async function undoInstall(baton: Baton, find: () => InstallEntry): Promise<UndoneInstall> {
  const { store, catalog } = baton
  const { entry, undone, checkpoint } = await withJournal(store, async (journal) => {
    const entry = find()
    const { facts, before, conversation, relief } = entry.about
    journal.checkUndo(entry)
    if (conversation && catalog.isOpen({ agent: facts.agent, id: facts.nativeId })) {
      throw new Refusal('running', `Session ${facts.nativeId} is running here. Quit it, then undo.`)
    }
    // First, since it refuses if the work was given to another session.
    const arrival = relief && getRelief(store, relief)
    if (arrival && arrival.state === 'approved' && arrival.route === 'resume') undo(store, arrival.id)
    if (relief) withdrawArrival(store, facts.session)
    const checkpoint = await checkpointLaterTurns(baton, journal, entry)
    const undone = await journal.undo(entry, {
      isSaved: ({ role }) => checkpoint !== null && role !== undefined && role !== 'memory' && role !== 'plan',
      finish() {
        // Clear the file, or the removed session would look like one that its agent deleted.
        const gone = { agent: facts.agent, id: facts.nativeId, file: null, cwd: facts.cwd }
        if (conversation && facts.route !== 'consult') adopt(store, facts.session, before.session ?? gone)
        if (before.received) setReceivedWork(store, facts.arrivedAs, before.received)
        setPendingWork(store, facts.session, before.pending ?? null)
      },
    })
    return { entry, undone, checkpoint }
  })
  const { relation, nativeId } = entry.about.facts
  if (entry.about.conversation && (relation === 'new' || relation === 'diverged'))
    await unregisterReceived(baton, nativeId)
  const later = checkpoint && `What the session did since is kept as checkpoint ${checkpoint}.`
  const text = [later, describeUndone(undone)].filter(Boolean).join('\n')
  return { ...undone, id: entry.id, session: nativeId, checkpoint, text }
}
